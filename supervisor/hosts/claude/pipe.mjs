// JSON-RPC with the adapter's process. Once that has failed, every call resolves to null at once.

// The process gives the daemon 2 s, or 15 s to start. This is only for when the process itself hangs.
const DEADLINE_MS = 20_000;

/** @typedef {object} Child
 * @property {(text: string) => Promise<void>} send
 * @property {() => Promise<{stream?: string, text?: string, exit?: object}>} read
 * @property {() => Promise<void>} close
 * @property {(ms: number, work: () => void) => void} after */

export class Pipe {
  closed = false;
  #child;
  #onClose;
  #ids = 0;
  #unread = "";
  /** @type {Set<{at: number}>} */
  #asked = new Set();
  #watching = false;
  /** @type {Map<number, (result: any) => void>} */
  #calls = new Map();
  /** The process gives each call a thread, so events that nobody waits for are sent in turn.
   * @type {Promise<unknown>} */
  #told = Promise.resolve();

  /** @param {Child} child @param {() => void} onClose */
  constructor(child, onClose) {
    this.#child = child;
    this.#onClose = onClose;
    void (async () => {
      while (!this.closed) await this.#take(child.read()).catch(() => this.#close());
    })();
  }

  /** @param {string} name @param {object} [input] */
  tell(name, input = {}) {
    this.#told = this.ask(name, input);
  }

  /** @param {string} name @param {object} [input] */
  async ask(name, input = {}) {
    await this.#told;
    const asked = { at: Date.now() };
    this.#asked.add(asked);
    this.#watch();
    return this.call(name, input).finally(() => this.#asked.delete(asked));
  }

  /** For a call that may be held.
   * @param {string} name @param {object} input @param {Child["read"]} read */
  async hold(name, input, read) {
    await this.#told;
    return this.wait(this.call(name, input), read);
  }

  /** Without a deadline. @param {string} name @param {object} [input] @returns {Promise<any>} */
  async call(name, input = {}) {
    if (this.closed) return null;
    const id = ++this.#ids;
    const request = { jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: input } };
    const result = await new Promise((resolve) => {
      this.#calls.set(id, resolve);
      this.#child.send(JSON.stringify(request) + "\n").catch(() => this.#settle(id, null));
    });
    return result && !result.isError ? JSON.parse(result.content[0].text) : null;
  }

  /** A hook is dropped after ten seconds unless it has a call of its own to Claude Code in flight,
   * so one that waits joins in the reading.
   * @param {Promise<any>} answer @param {Child["read"]} read */
  async wait(answer, read) {
    let waiting = true;
    const stop = () => (waiting = false);
    const done = answer.then(stop, stop);
    while (waiting && !this.closed) await Promise.race([done, this.#take(read()).catch(stop)]);
    return answer;
  }

  /** One timer for all calls, since setting one costs as much as a call. */
  #watch() {
    const [oldest] = this.#asked;
    if (this.#watching || !oldest) return;
    const left = oldest.at + DEADLINE_MS - Date.now();
    if (left <= 0) return this.#close();
    this.#watching = true;
    this.#child.after(left, () => {
      this.#watching = false;
      this.#watch();
    });
  }

  /** @param {ReturnType<Child["read"]>} reading */
  async #take(reading) {
    const piece = await reading;
    if (piece.exit) return this.#close();
    if (piece.stream !== "stdout") return;
    const lines = (this.#unread + piece.text).split("\n");
    this.#unread = lines.pop() ?? "";
    for (const { id, result } of lines.map((line) => JSON.parse(line))) this.#settle(id, result);
  }

  /** @param {number} id @param {unknown} result */
  #settle(id, result) {
    this.#calls.get(id)?.(result ?? null);
    this.#calls.delete(id);
  }

  #close() {
    if (this.closed) return;
    this.closed = true;
    for (const id of this.#calls.keys()) this.#settle(id, null);
    this.#child.close().catch(() => {});
    this.#onClose();
  }
}
