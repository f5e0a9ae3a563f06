// Cuts what a model streams into the pieces that `output` carries. Claude Code's mod uses it too, so
// it needs nothing of Node's.
import { SIZES } from "./protocol.mjs";

export class Stream {
  #unsent = "";

  /** Returns a piece once there is enough for one, which for most replies is never.
   * @param {unknown} delta @returns {{text: string, chars: number} | undefined} */
  add(delta) {
    if (typeof delta === "string") this.#unsent += delta;
    const text = this.#unsent;
    if (text.length < SIZES.STREAM_CHARS) return undefined;
    this.#unsent = "";
    return { text: text.slice(-SIZES.STREAM_CHARS), chars: text.length };
  }
}
