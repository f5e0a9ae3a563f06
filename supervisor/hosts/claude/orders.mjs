// Carries out what the adapter's process asks for.
import { relayed } from "./hooks.mjs";
import { mod, tokens } from "./mod.mjs";
import { currentModel, switchModel } from "./models.mjs";
import { submit } from "./prompts.mjs";
/** @import {Engine} from "./mod.mjs" */

const AFTER_ESCAPE = "after Escape, Claude Code takes a prompt only in its own window";
/** @type {Map<number, AbortController>} */
const completions = new Map();

/** Until the process ends. @param {Engine} $ */
export async function takeOrders($) {
  for (let order; (order = await mod.pipe?.call("poll"));) obey($, order).catch(() => {});
}

/** @param {Engine} $ @param {any} order */
async function obey($, order) {
  const answer = (result = {}) => mod.pipe?.call("answer", { order: order.order, ...result });
  switch (order.kind) {
    case "view":
      mod.needsApproval = order.needs_approval ?? mod.needsApproval;
      mod.capped = order.capped ?? mod.capped;
      return $.ui.status(order.text || undefined);
    case "notice":
      return $.ui.log(order.text);
    case "prompt":
      return order.epoch === mod.epoch && submit($, order);
    case "reply": {
      // Claude Code would keep it until the turn has ended, perhaps with a question.
      const problem = mod.run.escaped ? AFTER_ESCAPE : mod.run.turn ? "the agent had moved on" : "";
      void answer({ problem });
      return problem || submit($, { text: order.text, origin: "human" });
    }
    case "choose":
      void answer({ problem: mod.choices.has(order.question) ? "" : "stale" });
      return mod.choices.get(order.question)?.(order.text);
    case "abort":
      mod.run.interrupted = true;
      return $.turn.abort({ turnId: mod.run.turn });
    case "compact":
      return answer({ problem: isStale(order) ? "stale" : await compact($, order.held).catch(String) });
    case "set_model":
      return answer({ problem: isStale(order) ? "stale" : await switchModel($, order).catch(String) });
    case "complete":
      return answer(await complete($, order));
    case "hook":
      return answer({ text: await relayed($, order.input).catch(() => "") });
    case "cancel":
      return completions.get(order.order)?.abort();
  }
}

/** @param {{epoch: number | null}} order It has none if it answers no stop. */
function isStale({ epoch }) {
  return epoch !== null && epoch !== mod.epoch;
}

/** Resolves to the problem, or "". Outside the TUI, only the command compacts. It can't run while
 * a stop is held, so then it is queued with the nudge, and a failure shows as the same error again.
 * @param {Engine} $ @param {boolean} held */
async function compact($, held) {
  if (mod.interactive) return (await $.session.compact({})).skip ?? "";
  if (held) mod.compactsFirst = true;
  else await $.command.run({ command: "compact" });
  return "";
}

/** @param {Engine} $ @param {{order: number, system: string, text: string, model: string}} request */
async function complete($, { order, system, text, model }) {
  const controller = new AbortController();
  completions.set(order, controller);
  try {
    const request = { model: model || (await currentModel($)), system, prompt: text };
    const reply = await $.model.complete(request, { signal: controller.signal });
    if (reply.isAnswered) return { text: reply.text, tokens: tokens(reply.usage) };
    return { problem: [reply.reason, reply.status].filter(Boolean).join(" ") };
  } catch (error) {
    return { problem: String(error) };
  } finally {
    completions.delete(order);
  }
}
