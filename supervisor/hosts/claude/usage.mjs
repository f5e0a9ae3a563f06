// What the conversation has used. Claude Code counts tokens by the request, and money by the session.
import { plus, windowOf } from "../kit/usage.mjs";
import { mod } from "./mod.mjs";
/** @import {Engine} from "./mod.mjs" */

/** @type {Record<string, number>} */
const MINUTES = { five_hour: 300, seven_day: 10080 };

/** The session's cost when it was last read. That of a resumed session doesn't start at nothing.
 * @type {{session: string, cost: number} | undefined} */
let last;

/** Call it before a request. @param {Engine} $ */
export async function startCounting($) {
  if (last?.session === mod.sessionId) return;
  const { cost } = await $.session.usage().catch(() => ({}));
  if (cost && last?.session !== mod.sessionId) last = { session: mod.sessionId, cost: cost.usd };
}

/** @param {Engine} $ @param {any} used The tokens of the request that has just ended, if it has any. */
export async function figures($, used) {
  const { cost, rateLimits } = await $.session.usage().catch(() => ({}));
  const gain = cost && last ? Math.max(cost.usd - last.cost, 0) : undefined;
  if (last && gain) last.cost = cost.usd;
  const usage = {
    input: used?.input_tokens,
    cache_read: used?.cache_read_input_tokens,
    cache_write: used?.cache_creation_input_tokens,
    output: used?.output_tokens,
    cost: gain,
  };
  const windows = (rateLimits ?? []).flatMap((/** @type {any} */ { kind, percentUsed, resetsAt }) =>
    windowOf(MINUTES[kind], percentUsed, Date.parse(resetsAt) / 1000),
  );
  return { usage: plus({}, usage), windows };
}
