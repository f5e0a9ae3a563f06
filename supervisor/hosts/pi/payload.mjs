// Adds the passing text to a finished request, inside the message that is already last.
//
// A message of its own would be a turn. Copilot bills for that, and some servers refuse a user's
// turn after a tool's or after another user's. So a string stays a string and an array an array.
// Nothing is edited in place, since parts of a payload may be the session's own objects.

/** For each API that pi has, where its conversation is, and what a text block has beside its text.
 * `pi-messages` is left out: its server sets the cache marker, and would set it on the passing text.
 * @type {Record<string, {list: string, block: object} | undefined>} */
const FORMATS = {
  "anthropic-messages": { list: "messages", block: { type: "text" } },
  "openai-completions": { list: "messages", block: { type: "text" } },
  "mistral-conversations": { list: "messages", block: { type: "text" } },
  "bedrock-converse-stream": { list: "messages", block: {} },
  "openai-responses": { list: "input", block: { type: "input_text" } },
  "azure-openai-responses": { list: "input", block: { type: "input_text" } },
  "openai-codex-responses": { list: "input", block: { type: "input_text" } },
  "google-interactions": { list: "input", block: { type: "text" } },
  "google-generative-ai": { list: "contents", block: {} },
  "google-vertex": { list: "contents", block: {} },
};
// Where a message, a tool's result or a text block keeps what it says.
const HOLDERS = "toolResult functionResponse response content parts output result error text".split(" ");

/** @param {string} api */
export function isKnown(api) {
  return api in FORMATS;
}

/** Undefined if the payload is not in the format that `api` names.
 * @param {string} api @param {any} payload @param {string} text */
export function withText(api, payload, text) {
  const format = FORMATS[api];
  const messages = format && payload?.[format.list];
  if (!Array.isArray(messages) || !format) return undefined;
  // A change of thinking effort may come last, as a message that holds nothing.
  const index = messages.findLastIndex(holderOf);
  if (index < 0) return undefined;
  return {
    ...payload,
    [format.list]: messages.with(index, extend(messages[index], `\n\n${text}`, format.block)),
  };
}

/** Follows the last of everything down to a string. Gemini, and most models on Bedrock, take no
 * text beside a tool's result, so it goes inside.
 * @param {any} value @param {string} text @param {object} block @returns {any} */
function extend(value, text, block) {
  if (typeof value === "string") return value + text;
  if (Array.isArray(value)) {
    const last = value.at(-1);
    // What a cache marker covers must recur in the next request, so the text comes after it.
    if (last.cache_control || !holderOf(last)) return [...value, { ...block, text }];
    return value.with(-1, extend(last, text, block));
  }
  const key = holderOf(value);
  return key ? { ...value, [key]: extend(value[key], text, block) } : value;
}

/** @param {any} value */
function holderOf(value) {
  return HOLDERS.find((key) => (Array.isArray(value?.[key]) ? value[key].length > 0 : value?.[key] != null));
}
