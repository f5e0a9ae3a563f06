// One run, from busy to idle, pieced together from events: the idle event itself says nothing.
import { setTimeout as sleep } from "node:timers/promises";
import { SIZES } from "../../kit/protocol.mjs";
import { limitHeaders } from "../../kit/text.mjs";
import { lastWords, textOf } from "../messages.mjs";
import { errorText, plain } from "./messages.mjs";

// A call that no reply holds, such as one made from code, must still go on.
const CATCH_UP = { tries: 100, ms: 5 };
/** @type {Record<string, string | undefined>} */
const REASONS = { length: "length", "tool-calls": "toolUse" };

export class Run {
  /** It answers a prompt, unlike a `!` command or /compact. */
  prompted = false;
  /** The human has rejected a call of the newest reply, after which OpenCode may end the run. */
  rejected = false;
  /** The newest reply. @type {any} */
  reply;
  /** An error that no reply carries, such as an unknown model. @type {any} */
  error;
  /** The end of the last request. @type {import("./messages.mjs").Message[]} */
  #history = [];
  /** The newest reply's. @type {Map<string, any>} */
  #parts = new Map();
  #counted = "";

  /** After an error or an abort, OpenCode says "idle" once too early. A prompt sent then is lost. */
  get windingDown() {
    return Boolean(this.reply && !this.reply.time.completed);
  }

  /** Somebody has aborted it, and it has yet to go idle. */
  get aborted() {
    return (this.reply?.error ?? this.error)?.name === "MessageAbortedError";
  }

  /** @param {import("./messages.mjs").Message[]} messages */
  request(messages) {
    this.prompted = true;
    this.#history = messages.slice(-SIZES.TAIL_MESSAGES);
  }

  /** Returns whether this update ends a request to the model.
   * @param {any} info */
  replied(info) {
    if (this.reply && info.id < this.reply.id) return false;
    if (info.id !== this.reply?.id) {
      this.#parts.clear();
      [this.rejected, this.error] = [false, undefined];
    }
    // OpenCode goes on changing the object that it published.
    this.reply = { ...info, time: { ...info.time } };
    if (!info.time.completed || this.#counted === info.id) return false;
    this.#counted = info.id;
    return true;
  }

  /** @param {any} part */
  wrote(part) {
    if (part.messageID === this.reply?.id) this.#parts.set(part.id, { ...part });
  }

  /** @param {{partID: string, delta: string}} more */
  streamed({ partID, delta }) {
    const part = this.#parts.get(partID);
    if (part?.type === "text") part.text += delta;
  }

  /** The prose before a call. Its hook can overtake the events, so this waits for the call's own.
   * @param {string} call */
  async proseBefore(call) {
    const arrived = () => [...this.#parts.values()].some(({ callID }) => callID === call);
    for (let tries = 0; tries < CATCH_UP.tries && !arrived(); tries++) await sleep(CATCH_UP.ms);
    return textOf([...this.#parts.values()]);
  }

  /** @param {string} abort The reason to give for one. */
  ending(abort) {
    const reply = { info: { role: "assistant" }, parts: [...this.#parts.values()] };
    const [error, finish] = [this.reply?.error ?? this.error, this.reply?.finish];
    const failed = error && error.name !== "MessageAbortedError";
    // Only a rejection or an abort keeps OpenCode from going on after tool calls. An abort during
    // a retry's wait leaves neither an error nor a finish.
    const halted = ["tool-calls", "unknown"].includes(finish);
    const aborted = error || !finish || (halted && !this.rejected);
    return {
      ...lastWords([...this.#history, reply].map(plain)),
      reason: failed ? "error" : aborted ? abort : (REASONS[finish] ?? "stop"),
      error: failed ? errorText(error) : "",
      // "APIError" is its name for any failed request.
      error_kind: failed && error.name !== "APIError" ? String(error.name ?? "") : "",
      retryable: error?.data?.isRetryable === true,
      headers: limitHeaders(error?.data?.responseHeaders),
      refused: halted && this.rejected,
    };
  }
}
