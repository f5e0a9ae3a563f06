// pi puts the provider's cache marker on the last message. On a passing message that caches
// nothing, since no later request contains it, so the marker moves back to the stored one.

/** Edits `payload` in place.
 * @param {any} payload @param {string} passing */
export function moveCacheMarker(payload, passing) {
  const messages = payload?.messages;
  const blocks = Array.isArray(messages) && messages.at(-1)?.content;
  const index = Array.isArray(blocks) ? blocks.findLastIndex((block) => block.text === passing) : -1;
  if (index < 0) return;
  // Bedrock's marker is a block of its own; Anthropic's is a field of the block.
  const point = blocks[index + 1]?.cachePoint;
  const control = blocks[index].cache_control;
  const before = index > 0 ? blocks : storedBlocks(messages.at(-2));
  const end = index > 0 ? index : before.length;
  if (!end) return;
  if (point) {
    before.splice(end, 0, ...blocks.splice(index + 1, 1));
  } else if (control) {
    delete blocks[index].cache_control;
    before[end - 1].cache_control = control;
  }
}

/** @param {any} message @returns {any[]} */
function storedBlocks(message) {
  if (message?.content && typeof message.content === "string") {
    message.content = [{ type: "text", text: message.content }];
  }
  return Array.isArray(message?.content) ? message.content : [];
}
