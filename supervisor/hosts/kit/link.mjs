// One JSON-RPC connection to the daemon. It closes for good the moment a deadline is missed.
import { createConnection } from "node:net";
import { describe, encode } from "./text.mjs";

export const DEADLINE_MS = 2000;
const PING_MS = 1000;
// These come with every step of a run. Waking the daemon costs more than any of them, so as
// notifications they wait this long for company, or for the next message of another kind.
const ROUTINE = ["output", "turn", "tool_call", "tool_result"];
const ROUTINE_MS = 500;
// The next request is answered only after all that waits, so not much may.
const ROUTINE_CHARS = 4096;

/** @typedef {(method: string, params: any, signal: AbortSignal) => unknown} Handler */
/** @typedef {{result?: any, error?: {code: number, message: string}}} Response */

export class Link {
  closed = false;
  /** Why it closed: an errno name, or words. */
  reason = "";
  #socket;
  #handler;
  #onClose;
  #unread = "";
  #unsent = "";
  #lastId = 0;
  /** @type {Map<number, (response: Response) => void>} */
  #calls = new Map();
  /** The daemon's requests that are being worked on. @type {Map<number, AbortController>} */
  #serving = new Map();

  /** @param {string} path @param {Handler} handler @param {() => void} onClose */
  constructor(path, handler, onClose) {
    this.#handler = handler;
    this.#onClose = onClose;
    // The socket stays referenced: otherwise Node may exit while a reply is awaited.
    this.#socket = createConnection(path);
    this.#socket.setEncoding("utf8");
    this.#socket.on("data", (data) => this.#read(String(data)));
    this.#socket.on("error", (/** @type {NodeJS.ErrnoException} */ error) =>
      this.close(error.code ?? error.message),
    );
    this.#socket.on("close", () => this.close("the connection closed"));
  }

  /** Resolves to {} if the link closes or `signal` aborts first.
   * @param {string} method @param {unknown} params
   * @param {{held?: boolean, signal?: AbortSignal, patient?: () => boolean}} [options]
   *   `held`: the daemon may take its time, as long as it answers pings.
   *   `patient`: asked at the deadline whether to wait for another.
   * @returns {Promise<Response>} */
  call(method, params, { held = false, signal, patient } = {}) {
    if (this.closed || signal?.aborted) return Promise.resolve({});
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      const expire = () => {
        // If Node's own loop was blocked, the answer is in the socket. Read it before judging.
        setImmediate(() =>
          setImmediate(() => this.#calls.has(id) && !patient?.() && this.close("no answer in time")),
        );
      };
      const timer = held
        ? setInterval(() => this.call("ping", {}), PING_MS)
        : setInterval(expire, DEADLINE_MS);
      const abandon = () => settle({});
      const settle = (/** @type {Response} */ response) => {
        clearInterval(timer);
        signal?.removeEventListener("abort", abandon);
        this.#calls.delete(id);
        resolve(response);
      };
      signal?.addEventListener("abort", abandon);
      this.#calls.set(id, settle);
      this.#write({ id, method, params });
    });
  }

  /** @param {string} method @param {unknown} params */
  notify(method, params) {
    this.#write({ method, params }, ROUTINE.includes(method));
  }

  /** @param {string} reason */
  close(reason) {
    if (this.closed) return;
    this.closed = true;
    this.reason = reason;
    this.#socket.destroy();
    for (const work of this.#serving.values()) work.abort();
    this.#onClose();
    for (const settle of this.#calls.values()) settle({});
  }

  /** @param {object} message */
  #write(message, later = false) {
    if (later && !this.#unsent) setTimeout(() => this.#flush(), ROUTINE_MS).unref();
    this.#unsent += `${encode({ jsonrpc: "2.0", ...message })}\n`;
    if (!later || this.#unsent.length > ROUTINE_CHARS) this.#flush();
  }

  #flush() {
    if (this.#unsent && !this.closed) this.#socket.write(this.#unsent);
    this.#unsent = "";
  }

  /** @param {string} data */
  #read(data) {
    const lines = (this.#unread + data).split("\n");
    this.#unread = lines.pop() ?? "";
    for (const line of lines) {
      if (this.closed) return;
      try {
        const message = JSON.parse(line);
        if (message.method === "cancel") this.#serving.get(message.params.id)?.abort();
        else if (message.method) void this.#serve(message);
        else this.#calls.get(message.id)?.(message);
      } catch {
        this.close("the daemon sent something unreadable");
      }
    }
  }

  /** Never rejects: an error that escapes a socket callback ends the agent.
   * @param {{id?: number, method: string, params: unknown}} request */
  async #serve({ id, method, params }) {
    const work = new AbortController();
    if (id !== undefined) this.#serving.set(id, work);
    let response;
    try {
      response = { result: (await this.#handler(method, params, work.signal)) ?? {} };
    } catch (error) {
      response = { error: { code: -32603, message: describe(error).slice(0, 500) } };
    }
    if (id === undefined) return;
    this.#serving.delete(id);
    this.#write({ id, ...response });
  }
}
