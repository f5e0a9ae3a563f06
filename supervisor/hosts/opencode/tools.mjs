// `plan` and `task_todo` as OpenCode tools, and every other tool's way past the gate.
import { TOOLS } from "../kit/session.mjs";
import { digest, toolCall } from "../kit/text.mjs";

/** @typedef {import("../kit/session.mjs").Session} Session */
/** @typedef {{call: ReturnType<typeof toolCall>, reply?: import("../kit/session.mjs").Reply, refused?: boolean}} Running */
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
  #unsaid = "";
  #session;
  #server;
  /** @type {Map<string, Running>} */
  #running = new Map();
  /** OpenCode starts all of a message's calls at once, but those after `plan` must wait for it.
   * @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #run = new AbortController();
  /** How many results OpenCode is waiting for. */
  #held = 0;
  #said = "";

  /** @param {Session} session @param {Server} server */
  constructor(session, server) {
    this.#session = session;
    this.#server = server;
  }

  /** Resolves to the reason for refusing the call, or "".
   * @param {string} id @param {string} name @param {unknown} input
   * @param {() => Promise<string> | string} prose Of the message that made the call. */
  before(id, name, input, prose) {
    const { signal } = this.#run;
    const refusal = this.#queue.then(() => this.#admit(id, name, input, prose, signal));
    this.#queue = refusal.catch(() => {});
    return refusal;
  }

  /** Words that OpenCode stored after the next request began would follow a reply that the human
   * hasn't seen, which may be a question. So they go in only while a result waits for them.
   * @param {() => Promise<unknown>} send */
  steer(send) {
    if (!this.#held) throw new Error("the agent had moved on");
    return send();
  }

  /** The name of the tool that is running under this id.
   * @param {string} id */
  running(id) {
    return this.#running.get(id)?.call.name;
  }

  /** Resolves to the result of one of heeler's own tools, and to the text to store after any result.
   * @param {string} id @param {string} output @param {string} [text] The output, if it is all text. */
  async after(id, output, text, ok = true) {
    const { call, reply } = this.#take(id) ?? {};
    this.#held++;
    if (call) await this.#report({ call, ok, digest: digest(reply?.text ?? output) }, reply?.text ?? text);
    this.#held--;
    return { reply, append: call && ok && this.#session.view?.stored ? this.takeUnsaid() : "" };
  }

  /** For a failure that OpenCode does not wait for. @param {string} id @param {string} error */
  failed(id, error) {
    const running = this.#take(id);
    if (running) void this.#report({ call: running.call, ok: false, digest: digest(error) }, error);
  }

  /** The human or a rule has said no, which counts as the call's result.
   * @param {string} id @param {Running["call"]} [standIn] For a subagent's call, which has no record here. */
  refused(id, standIn) {
    const running = this.#running.get(id);
    const call = running?.call ?? standIn;
    if (call && !running?.refused) void this.#report({ call, ok: false, refused: true });
    if (running) running.refused = true;
  }

  /** @param {string} text */
  say(text) {
    this.#unsaid = [this.#unsaid, text].filter(Boolean).join("\n\n");
  }

  takeUnsaid() {
    const text = this.#unsaid;
    this.#unsaid = "";
    return text;
  }

  /** The run has ended, so stop waiting for an approval. */
  cancel() {
    this.#run.abort();
    this.#run = new AbortController();
    this.#running.clear();
  }

  /** @param {string} id @param {string} name @param {any} input
   * @param {() => Promise<string> | string} prose @param {AbortSignal} signal */
  async #admit(id, name, input, prose, signal) {
    const call = toolCall(name, KINDS[name] ?? "other", input);
    const asks = name === "question" && Array.isArray(input?.questions) ? input.questions : [];
    const said = [await prose(), ...asks.map((/** @type {any} */ one) => one?.question)].join("\n");
    // A question stands while the calls beside it run.
    if (asks.length || !this.#running.size) this.#said = said;
    const block = await this.#session.gate(call, signal, () => this.#said);
    if (block || signal.aborted) return block || "Cancelled.";
    if (name === "plan" && this.#session.view?.approval === "now") this.#server.notice(APPROVAL, "info");
    const ours = Object.hasOwn(TOOLS, name);
    const catalog = ours ? await this.#server.skills().catch(() => []) : [];
    const reply = ours ? await this.#session.use(name, input, catalog, signal) : undefined;
    if (reply?.refused) {
      if (!signal.aborted) void this.#report({ call, ok: false, digest: digest(reply.text) });
      return reply.text;
    }
    this.#running.set(id, { call, reply });
    return "";
  }

  /** @param {import("../kit/protocol.mjs").ToolResult} result @param {string} [text] */
  async #report(result, text) {
    this.say(await this.#session.result(result, text));
  }

  /** Returns the call, unless its result has been reported. @param {string} id */
  #take(id) {
    const running = this.#running.get(id);
    this.#running.delete(id);
    return running?.refused ? undefined : running;
  }
}
