// pi's figures in the protocol's terms. pi prices each request from its model's `cost` entry.
import { windowsIn, windowsInEvent } from "../kit/usage.mjs";

const CHATGPT_API = "openai-codex-responses";

/** Reports the quota windows that come with responses.
 * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi
 * @param {() => import("../kit/session.mjs").Session} session */
export function watchQuota(pi, session) {
  let readsStream = false;
  pi.on("after_provider_response", ({ headers }) => session().quota(windowsIn(headers)));
  // A handler for the raw stream costs pi time for every chunk, and only ChatGPT puts windows there.
  pi.on("before_provider_request", (_event, { model }) => {
    if (readsStream || model?.api !== CHATGPT_API) return;
    readsStream = true;
    pi.on("provider_stream_event", ({ data }) => session().quota(windowsInEvent(data)));
  });
}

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
