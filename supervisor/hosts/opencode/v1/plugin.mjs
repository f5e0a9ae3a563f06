// The server plugin of OpenCode 1. It routes each hook to its session; a subagent has none, and is left alone.
import { checkIn } from "../../kit/attachment.mjs";
import { TOOLS } from "../../kit/session.mjs";
import { shared } from "../../kit/shared.mjs";
import { endingSignal } from "../../kit/signals.mjs";
import { onlyText } from "../../kit/text.mjs";
import { harmless } from "../hooks.mjs";
import { usageOf } from "../messages.mjs";
import { UNSUPERVISED } from "../tools.mjs";
import { canPass } from "./delivery.mjs";
import { isHeadless } from "./headless.mjs";
import { Server } from "./server.mjs";
import { JUDGE, JUDGE_AGENT } from "./judge.mjs";
import { CHANNEL } from "./keyboard.mjs";
import { SupervisedOne } from "./supervised.mjs";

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
  /** @type {Map<string, SupervisedOne>} */
  const sessions = new Map();
  /** @type {Map<string, Promise<void>>} */
  const opening = new Map();
  /** A subagent's parent. @type {Map<string, string>} */
  const parents = new Map();
  /** The children that are heeler's judge, whose tokens are counted apart. @type {Set<string>} */
  const judges = new Set();
  /** @type {(id: string) => SupervisedOne | undefined} */
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id) ?? "") : sessions.get(id));
  // Whether this process has a TUI whose keys heeler sees.
  let watched = false;

  /** @param {string} id @param {{providerID: string, modelID: string}} model */
  const open = async (id, { providerID, modelID }) => {
    const { parentID } = await api.call("get", `/session/${id}`);
    if (parentID) return void parents.set(id, parentID);
    const passes = await api.requireModel({ provider: providerID, id: modelID }).then(canPass, () => true);
    const messages = await api.call("get", `/session/${id}/message`);
    const supervised = new SupervisedOne(id, api, messages, { passes, watched });
    sessions.set(id, supervised);
    channel.postMessage({}); // the human may be typing in it already
    await supervised.session.open();
  };
  /** @param {string} id @param {string} [signal] */
  const close = async (id, signal) => {
    const supervised = sessions.get(id);
    for (const known of [sessions, opening, parents, judges]) known.delete(id);
    await supervised?.close(signal);
  };
  const channel = new BroadcastChannel(CHANNEL);
  channel.onmessage = (/** @type {any} */ { data }) => {
    if (!data.presence) return; // another folder's request for a report
    watched = true;
    const shown = rootOf(data.session);
    for (const one of sessions.values()) {
      one.human.typing(one === shown ? data.presence : undefined);
      if (data.signal !== undefined) one.signal = data.signal;
    }
    if (data.escape) shown?.escape();
    if (data.cleared && shown?.resting) void close(shown.id, "");
  };
  channel.postMessage({});
  // Ctrl-C ends `opencode run` with no clean-up, which would look like a crash.
  const interrupted = () => sessions.forEach((one) => void one.close("SIGINT"));
  if (isHeadless && endingSignal()) process.prependOnceListener("SIGINT", interrupted);

  /** @type {Record<string, (input: any, output: any) => unknown>} */
  const hooks = {
    config(config) {
      config.agent = { ...config.agent, [JUDGE]: JUDGE_AGENT };
      api.compactionOff = config.compaction?.auto === false;
    },
    event({ event: { type, properties } }) {
      const id = properties.sessionID;
      if (type === "session.deleted") return close(properties.info.id, "");
      if (/^(permission|question)\./.test(type)) return rootOf(id)?.dialog(type, properties);
      if (parents.has(id) && properties.part?.type === "step-finish" && !judges.has(id))
        rootOf(id)?.session.used(usageOf(properties.part));
      sessions.get(id)?.observe(type, properties);
    },
    async "chat.message"({ sessionID: id }, { message, parts }) {
      const forget = () => void opening.delete(id);
      if (!opening.has(id)) opening.set(id, open(id, message.model).catch(forget));
      await opening.get(id);
      if (message.agent === JUDGE) judges.add(id);
      if (parents.has(id)) message.tools = { ...message.tools, plan: false, task_todo: false };
      await sessions.get(id)?.submitted(message, parts);
    },
    "experimental.chat.messages.transform": (_, { messages }) =>
      sessions.get(messages.at(-1)?.info.sessionID)?.request(messages),
    "chat.params": ({ sessionID, agent }) => sessions.get(sessionID)?.sending(agent),
    "experimental.session.compacting": ({ sessionID }) =>
      void Object.assign(sessions.get(sessionID) ?? {}, { compacting: true }),
    // OpenCode makes every argument required.
    "tool.definition"(/** @type {{toolID: keyof TOOLS}} */ { toolID }, definition) {
      if (Object.hasOwn(TOOLS, toolID)) definition.jsonSchema = structuredClone(TOOLS[toolID].parameters);
    },
    // What is put in here is not cut at 50 KB. An MCP tool's result has `content` instead of `output`.
    async "tool.execute.after"({ sessionID, callID }, result) {
      const output = result.output ?? JSON.stringify(result.content ?? "");
      const text = result.output ?? onlyText(result.content);
      const { reply, append } = (await sessions.get(sessionID)?.tools.after(callID, output, text)) ?? {};
      if (reply)
        Object.assign(result, { output: reply.text, metadata: { loadedSkills: reply.skills ?? [] } });
      if (append && result.content) result.content.push({ type: "text", text: append });
      else if (append) result.output += `\n\n${append}`;
    },
    async dispose() {
      channel.close();
      for (const supervised of sessions.values()) await supervised.lastStop();
      await Promise.all([...sessions.keys()].map((id) => close(id)));
    },
  };
  const tools = Object.entries(TOOLS).map(([name, { description, parameters }]) => [
    name,
    { description, args: parameters.properties, execute: async () => UNSUPERVISED },
  ]);
  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, harmless(hook)])),
    tool: Object.fromEntries(tools),
    async "tool.execute.before"({ sessionID, tool, callID }, { args }) {
      const refusal = await harmless(() => sessions.get(sessionID)?.before(callID, tool, args))();
      if (refusal) throw new Error(refusal);
    },
  };
}
