// Puts heeler's text into a request without adding a turn or changing a message's form.

/** @typedef {{role: string, content: any[], metadata?: Record<string, any>}} Message */

/** Stored delivery. A prompt's own text is shown to the human, so heeler's is kept in its metadata.
 * @param {Message[]} messages Edited in place. */
export function replay(messages) {
  for (const [index, message] of messages.entries()) {
    if (message.metadata?.heelerText) messages[index] = extended(message, message.metadata.heelerText);
  }
}

/** Adds text to the end of one request.
 * @param {Message[]} messages Edited in place. @param {string} text @param {string} format The provider's package. */
export function pass(messages, text, format) {
  // A change of thinking effort is a message that holds nothing else.
  const index = messages.findLastIndex(({ content }) => content.some(({ type }) => type !== "effort"));
  // The request ends with the model's own words, and text after them would be a new turn.
  if (messages[index].role === "assistant") return;
  // Bedrock's requests are signed before `uncover` could edit them. There a marker is set by hand,
  // and takes the place of OpenCode's own.
  if (format.endsWith("/amazon-bedrock")) {
    // This format joins the two into one message of blocks.
    messages.splice(index, 1, marked(messages[index]), { role: "user", content: [{ type: "text", text }] });
    return;
  }
  messages[index] = extended(messages[index], text);
  if (format.includes("bedrock") && index > 0) messages[index - 1] = marked(messages[index - 1]);
}

/** OpenCode puts its cache marker on the last block, passing text and all, so no later request
 * would find that entry. This moves the text to a block of its own, after the marker.
 * @param {Request} request @param {string} text @returns {Promise<Request>} */
export async function uncover(request, text) {
  if (request.headers.get("authorization")?.startsWith("AWS4")) return request;
  const sent = await request.clone().text();
  if (!sent.includes('"cache_control"')) return request;
  const body = JSON.parse(sent);
  const blocks = body.messages.findLast((/** @type {any} */ message) => message.content?.length).content;
  if (!blocks.at(-1).cache_control || !cut(blocks.at(-1), `\n\n${text}`)) return request;
  blocks.push({ type: "text", text });
  const changed = new Request(request, { body: JSON.stringify(body) });
  changed.headers.delete("content-length");
  return changed;
}

/** Takes `suffix` off the end of a block, and says whether it was there.
 * @param {any} block @param {string} suffix @returns {boolean} */
function cut(block, suffix) {
  if (Array.isArray(block.content)) return cut(block.content.at(-1) ?? {}, suffix);
  const field = block.type === "text" ? "text" : "content";
  if (!block[field]?.endsWith(suffix)) return false;
  block[field] = block[field].slice(0, -suffix.length);
  return true;
}

/** @param {Message} message @param {string} text */
function extended(message, text) {
  const last = message.content.at(-1);
  if (last.type !== "tool-result") return { ...message, content: withText(message.content, text) };
  const { type, value } = last.result;
  // OpenCode sends an error, like any other structured result, as JSON in a string.
  const words = typeof value === "string" ? value : JSON.stringify(value);
  const result =
    type === "content"
      ? { type, value: withText(value, text) }
      : { type: type === "error" ? type : "text", value: `${words}\n\n${text}` };
  return { ...message, content: message.content.with(-1, { ...last, result }) };
}

/** @param {any[]} parts @param {string} text */
export function withText(parts, text) {
  const last = parts.at(-1);
  if (last?.type !== "text") return [...parts, { type: "text", text }];
  return parts.with(-1, { ...last, text: `${last.text}\n\n${text}` });
}

/** @param {Message} message */
function marked(message) {
  const last = { ...message.content.at(-1), cache: { type: "ephemeral" } };
  return { ...message, content: message.content.with(-1, last) };
}
