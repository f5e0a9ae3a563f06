"""A step in each provider's format. Each function returns (the whole body, the stream's events)."""

import itertools
import json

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
        content = [{"type": "output_text", "text": step.text}]
        items.append({"type": "message", "role": "assistant", "content": content})
    for name, arguments in step.calls:
        namespace, _, name = name.rpartition(".")
        item = {"call_id": f"call_{next(ids)}", "name": name}
        if isinstance(arguments, str):
            item |= {"type": "custom_tool_call", "input": arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(arguments)}
        items.append(item | ({"namespace": namespace} if namespace else {}))
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    head = {"id": f"resp_{next(ids)}", "model": model}
    body = head | {"status": "completed", "output": items, "usage": usage}
    if step.truncated:
        body |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return body, [
        {"type": "response.created", "response": head},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": f"response.{body['status']}", "response": body},
    ]


# By the end of the request's path.
DIALECTS = {"/chat/completions": openai, "/messages": anthropic, "/responses": responses}
