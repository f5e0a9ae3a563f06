// `plan` and `task_todo` as OpenCode tools, and every other tool's way past the gate.
import { TOOLS } from "../javascript/session.mjs";
import { digest, toolCall } from "../javascript/text.mjs";

/** @typedef {import("../javascript/session.mjs").Session} Session */
/** @typedef {{call: ReturnType<typeof toolCall>, reply?: import("../javascript/session.mjs").Reply}} Running */

/** @type {Record<string, string | undefined>} */
const KINDS = { plan: "plan", task_todo: "todo", write: "write", edit: "write", apply_patch: "write" };
export const HIDDEN = { plan: false, task_todo: false };
// There is no dialog to say so.
const APPROVAL = "the plan needs your approval; `heeler inbox` shows it";
const UNSUPERVISED = "heeler keeps no list for this session. Carry on with the task.";

/** The work is done in `before`, where calls can be kept in order, and the result is put in by
 * `after`, where OpenCode no longer cuts it at 50 KB. */
export function definitions() {
  const entries = Object.entries(TOOLS).map(([name, { description, parameters }]) => [
    name,
    { description, args: parameters.properties, execute: async () => UNSUPERVISED },
  ]);
  return Object.fromEntries(entries);
}

/** OpenCode makes every argument required.
 * @param {string} name @param {any} definition */
export function restoreSchema(name, definition) {
  if (name === "plan" || name === "task_todo")
    definition.jsonSchema = structuredClone(TOOLS[name].parameters);
}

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

  /** @param {Session} session @param {import("./server.mjs").Server} server */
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

  /** Edits `result` in place. An MCP tool's has `content` instead of `output`.
   * @param {string} id @param {any} result */
  async after(id, result) {
    const running = this.#take(id);
    if (!running) return;
    const { call, reply } = running;
    if (reply) Object.assign(result, { output: reply.text, metadata: { loadedSkills: reply.skills ?? [] } });
    const output = result.output ?? JSON.stringify(result.content ?? "");
    const append = await this.#session.result({ call, ok: true, digest: digest(output) });
    if (!this.#session.view?.stored) return;
    const text = this.takeUnsaid(append);
    if (text && result.content) result.content.push({ type: "text", text });
    else if (text) result.output += `\n\n${text}`;
  }

  /** No hook runs for a tool that throws.
   * @param {string} id @param {string} error */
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
