// Asks a model a question outside the conversation, through a child session that is then deleted.
import { SIZES } from "../../kit/protocol.mjs";
import { textOf, tokens } from "../messages.mjs";
import { errorText } from "./messages.mjs";

export const JUDGE = "heeler-judge";
// Even a hidden subagent is offered to the model by the `task` tool; a primary agent is not.
export const JUDGE_AGENT = {
  mode: "primary",
  hidden: true,
  prompt: "You have no tools. Answer as the instructions at the end of this message say.",
  permission: { "*": "deny" },
};

/** @param {import("./server.mjs").Server} server @param {import("../supervised.mjs").Model} judge
 * @param {{system: string, text: string}} question @param {string} parentID @param {AbortSignal} signal */
export async function complete(server, judge, { system, text }, parentID, signal) {
  // An exiting OpenCode has unloaded its plugins, and with them the judge. This loads them again.
  await server.requireModel(judge);
  const { id } = await server.call("post", "/session", { parentID, title: "heeler's judge" });
  const abort = () => server.call("post", `/session/${id}/abort`).catch(() => {});
  signal.addEventListener("abort", abort);
  try {
    signal.throwIfAborted();
    const model = { providerID: judge.provider, modelID: judge.id };
    const body = { agent: JUDGE, model, system, parts: [{ type: "text", text }] };
    const { info, parts } = await server.call("post", `/session/${id}/message`, body);
    if (info.error) throw new Error(errorText(info.error));
    return { text: textOf(parts).slice(-SIZES.TEXT_CHARS), tokens: tokens(info.tokens) };
  } finally {
    signal.removeEventListener("abort", abort);
    await server.call("delete", `/session/${id}`).catch(() => {});
  }
}
