// pi's figures in the protocol's terms. pi prices each request from its model's `cost` entry.

/** A model with no such entry costs nothing, as far as pi knows.
 * @param {{cost?: {input: number, output: number}}} [model] */
export function isPriced(model) {
  return Boolean(model?.cost?.input || model?.cost?.output);
}

/** @param {{usage?: any}} message @returns {import("../kit/protocol.mjs").Usage} */
export function usageOf({ usage = {} }) {
  const { input, cacheRead: cache_read, cacheWrite: cache_write, output, cost } = usage;
  return { input, cache_read, cache_write, output, cost: cost?.total || null };
}
