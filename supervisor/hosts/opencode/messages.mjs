// Reads OpenCode's messages, once each version has put them into one plain form.
import { SIZES } from "../kit/protocol.mjs";
import { tailMessage } from "../kit/text.mjs";

/** `skills` is set on a result of heeler's own that the model can still see.
 * @typedef {{name: string, input: unknown, output: string, skills?: string[]}} Call */
/** `summary` marks the result of a compaction.
 * @typedef {{role: string, text: string, calls: Call[], summary?: boolean}} Plain */

/** @param {any[]} [parts] @returns {string} */
export function textOf(parts = []) {
  return parts.flatMap((part) => (part.type === "text" && !part.ignored ? [part.text] : [])).join("\n");
}

/** @param {any} used */
export function tokens(used) {
  const counts = [used?.input, used?.output, used?.reasoning, used?.cache?.read, used?.cache?.write];
  return Math.round(counts.reduce((sum, count) => sum + (count || 0), 0));
}

/** OpenCode prices each request from its model's `cost` entry, and says 0 if there is none.
 * @param {{tokens?: any, cost?: number}} request @returns {import("../kit/protocol.mjs").Usage} */
export function usageOf({ tokens: used, cost }) {
  return {
    input: used?.input,
    cache_read: used?.cache?.read,
    cache_write: used?.cache?.write,
    output: (used?.output || 0) + (used?.reasoning || 0),
    cost: cost || null,
  };
}

/** Version 2 has a list of prices, by the size of the context. @param {any} model */
export function isPriced(model) {
  return [model.cost].flat().some((price) => price?.input || price?.output);
}

/** @param {number | undefined} status @param {string} message @param {string} [body] */
export function failure(status, message, body) {
  return [status, body?.includes(message) ? "" : message, body].filter(Boolean).join(" ");
}

/** What the model can still see of heeler's tools.
 * @param {Plain[]} messages */
export function inView(messages) {
  const start = messages.findLastIndex(({ summary }) => summary) + 1;
  const results = messages.slice(start).flatMap(({ calls }) => calls.filter(({ skills }) => skills));
  return {
    skills: results.flatMap(({ skills = [] }) => skills),
    plan_hidden: start > 0 && !results.some(({ name }) => name === "plan"),
  };
}

/** The last words of a run, and its end as the judge reads it.
 * @param {Plain[]} messages */
export function lastWords(messages) {
  const last = messages.at(-1);
  const tail = messages.slice(-SIZES.TAIL_MESSAGES).flatMap(({ role, text, calls }) => {
    const made = calls.map(({ name, input }) => /** @type {[string, unknown]} */ ([name, input]));
    return [tailMessage(role, text, made), ...calls.map(({ output }) => tailMessage("tool", output))];
  });
  return { text: last?.role === "assistant" ? last.text : "", tail };
}
