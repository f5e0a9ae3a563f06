"""A step in each provider's format. Each function returns (the whole body, the stream's events)."""

import itertools
import json
import struct
import zlib

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
ids = itertools.count(1)


def openai(step, model):
    calls = [
        {
            "index": index,
            "id": f"call_{next(ids)}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(step.calls)
    ]
    message = {"role": "assistant", "content": step.text} | ({"tool_calls": calls} if calls else {})
    finish = "length" if step.truncated else "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    if read := step.cached[0]:  # this API has no figure for writing to the cache
        usage["prompt_tokens"] += read
        usage["prompt_tokens_details"] = {"cached_tokens": read}
    usage["total_tokens"] = usage["prompt_tokens"] + OUTPUT_TOKENS
    head = {"id": f"chat_{next(ids)}", "model": model}
    body = head | {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}
    return body, [
        head | {"choices": [{"index": 0, "delta": message}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        "[DONE]",
    ]


def anthropic(step, model):
    blocks = [{"type": "text", "text": step.text}] if step.text else []
    for name, arguments in step.calls:
        blocks.append(
            {"type": "tool_use", "id": f"toolu_{next(ids)}", "name": name, "input": arguments}
        )
    finish = "max_tokens" if step.truncated else "tool_use" if step.calls else "end_turn"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    if any(step.cached):
        usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"] = step.cached
    head = {"id": f"msg_{next(ids)}", "type": "message", "role": "assistant", "model": model}
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events.append({"type": "message_delta", "delta": {"stop_reason": finish}, "usage": usage})
    body = head | {"content": blocks, "stop_reason": finish, "usage": usage}
    return body, [*events, {"type": "message_stop"}]


def responses(step, model):
    """A call named `namespace.tool` is in a namespace; one with text for arguments is freeform."""
    items = []
    if step.text:
        content = [{"type": "output_text", "text": step.text, "annotations": []}]
        message = {"type": "message", "role": "assistant", "content": content}
        items.append(message | {"id": f"msg_{next(ids)}"})
    for name, arguments in step.calls:
        namespace, _, name = name.rpartition(".")
        item = {"call_id": f"call_{next(ids)}", "name": name}
        if isinstance(arguments, str):
            item |= {"type": "custom_tool_call", "input": arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(arguments)}
        item |= {"id": f"fc_{next(ids)}", "status": "completed"}
        items.append(item | ({"namespace": namespace} if namespace else {}))
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    if any(step.cached):
        usage["input_tokens"] += sum(step.cached)
        read, written = step.cached
        usage["input_tokens_details"] = {"cached_tokens": read, "cache_write_tokens": written}
    usage["total_tokens"] = usage["input_tokens"] + OUTPUT_TOKENS
    head = {"id": f"resp_{next(ids)}", "model": model, "created_at": 0}
    body = head | {"status": "completed", "output": items, "usage": usage}
    if step.truncated:
        body |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return body, [
        {"type": "response.created", "response": head},
        *(event for index, item in enumerate(items) for event in _item_events(index, item)),
        {"type": f"response.{body['status']}", "response": body},
    ]


def _item_events(index, item):
    at, is_message = {"output_index": index}, item["type"] == "message"
    empty = {"content": []} if is_message else {}
    yield {"type": "response.output_item.added", "item": item | empty} | at
    if is_message:
        delta = {"item_id": item["id"], "content_index": 0, "delta": item["content"][0]["text"]}
        yield {"type": "response.output_text.delta"} | delta | at
    yield {"type": "response.output_item.done", "item": item} | at


def google(step, model):
    parts = [{"text": step.text}] if step.text or not step.calls else []
    parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in step.calls]
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": "MAX_TOKENS" if step.truncated else "STOP",
    }
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    usage["totalTokenCount"] = INPUT_TOKENS + OUTPUT_TOKENS
    body = {"candidates": [candidate], "usageMetadata": usage}
    return body, [body]


def interactions(step, model):
    """Google's Interactions API, which is only ever streamed here."""
    parts = [({"type": "model_output"}, {"type": "text", "text": step.text})] if step.text else []
    for name, arguments in step.calls:
        start = {"type": "function_call", "id": f"call_{next(ids)}", "name": name}
        parts.append((start, {"type": "arguments_delta", "arguments": json.dumps(arguments)}))
    events = []
    for index, (start, delta) in enumerate(parts):
        events += [
            {"event_type": "step.start", "index": index, "step": start},
            {"event_type": "step.delta", "index": index, "delta": delta},
            {"event_type": "step.stop", "index": index},
        ]
    status = "incomplete" if step.truncated else "requires_action" if step.calls else "completed"
    return None, [
        *events,
        {"event_type": "interaction.completed", "interaction": {"status": status}},
    ]


def bedrock(step, model):
    """Its events are binary frames, not server-sent events."""
    blocks = [{"text": step.text}] if step.text else []
    for name, arguments in step.calls:
        use = {"toolUseId": f"tooluse_{next(ids)}", "name": name, "input": arguments}
        blocks.append({"toolUse": use})
    events = [_frame("messageStart", role="assistant")]
    for index, block in enumerate(blocks):
        delta = block
        if use := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": use["toolUseId"], "name": use["name"]}}
            events.append(_frame("contentBlockStart", contentBlockIndex=index, start=start))
            delta = {"toolUse": {"input": json.dumps(use["input"])}}
        events.append(_frame("contentBlockDelta", contentBlockIndex=index, delta=delta))
        events.append(_frame("contentBlockStop", contentBlockIndex=index))
    finish = "max_tokens" if step.truncated else "tool_use" if step.calls else "end_turn"
    usage = {"inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS}
    usage["totalTokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    message = {"role": "assistant", "content": blocks}
    body = {"output": {"message": message}, "stopReason": finish, "usage": usage}
    return body, [
        *events,
        _frame("messageStop", stopReason=finish),
        _frame("metadata", usage=usage),
    ]


def _frame(kind, **fields):
    named = {":message-type": "event", ":event-type": kind, ":content-type": "application/json"}
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name.encode(), 7, len(value)) + value.encode()
        for name, value in named.items()  # 7 is the type of a string
    )
    payload = json.dumps(fields).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def pi_messages(step, model):
    """pi's own format, which is only ever streamed."""
    ends = [("text", {}, {"content": step.text})] if step.text else []
    for name, arguments in step.calls:
        id = f"call_{next(ids)}"
        call = {"id": id, "name": name, "arguments": arguments}
        ends.append(("toolcall", {"id": id, "toolName": name}, {"toolCall": call}))
    events = [{"type": "start"}]
    for index, (kind, start, end) in enumerate(ends):
        events.append({"type": f"{kind}_start", "contentIndex": index} | start)
        events.append({"type": f"{kind}_end", "contentIndex": index} | end)
    counts = {"input": INPUT_TOKENS, "output": OUTPUT_TOKENS, "cacheRead": 0, "cacheWrite": 0}
    cost = dict.fromkeys([*counts, "total"], 0)
    usage = counts | {"totalTokens": INPUT_TOKENS + OUTPUT_TOKENS, "cost": cost}
    reason = "length" if step.truncated else "toolUse" if step.calls else "stop"
    return None, [*events, {"type": "done", "reason": reason, "usage": usage}]


# By the end of the request's path; the first that fits is taken. Mistral speaks `openai`, Azure and
# ChatGPT speak `responses`, and Vertex speaks `google`.
DIALECTS = {
    "/chat/completions": openai,
    "/pi/messages": pi_messages,
    "/messages": anthropic,
    "/responses": responses,
    ":generateContent": google,
    ":streamGenerateContent": google,
    "/interactions:createPerUserQuota": interactions,
    "/converse": bedrock,
    "/converse-stream": bedrock,
}
# These ask for a stream by their path, and the others in their body.
STREAMED = ("/pi/messages", ":streamGenerateContent", "/converse-stream")
