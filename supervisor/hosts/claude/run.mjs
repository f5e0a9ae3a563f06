// What the mod has seen of the main conversation's current run, and the stop that it adds up to.

const MAX_TAIL = { messages: 40, chars: 6000 };
const MAX_TEXT_CHARS = 16_000;

export class Run {
  /** Why the model's last response ended. @type {string | null} */
  stopReason = null;
  /** Calls that the permission check did not allow outright, and that have yet to run. */
  unpermitted = new Set();
  refused = false;
  /** The human pressed Escape, however the turn then ends. */
  escaped = false;
  /** heeler, not the human, has ended the turn. */
  interrupted = false;
  /** The stop has been reported already, from the Stop hook. */
  reported = false;
  /** The input of the Stop or StopFailure hook. @type {any} */
  ending = {};

  /** @param {string} turn Its id while it is going. */
  constructor(turn = "") {
    this.turn = turn;
  }

  /** @param {string} reason `turn.complete`'s. @param {string} text @param {any[]} messages */
  stop(reason, text, messages) {
    const { ending } = this;
    const failed = reason === "error" || reason === "refusal";
    const error = [ending.last_assistant_message, ending.error_details].filter(Boolean).join("\n");
    return {
      reason: this.#reason(reason),
      text: failed ? "" : text.slice(-MAX_TEXT_CHARS),
      error: failed ? `${ending.error ?? reason}: ${error}`.slice(0, MAX_TEXT_CHARS) : "",
      tail: messages.flatMap(lines).slice(-MAX_TAIL.messages),
      refused: this.refused,
      background: Boolean(ending.background_tasks?.length || ending.session_crons?.length),
      planning: ending.permission_mode === "plan",
    };
  }

  /** @param {string} reason */
  #reason(reason) {
    if (this.escaped) return "aborted";
    if (reason === "aborted") return this.interrupted ? "interrupted" : "aborted";
    if (this.ending.error === "max_output_tokens" || this.stopReason === "max_tokens") return "length";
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
    .map((line) => ({ ...line, text: line.text.slice(-MAX_TAIL.chars) }));
}
