// `plan` and `task_todo` as pi tools, and every other tool's way past the gate.
import { TOOLS } from "../kit/session.mjs";
import { digest, onlyText, toolCall } from "../kit/text.mjs";
import { textOf } from "./branch.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} Pi */
/** @typedef {import("../kit/session.mjs").Session} Session */
/** @typedef {import("../kit/session.mjs").Skill} Skill */

/** @type {Record<string, import("../kit/protocol.mjs").ToolCall["kind"]>} */
const KINDS = { plan: "plan", task_todo: "todo", tool_search: "lookup", write: "write", edit: "write" };
// A call that didn't run for any other reason was blocked by an extension, or by the human through it.
const PI_OWN_ERROR =
  /^(Tool .* not found|Tool call ".*" was not executed|Validation failed|Invalid arguments|Operation aborted)/;
// pi would coerce or refuse odd arguments by itself. It checks these instead, and the daemon gets
// what the model really sent.
const STAND_INS = {
  plan: { skills: [], reason: "", skipped_rules: [], todos: [] },
  task_todo: { action: "update" },
};

/** @param {Pi} pi @param {() => Session} session @param {() => Skill[]} catalog */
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
        const reply = await session().use(name, given, catalog(), signal);
        if (reply.refused) throw new Error(reply.text);
        const details = reply.checklist ? { ...reply.checklist, loadedSkills: reply.skills ?? [] } : {};
        return { content: [{ type: "text", text: reply.text }], details };
      },
    });
  }
}

/** Puts every call to the gate, and reports how it ended.
 * @param {Pi} pi @param {() => Session} session @param {import("./delivery.mjs").Delivery} delivery */
export function watchTools(pi, session, delivery) {
  /** The arguments of each call that has neither run nor been blocked by heeler.
   * @type {Map<string, unknown>} */
  const unaccounted = new Map();
  let said = "";

  pi.on("message_end", ({ message }) => void (message.role === "assistant" && (said = textOf(message))));
  pi.on("tool_execution_start", ({ toolCallId, args }) => void unaccounted.set(toolCallId, args));

  pi.on("tool_call", async ({ toolCallId, toolName, input }, { signal }) => {
    const reason = await session().gate(callOf(toolName, input), signal, () => said);
    if (reason) unaccounted.delete(toolCallId);
    return reason ? { block: true, reason } : undefined;
  });

  pi.on("tool_result", async (event) => {
    unaccounted.delete(event.toolCallId);
    const call = callOf(event.toolName, event.input);
    // A script's inner calls never reach the model, so nothing can be appended to them.
    if (event.parentToolCallId && session().view?.stored) return;
    const result = { call, ok: !event.isError, digest: digest(JSON.stringify(event.content)) };
    // What has waited since a compaction is about the old list, or the lack of one.
    if (call.kind === "plan" && !event.isError) delivery.dropStored();
    delivery.store(await session().result(result, onlyText(event.content)));
    const content = delivery.storeIn(event.content);
    return content ? { content, structuredContent: event.structuredContent } : undefined;
  });

  pi.on("tool_execution_end", async ({ toolCallId, toolName, result }) => {
    const input = unaccounted.get(toolCallId);
    if (!unaccounted.delete(toolCallId)) return;
    const text = textOf(result);
    const refused = !PI_OWN_ERROR.test(text);
    delivery.store(
      await session().result({ call: callOf(toolName, input), ok: false, digest: digest(text), refused }),
    );
  });
}

/** @param {string} name @param {unknown} input */
function callOf(name, input) {
  return toolCall(name, KINDS[name] ?? "other", input);
}
