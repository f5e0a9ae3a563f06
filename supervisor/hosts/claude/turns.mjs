// The main conversation's turns, and the stops that they end in.
import { SIZES } from "../kit/protocol.mjs";
import { Stream } from "../kit/stream.mjs";
import { heedCtrlC, hold, mod, pulse, tokens } from "./mod.mjs";
import { routed } from "./models.mjs";
import { modeOf, prompted, submit } from "./prompts.mjs";
import { Run } from "./run.mjs";
import { figures, startCounting } from "./usage.mjs";
/** @import {Engine, On} from "./mod.mjs" */

// An answer that takes longer than this is a wait.
const PROMPT_ANSWER_MS = 2000;
// With extra usage, a window can be exhausted while a request fails for another reason.
const ABOUT_A_LIMIT = /limit|usage/i;

/** @param {On} on */
export function watchTurns(on) {
  on("turn.start", (_, e, next) => {
    if (e.agentId) return next(e);
    mod.epoch++;
    mod.run = Object.assign(new Run(), { turn: e.turnId });
    return next(e);
  });

  on("turn.step", async function* ($, e, next) {
    const step = await routed($, e);
    if (mod.pipe) await startCounting($);
    if (e.agentId) {
      const result = yield* next(step);
      mod.pipe?.tell("used", await figures($, result.usage));
      return result;
    }
    if (mod.capped && (await mod.pipe?.ask("request"))) {
      mod.run.interrupted = true;
      await $.turn.abort({ turnId: mod.run.turn });
    }
    // Any stop so far was not the end: a Stop hook has continued the run.
    const run = Object.assign(mod.run, { ending: undefined, reported: false });
    heedCtrlC(next);
    // Tools start before their response has ended. Their results must follow its `turn`, since a
    // `turn` after a refusal means that the model has seen it.
    const early = (run.early = /** @type {(() => unknown)[]} */ ([]));
    try {
      pulse.open();
      const result = yield* reported(next(step));
      run.stopReason = result.stopReason;
      const turn = { ok: result.stopReason !== null, tokens: tokens(result.usage) };
      mod.pipe?.tell("turn", { ...turn, ...(await figures($, result.usage)) });
      return result;
    } finally {
      pulse.close();
      for (const tell of early) await tell();
      run.early = null;
    }
  });

  // By now Claude Code's own retries, /goal and the user's Stop hooks have all let go.
  on("turn.complete", async ($, e, next) => {
    if (e.agentId) return next(e);
    mod.run.turn = "";
    heedCtrlC(next);
    const nudge = await soonOrLater($, ended($, e.reason, e.answer));
    if (nudge) await submit($, nudge);
    return next(e);
  });
}

/** The same response, with its chunks reported as they pass. It is an iterator written out, so that
 * `yield*` hands on everything else as it would to the response itself.
 * @param {AsyncGenerator<any, any>} response @returns {AsyncIterable<any, any>} */
function reported(response) {
  const [chunks, stream] = [response[Symbol.asyncIterator](), new Stream()];
  /** @param {unknown} sent */
  const next = async (sent) => {
    const step = await chunks.next(sent);
    // Each of Claude Code's own retries yields a chunk too. A ping doesn't.
    if (!step.done) pulse.alive();
    const piece = !step.done && stream.add(step.value.text ?? step.value.json);
    if (piece) mod.pipe?.tell("output", piece);
    return step;
  };
  const iterator = { next, return: chunks.return?.bind(chunks), throw: chunks.throw?.bind(chunks) };
  return { [Symbol.asyncIterator]: () => iterator };
}

/** The Stop hook. A print run is continued from here, so that it still prints one result.
 * Resolves to the texts that continue it.
 * @param {Engine} $ @param {any} input @param {boolean} contested Another hook may have the last word. */
export async function stopping($, input, contested) {
  const { run, epoch } = mod;
  run.ending = input;
  // Once it has the structured output, Claude Code lets no Stop hook continue the run.
  if (mod.interactive || contested || run.output) return [];
  const nudge = await stop($, run, epoch, "answer", input.last_assistant_message ?? "");
  run.reported = !nudge;
  return nudge ? [nudge.text, await prompted($, nudge.text, nudge.origin)].filter(Boolean) : [];
}

/** @param {Engine} $ @param {string} reason `turn.complete`'s. @param {string} text */
async function ended($, reason, text) {
  const { run, epoch } = mod;
  if (mod.pipe && reason === "answer" && (mod.guarded || !run.ending)) {
    // No event shows this halt, but the model is told of it. If that can't be read, it is unknown.
    const messages = await $.session.messages({ as: "api" }).catch(() => []);
    run.endsWith(messages.at?.(-1));
  }
  return run.reported ? null : stop($, run, epoch, reason, text);
}

/** A print run waits only a minute for the end of a turn, but any time for a prompt. So a slow answer
 * is waited for in a placeholder's `prompt.submit`. @param {Engine} $ @param {Promise<any>} answer */
async function soonOrLater($, answer) {
  if (mod.interactive) return answer;
  const slow = new Promise((resolve) => $.clock.after(PROMPT_ANSWER_MS, () => resolve("slow")));
  const first = await Promise.race([answer, slow]);
  if (first !== "slow") return first;
  mod.later = answer;
  void $.prompt.submit({ text: "(pending)" }).catch(() => {});
}

/** Resolves to the prompt to go on with, in a print run; anywhere else that comes as an order.
 * @param {Engine} $ @param {Run} run @param {number} epoch @param {string} reason @param {string} text */
async function stop($, run, epoch, reason, text) {
  if (!mod.pipe) return null;
  const found = run.stop(reason, text, await $.session.messages({ last: SIZES.TAIL_MESSAGES }));
  const limit = ABOUT_A_LIMIT.test(found.error) ? await usageLimit($) : {};
  const mode = (await modeOf($)) ?? run.ending?.permission_mode;
  const compaction_off = reason === "error" && (await compactionOff($));
  // The next turn may have begun during those calls.
  if (run !== mod.run) return null;
  return hold($, "stop", { ...found, ...limit, mode, compaction_off, epoch, queued: mod.queued.length > 0 });
}

/** A summary is estimated locally, and sends no request. @param {Engine} $ */
async function compactionOff($) {
  const usage = await $.session.usage({ breakdown: "summary" }).catch(() => ({}));
  return usage.context?.breakdown?.isAutoCompactEnabled === false;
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
