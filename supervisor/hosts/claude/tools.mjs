// The gate, heeler's own two tools, and refused permissions.
import { SIZES } from "../kit/protocol.mjs";
import { ask, report } from "./human.mjs";
import { append, heedCtrlC, hold, mod, OWN_TOOLS, pulse } from "./mod.mjs";
import { skillsFor } from "./skills.mjs";
/** @import {Engine, On} from "./mod.mjs" */

const NOT_YOURS = "The list is the main agent's, so this call recorded nothing. Carry on with the task.";

/** @param {On} on */
export function watchTools(on) {
  on("tool.call", async ($, e, next) => {
    const { pipe, run } = mod;
    const { tool: name, tool_use_id, agentId, requestMeta, ...input } = e;
    const own = name.startsWith(OWN_TOOLS) && ["plan", "task_todo"].includes(name.slice(OWN_TOOLS.length));
    const main = !agentId && next.origin.plugin === "engine";
    if (!main) return own ? { result: NOT_YOURS } : next(e).finally(() => settle(tool_use_id));
    if (!pipe) return ungated($, e, next);
    const tool = own ? name.slice(OWN_TOOLS.length) : name;
    pulse.calling();
    const block = await pipe.ask("gate", { tool, input });
    if (block) return { deny: block };
    if (block === null && mod.needsApproval) return { deny: (await detachedTexts($)).locked };
    heedCtrlC(next);
    // Closing a todo ends a refusal only once the model has seen that, which the `turn` shows.
    if (own && tool === "task_todo" && run.hadRefusal && run.early)
      await new Promise((resume) => run.early?.push(() => resume(undefined)));
    let unrun = false;
    const running = own ? use($, tool, input) : name === "AskUserQuestion" ? ask(e, next) : next(e);
    const outcome = await running.finally(() => (unrun = settle(tool_use_id)));
    const ok = !outcome.isError && outcome.deny === undefined;
    if (ok && name === "StructuredOutput") run.output = JSON.stringify(input);
    const result = String(outcome.text ?? outcome.deny ?? outcome.result).slice(-SIZES.RESULT_CHARS);
    const ran = { tool, input, result, ok, refused: unrun && !ok };
    run.hadRefusal ||= ran.refused;
    const tell = async () => append($, await pipe.ask("ran", ran));
    if (run.early) run.early.push(tell);
    else await tell();
    return outcome;
  }).catch(ungated);

  on("tool.check", async (_, e, next) => {
    const verdict = await next(e);
    if (e.tool_use_id && verdict.decision !== "allow") mod.asks.set(e.tool_use_id, e);
    return verdict;
  });

  on("tool.run", (_, e, next) => {
    settle(e.tool_use_id);
    return next(e);
  });
}

/** Returns whether the call was still without permission. @param {string} id */
function settle(id) {
  const unpermitted = mod.asks.delete(id);
  if (unpermitted) report();
  return unpermitted;
}

/** A call that the gate couldn't be asked about runs, unless plans need approval.
 * @param {Engine} $ @param {object} e @param {any} next */
async function ungated($, e, next) {
  if (next.called || !mod.needsApproval) return next(e);
  const texts = await detachedTexts($).catch(() => ({ locked: "heeler is not connected." }));
  return { deny: texts.locked };
}

/** Answered ahead of the permission check, so it needs no approval and works in plan mode.
 * @param {Engine} $ @param {string} tool @param {object} input */
async function use($, tool, input) {
  const reply = await hold($, "use", { tool, input, skills: await skillsFor($, input) });
  if (!reply) return { result: (await detachedTexts($)).carry_on };
  return reply.refused ? { deny: reply.text } : { result: reply.text };
}

/** @param {Engine} $ */
async function detachedTexts($) {
  return JSON.parse(await $.fs.read(`${$.plugin.root}/detached.json`));
}
