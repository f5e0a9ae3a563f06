// How OpenCode 1 declares heeler's tools, and how a result is put into its form.
import { TOOLS } from "../../kit/session.mjs";
import { UNSUPERVISED } from "../tools.mjs";

export const HIDDEN = { plan: false, task_todo: false };

export function definitions() {
  const entries = Object.entries(TOOLS).map(([name, { description, parameters }]) => [
    name,
    { description, args: parameters.properties, execute: async () => UNSUPERVISED },
  ]);
  return Object.fromEntries(entries);
}

/** OpenCode makes every argument required.
 * @param {string} name @param {any} definition */
export function restoreSchema(name, definition) {
  if (name === "plan" || name === "task_todo")
    definition.jsonSchema = structuredClone(TOOLS[name].parameters);
}

/** Edits `result` in place, which OpenCode no longer cuts at 50 KB. An MCP tool's has `content`
 * instead of `output`.
 * @param {import("../tools.mjs").Tools | undefined} tools @param {string} id @param {any} result */
export async function finish(tools, id, result) {
  const output = result.output ?? JSON.stringify(result.content ?? "");
  const { reply, append } = (await tools?.after(id, output)) ?? {};
  if (reply) Object.assign(result, { output: reply.text, metadata: { loadedSkills: reply.skills ?? [] } });
  if (append && result.content) result.content.push({ type: "text", text: append });
  else if (append) result.output += `\n\n${append}`;
}
