// How heeler's text reaches the model: passing, in one request, or stored, in the history.
// Either way it joins a message that pi would have sent anyway.
import { isKnown, withText } from "./payload.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */

export class Delivery {
  #ctx;
  #passing = "";
  /** The provider that is being asked, until the passing text is in its request. */
  #owed = "";
  /** Stored text that waits for the next prompt or tool result. */
  #waiting = "";
  /** Providers that name a known API but send their requests in a way of their own. */
  #closed = new Set();

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
  }

  /** Whether a request to the session's model can take passing text. */
  get canPass() {
    const { model } = this.#ctx;
    return !model || (isKnown(model.api) && !this.#closed.has(model.provider));
  }

  /** A request is being built. @param {string} text */
  pass(text) {
    this.#passing = text;
    this.#owed = text && (this.#ctx.model?.provider ?? "");
  }

  /** The payload with the passing text, or undefined to leave it as it is.
   * @param {unknown} payload */
  addTo(payload) {
    const changed = this.#passing ? withText(this.#ctx.model?.api ?? "", payload, this.#passing) : undefined;
    if (changed) this.#owed = "";
    return changed;
  }

  /** The request has had its answer, so it was sent, with the passing text or without. */
  answered() {
    if (this.#owed) this.#closed.add(this.#owed);
  }

  /** @param {string} text */
  store(text) {
    this.#waiting = [this.#waiting, text].filter(Boolean).join("\n\n");
  }

  dropStored() {
    this.#waiting = "";
  }

  /** The content with the waiting text at its end, or undefined if none waits.
   * @param {string | any[]} content @returns {any} */
  storeIn(content) {
    const text = this.#waiting;
    if (!text) return undefined;
    this.#waiting = "";
    return typeof content === "string" ? `${content}\n\n${text}` : [...content, { type: "text", text }];
  }
}
