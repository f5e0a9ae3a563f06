// `plan` and `task_todo` as pi tools, and every other tool's way past the gate.
import { TOOLS } from "../javascript/session.mjs";
import { digest, toolCall } from "../javascript/text.mjs";
import { textOf } from "./branch.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} Pi */
/** @typedef {import("../javascript/session.mjs").Session} Session */
/** @typedef {import("../javascript/session.mjs").Skill} Skill */

/** @type {Record<string, string | undefined>} */
const KINDS = { plan: "plan", task_todo: "todo", tool_search: "lookup", write: "write", edit: "write" };
// pi would coerce or refuse odd arguments by itself. It checks these instead, and the daemon gets
// what the model really sent.
const STAND_INS = {
  plan: { skills: [], reason: "", skipped_rules: [], todos: [] },
  task_todo: { action: "update" },
};

/** @param {Pi} pi @param {Session} session @param {() => Skill[]} catalog */
export function registerTools(pi, session, catalog) {
  for (const name of /** @type {const} */ (["plan", "task_todo"])) {
    pi.registerTool({
      name,
      label: name,
      ...TOOLS[name],
      // Otherwise every call of a message is gated before `plan` has run.
      executionMode: "sequential",
      // Called from a script, a tool loses its details.
      exposure: "model-only",
      prepareArguments: (given) => ({ given, ...STAND_INS[name] }),
      execute: async (_id, /** @type {any} */ { given }, signal) => {
        const reply = await session.use(name, given, catalog(), signal);
        if (reply.refused) throw new Error(reply.text);
        const details = reply.checklist ? { ...reply.checklist, loadedSkills: reply.skills ?? [] } : {};
        return { content: [{ type: "text", text: reply.text }], details };
      },
    });
  }
}

/** @param {{toolName: string, input: unknown}} event */
export function callOf({ toolName, input }) {
  return toolCall(toolName, KINDS[toolName] ?? "other", input);
}

/** @param {import("@earendil-works/pi-coding-agent").ToolResultEvent} event */
export function resultOf(event) {
  return { call: callOf(event), ok: !event.isError, digest: digest(textOf(event)) };
}
