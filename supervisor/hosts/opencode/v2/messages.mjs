// Reads the messages that OpenCode 2 stores.

const TAIL_MESSAGES = 20;

/** @param {{type: string, text?: string}[]} [content] */
export function textOf(content = []) {
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** @param {{type: string, message: string, status?: number, response?: {body: string}}} error */
export function errorText({ message, status, response }) {
  return [status, response?.body.includes(message) ? "" : message, response?.body].filter(Boolean).join(" ");
}

/** heeler tags its own prompts, and whatever OpenCode writes itself is synthetic.
 * @param {string} type @param {Record<string, any>} [metadata] @returns {string} */
export function originOf(type, metadata) {
  return metadata?.heeler ?? (type === "user" ? "human" : "agent");
}

/** What the model can still see of heeler's tools.
 * @param {any[]} messages */
export function inView(messages) {
  const summary = messages.findLastIndex(
    ({ type, status }) => type === "compaction" && status === "completed",
  );
  const results = messages
    .slice(summary + 1)
    .flatMap(toolsOf)
    .filter(({ state }) => state.metadata?.loadedSkills);
  return {
    /** @type {string[]} */ skills: results.flatMap(({ state }) => state.metadata.loadedSkills),
    plan_hidden: summary >= 0 && !results.some(({ name }) => name === "plan"),
  };
}

/** The last words of a run, and its end as the judge reads it.
 * @param {any[]} messages */
export function ending(messages) {
  const spoken = messages.filter(({ type }) => ["user", "synthetic", "assistant"].includes(type));
  const last = spoken.at(-1);
  return {
    text: last?.type === "assistant" ? textOf(last.content) : "",
    tail: spoken.slice(-TAIL_MESSAGES).flatMap(summary),
  };
}

/** @param {any} message */
function summary(message) {
  if (message.type !== "assistant") return [{ role: "user", text: String(message.text) }];
  const tools = toolsOf(message);
  const calls = tools.map(
    ({ name, state }) => `[${name} ${JSON.stringify(state.input ?? {}).slice(0, 200)}]`,
  );
  return [
    { role: "assistant", text: [textOf(message.content), ...calls].filter(Boolean).join("\n") },
    ...tools.map(({ state }) => ({
      role: "tool",
      text: String(state.error?.message ?? textOf(state.content)),
    })),
  ];
}

/** @param {any} message @returns {any[]} */
function toolsOf({ type, content }) {
  return type === "assistant" ? content.filter((/** @type {any} */ part) => part.type === "tool") : [];
}
