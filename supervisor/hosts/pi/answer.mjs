// `pi -p` prints only the last reply. When the output limit has cut an answer and a nudge has had
// it continued, that is only the end of it, so the replies before it are printed from here.
import { writeSync } from "node:fs";
import { replies } from "./branch.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */

const STDOUT = 1;
const PIPE_FULL_MS = 10;

export class Answer {
  #ctx;
  /** The ids of the replies that have been printed. */
  #printed = new Set();
  /** The first reply to the human's last prompt that was cut. */
  #cut = "";

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
  }

  /** A run has ended, and pi may be about to print its last reply. */
  settled() {
    if (this.#ctx.mode !== "print") return;
    const all = replies(this.#ctx);
    const last = all.at(-1);
    if (last?.ends && last.reason === "length") this.#cut ||= last.id;
    this.#print(last?.ends ? all.slice(0, -1) : all);
  }

  /** pi has gone on to the human's next prompt, and so will not print the end of this answer. */
  superseded() {
    if (this.#printed.size) this.#print(replies(this.#ctx));
    this.#printed.clear();
    this.#cut = "";
  }

  /** @param {ReturnType<typeof replies>} some */
  #print(some) {
    const start = some.findIndex(({ id }) => id === this.#cut);
    for (const { id, text, reason } of start < 0 ? [] : some.slice(start)) {
      if (this.#printed.has(id)) continue;
      this.#printed.add(id);
      // The cut may be in the middle of a word.
      write(reason === "length" || !text ? text : `${text}\n`);
    }
  }
}

/** pi sends an extension's `process.stdout` to stderr, so this writes to the descriptor.
 * @param {string} text */
function write(text) {
  for (let rest = Buffer.from(text); rest.length;) {
    try {
      rest = rest.subarray(writeSync(STDOUT, rest));
    } catch (error) {
      // Anything else means that the reader has gone, which pi finds out for itself.
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PIPE_FULL_MS);
    }
  }
}
