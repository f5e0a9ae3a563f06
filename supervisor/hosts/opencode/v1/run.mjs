// One run, from busy to idle, pieced together from events: the idle event itself says nothing.
import { Refusal } from "../human.mjs";
import { errorText, summary, textOf } from "./messages.mjs";

const DENIED = "The user has specified a rule which prevents you";
const TAIL_MESSAGES = 20;
const LIMIT_HEADER = /retry|rate-?limit|reset/i;
/** @type {Record<string, string | undefined>} */
const REASONS = { length: "length", "tool-calls": "toolUse" };

export class Run {
  /** It answers a prompt, unlike a `!` command or /compact. */
  prompted = false;
  /** heeler asked for the abort. */
  interrupted = false;
  refusal = new Refusal();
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

  /** @param {import("./messages.mjs").Message[]} messages */
  request(messages) {
    this.prompted = true;
    this.#history = messages.slice(-TAIL_MESSAGES);
  }

  /** Returns whether this update ends a request to the model.
   * @param {any} info */
  replied(info) {
    if (this.reply && info.id < this.reply.id) return false;
    if (info.id !== this.reply?.id) {
      this.#parts.clear();
      this.refusal.replyBegan();
      this.error = undefined;
    }
    // OpenCode goes on changing the object that it published.
    this.reply = { ...info, time: { ...info.time } };
    if (!info.time.completed || this.#counted === info.id) return false;
    this.#counted = info.id;
    return true;
  }

  /** @param {any} part */
  wrote(part) {
    if (part.messageID !== this.reply?.id) return;
    this.#parts.set(part.id, part);
    const { state } = part;
    if (state?.status === "error" && state.error.startsWith(DENIED)) this.refusal.made();
    if (state?.status === "completed" && !state.metadata?.loadedSkills) this.refusal.worked();
  }

  ending() {
    const parts = [...this.#parts.values()];
    const error = this.reply?.error ?? this.error;
    const headers = Object.entries(error?.data?.responseHeaders ?? {});
    const reason = this.#reason(error);
    return {
      reason,
      text: textOf(parts),
      error: reason === "error" ? errorText(error) : "",
      headers: Object.fromEntries(headers.filter(([name]) => LIMIT_HEADER.test(name))),
      tail: [...this.#history, { info: { role: "assistant" }, parts }].flatMap(summary),
      refused: this.refusal.stands,
    };
  }

  /** An abort during a retry's wait leaves neither an error nor a finish.
   * @param {any} error */
  #reason(error) {
    if (error && error.name !== "MessageAbortedError") return "error";
    const finish = this.reply?.finish;
    // Only a refusal or an abort keeps OpenCode from going on after tool calls.
    const cutShort = ["tool-calls", "unknown"].includes(finish) && !this.refusal.stands;
    if (error || !finish || cutShort) return this.interrupted ? "interrupted" : "aborted";
    return REASONS[finish] ?? "stop";
  }
}
