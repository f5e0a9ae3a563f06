// What the mod has seen of the main conversation's current run, and the stop that it adds up to.
import { SIZES } from "../kit/protocol.mjs";

// Unlike a shell, which may be a server, these always end and report back.
const REPORTS_BACK = ["subagent", "workflow"];
// Only a 429 is worded like this. Other errors have their status straight after "API Error:".
const REJECTED = /(?<=^API Error: )Request rejected \((\d+)\)/;
const HALT = "hook stopped continuation";
const NO_STOP_HOOK = "heeler's Stop hook didn't run, so it can't see a halt, plan mode or background work";
const CUT_SHORT = "Claude Code ended the run after a tool call, and heeler can't see why";
const UNKNOWN_ENDING = "something followed Claude's answer, and heeler can't tell whether a hook halted it";

export class Run {
  /** Its id while it is going. */
  turn = "";
  /** Why the model's last response ended. @type {string | null} */
  stopReason = null;
  /** Reports of calls that ended while their response was still arriving. @type {(() => unknown)[] | null} */
  early = null;
  hadRefusal = false;
  halted = false;
  /** The human pressed Escape or Ctrl-C, however the turn then ends. */
  escaped = false;
  /** heeler, not the human, has ended the turn. */
  interrupted = false;
  /** The stop has been reported already, from the Stop hook. */
  reported = false;
  /** The input of the Stop hook, if that has run since the last response. @type {any} */
  ending = undefined;
  /** The conversation goes on past the model's last response. */
  followed = false;
  /** With --json-schema, the answer is the input of a tool call. */
  output = "";

  /** A hook of the user's that halts Claude is their word that it must not go on.
   * @param {{role: string, content: unknown}} [last] The last message, as the model would get it. */
  endsWith(last) {
    this.followed = last?.role !== "assistant";
    if (!this.followed || !JSON.stringify(last ?? "").includes(HALT)) return;
    this.reported &&= this.halted;
    this.halted = true;
  }

  /** @param {string} reason `turn.complete`'s. @param {string} text @param {any[]} messages */
  stop(reason, text, messages) {
    const { ending = {} } = this;
    const tasks = /** @type {{type: string}[]} */ (ending.background_tasks ?? []);
    const failed = reason === "error" || reason === "refusal";
    // Claude Code leaves an error as the last message. Its StopFailure hook may come too late.
    const last = messages.at(-1);
    const error = last?.role === "assistant" ? last.text.replace(REJECTED, "$1") : "";
    return {
      reason: this.#reason(reason),
      text: failed ? "" : (text || this.output).slice(-SIZES.TEXT_CHARS),
      error: failed ? (error || reason).slice(0, SIZES.PROMPT_CHARS) : "",
      error_kind: reason === "refusal" ? reason : "",
      tail: messages.flatMap(lines).slice(-SIZES.TAIL_MESSAGES),
      refused: this.halted,
      background: Boolean(tasks.length || ending.session_crons?.length),
      handled_by: tasks.find((task) => REPORTS_BACK.includes(task.type))?.type,
      planning: ending.permission_mode === "plan",
      blind: reason === "answer" && !this.escaped ? this.#blind(text) : "",
    };
  }

  /** @param {string} text */
  #blind(text) {
    if (!this.ending) return this.stopReason === "tool_use" ? CUT_SHORT : NO_STOP_HOOK;
    return text && this.followed ? UNKNOWN_ENDING : "";
  }

  /** @param {string} reason */
  #reason(reason) {
    if (this.escaped) return "aborted";
    if (reason === "aborted") return this.interrupted ? "interrupted" : "aborted";
    if (this.stopReason === "max_tokens") return "length";
    return reason === "answer" ? "stop" : "error";
  }
}

/** @param {any} message @returns {{role: string, text: string}[]} */
function lines({ role, text, toolUses = [], toolResults = [] }) {
  const calls = toolUses.map((/** @type {any} */ use) => `[${use.tool} ${JSON.stringify(use.input)}]`);
  return [
    ...toolResults.map((/** @type {any} */ result) => ({ role: "tool", text: result.text ?? "" })),
    { role, text: [text, ...calls].filter(Boolean).join("\n") },
  ]
    .filter((line) => line.text)
    .map((line) => ({ ...line, text: line.text.slice(-SIZES.TAIL_CHARS) }));
}
