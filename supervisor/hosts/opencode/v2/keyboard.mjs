// The TUI plugin. The server is another process and sees no keys, so this one tells it.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { keyboard, watchKeys } from "../keys.mjs";
import { ANSWER_MS, RPC } from "./screens.mjs";

// A call that stays silent for minutes would time out, and the server would take that for a quit.
const RENEW_MS = 60_000;
const RETRY_MS = 1000;
const ABSENT_AFTER_FAILURES = 10;
const ABSENT = "OpenCode's server has not loaded heeler, so nothing is supervised. See `heeler doctor`.";

/** @param {any} ctx */
export function setup(ctx) {
  if (!ctx.renderer || keyboard.running) return;
  const self = { screen: randomUUID(), off: process.env.HEELER === "off", pane: process.env.TMUX_PANE ?? "" };
  const [server, closing, shown] = [ctx.client.rpc(RPC), new AbortController(), new Set()];
  const toast = (/** @type {string} */ message, /** @type {string} */ variant) =>
    ctx.ui.toast.show({ title: "heeler", message, variant });
  let [newest, failures, dueAt] = [0, 0, 0];

  const look = () => {
    const [{ type, sessionID }, mode] = [ctx.ui.router.current(), ctx.keymap.mode.current()];
    return { route: type, session: sessionID, dialog: mode === "modal", menu: mode !== "base" };
  };
  const keys = watchKeys(ctx.renderer, look, async (report) => {
    const number = ++newest;
    shown.add(report.session);
    dueAt = Date.now() + RENEW_MS;
    try {
      const location = ctx.data.location.default();
      await server.report({ ...report, ...self, number }, { location, signal: closing.signal });
      failures = 0;
      if (number === newest && report.signal === undefined) keys.report();
    } catch {
      if (number !== newest || report.signal !== undefined) return;
      dueAt = Date.now() + RETRY_MS;
      if (++failures === ABSENT_AFTER_FAILURES && !self.off) toast(ABSENT, "warning");
    }
  });
  const timer = setInterval(() => Date.now() >= dueAt && keys.report(), RETRY_MS / 4);
  const unlisten = ctx.data.on(`rpc.${RPC.id}.notice`, (/** @type {any} */ { data }) => {
    if (shown.has(data.session)) toast(data.text, data.level);
  });
  const unchoose = ctx.data.on(`rpc.${RPC.id}.choose`, (/** @type {any} */ { data }) => {
    if (shown.has(data.session)) ctx.client.session.form.reply(data.reply).catch(() => {});
  });
  keys.report();
  return async () => {
    unlisten();
    unchoose();
    clearInterval(timer);
    await Promise.race([keys.close(), sleep(ANSWER_MS, undefined, { ref: false })]);
    closing.abort();
  };
}
