// The half of an adapter that is the same for every agent: it fails open, drops stale nudges,
// and remembers enough to bring a restarted daemon up to date.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Attachment } from "./attachment.mjs";
import { treeDigest } from "./changes.mjs";
import { runCheck } from "./check.mjs";
import { look } from "./look.mjs";
import { SIZES } from "./protocol.mjs";
import { Stream } from "./stream.mjs";
import { bounded, describe } from "./text.mjs";
import { plus } from "./usage.mjs";
import { readText, repository, zone } from "./workspace.mjs";

/** @param {string} name */
const data = (name) => JSON.parse(readFileSync(new URL(`../${name}`, import.meta.url), "utf8"));
/** @type {Record<"plan" | "task_todo", {description: string, parameters: any}>} */
export const TOOLS = data("tools.json");
const DETACHED = data("detached.json");

// More than any view's `open_window`.
const RECENT_CALLS = 16;

/** @import * as wire from "./protocol.mjs" */
/** @typedef {wire.Todo} Todo */
/** @typedef {wire.Checklist & {todos: Todo[]}} Checklist */
/** @typedef {{checklist?: Checklist | null, skills: string[], plan_hidden?: boolean}} History */
/** @typedef {wire.Skill} Skill */
/** @typedef {wire.Reply & {checklist?: Checklist}} Reply */
/** @typedef {Omit<wire.Stop, "id"> & {text: string, tail: wire.Message[]}} Ending */

/** @typedef {object} Agent What differs between agents.
 * @property {string} id
 * @property {wire.Agent & {cwd: string}} about
 * @property {() => {busy: boolean, model?: wire.Model}} now
 * @property {() => object[]} [files]
 * @property {() => string} obstacle Why a nudge can't be sent now: "stale", "draft", "dialog" or "".
 * @property {(text: string, origin: string) => unknown} send
 * @property {() => void} show The view or the connection has changed.
 * @property {(text: string, level: "info" | "warning") => void} notice
 * @property {Record<string, (params: any, signal: AbortSignal) => unknown>} handlers Other methods. */

/** What has to outlive a connection, and a reload of the adapter. */
export function newMemory() {
  return {
    /** @type {History} */ history: { skills: [] },
    /** @type {{id: string, open: boolean} | null} */ stop: null,
    /** @type {boolean | null} */ braked: null,
    /** @type {boolean | null} */ enabled: null,
    /** @type {wire.Presence & {draft: boolean, dialog: boolean}} */
    presence: { draft: false, dialog: false },
    approval: process.env.HEELER_APPROVAL === "ask" ? "next" : "none",
    request: "",
    nudges: 0,
    /** @type {wire.Meter | undefined} */ meter: undefined,
    again: false,
    // A count, because more may be missed while an attach is on its way.
    missed: 0,
    prompted: false,
    // A refusal that no daemon has taken in goes with the stop instead.
    unheardRefusal: false,
  };
}

export class Session {
  /** Null while detached. @type {Required<wire.View> | null} */
  view = null;
  memory;
  #agent;
  #attachment;
  #files = "";
  #escapes = 0;
  /** The newest report on a request that is still open. @type {unknown} */
  #output = null;
  #patience = 0;
  /** @type {(() => string) | undefined} */
  #said;
  /** Digests, oldest first. @type {string[]} */
  #recent = [];
  /** The calls that the daemon wants to know more about, by digest.
   * @type {Map<string, {since: number, tree?: string}>} */
  #watched = new Map();
  /** A look at the tree that a result is waiting for. What follows must not overtake that result.
   * @type {Promise<string> | undefined} */
  #looking;
  #stream = new Stream();
  /** The daemon has asked to see this turn's results before the next request. */
  #resultsMatter = false;
  /** `memory.missed` as the last snapshot had it. */
  #reported = 0;
  /** Since the last snapshot. A draft can come or go while an attach is on its way. */
  #presenceChanged = false;
  /** @type {Promise<unknown>} */
  #lastRequest = Promise.resolve();

  /** @param {Agent} agent */
  constructor(agent, memory = newMemory()) {
    this.#agent = agent;
    this.memory = memory;
    this.#attachment = new Attachment({
      describe: () => this.#describe(),
      handle: (method, params, signal) => this.#handle(method, params, signal),
      stillTrue: () => this.#confirmSnapshot(),
      attached: () => {
        // A stream that has gone silent would never tell a new daemon that it is open.
        if (this.#output) this.tell("output", this.#output);
        if (this.#presenceChanged) this.tell("presence", this.memory.presence);
        safely(() => agent.show());
      },
      detached: (reason) => {
        this.view = null;
        safely(() => agent.notice(`detached (${reason}); running unsupervised`, "warning"));
        safely(() => agent.show());
      },
    });
  }

  get attached() {
    return this.#attachment.link !== null;
  }

  open() {
    return this.#attachment.open();
  }

  /** `signal` names what is ending the agent, such as "SIGHUP", unless it ends by choice.
   * @param {{leaving: boolean, signal?: string}} options */
  async close({ leaving, signal }) {
    if (leaving) await this.#attachment.link?.call("leave", { signal });
    this.#attachment.close();
  }

  /** Null if the daemon didn't answer, and the event then counts as missed.
   * @param {string} method @param {unknown} params @param {{held?: boolean, signal?: AbortSignal}} [options]
   * @returns {Promise<Reply | null>} */
  async ask(method, params, options) {
    const request = this.#attachment.link?.call(method, params, options);
    if (request && !options?.held) this.#lastRequest = request;
    const result = request && (await request).result;
    if (!result && (!request || !options?.held) && !options?.signal?.aborted) this.memory.missed++;
    return result ?? null;
  }

  /** @param {string} method @param {unknown} params */
  tell(method, params = {}) {
    if (["output", "turn", "retrying"].includes(method)) this.#output = method === "output" ? params : null;
    if (method === "turn") this.#stream = new Stream();
    this.#attachment.link?.notify(method, params);
  }

  /** More of the model's reply has come: prose, reasoning or a call's arguments.
   * @param {unknown} delta */
  streamed(delta) {
    const piece = this.#stream.add(delta);
    if (piece) this.#attachment.link?.notify("output", piece);
  }

  /** For an agent that hides some of its output, which a daemon of the first release would take for silence.
   * @param {wire.Output} output */
  partialOutput(output) {
    if (this.#daemonKnowsFacts) this.tell("output", output);
  }

  /** A request to the model has ended. `usage` is that request's alone.
   * @param {{ok: boolean, tokens: number}} turn @param {wire.Usage} [usage] */
  turn(turn, usage = {}) {
    this.tell("turn", { ...turn, meter: this.#count(usage) });
  }

  /** What belongs to no turn, such as a subagent's request. @param {wire.Usage} usage */
  used(usage) {
    this.tell("used", { meter: this.#count(usage) });
  }

  /** @param {wire.Window[]} windows @param {wire.Model} [model] Whose they are. */
  quota(windows, model) {
    if (windows.length) this.tell("used", { quota: { model: model ?? this.#agent.now().model, windows } });
  }

  /** Whether the run must end as "interrupted", instead of asking the model.
   * @param {() => boolean | Promise<boolean>} priced Whether the request will have a cost to report. */
  async blocksRequest(priced) {
    if (!this.view?.capped) return false;
    return Boolean((await this.ask("request", { priced: await priced() }))?.block);
  }

  /** The passing message, once the daemon has seen everything so far. */
  async passing() {
    if (this.#looking) await this.#looking;
    await this.#lastRequest;
    this.#resultsMatter = false;
    return this.view?.passing ?? "";
  }

  /** The human submitted text. */
  input() {
    this.memory.stop = null;
    if (!this.attached) this.memory.missed++;
    this.tell("input");
  }

  /** Resolves to the text that must follow the prompt in the history.
   * @param {{origin: string, text: string, skills?: string[], [field: string]: unknown}} prompt */
  async prompt(prompt) {
    const memory = this.memory;
    const text = prompt.text.slice(0, SIZES.PROMPT_CHARS);
    const human = prompt.origin === "human";
    memory.stop = null;
    memory.history.skills.push(...(prompt.skills ?? []));
    if (human) await this.#attachment.retryIfRefused();
    this.#configure();
    const reply = await this.ask("prompt", { ...prompt, text });
    if (human) {
      Object.assign(memory, { request: text, nudges: 0, braked: false });
      const open = memory.history.checklist?.todos.some(isOpen);
      if (memory.history.checklist && !open) memory.history.checklist = { todos: [] };
      if (!reply) memory.prompted = true;
      if (!reply && memory.approval === "next") memory.approval = "now";
    }
    return reply?.append ?? "";
  }

  /** Resolves to the reason for blocking the call, or "".
   * @param {wire.ToolCall & {digest: string}} call @param {AbortSignal} [signal]
   * @param {() => string} [said] The prose of the message that made the call, if the agent can steer. */
  async gate(call, signal, said) {
    if (this.#looking) await this.#looking;
    const window = this.attached ? this.view?.open_window : 0;
    const free = window && !this.#recent.slice(-window).includes(call.digest);
    this.#recent = [...this.#recent, call.digest].slice(-RECENT_CALLS);
    [this.#said, this.#output] = [said, null];
    if (free) return (this.tell("tool_call", call), "");
    const reply = await this.ask("tool_call", call, { signal });
    if (reply?.await_result) this.#resultsMatter = true;
    if (reply?.send_text) {
      const tree = reply.watch_tree ? await treeDigest(this.#agent.about.cwd) : undefined;
      this.#watched.set(call.digest, { since: performance.now(), tree });
    }
    if (reply) return reply.block ?? "";
    return this.memory.approval === "now" && call.kind !== "plan" && call.kind !== "lookup"
      ? DETACHED.locked
      : "";
  }

  /** Resolves to the text to add to the tool's result.
   * @param {wire.ToolResult} result @param {string} [text] The result, if it is all text. */
  async result(result, text) {
    const watched = this.#watched.get(result.call.digest ?? "");
    this.#watched.delete(result.call.digest ?? "");
    if (watched && !result.refused) {
      const seconds = (performance.now() - watched.since) / 1000;
      result = { ...result, seconds, text: text && text.length > SIZES.RESULT_CHARS ? undefined : text };
      if (watched.tree) {
        const looking = (this.#looking = treeDigest(this.#agent.about.cwd));
        Object.assign(result, { tree_before: watched.tree, tree: await looking });
        if (this.#looking === looking) this.#looking = undefined;
      }
    }
    const said = this.view?.steering ? this.#said?.().slice(-SIZES.TAIL_CHARS) : undefined;
    if (this.view?.stored || result.refused || said !== undefined) {
      const before = this.memory.unheardRefusal;
      this.memory.unheardRefusal ||= Boolean(result.refused);
      const reply = await this.ask("tool_result", { ...result, said });
      if (result.refused && reply && this.#daemonKnowsFacts) this.memory.unheardRefusal = before;
      return reply?.append ?? "";
    }
    // A call that the agent itself rejects never comes to the gate, so its loop shows only here.
    if (this.#resultsMatter || !result.ok) void this.ask("tool_result", result);
    else this.tell("tool_result", result);
    return "";
  }

  /** Run one of heeler's own tools.
   * @param {string} tool @param {unknown} input @param {Skill[]} catalog @param {AbortSignal} [signal]
   * @returns {Promise<Reply & {text: string}>} */
  async use(tool, input, catalog, signal) {
    const memory = this.memory;
    const use = { tool, arguments: bounded(input), skills: catalog };
    // Only an approval is held, but the setting may have changed since the last view.
    const options = { held: tool === "plan", signal };
    let reply = await this.ask("tool_use", use, options);
    if (reply?.read)
      reply = await this.ask("tool_use", { ...use, skills: read(catalog, reply.read) }, options);
    if (reply?.text) {
      if (reply.checklist) memory.history.checklist = reply.checklist;
      if (reply.checklist && tool === "plan") memory.history.plan_hidden = false;
      memory.history.skills.push(...(reply.skills ?? []));
      return { ...reply, text: reply.text };
    }
    if (signal?.aborted) return { text: "Cancelled.", refused: true };
    memory.missed++;
    if (tool === "plan" && memory.approval !== "none") memory.approval = "now";
    return memory.approval === "now" ? { text: DETACHED.locked, refused: true } : { text: DETACHED.carry_on };
  }

  /** Resolves when heeler has done what it will with the stop, if `open`; else when it has noted it.
   * @param {Ending & {open: boolean}} found */
  async stop(found) {
    const { memory } = this;
    this.#watched.clear();
    // A daemon of the first release knows one way to be told that nothing may be sent.
    const unknown = (found.blind || found.question || found.planning) && !this.#daemonKnowsFacts;
    const stop = {
      ...boundedStop(found),
      open: found.open,
      refused: Boolean(found.refused || memory.unheardRefusal || unknown),
    };
    Object.assign(memory, { stop, unheardRefusal: false });
    [this.#output, this.#patience] = [null, this.view?.patience ?? 0];
    if (found.reason === "aborted") memory.braked = true;
    this.#configure();
    // If the daemon goes while holding the stop, one that comes back takes it up again.
    while (!(await this.ask("stop", stop, { held: stop.open })) && stop.open && memory.stop === stop) {
      if (!this.#patience || !(await this.#attachment.comesBack(this.#patience))) break;
    }
    stop.open = false;
  }

  /** Escape while idle. Until the daemon has seen it, any nudge on its way is stale. */
  async escape() {
    this.#escapes++;
    if (!(await this.ask("escape", {})) && this.memory.stop) this.memory.braked = true;
    this.#escapes--;
  }

  /** @param {wire.Presence} change */
  presence(change) {
    const closed = change.dialog === false && { text: "", options: [], question: "" };
    this.#presenceChanged = true;
    this.tell("presence", Object.assign(this.memory.presence, change, closed));
  }

  /** @param {"compacted" | "branched"} change @param {History} history */
  async history(change, history) {
    this.memory.history = history;
    if (change === "branched") this.memory.stop = null;
    return (await this.ask("history", { change, ...history }))?.append ?? "";
  }

  /** A slash command's request, which changes nothing if it is lost.
   * @param {string} method @param {unknown} params @returns {Promise<Reply>} */
  async command(method, params) {
    this.#configure();
    const reply = (await this.#attachment.link?.call(method, params, { held: true }))?.result;
    return reply?.text ? reply : { text: "heeler is not connected.", refused: true };
  }

  get #daemonKnowsFacts() {
    return !this.#attachment.welcome || this.#attachment.welcome.knows_facts;
  }

  /** @param {wire.Usage} usage */
  #count(usage) {
    const { id = randomUUID(), total = {} } = this.memory.meter ?? {};
    return (this.memory.meter = { id, total: plus(total, usage) });
  }

  #describe() {
    const { id, about, now, files } = this.#agent;
    const { approval, missed, unheardRefusal, ...rest } = this.memory;
    [this.#reported, this.#presenceChanged] = [missed, false];
    const own = files?.() ?? [];
    this.#files = JSON.stringify(own);
    return {
      session: id,
      agent: { pane: process.env.TMUX_PANE, ...about, ...repository(about.cwd), zone: zone() },
      snapshot: { ...rest, ...now(), locked: approval === "now", missed: missed > 0 },
      files: own,
    };
  }

  #confirmSnapshot() {
    const memory = this.memory;
    memory.again = true;
    const current = memory.missed === this.#reported;
    if (current) Object.assign(memory, { missed: 0, prompted: false });
    return current;
  }

  #configure() {
    const files = this.#agent.files?.() ?? [];
    const text = JSON.stringify(files);
    if (text !== this.#files) this.tell("configure", { files });
    this.#files = text;
  }

  /** @type {import("./link.mjs").Handler} */
  #handle = (method, params, signal) => {
    const [agent, memory] = [this.#agent, this.memory];
    switch (method) {
      case "view":
        [this.view, this.#patience] = [params, params.patience];
        // While attaching, the adapter may know of things that the daemon doesn't yet.
        if (this.attached || memory.missed === this.#reported) {
          Object.assign(memory, { braked: params.braked, approval: params.approval });
        }
        return agent.show();
      case "notice":
        return agent.notice(params.text, params.level);
      case "store":
        if (!params.archived) memory.history.checklist = params.checklist;
        return agent.handlers.store?.(params, signal);
      case "run_check":
        return runCheck(params, agent.about.cwd, signal);
      case "look":
        return look(params, agent.about.cwd, signal);
      case "send":
        return this.#send(params);
      case "compact":
      case "set_model": {
        const problem = params.stop && this.#obstacle(params.stop);
        if (problem) return { problem };
      }
    }
    if (!agent.handlers[method]) throw new Error(`this adapter has no method ${method}`);
    return agent.handlers[method](params, signal);
  };

  /** @param {Required<wire.Send>} order */
  async #send({ stop, text, origin }) {
    // The human's words need no stop, but must not land on another than the one they saw.
    const current = this.memory.stop;
    if (stop && (current ? current.id !== stop : this.#agent.now().busy)) return { problem: "stale" };
    if (origin === "heeler") {
      const problem = this.#obstacle(stop);
      if (problem) return { problem };
      this.memory.nudges++;
    }
    this.memory.stop = null;
    await this.#agent.send(text, origin);
    return {};
  }

  /** @param {string} stop */
  #obstacle(stop) {
    const { memory } = this;
    return memory.stop?.id !== stop || memory.braked || this.#escapes ? "stale" : this.#agent.obstacle();
  }
}

/** @param {Ending} stop */
export function boundedStop(stop) {
  return {
    ...stop,
    id: randomUUID(),
    at: Date.now() / 1000,
    text: stop.text.slice(-SIZES.TEXT_CHARS),
    error: stop.error?.slice(0, SIZES.PROMPT_CHARS),
    tail: stop.tail
      .slice(-SIZES.TAIL_MESSAGES)
      .map(({ role, text }) => ({ role, text: text.slice(-SIZES.TAIL_CHARS) })),
  };
}

/** @param {Todo} todo */
function isOpen(todo) {
  return todo.status !== "done" && todo.status !== "cancelled";
}

/** @param {Skill[]} catalog @param {string[]} names */
function read(catalog, names) {
  let room = SIZES.SKILL_CHARS_PER_CALL;
  return catalog.map((skill) => {
    if (!names.includes(skill.name)) return skill;
    try {
      const text = readText(skill.path);
      room -= text.length;
      return room < 0
        ? { ...skill, error: "that is too much for one call; use load_skill later" }
        : { ...skill, text };
    } catch (error) {
      return { ...skill, error: describe(error) };
    }
  });
}

/** Agents throw from a context that has ended, and an error in a callback would end the agent.
 * @param {() => unknown} work */
export function safely(work) {
  try {
    work();
  } catch {
    // There is nobody left to tell.
  }
}
