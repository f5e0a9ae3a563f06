// What the adapter asks of OpenCode's server about one folder.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { SIZES } from "../../kit/protocol.mjs";
import { printable } from "../../kit/text.mjs";
import { allowsPlan, hasRules, permitted, remembered } from "../project.mjs";
import { plain } from "./messages.mjs";
import { RPC, report } from "./screens.mjs";

/** @typedef {import("../supervised.mjs").Model} Model */

// If the events ever stop coming, the agent must still go on.
const MARK_MS = 2000;
const FORM_MS = 10_000;

export class Server {
  #ctx;
  /** @type {any} */
  #rpc;
  /** @type {Map<string, () => void>} */
  #marks = new Map();

  /** @param {any} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
    this.sessions = ctx.session;
    /** @type {string} */
    this.directory = ctx.location.directory;
  }

  /** @param {(type: string, data: any) => unknown} observe @param {AbortSignal} signal */
  async listen(observe, signal) {
    this.#rpc = await this.#ctx.rpc.register(RPC, { report });
    const read = async () => {
      for await (const { type, data } of this.#ctx.event.subscribe({ signal })) {
        if (type === `rpc.${RPC.id}.mark`) this.#marks.get(data.id)?.();
        else observe(type, data);
        if (type === "form.replied") this.#marks.get(data.id)?.();
      }
    };
    read().catch(() => {});
  }

  /** Hooks overtake events. This sends an event of its own and waits for it, by which time every
   * earlier one has been observed. */
  async caughtUp() {
    const id = randomUUID();
    await new Promise((resolve) => {
      this.#marks.set(id, () => resolve(undefined));
      setTimeout(resolve, MARK_MS).unref();
      this.#rpc.events.emit("mark", { id }).catch(resolve);
    });
    this.#marks.delete(id);
  }

  /** As an event, it reaches the TUI after the failure that it is about, whose toast would hide it.
   * @param {string} text @param {string} level @param {string} session */
  notice(text, level, session) {
    this.#rpc.events.emit("notice", { session, text: printable(text), level }).catch(() => {});
  }

  /** Only a client may answer a form, so the TUI that shows `session` is asked to.
   * @param {string} session @param {any} form It has one field. @param {string} text */
  async fillIn(session, { id: formID, sessionID, fields: [field] }, text) {
    const value = field.options?.find((/** @type {any} */ one) => one.label === text)?.value ?? text;
    const answer = { [field.key]: field.type === "multiselect" ? [value] : value };
    const closed = new Promise((resolve, reject) => {
      this.#marks.set(formID, () => resolve(undefined));
      setTimeout(reject, FORM_MS, new Error("the dialog did not take it")).unref();
    });
    this.#rpc.events.emit("choose", { session, reply: { sessionID, formID, answer } }).catch(() => {});
    await closed.finally(() => this.#marks.delete(formID));
  }

  /** @param {string} sessionID @returns {Promise<import("../messages.mjs").Plain[]>} */
  async messages(sessionID) {
    return (await this.sessions.context({ sessionID })).flatMap(plain);
  }

  /** The model knows a skill by its id. A built-in skill has no file.
   * @param {string} sessionID */
  async skills(sessionID) {
    /** @type {{data: {id: string, path: string, content: string, autoinvoke?: boolean}[]}} */
    const { data } = await this.#ctx.skill.list();
    const skills = data.map(({ id: name, path, content, autoinvoke }) => ({
      name,
      path,
      hidden: autoinvoke === false,
      text: existsSync(path) ? undefined : content,
    }));
    return permitted(skills, await this.#rules(sessionID));
  }

  /** Whether there is a skill or a rules file. @param {string} sessionID */
  async guided(sessionID) {
    if ((await this.skills(sessionID)).some(({ text, hidden }) => text === undefined && !hidden)) return true;
    return hasRules(this.directory, this.#ctx.location.project.directory);
  }

  /** @param {string} sessionID */
  async offersPlan(sessionID) {
    return allowsPlan(await this.#rules(sessionID));
  }

  /** @param {string} sessionID */
  async #rules(sessionID) {
    /** @type {[{data: any[]}, any]} */
    const [{ data }, session] = await Promise.all([this.#ctx.agent.list(), this.sessions.get({ sessionID })]);
    // The default agent is listed first.
    const agent = data.find(({ id }) => id === session.agent) ?? data[0];
    return [...agent.permissions, ...(session.permissions ?? [])];
  }

  /** @param {Model} model @returns {Promise<{package?: string}>} */
  async requireModel({ provider, id }) {
    /** @type {{data: any[]}} */
    const { data } = await this.#ctx.model.list();
    const found = data.find((model) => model.providerID === provider && model.id === id);
    if (!found) throw new Error(`OpenCode has no model ${provider}/${id}`);
    return found;
  }

  packageOf = remembered(async (model) => (await this.requireModel(model).catch(() => null))?.package ?? "");

  /** Asks a model a question outside any session. OpenCode takes no system prompt here, and
   * can't cancel the request.
   * @param {Model} model @param {{system: string, text: string}} question */
  async complete({ provider: providerID, id }, { system, text }) {
    const generate = this.#ctx.experimental?.generate ?? this.#ctx.generate;
    const answer = await generate.text({ prompt: `${system}\n\n${text}`, model: { providerID, id } });
    return { text: answer.text.slice(-SIZES.TEXT_CHARS) };
  }
}
