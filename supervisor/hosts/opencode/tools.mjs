// `plan` and `task_todo` as OpenCode tools, and every other tool's way past the gate.
import { TOOLS } from "../kit/session.mjs";
import { digest, toolCall } from "../kit/text.mjs";

/** @typedef {import("../kit/session.mjs").Session} Session */
/** @typedef {{call: ReturnType<typeof toolCall>, reply?: import("../kit/session.mjs").Reply}} Running */

/** @typedef {{skills: () => Promise<import("../kit/session.mjs").Skill[]>, notice: (text: string, level: "info") => void}} Server */

/** @type {Record<string, import("../kit/protocol.mjs").ToolCall["kind"]>} */
const KINDS = {
  plan: "plan",
  task_todo: "todo",
  write: "write",
  edit: "write",
  apply_patch: "write",
  patch: "write",
};
// There is no dialog to say so.
const APPROVAL = "the plan needs your approval; `heeler inbox` shows it";
/** The work is done in `before`, where calls can be kept in order, and the result is put in after
 * the call. So the tools themselves only say this, which stands where no session is supervised. */
export const UNSUPERVISED = "heeler keeps no list for this session. Carry on with the task.";

export class Tools {
  /** Text for the history, which goes with the next result. */
  unsaid = "";
  #session;
  #server;
  /** @type {Map<string, Running>} */
  #running = new Map();
  /** OpenCode starts all of a message's calls at once, but those after `plan` must wait for it.
   * @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #run = new AbortController();

  /** @param {Session} session @param {Server} server */
  constructor(session, server) {
    this.#session = session;
    this.#server = server;
  }

  /** Resolves to the reason for refusing the call, or "".
   * @param {string} id @param {string} name @param {unknown} input */
  before(id, name, input) {
    const { signal } = this.#run;
    const refusal = this.#queue.then(() => this.#admit(id, name, input, signal));
    this.#queue = refusal.catch(() => {});
    return refusal;
  }

  /** The name of the tool that is running under this id.
   * @param {string} id */
  running(id) {
    return this.#running.get(id)?.call.name;
  }

  /** Resolves to the result of one of heeler's own tools, and to the text to store after any result.
   * @param {string} id @param {string} output */
  async after(id, output) {
    const running = this.#take(id);
    if (!running) return {};
    const { call, reply } = running;
    const append = await this.#session.result({ call, ok: true, digest: digest(reply?.text ?? output) });
    return { reply, append: this.#session.view?.stored ? this.takeUnsaid(append) : "" };
  }

  /** @param {string} id @param {string} error */
  failed(id, error) {
    const running = this.#take(id);
    if (running) void this.#report(running.call, error);
  }

  /** @param {string} [more] */
  takeUnsaid(more) {
    const text = [this.unsaid, more].filter(Boolean).join("\n\n");
    this.unsaid = "";
    return text;
  }

  /** The run has ended, so stop waiting for an approval. */
  cancel() {
    this.#run.abort();
    this.#run = new AbortController();
    this.#running.clear();
  }

  /** @param {string} id @param {string} name @param {unknown} input @param {AbortSignal} signal */
  async #admit(id, name, input, signal) {
    const call = toolCall(name, KINDS[name] ?? "other", input);
    const block = await this.#session.gate(call, signal);
    if (block || signal.aborted) return block || "Cancelled.";
    if (name === "plan" && this.#session.view?.approval === "now") this.#server.notice(APPROVAL, "info");
    const ours = Object.hasOwn(TOOLS, name);
    const catalog = ours ? await this.#server.skills().catch(() => []) : [];
    const reply = ours ? await this.#session.use(name, input, catalog, signal) : undefined;
    if (reply?.refused) {
      if (!signal.aborted) void this.#report(call, reply.text);
      return reply.text;
    }
    this.#running.set(id, { call, reply });
    return "";
  }

  /** @param {Running["call"]} call @param {string} error */
  async #report(call, error) {
    this.unsaid = this.takeUnsaid(await this.#session.result({ call, ok: false, digest: digest(error) }));
  }

  /** @param {string} id */
  #take(id) {
    const running = this.#running.get(id);
    this.#running.delete(id);
    return running;
  }
}
