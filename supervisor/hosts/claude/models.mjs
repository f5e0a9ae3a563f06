// Fallback models. Claude Code's /model would save the user's default, so the session keeps its
// model, and each request is sent to the fallback instead.
import { mod } from "./mod.mjs";
/** @import {Engine, On} from "./mod.mjs" */

/** @param {On} on */
export function watchModel(on) {
  // The human may pick the model that the session has had all along, which changes nothing else.
  on("command.run", { command: "model" }, (_, e, next) => {
    mod.fallback = undefined;
    return next(e);
  });
}

/** The model that the next request goes to. @param {Engine} $ @returns {Promise<string>} */
export async function currentModel($) {
  const own = await $.session.model();
  if (mod.fallback?.home !== own) mod.fallback = undefined;
  return mod.fallback?.model ?? own;
}

/** Resolves to the problem, or "".
 * @param {Engine} $ @param {{model: string, current: string}} order */
export async function switchModel($, { model, current }) {
  if ((await currentModel($)) !== current) return "stale";
  const home = mod.fallback?.home ?? current;
  mod.fallback = model === home ? undefined : { home, model };
  return "";
}

/** A subagent that shares the session's model shares its fallback too.
 * @param {Engine} $ @param {{model: string, agentId?: string}} step */
export async function routed($, step) {
  if (!step.agentId) mod.resolvedModel = step.model;
  if (mod.fallback) await currentModel($);
  return mod.fallback && step.model === mod.resolvedModel ? { ...step, model: mod.fallback.model } : step;
}
