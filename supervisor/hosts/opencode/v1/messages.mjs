// Reads and builds OpenCode's messages.

/** @typedef {{info: any, parts: any[]}} Message */

/** @param {any[]} parts @returns {string} */
export function textOf(parts) {
  return parts.flatMap((part) => (part.type === "text" && !part.ignored ? [part.text] : [])).join("\n");
}

/** @param {any} info */
export function tokens({ tokens: used }) {
  const counts = [used?.input, used?.output, used?.reasoning, used?.cache?.read, used?.cache?.write];
  return Math.round(counts.reduce((sum, count) => sum + (count || 0), 0));
}

/** @param {{name: string, data?: any}} error */
export function errorText({ name, data }) {
  const body = data?.responseBody;
  const message = data?.message ?? name;
  return [data?.statusCode, body?.includes(message) ? "" : message, body].filter(Boolean).join(" ");
}

/** OpenCode marks the text that it writes itself as synthetic, and heeler tags its own.
 * @param {any[]} parts @returns {string} */
export function originOf(parts) {
  const tagged = parts.find((part) => part.metadata?.heeler);
  return (
    tagged?.metadata.heeler ?? (parts.every((part) => part.synthetic || part.ignored) ? "agent" : "human")
  );
}

/** @param {string} text @param {string} origin */
export function taggedPart(text, origin) {
  return { type: "text", text, metadata: { heeler: origin } };
}

/** What the model can still see of heeler's tools.
 * @param {Message[]} messages */
export function inView(messages) {
  const summary = messages.findLastIndex(({ info }) => info.summary === true && !info.error);
  const results = messages
    .slice(summary + 1)
    .flatMap(({ parts }) => parts)
    .filter(
      ({ state }) => state?.status === "completed" && state.metadata?.loadedSkills && !state.time.compacted,
    );
  return {
    /** @type {string[]} */ skills: results.flatMap(({ state }) => state.metadata.loadedSkills),
    plan_hidden: summary >= 0 && !results.some(({ tool }) => tool === "plan"),
  };
}

/** A message as the judge reads it.
 * @param {Message} message */
export function summary({ info, parts }) {
  const tools = parts.filter(({ type }) => type === "tool");
  const calls = tools.map(
    ({ tool, state }) => `[${tool} ${JSON.stringify(state.input ?? {}).slice(0, 200)}]`,
  );
  return [
    { role: String(info.role), text: [textOf(parts), ...calls].filter(Boolean).join("\n") },
    ...tools.map(({ state }) => ({ role: "tool", text: String(state.output ?? state.error ?? "") })),
  ];
}
