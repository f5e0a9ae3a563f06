// Reads the messages that OpenCode 2 stores.
import { failure, textOf } from "../messages.mjs";

/** @param {{message: string, status?: number, response?: {body: string}}} error */
export function errorText({ message, status, response }) {
  return failure(status, message, response?.body);
}

/** Leaves out what is neither spoken nor a summary.
 * @param {any} message @returns {import("../messages.mjs").Plain[]} */
export function plain({ type, status, text = "", content }) {
  const summary = type === "compaction" && status === "completed";
  if (summary || type === "user" || type === "synthetic") return [{ role: "user", text, calls: [], summary }];
  if (type !== "assistant") return [];
  const tools = /** @type {any[]} */ (content).filter((part) => part.type === "tool");
  const calls = tools.map(({ name, state }) => ({
    name,
    input: state.input,
    output: String(state.error?.message ?? textOf(state.content)),
    skills: state.metadata?.loadedSkills,
  }));
  return [{ role: "assistant", text: textOf(content), calls }];
}
