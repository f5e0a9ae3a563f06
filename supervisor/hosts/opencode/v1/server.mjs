// What the adapter asks of OpenCode's server, which runs in the same process.
import { isAbsolute } from "node:path";
import { printable } from "../../kit/text.mjs";
import { allowsPlan, hasRules, permitted, remembered } from "../project.mjs";
import { isHeadless } from "./headless.mjs";
import { complete } from "./judge.mjs";

export class Server {
  /** The user has switched OpenCode's own compaction off. */
  compactionOff = false;
  #client;
  #worktree;

  /** @param {any} client @param {string} directory @param {string} worktree */
  constructor(client, directory, worktree) {
    this.#client = client;
    this.directory = directory;
    this.#worktree = worktree;
  }

  /** The typed client lags behind the HTTP API: it has no `/skill`, for one.
   * @param {"get" | "post" | "delete"} method @param {string} url @param {object} [body]
   * @returns {Promise<any>} */
  async call(method, url, body) {
    const headers = { "Content-Type": "application/json" };
    const { data, error } = await this.#client._client[method]({ url, body, headers });
    if (error) throw new Error(error.data?.message ?? JSON.stringify(error));
    return data;
  }

  /** @param {any} prompt Its agent and its session have the rules. */
  async skills(prompt) {
    /** @type {[{name: string, location: string, content: string}[], import("../project.mjs").Rule[]]} */
    const [listed, rules] = await Promise.all([this.call("get", "/skill"), this.#rules(prompt)]);
    // A built-in skill has no file.
    const skills = listed.map(({ name, location: path, content: text }) =>
      isAbsolute(path) ? { name, path } : { name, path, text },
    );
    return permitted(skills, rules);
  }

  /** Whether there is a skill or a rules file. @param {any} prompt */
  async guided(prompt) {
    if ((await this.skills(prompt)).some(({ path }) => isAbsolute(path))) return true;
    if ((await this.call("get", "/config")).instructions?.length) return true;
    return hasRules(this.directory, this.#worktree);
  }

  /** @param {any} prompt */
  async offersPlan(prompt) {
    return prompt.tools?.plan !== false && allowsPlan(await this.#rules(prompt));
  }

  /** @param {any} prompt */
  async #rules(prompt) {
    /** @type {any[]} */
    const agents = await this.call("get", "/agent");
    const agent = agents.find(({ name }) => name === prompt.agent);
    const session = await this.call("get", `/session/${prompt.sessionID}`);
    return [...(agent?.permission ?? []), ...(session.permission ?? [])].map(
      ({ permission, pattern, action }) => ({ action: permission, resource: pattern, effect: action }),
    );
  }

  /** @param {import("../supervised.mjs").Model} model @returns {Promise<import("./delivery.mjs").Model>} */
  async requireModel({ provider, id }) {
    /** @type {{providers: any[]}} */
    const { providers } = await this.call("get", "/config/providers");
    const models = providers.find((known) => known.id === provider)?.models ?? {};
    if (Object.hasOwn(models, id)) return models[id];
    throw new Error(`OpenCode has no model ${provider}/${id}`);
  }

  details = remembered((model) => this.requireModel(model));
  complete = complete.bind(null, this);

  /** @param {string} text @param {"info" | "warning"} variant */
  notice(text, variant) {
    const message = printable(text);
    if (isHeadless) process.stderr.write(`heeler: ${message.replaceAll("\n", " ")}\n`);
    else this.call("post", "/tui/show-toast", { title: "heeler", message, variant }).catch(() => {});
  }
}
