// The server plugin of OpenCode 1. It routes each hook to its session; a subagent has none, and is left alone.
import { checkIn } from "../../kit/attachment.mjs";
import { shared } from "../../kit/shared.mjs";
import { harmless } from "../hooks.mjs";
import { canPass } from "./delivery.mjs";
import { Server } from "./server.mjs";
import { JUDGE, JUDGE_AGENT } from "./judge.mjs";
import { screen } from "./screen.mjs";
import { Supervised } from "./supervised.mjs";
import { HIDDEN, definitions, finish, restoreSchema } from "./results.mjs";

/** Shared with any other copy, as when heeler is installed and also started by `heeler run`. */
const served = shared("opencode", () => new WeakSet());

/** OpenCode calls this once for each folder that it works in.
 * @param {{client: any, directory: string, worktree: string}} input
 * @returns {Promise<Record<string, object | ((input: any, output: any) => unknown)>>} */
export async function server({ client, directory, worktree }) {
  if (process.env.HEELER === "off" || served.has(client)) return {};
  served.add(client);
  checkIn();
  const api = new Server(client, directory, worktree);
  /** @type {Map<string, Supervised>} */
  const sessions = new Map();
  /** @type {Map<string, Promise<void>>} */
  const opening = new Map();
  /** A subagent's parent. @type {Map<string, string>} */
  const parents = new Map();
  /** @type {(id: string) => Supervised | undefined} */
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id) ?? "") : sessions.get(id));

  /** @param {string} id @param {{providerID: string, modelID: string}} model */
  const open = async (id, model) => {
    const { parentID } = await api.session(id);
    if (parentID) return void parents.set(id, parentID);
    const passes = await api.requireModel(model).then(canPass, () => true);
    const supervised = new Supervised(id, api, await api.messages(id), passes);
    sessions.set(id, supervised);
    await supervised.session.open();
  };
  /** @param {string} id */
  const close = async (id) => {
    const supervised = sessions.get(id);
    for (const known of [sessions, opening, parents]) known.delete(id);
    await supervised?.close();
  };
  const unwatch = screen.watch(({ session, presence, escape, cleared }) => {
    const shown = rootOf(session);
    for (const one of sessions.values()) one.human.typing(one === shown ? presence : undefined);
    if (escape) shown?.escape();
    if (cleared && shown?.resting) void close(shown.id);
  });

  /** @type {Record<string, (input: any, output: any) => unknown>} */
  const hooks = {
    config(config) {
      config.agent = { ...config.agent, [JUDGE]: JUDGE_AGENT };
    },
    event({ event: { type, properties } }) {
      const id = properties.sessionID;
      if (type === "session.deleted") return close(properties.info.id);
      if (/^(permission|question)\./.test(type)) return rootOf(id)?.dialog(type, properties);
      sessions.get(id)?.observe(type, properties);
    },
    async "chat.message"({ sessionID: id }, { message, parts }) {
      const forget = () => void opening.delete(id);
      if (!opening.has(id)) opening.set(id, open(id, message.model).catch(forget));
      await opening.get(id);
      if (parents.has(id)) message.tools = { ...message.tools, ...HIDDEN };
      await sessions.get(id)?.submitted(message, parts);
    },
    "experimental.chat.messages.transform": (_, { messages }) =>
      sessions.get(messages.at(-1)?.info.sessionID)?.request(messages),
    "experimental.session.compacting": ({ sessionID }) => sessions.get(sessionID)?.compacting(),
    "tool.definition": ({ toolID }, definition) => restoreSchema(toolID, definition),
    "tool.execute.after": ({ sessionID, callID }, result) =>
      finish(sessions.get(sessionID)?.tools, callID, result),
    async dispose() {
      unwatch();
      for (const supervised of sessions.values()) await supervised.lastStop();
      await Promise.all([...sessions.keys()].map(close));
    },
  };
  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, harmless(hook)])),
    tool: definitions(),
    async "tool.execute.before"({ sessionID, tool, callID }, { args }) {
      const refusal = await harmless(() => sessions.get(sessionID)?.tools.before(callID, tool, args))();
      if (refusal) throw new Error(refusal);
    },
  };
}
