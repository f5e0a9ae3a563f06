// The main conversation's turns, and the stops that they end in.
import { hold, mod, tokens } from "./mod.mjs";
import { prompted, submit, submitLater } from "./prompts.mjs";
import { Run } from "./run.mjs";

/** @typedef {import("./mod.mjs").Engine} Engine */

const TAIL_MESSAGES = 40;
// An answer that takes longer than this is a wait.
const PROMPT_ANSWER_MS = 2000;

/** @param {import("./mod.mjs").On} on */
export function watchTurns(on) {
  on("turn.start", (_, e, next) => {
    if (e.agentId) return next(e);
    mod.epoch++;
    mod.run = new Run(e.turnId);
    return next(e);
  });

  on("turn.step", async function* (_, e, next) {
    const result = yield* next(e);
    if (e.agentId) return result;
    mod.run.stopReason = result.stopReason;
    mod.pipe?.tell("turn", { ok: result.stopReason !== null, tokens: tokens(result.usage) });
    return result;
  });

  // A print run is continued from here, so that it still prints one result.
  on("classic.Stop", async ($, e, next) => {
    const theirs = noteHalt(e, await next(e));
    if (e.agent_id) return theirs;
    mod.run.ending = e;
    // /goal is one of these hooks too.
    const decided = theirs.block || theirs.additionalContext?.length || theirs.preventContinuation;
    if (mod.interactive || decided) return theirs;
    const nudge = await stop($, "answer", e.last_assistant_message ?? "");
    mod.run.reported = !nudge;
    if (!nudge) return theirs;
    const more = await prompted($, nudge.text, nudge.origin);
    return { ...theirs, additionalContext: [nudge.text, more].filter(Boolean) };
  });

  on("classic.PostToolUse", async (_, e, next) => noteHalt(e, await next(e)));
  on("classic.PostToolBatch", async (_, e, next) => noteHalt(e, await next(e)));
  on("classic.StopFailure", (_, e, next) => {
    if (!e.agent_id) mod.run.ending = e;
    return next(e);
  });

  // By now Claude Code's own retries, /goal and the user's Stop hooks have all let go.
  on("turn.complete", async ($, e, next) => {
    if (e.agentId) return next(e);
    mod.run.turn = "";
    const nudge = !mod.run.reported && (await soonOrLater($, stop($, e.reason, e.answer)));
    const replies = mod.replies.splice(0).join("\n\n");
    if (replies || nudge) await submit($, replies ? { text: replies, origin: "human" } : nudge);
    return next(e);
  });
}

/** @param {Engine} $ @param {Promise<any>} answer */
async function soonOrLater($, answer) {
  if (mod.interactive) return answer;
  const slow = new Promise((resolve) => $.clock.after(PROMPT_ANSWER_MS, () => resolve("slow")));
  const first = await Promise.race([answer, slow]);
  return first === "slow" ? submitLater($, answer) : first;
}

/** Resolves to the prompt to go on with, in a print run; anywhere else that comes as an order.
 * @param {Engine} $ @param {string} reason @param {string} text */
async function stop($, reason, text) {
  const { pipe, run, epoch } = mod;
  if (!pipe) return null;
  const found = run.stop(reason, text, await $.session.messages({ last: TAIL_MESSAGES }));
  const limit = run.ending.error === "rate_limit" ? await usageLimit($) : {};
  // The next turn may have begun during those calls.
  if (run !== mod.run) return null;
  return hold($, "stop", { ...found, ...limit, epoch, queued: mod.queued.length + mod.replies.length > 0 });
}

/** @param {Engine} $ */
async function usageLimit($) {
  /** @type {{percentUsed: number, resetsAt?: string}[]} */
  const windows = (await $.session.usage()).rateLimits ?? [];
  const resets = windows.flatMap((w) => (w.percentUsed >= 100 && w.resetsAt ? Date.parse(w.resetsAt) : []));
  if (!resets.length) return {};
  const resumes = mod.interactive && (await $.settings.read()).autoContinueAtUsageLimit !== false;
  return { resets_at: Math.max(...resets) / 1000, resumes };
}

/** A hook of the user's that halts Claude is their word that it must not go on.
 * @param {any} e @param {any} theirs */
function noteHalt(e, theirs) {
  if (!e.agent_id && theirs.preventContinuation) mod.run.refused = true;
  return theirs;
}
