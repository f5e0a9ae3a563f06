// The server plugin of OpenCode 2. It routes each hook and event to its session; a subagent has
// none, and is left alone. In the background service there is one of these for each folder.
import { checkIn } from "../../kit/attachment.mjs";
import { windowsIn } from "../../kit/usage.mjs";
import { harmless } from "../hooks.mjs";
import { usageOf } from "../messages.mjs";
import { clientOf } from "./client.mjs";
import { replay } from "./delivery.mjs";
import { definitions, hide } from "./results.mjs";
import * as screens from "./screens.mjs";
import { Server } from "./server.mjs";
import { SupervisedTwo as Supervised } from "./supervised.mjs";

/** @param {any} ctx */
export async function setup(ctx) {
  // OpenCode 1 calls this too, with no folder.
  if (!ctx.location || process.env.HEELER === "off") return;
  const server = new Server(ctx);
  /** Events reach every folder's plugin, but hooks only their own. So only a hook adds a session.
   * @type {Map<string, Supervised>} */
  const sessions = new Map();
  /** @type {Map<string, Promise<unknown>>} */
  const opening = new Map();
  /** Sessions whose TUI was started with HEELER=off. @type {Set<string>} */
  const unwanted = new Set();
  /** A subagent's parent. @type {Map<string, string>} */
  const parents = new Map();
  /** @type {(id: string) => Supervised | undefined} */
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id) ?? "") : sessions.get(id));

  /** A session's next prompt may come from another kind of client or another pane, and it then
   * attaches afresh.
   * @param {string} id @param {boolean} prompted */
  const open = async (id, prompted) => {
    if (parents.has(id) || (!prompted && (sessions.has(id) || unwanted.has(id)))) return;
    const { parentID, model } = await server.sessions.get({ sessionID: id });
    if (parentID) return void parents.set(id, parentID);
    const client = await clientOf(id, server.directory, prompted);
    const known = sessions.get(id);
    if (known?.client.kind === client.kind && (known.client.pane === client.pane || !known.resting))
      known.client = client;
    else if (known?.resting) await close(known, "");
    if (client.kind === "off") return void unwanted.add(id);
    unwanted.delete(id);
    if (sessions.has(id)) return;
    const messages = await server.messages(id);
    /** @type {Supervised} */
    const supervised = new Supervised({ id, model, messages }, server, client, (signal) =>
      close(supervised, signal),
    );
    sessions.set(id, supervised);
    supervised.lookForHuman(rootOf);
    await supervised.session.open();
  };
  /** @param {Supervised} supervised @param {string} [signal] */
  const close = async (supervised, signal) => {
    if (sessions.get(supervised.id) !== supervised) return;
    sessions.delete(supervised.id);
    await supervised.close(signal);
  };
  /** A run can also begin without a prompt, as when OpenCode resumes it after a restart.
   * @param {string} id @param {boolean} prompted A client has just sent a prompt. */
  const find = async (id, prompted = false) => {
    const opened = Promise.resolve(opening.get(id)).then(() => harmless(open)(id, prompted));
    opening.set(id, opened);
    await opened;
    if (opening.get(id) === opened) opening.delete(id);
    await server.caughtUp();
    return sessions.get(id);
  };

  /** @param {string} type @param {any} data */
  const observe = (type, data) => {
    const id = data.sessionID ?? data.form?.sessionID;
    const supervised = sessions.get(id);
    if (/^(permission|form)\./.test(type)) return rootOf(id)?.dialog(type, data);
    if (/^session\.(deleted|moved)$/.test(type)) return supervised && close(supervised, "");
    if (parents.has(id) && /^session\.(step\.(ended|failed)|usage\.recorded)$/.test(type))
      return rootOf(id)?.session.used(usageOf(data));
    return supervised?.observe(type, data);
  };
  const closing = new AbortController();
  await server.listen(harmless(observe), closing.signal);
  const unwatch = screens.watch((news) => {
    for (const supervised of sessions.values()) supervised.watched(news, rootOf);
  });

  /** @type {Record<string, (event: any) => unknown>} */
  const hooks = {
    prompt: async (event) => (await find(event.sessionID, !event.metadata?.heeler))?.submitted(event),
    async context(event) {
      replay(event.messages);
      const supervised = await find(event.sessionID);
      return supervised ? supervised.request(event) : hide(event);
    },
    compaction(event) {
      replay(event.messages);
      if (parents.has(event.sessionID)) hide(event);
    },
    "http.request": (event) => event.kind === "primary" && sessions.get(event.sessionID)?.sending(event),
    "http.response"(event) {
      const { sessionID, model, response } = event;
      const windows = windowsIn(Object.fromEntries(response.headers));
      rootOf(sessionID)?.session.quota(windows, { provider: model.providerID, id: model.id });
      if (event.kind === "primary") sessions.get(sessionID)?.receiving(event);
    },
    retry: async (event) => (await find(event.sessionID))?.failing(event),
    "experimental.idle": async (event) => (await find(event.sessionID))?.idle(event.background),
  };
  for (const [name, hook] of Object.entries(hooks)) await ctx.session.hook(name, harmless(hook));
  await ctx.tool.transform((/** @type {any} */ tools) => definitions().forEach((tool) => tools.add(tool)));
  await ctx.tool.hook("execute.before", async (/** @type {any} */ call) => {
    const refusal = await harmless(async () => (await find(call.sessionID))?.before(call))();
    if (refusal) throw new Error(refusal);
  });
  await ctx.tool.hook(
    "execute.after",
    harmless((/** @type {any} */ call) => sessions.get(call.sessionID)?.after(call)),
  );
  checkIn();

  return harmless(async () => {
    unwatch();
    screens.release();
    await Promise.all(
      [...sessions.values()].map((supervised) => supervised.settled.then(() => close(supervised))),
    );
    closing.abort();
  });
}
