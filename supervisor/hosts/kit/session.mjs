// The half of an adapter that is the same for every agent: it fails open, drops stale nudges,
// and remembers enough to bring a restarted daemon up to date.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Attachment } from "./attachment.mjs";
import { bounded, describe } from "./text.mjs";
import { readText, repository, runCheck } from "./workspace.mjs";

/** @param {string} name */
const data = (name) => JSON.parse(readFileSync(new URL(`../${name}`, import.meta.url), "utf8"));
/** @type {Record<"plan" | "task_todo", {description: string, parameters: any}>} */
export const TOOLS = data("tools.json");
const DETACHED = data("detached.json");

const MAX_PROMPT_CHARS = 4000;
const MAX_TEXT_CHARS = 16_000;
const MAX_TAIL = { messages: 40, chars: 6000 };
const MAX_SKILL_CHARS_PER_CALL = 600_000;

/** @typedef {{id: number, title: string, status: string}} Todo */
/** @typedef {{todos: Todo[], nextId?: number, skippedRules?: object[]}} Checklist */
/** @typedef {{checklist?: Checklist | null, skills: string[], plan_hidden?: boolean}} History */
/** @typedef {{name: string, path: string, hidden?: boolean, text?: string, error?: string}} Skill */
/** @typedef {{passing: string, stored: boolean, footer: string, todos: Todo[], braked: boolean, approval: string}} View */
/** @typedef {{block?: string, await_result?: boolean, text?: string, refused?: boolean, checklist?: Checklist, skills?: string[], read?: string[], append?: string}} Reply */

/** @typedef {object} Agent What differs between agents.
 * @property {string} id
 * @property {{name: string, cwd: string, can: string[], headless: boolean, resume?: string, leaves?: string[]}} about
 * @property {() => {busy: boolean, model?: object}} now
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
    presence: { draft: false, dialog: false },
    approval: process.env.HEELER_APPROVAL === "ask" ? "next" : "none",
    request: "",
    nudges: 0,
    again: false,
    // A count, because more may be missed while an attach is on its way.
    missed: 0,
    prompted: false,
  };
}

export class Session {
  /** Null while detached. @type {View | null} */
  view = null;
  memory;
  #agent;
  #attachment;
  #files = "";
  #escapes = 0;
  #streaming = false;
  /** The daemon has asked to see this turn's results before the next request. */
  #resultsMatter = false;
  /** `memory.missed` as the last snapshot had it. */
  #reported = 0;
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
        if (this.#streaming) this.tell("output");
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

  /** @param {{leaving: boolean}} options */
  async close({ leaving }) {
    if (leaving) await this.#attachment.link?.call("leave", {});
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
    if (method === "output" || method === "turn") this.#streaming = method === "output";
    this.#attachment.link?.notify(method, params);
  }

  /** The passing message, once the daemon has seen everything so far. */
  async passing() {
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
    const text = prompt.text.slice(0, MAX_PROMPT_CHARS);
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
   * @param {{kind: string}} call @param {AbortSignal} [signal] */
  async gate(call, signal) {
    const reply = await this.ask("tool_call", call, { signal });
    if (reply?.await_result) this.#resultsMatter = true;
    if (reply) return reply.block ?? "";
    return this.memory.approval === "now" && call.kind !== "plan" ? DETACHED.locked : "";
  }

  /** Resolves to the text to add to the tool's result.
   * @param {{call: object, ok: boolean, digest: string}} result */
  async result(result) {
    if (this.view?.stored) return (await this.ask("tool_result", result))?.append ?? "";
    if (this.#resultsMatter) void this.ask("tool_result", result);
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
   * @param {Parameters<typeof boundedStop>[0] & {open: boolean}} found */
  async stop(found) {
    const stop = boundedStop(found);
    this.#streaming = false;
    this.memory.stop = { ...stop, open: false };
    if (found.reason === "aborted") this.memory.braked = true;
    this.#configure();
    await this.ask("stop", stop, { held: found.open });
  }

  /** Escape while idle. Until the daemon has seen it, any nudge on its way is stale. */
  async escape() {
    this.#escapes++;
    if (!(await this.ask("escape", {})) && this.memory.stop) this.memory.braked = true;
    this.#escapes--;
  }

  /** @param {{draft?: boolean, dialog?: boolean}} change */
  presence(change) {
    this.tell("presence", Object.assign(this.memory.presence, change));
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

  #describe() {
    const { id, about, now, files } = this.#agent;
    const { approval, missed, ...rest } = this.memory;
    this.#reported = missed;
    const own = files?.() ?? [];
    this.#files = JSON.stringify(own);
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "";
    return {
      session: id,
      agent: { ...about, ...repository(about.cwd), zone },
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
        this.view = params;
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

  /** @param {{stop: string, text: string, origin: string}} order */
  async #send({ stop, text, origin }) {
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

/** @param {{reason: string, text: string, error?: string, tail: {role: string, text: string}[], [field: string]: unknown}} stop */
export function boundedStop(stop) {
  return {
    ...stop,
    id: randomUUID(),
    at: Date.now() / 1000,
    text: stop.text.slice(-MAX_TEXT_CHARS),
    error: stop.error?.slice(0, MAX_PROMPT_CHARS),
    tail: stop.tail
      .slice(-MAX_TAIL.messages)
      .map(({ role, text }) => ({ role, text: text.slice(-MAX_TAIL.chars) })),
  };
}

/** @param {Todo} todo */
function isOpen(todo) {
  return todo.status !== "done" && todo.status !== "cancelled";
}

/** @param {Skill[]} catalog @param {string[]} names */
function read(catalog, names) {
  let room = MAX_SKILL_CHARS_PER_CALL;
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
