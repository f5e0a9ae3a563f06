// Reads the messages that OpenCode 1 stores.
import { failure, textOf } from "../messages.mjs";

/** @typedef {{info: any, parts: any[]}} Message */

/** @param {{name: string, data?: any}} error */
export function errorText({ name, data }) {
  return failure(data?.statusCode, data?.message ?? name, data?.responseBody);
}

/** OpenCode marks the text that it writes itself as synthetic, and heeler tags its own.
 * @param {any[]} parts @returns {string} */
export function originOf(parts) {
  const tag = parts.find((part) => part.metadata?.heeler)?.metadata.heeler;
  return tag ?? (parts.every((part) => part.synthetic || part.ignored) ? "agent" : "human");
}

/** @param {Message} message @returns {import("../messages.mjs").Plain} */
export function plain({ info, parts }) {
  const tools = parts.filter(({ type }) => type === "tool");
  const calls = tools.map(({ tool: name, state }) => ({
    name,
    input: state.input,
    output: String(state.output ?? state.error ?? ""),
    skills: state.time?.compacted ? undefined : state.metadata?.loadedSkills,
  }));
  return { role: info.role, text: textOf(parts), calls, summary: info.summary === true && !info.error };
}
