// Tokens, money and quota windows in the protocol's terms. It needs no Node.

/** @import * as wire from "./protocol.mjs" */

const KINDS = /** @type {const} */ (["input", "cache_read", "cache_write", "output"]);
const ANTHROPIC_MINUTES = { "5h": 300, "7d": 10080 };
const LONGEST_WINDOW_MINUTES = 31 * 1440;

/** A figure that the daemon would refuse counts as none, or it would take its event with it.
 * @param {unknown} figure @param {number} most */
const within = (figure, most) => typeof figure === "number" && figure >= 0 && figure <= most;

/** @param {wire.Usage} total @param {wire.Usage} more @returns {wire.Usage} */
export function plus(total, more) {
  const sum = { ...total };
  for (const kind of KINDS) {
    if (within(more[kind], 1e10)) sum[kind] = (total[kind] ?? 0) + Math.round(more[kind] ?? 0);
  }
  if (within(more.cost, 1e5)) sum.cost = (total.cost ?? 0) + (more.cost ?? 0);
  return sum;
}

/** The window, if all three figures are there.
 * @param {number} minutes @param {number} used_percent @param {number} resets_at @returns {wire.Window[]} */
export function windowOf(minutes, used_percent, resets_at) {
  const sound = Number.isInteger(minutes) && minutes > 0 && minutes <= LONGEST_WINDOW_MINUTES;
  return sound && within(used_percent, 1e6) && within(resets_at, 1e11)
    ? [{ minutes, used_percent, resets_at }]
    : [];
}

/** From a response of a Claude or a ChatGPT subscription.
 * @param {Record<string, string>} [headers] With names in lower case. */
export function windowsIn(headers = {}) {
  const figure = (/** @type {string} */ name) => parseFloat(headers[name]);
  const anthropic = Object.entries(ANTHROPIC_MINUTES).flatMap(([span, minutes]) => {
    const start = `anthropic-ratelimit-unified-${span}`;
    // A fraction. Rounding keeps 0.57 from becoming 56.99… percent.
    const percent = Math.round(figure(`${start}-utilization`) * 1e6) / 1e4;
    return windowOf(minutes, percent, figure(`${start}-reset`));
  });
  const codex = ["x-codex-primary", "x-codex-secondary"].flatMap((start) =>
    windowOf(figure(`${start}-window-minutes`), figure(`${start}-used-percent`), figure(`${start}-reset-at`)),
  );
  return [...anthropic, ...codex];
}

/** Over a WebSocket, ChatGPT sends them as an event of the stream. @param {any} event */
export function windowsInEvent(event) {
  if (event?.type !== "codex.rate_limits") return [];
  return [event.rate_limits?.primary, event.rate_limits?.secondary].flatMap((one) =>
    windowOf(one?.window_minutes, one?.used_percent, one?.reset_at),
  );
}
