// Carries out what the adapter's process asks for.
import { relayed } from "./hooks.mjs";
import { mod, tokens } from "./mod.mjs";
import { submit } from "./prompts.mjs";

/** @typedef {import("./mod.mjs").Engine} Engine */

/** @type {Map<number, AbortController>} */
const completions = new Map();

/** Until the process ends. @param {Engine} $ */
export async function takeOrders($) {
  for (let order; (order = await mod.pipe?.call("poll"));) obey($, order).catch(() => {});
}

/** @param {Engine} $ @param {any} order */
async function obey($, order) {
  switch (order.kind) {
    case "view":
      mod.needsApproval = order.needs_approval ?? mod.needsApproval;
      return $.ui.status(order.text || undefined);
    case "notice":
      return $.ui.log(order.text);
    case "prompt":
      if (order.origin === "human" && mod.run.turn) return mod.replies.push(order.text);
      return (order.origin === "human" || order.epoch === mod.epoch) && submit($, order);
    case "abort":
      mod.run.interrupted = true;
      return $.turn.abort({ turnId: mod.run.turn });
    case "complete":
      return mod.pipe?.call("answer", { order: order.order, ...(await complete($, order)) });
    case "hook": {
      const text = await relayed($, order.input).catch(() => "");
      return mod.pipe?.call("answer", { order: order.order, text });
    }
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
