// The mod: Claude Code's events go to the adapter's process, and its orders come back.
// A mod has no Node, and Claude Code skips a hook that throws, so every failure lets things through.
import { Pipe } from "./pipe.mjs";
import { originOf, Run } from "./run.mjs";

/** Claude Code writes the types of these beside a mod as it loads it, and doesn't publish a package.
 * @typedef {any} Engine
 * @typedef {($: Engine, e: any, next: any) => unknown} Hook */

const OWN = "mcp__heeler__";
const TAIL_MESSAGES = 40;
const MAX_RESULT_CHARS = 20_000;

/** @type {Pipe | undefined} */
let pipe;
let token = "";
let interactive = false;
let sessionId = "";
let run = new Run();
/** Counts what makes a nudge stale: a prompt, a new turn, Escape, the end of the conversation. */
let epoch = 0;
let presence = { draft: false, dialog: false };
/** Prompts that were submitted during a turn and have yet to reach the model. @type {any[]} */
let queued = [];
/** @type {Map<number, AbortController>} */
const completions = new Map();

/** @param {(event: string, matcherOrHook: object | Hook, hook?: Hook) => void} on */
export function register(on) {
  on("session.start", started);
  on("classic.SessionStart", reopened);
  on("session.end", ended);
  on("prompt.submit", submitted);
  on("session.append", { door: ["prompt", "delivery", "attachment"] }, delivered);
  on("turn.start", turnStarted);
  on("turn.step", stepped);
  on("tool.call", toolCalled);
  on("tool.check", toolChecked);
  on("classic.PostToolUseFailure", toolFailed);
  on("classic.Stop", stopping);
  on("classic.StopFailure", failing);
  on("turn.complete", turnEnded);
  on("ui.key", { component: "Prompt", key: "escape" }, escaped);
  on("prompt.edit", edited);
  on("prompt.change", changed);
  on("session.state", stateChanged);
  on("command.run", { command: "heeler" }, commanded);
}

// The session.

/** @type {Hook} */
async function started($, e, next) {
  if ((await $.env.get("HEELER")) === "off") return next(e);
  try {
    const command = (await $.fs.read(`${$.plugin.root}/command.txt`)).trimEnd();
    ({ token } = await $.process.open({ argv: [command, "adapter", "claude"] }));
  } catch {
    return next(e); // heeler has been deleted
  }
  // These are about one run, so an agent that this one starts must not inherit them.
  await $.env.set("HEELER_RUN", undefined);
  await $.env.set("HEELER_NAME", undefined);
  await $.env.set("HEELER_CHECK", undefined);
  interactive = e.isInteractive;
  pipe = new Pipe(
    {
      send: (text) => $.process.send({ token, text }),
      read: () => $.process.read({ token }),
      close: () => $.process.close({ token }),
      after: (ms, work) => $.clock.after(ms, work),
    },
    () => $.ui.status("detached"),
  );
  for (const tool of await pipe.tools(() => $.process.read({ token }))) {
    await $.tool.register({ ...tool, isDeferred: false });
  }
  await follow($);
  void takeOrders($);
  const description = "Show heeler's list, or: skip, clear, approve, reject, on, off, pause, resume";
  await $.command.register({ name: "heeler", description, immediate: true });
  return next(e);
}

/** /clear and /resume change the conversation without a new `session.start`. @param {Engine} $ */
async function follow($) {
  const id = await $.session.id();
  if (!pipe || id === sessionId) return;
  [sessionId, run, queued] = [id, new Run(), []];
  await hold($, "open", { id, cwd: await $.session.root(), interactive, model: await $.session.model() });
}

/** @type {Hook} */
async function reopened($, e, next) {
  if (e.agent_id) return next(e);
  await follow($);
  if (e.source === "compact") await append($, await pipe?.ask("compacted"));
  return next(e);
}

/** @type {Hook} */
async function ended($, e, next) {
  epoch++;
  sessionId = "";
  await pipe?.call("close");
  return next(e);
}

// Prompts.

/** @type {Hook} */
async function submitted($, e, next) {
  epoch++;
  await follow($);
  if (originOf(e.origin) === "human") pipe?.tell("input");
  if (e.turnId) {
    queued.push(e);
    return next(e);
  }
  const text = await prompted($, e.text, originOf(e.origin), e.command?.name);
  return next(text ? { ...e, context: [...(e.context ?? []), text] } : e);
}

/** A queued prompt counts when it reaches the model. @type {Hook} */
async function delivered($, e, next) {
  const stored = await next(e);
  const text = e.agentId || !queued.length ? "" : JSON.stringify(e.message.content);
  for (const prompt of queued.filter((one) => text.includes(JSON.stringify(one.text).slice(1, -1)))) {
    queued = queued.filter((one) => one !== prompt);
    await append($, await prompted($, prompt.text, originOf(prompt.origin)));
  }
  return stored;
}

/** Resolves to what must follow the prompt.
 * @param {Engine} $ @param {string} text @param {string} origin @param {string} [command] */
async function prompted($, text, origin, command) {
  if (!pipe) return "";
  if (origin === "human") run.refused = false;
  const can_plan = (await $.tool.list()).some((/** @type {any} */ tool) => tool.name === `${OWN}plan`);
  const model = await $.session.model();
  return pipe.ask("prompt", { text: text.slice(0, MAX_RESULT_CHARS), origin, model, can_plan, command });
}

// The run.

/** @type {Hook} */
function turnStarted($, e, next) {
  if (!e.agentId) {
    epoch++;
    run = Object.assign(new Run(), { turn: e.turnId });
  }
  return next(e);
}

/** @type {Hook} */
async function* stepped($, e, next) {
  const result = yield* next(e);
  if (!e.agentId) {
    run.stopReason = result.stopReason;
    pipe?.tell("turn", { ok: result.stopReason !== null, tokens: tokens(result.usage) });
  }
  return result;
}

/** @type {Hook} */
async function toolCalled($, e, next) {
  const { tool: name, tool_use_id, agentId, requestMeta, ...input } = e;
  const own = name.startsWith(OWN);
  if (agentId || next.origin.plugin !== "engine" || !pipe) {
    return own ? { result: "The list is the main agent's, so nothing was recorded. Carry on." } : next(e);
  }
  const tool = own ? name.slice(OWN.length) : name;
  const block = await pipe.ask("gate", { tool, input });
  if (block) return { deny: block };
  const outcome = own ? await use($, tool, input) : await next(e);
  const ok = !outcome.isError && outcome.deny === undefined;
  if (run.unpermitted.delete(tool_use_id) && !ok) run.refused = true;
  const result = String(outcome.text ?? outcome.deny ?? outcome.result).slice(-MAX_RESULT_CHARS);
  await append($, await pipe.ask("ran", { tool, input, result, ok }));
  return outcome;
}

/** Answered here, ahead of the permission check, so it needs no approval and works in plan mode.
 * @param {Engine} $ @param {string} tool @param {object} input */
async function use($, tool, input) {
  const usage = await $.session.usage({ breakdown: "summary" }).catch(() => ({}));
  const skills = usage.context?.breakdown?.skills?.skillFrontmatter?.map((/** @type {any} */ s) => s.name);
  const reply = await hold($, "use", { tool, input, skills });
  if (!reply) return { result: "heeler is not connected, so this recorded nothing. Carry on." };
  return reply.refused ? { deny: reply.text } : { result: reply.text };
}

/** Only watches. @type {Hook} */
async function toolChecked($, e, next) {
  const verdict = await next(e);
  if (!e.agentId && verdict.decision !== "allow") run.unpermitted.add(e.tool_use_id);
  return verdict;
}

/** It failed, so it was let run. @type {Hook} */
function toolFailed($, e, next) {
  run.unpermitted.delete(e.tool_use_id);
  return next(e);
}

// The stop.

/** A print run is continued from here, so that it still prints one result. @type {Hook} */
async function stopping($, e, next) {
  const theirs = await next(e);
  if (e.agent_id) return theirs;
  run.ending = e;
  // The user's own hook, or /goal, has decided what happens.
  if (interactive || theirs.block || theirs.additionalContext?.length || theirs.preventContinuation) {
    return theirs;
  }
  const nudge = await stop($, "answer", e.last_assistant_message ?? "");
  run.reported = !nudge;
  if (!nudge) return theirs;
  run.ending = {};
  const more = await prompted($, nudge.text, nudge.origin);
  return { ...theirs, additionalContext: [nudge.text, more].filter(Boolean) };
}

/** @type {Hook} */
function failing($, e, next) {
  if (!e.agent_id) run.ending = e;
  return next(e);
}

/** @type {Hook} */
async function turnEnded($, e, next) {
  if (e.agentId) return next(e);
  run.turn = "";
  const nudge = !run.reported && (await stop($, e.reason, e.answer));
  if (nudge) void submit($, nudge);
  return next(e);
}

/** Resolves to the prompt to go on with, in a print run; anywhere else that comes as an order.
 * @param {Engine} $ @param {string} reason @param {string} text */
async function stop($, reason, text) {
  if (!pipe) return null;
  const facts = { epoch, queued: queued.length > 0 };
  const found = run.stop(reason, text, await $.session.messages({ last: TAIL_MESSAGES }));
  const limit = run.ending.error === "rate_limit" ? await usageLimit($) : {};
  return hold($, "stop", { ...found, ...facts, ...limit });
}

/** @param {Engine} $ */
async function usageLimit($) {
  /** @type {{percentUsed: number, resetsAt?: string}[]} */
  const windows = (await $.session.usage()).rateLimits ?? [];
  const resets = windows.flatMap((w) => (w.percentUsed >= 100 && w.resetsAt ? Date.parse(w.resetsAt) : []));
  if (!resets.length) return {};
  const resumes = interactive && (await $.settings.read()).autoContinueAtUsageLimit !== false;
  return { resets_at: Math.max(...resets) / 1000, resumes };
}

// The human.

/** Escape during a turn shows in how the turn ends. @type {Hook} */
function escaped($, e, next) {
  if (!run.turn) {
    epoch++;
    pipe?.tell("escape");
  }
  return next(e);
}

/** @type {Hook} */
async function edited($, e, next) {
  const box = await next(e);
  present({ draft: box.text !== "" });
  return box;
}

/** @type {Hook} */
function changed($, e, next) {
  present({ draft: e.text !== "" });
  return next(e);
}

/** @type {Hook} */
function stateChanged($, e, next) {
  present({ dialog: e.status === "waiting" });
  return next(e);
}

/** @param {{draft?: boolean, dialog?: boolean}} change */
function present(change) {
  presence = { ...presence, ...change };
  pipe?.tell("presence", presence);
}

/** @type {Hook} */
async function commanded($, e) {
  const text = (await pipe?.ask("slash", { line: e.args })) ?? "heeler is not connected.";
  return { text, isTextDisplayOnly: true };
}

// Orders.

/** @param {Engine} $ */
async function takeOrders($) {
  for (let order; (order = await pipe?.call("poll"));) obey($, order).catch(() => {});
}

/** @param {Engine} $ @param {any} order */
async function obey($, order) {
  switch (order.kind) {
    case "status":
      return $.ui.status(order.text || undefined);
    case "notice":
      return $.ui.log(order.text);
    case "prompt":
      return (order.origin === "human" || order.epoch === epoch) && submit($, order);
    case "abort":
      run.interrupted = true;
      return $.turn.abort({ turnId: run.turn });
    case "complete":
      return pipe?.call("answer", { order: order.order, ...(await complete($, order)) });
    case "cancel":
      return completions.get(order.order)?.abort();
  }
}

/** @param {Engine} $ @param {{order: number, system: string, text: string, model: string}} request */
async function complete($, { order, system, text, model }) {
  const controller = new AbortController();
  completions.set(order, controller);
  try {
    const request = { model: model || (await $.session.model()), system, prompt: text };
    const reply = await $.model.complete(request, { signal: controller.signal });
    if (reply.isAnswered) return { text: reply.text, tokens: tokens(reply.usage) };
    return { problem: [reply.reason, reply.status].filter(Boolean).join(" ") };
  } catch (error) {
    return { problem: String(error) };
  } finally {
    completions.delete(order);
  }
}

/** @param {Engine} $ @param {{text: string, origin: string}} prompt */
function submit($, { text, origin }) {
  return $.prompt.submit(origin === "human" ? { text, asUser: true } : { text });
}

/** @param {Engine} $ @param {string} name @param {object} input */
function hold($, name, input) {
  return pipe?.hold(name, input, () => $.process.read({ token }));
}

/** It goes out with the next request, and stays in the history. @param {Engine} $ @param {string} text */
async function append($, text) {
  if (text) await $.session.append({ message: { type: "user", content: [{ type: "text", text }] } });
}

/** @param {{input_tokens: number, output_tokens: number} | null} usage */
function tokens(usage) {
  return usage ? usage.input_tokens + usage.output_tokens : 0;
}
