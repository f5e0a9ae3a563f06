// How OpenCode 2 declares heeler's tools, and how a result is put into its form.
import { TOOLS } from "../../kit/session.mjs";
import { onlyText } from "../../kit/text.mjs";
import { UNSUPERVISED } from "../tools.mjs";
import { withText } from "./delivery.mjs";

export function definitions() {
  return Object.entries(TOOLS).map(([name, { description, parameters }]) => ({
    name,
    description,
    // OpenCode validates after the daemon has taken the call, so it must not refuse one.
    input: {
      "~standard": {
        version: 1,
        vendor: "heeler",
        validate: (/** @type {unknown} */ value) => ({ value }),
        jsonSchema: { input: () => structuredClone(parameters) },
      },
    },
    // Otherwise the tool is reachable only from code inside the `execute` tool.
    options: { codemode: false },
    execute: async () => ({ content: UNSUPERVISED }),
  }));
}

/** @param {{tools: Record<string, unknown>}} request Edited in place. */
export function hide({ tools }) {
  for (const name of Object.keys(TOOLS)) delete tools[name];
}

/** @param {import("../tools.mjs").Tools} tools @param {any} call Edited in place. */
export async function finish(tools, call) {
  if (call.status === "error") {
    const error = String(call.error.message);
    return tools.after(call.id, error, error, false);
  }
  const output = call.result.content ?? "";
  const { reply, append } = await tools.after(call.id, JSON.stringify(output), onlyText(output));
  if (reply) {
    // OpenCode cuts a long result, unless the tool says whether it has done so itself.
    const metadata = { loadedSkills: reply.skills ?? [], truncated: false };
    call.result = { content: [{ type: "text", text: reply.text }], metadata };
  }
  if (!append) return;
  const { content } = call.result;
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
  call.result = { ...call.result, content: withText(parts, append) };
}
