// Keeps one session attached: starts the daemon if need be, and reattaches after any failure.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as daemon from "./daemon.mjs";
import { Link } from "./link.mjs";
import { PROTOCOL } from "./protocol.mjs";
import { shared } from "./shared.mjs";

const START_MS = 15_000;
const POLL_MS = 40;
const RETRY_MS = { first: 100, longest: 3000 };
const RESTART_GAP_MS = 5000;
// These are about one run, so an agent that this one starts must not inherit them.
const NOT_INHERITED = ["HEELER_RUN", "HEELER_NAME", "HEELER_CHECK", "HEELER_RECEIPT"];

/** What is true of the agent as a whole, not of one session.
 * @type {{options: Record<string, string | undefined>, started: number, mayStart: boolean}} */
const thisProcess = shared("process", () => ({
  options: takeOptions(),
  started: Date.now() / 1000,
  mayStart: true,
}));

/** For an agent that replaces its own process, and so goes on with the same run. */
export function runOptions() {
  return thisProcess.options;
}

/** Tells `heeler run` that the adapter's hooks are in place, whether or not there is a daemon. */
export function checkIn() {
  try {
    if (thisProcess.options.HEELER_RECEIPT) appendFileSync(thisProcess.options.HEELER_RECEIPT, "loaded\n");
  } catch {
    // That run has ended.
  }
}

/** @typedef {object} Owner
 * @property {() => object} describe The attach request's `session`, `agent`, `snapshot` and `files`.
 * @property {import("./link.mjs").Handler} handle
 * @property {() => boolean} stillTrue Nothing has happened since `describe`.
 * @property {() => void} attached
 * @property {(reason: string) => void} detached */

export class Attachment {
  /** Null while detached. @type {Link | null} */
  link = null;
  /** @type {import("./protocol.mjs").Welcome | undefined} */
  welcome;
  #owner;
  #arrived = () => {};
  #path = daemon.socketPath();
  /** @type {Link | null} */
  #connecting = null;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #lastStart = 0;
  #closed = false;
  /** The daemon has refused this session; only the human's next prompt tries again. */
  #refused = false;

  /** @param {Owner} owner */
  constructor(owner) {
    this.#owner = owner;
  }

  /** The first attach, which the agent waits for. */
  async open() {
    const until = Date.now() + START_MS;
    const patient = () => Date.now() < until && daemon.isStarting(this.#path);
    let reason = await this.#attach(patient);
    // A missing socket means that the daemon was stopped, which a running agent respects.
    const startable = reason === "ECONNREFUSED" || (reason === "ENOENT" && thisProcess.mayStart);
    thisProcess.mayStart = false;
    const attempt = startable ? this.#start() : null;
    while (attempt && !attempt.failure && isAbsent(reason) && Date.now() < until) {
      await sleep(POLL_MS);
      reason = await this.#attach(patient);
    }
    if (reason) this.#lost(attempt?.failure || (isAbsent(reason) ? "no daemon is running" : reason));
  }

  /** Waits for a daemon that has gone. One that has refused the session is not waited for.
   * @param {number} seconds */
  async comesBack(seconds) {
    if (this.link || this.#refused || this.#closed) return this.link !== null;
    await new Promise((done) => {
      const timer = setTimeout(done, seconds * 1000);
      this.#arrived = () => done(clearTimeout(timer));
    });
    return this.link !== null;
  }

  async retryIfRefused() {
    if (!this.#refused || this.#closed) return;
    this.#refused = false;
    if (await this.#attach()) this.#retry(RETRY_MS.first);
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#arrived();
    (this.link ?? this.#connecting)?.close("closed");
  }

  /** Resolves to "" on success, else to the reason.
   * @param {() => boolean} [patient] */
  async #attach(patient) {
    const objection = daemon.objection(this.#path);
    if (objection || this.#closed) return objection || "closed";
    /** @type {import("./link.mjs").Handler} */
    const handle = (method, params, signal) => {
      if (method !== "detach") return this.#owner.handle(method, params, signal);
      this.#refused = !params.retry;
      link.close(params.reason);
    };
    const link = new Link(this.#path, handle, () => {
      if (this.link !== link) return;
      this.link = null;
      this.#lost(link.reason);
    });
    this.#connecting = link;
    const { options, started } = thisProcess;
    const request = { protocol: PROTOCOL, options, started, ...this.#owner.describe() };
    const { result, error } = await link.call("attach", request, { patient });
    this.#connecting = null;
    if (result && !link.closed && this.#owner.stillTrue()) {
      Object.assign(this, { link, welcome: result });
      this.#arrived();
      this.#owner.attached();
      return "";
    }
    link.close(error?.message ?? "the agent moved on while attaching");
    return link.reason;
  }

  #start() {
    this.#lastStart = Date.now();
    return daemon.start(this.#path);
  }

  /** @param {string} reason */
  #lost(reason) {
    if (this.#closed) return;
    this.#owner.detached(reason);
    this.#retry(RETRY_MS.first);
  }

  /** @param {number} delay */
  #retry(delay) {
    if (this.#closed || this.#refused) return;
    const again = async () => {
      const reason = await this.#attach();
      if (reason === "ECONNREFUSED" && Date.now() - this.#lastStart > RESTART_GAP_MS) this.#start();
      if (reason) this.#retry(Math.min(delay * 1.5, RETRY_MS.longest));
    };
    this.#timer = setTimeout(() => again().catch(() => this.#retry(RETRY_MS.longest)), delay).unref();
  }
}

/** @param {string} reason */
function isAbsent(reason) {
  return reason === "ENOENT" || reason === "ECONNREFUSED";
}

function takeOptions() {
  const options = Object.entries(process.env).filter(([name]) => name.startsWith("HEELER_"));
  for (const name of NOT_INHERITED) delete process.env[name];
  return Object.fromEntries(options);
}
