// Tells the daemon that a request to the model is alive, which is how it knows a silent one.

const REPORT_EVERY_MS = 500;

export class Pulse {
  #tell;
  /** When output was last reported. Null while none may be. @type {number | null} */
  #reportedAt = null;
  #hidden = false;

  /** @param {(output: import("./protocol.mjs").Output) => void} tell */
  constructor(tell) {
    this.#tell = tell;
  }

  /** A request is going out. */
  open() {
    this.#report(false);
  }

  /** Some of the response has arrived. */
  alive() {
    if (this.#reportedAt === null) return;
    if (this.#hidden || Date.now() - this.#reportedAt >= REPORT_EVERY_MS) this.#report(false);
  }

  /** The agent doesn't show what the model writes next. */
  hide() {
    if (this.#reportedAt !== null) this.#report(true);
  }

  /** A call is starting, perhaps before its response has ended. The daemon takes output to mean
   * that no tool is running, so the rest of this response goes unreported. */
  calling() {
    if (!this.#hidden) this.hide();
    this.close();
  }

  close() {
    this.#reportedAt = null;
  }

  /** @param {boolean} hidden */
  #report(hidden) {
    [this.#reportedAt, this.#hidden] = [Date.now(), hidden];
    this.#tell({ hidden });
  }
}
