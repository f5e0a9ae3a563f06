// Puts heeler's text into a request without adding a turn or changing a message's form.

/** @typedef {import("./messages.mjs").Message} Message */
/** @typedef {{id: string, providerID: string, api: {id: string, npm: string}}} Model */

// For these models, OpenCode puts a cache marker on each of a request's last two messages.
const MARKED = /anthropic|claude|@ai-sdk\/alibaba/;
// These packages send a user's message and the tool results before it as one message of blocks.
const JOINS_MESSAGES = /^@ai-sdk\/(anthropic|google-vertex\/anthropic|amazon-bedrock)$/;

/** No hook can move a cache marker, so the last message can't take passing text where it gets one.
 * @param {Model} model */
export function canPass(model) {
  return takesOwnBlock(model) || !MARKED.test([model.id, model.api.id, model.api.npm].join(" "));
}

/** A message of its own becomes one more block of the last message, and leaves the other marker at
 * the end of what recurs. Copilot would bill such a request as a prompt.
 * @param {Model} model */
function takesOwnBlock({ providerID, api }) {
  return JOINS_MESSAGES.test(api.npm) && !providerID.includes("github-copilot");
}

/** Stored delivery. A part of its own would turn the prompt's string into a list, and the prompt's
 * own text is shown to the human. So the text is kept in metadata, and `replay` adds it.
 * @param {any} info @param {any[]} parts Edited in place. @param {string} text */
export function store(info, parts, text) {
  const part = parts.findLast(isText);
  if (part) part.metadata = { ...part.metadata, heelerText: text };
  else parts.push(hiddenPart(info, parts.at(-1).id, text));
}

/** @param {Message[]} messages Edited in place. */
export function replay(messages) {
  for (const [index, { info, parts }] of messages.entries()) {
    const part = parts.find(({ metadata }) => metadata?.heelerText);
    if (part) messages[index] = { info, parts: extended(parts, part, part.metadata.heelerText) };
  }
}

/** Adds text to the end of one request.
 * @param {Message[]} messages Edited in place. @param {string} text
 * @param {any} prompt The newest prompt's message. @param {Model} model */
export function pass(messages, text, prompt, model) {
  // OpenCode leaves out a reply that has nothing in it, or that failed.
  const index = messages.findLastIndex(
    ({ info, parts }) => info.role === "user" || (!info.error && parts.some((p) => isText(p) || isTool(p))),
  );
  const { info, parts } = messages[index];
  const part = parts.findLast(info.role === "user" ? isText : isTool);
  // The request ends with the model's own words, and text after them would be a new turn.
  if (!part && info.role !== "user") return;
  if (takesOwnBlock(model)) {
    const own = { ...prompt, id: `${info.id}h` };
    messages.push({ info: own, parts: [hiddenPart(own, "prt_", text)] });
  } else {
    const added = part ? extended(parts, part, text) : [...parts, hiddenPart(info, "prt_", text)];
    messages[index] = { info, parts: added };
  }
}

/** A copy of `parts`, since OpenCode may save the originals again.
 * @param {any[]} parts @param {any} part @param {string} text */
function extended(parts, part, text) {
  const { state } = part;
  const field = state?.status === "error" ? "error" : "output";
  const change = state
    ? { state: { ...state, [field]: `${state[field]}\n\n${text}` } }
    : { text: `${part.text}\n\n${text}` };
  return parts.with(parts.indexOf(part), { ...part, ...change });
}

/** Text for the model that the human isn't shown. Parts are ordered by id.
 * @param {any} info Of the message. @param {string} after A part's id. @param {string} text */
function hiddenPart(info, after, text) {
  const { id: messageID, sessionID } = info;
  return { id: `${after}h`, messageID, sessionID, type: "text", text, synthetic: true };
}

/** @param {any} part */
function isText(part) {
  return part.type === "text" && !part.ignored && part.text !== "";
}

/** @param {any} part */
function isTool(part) {
  return part.type === "tool";
}
