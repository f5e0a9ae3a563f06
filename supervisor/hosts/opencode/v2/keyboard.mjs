// The TUI plugin. The server is another process and sees no keys, so this one tells it.
import { randomUUID } from "node:crypto";
import { Keys } from "../keys.mjs";
import { RPC } from "./screens.mjs";

// A call that stays silent for minutes would time out, and the server would take that for a quit.
const RENEW_MS = 60_000;
const RETRY_MS = 1000;
const ABSENT_AFTER_FAILURES = 10;
const ABSENT = "OpenCode's server has not loaded heeler, so nothing is supervised. See `heeler doctor`.";

/** @param {any} ctx */
export function setup(ctx) {
  if (!ctx.renderer || Keys.watched) return;
  const [screen, off, closing] = [randomUUID(), process.env.HEELER === "off", new AbortController()];
  const server = ctx.client.rpc(RPC);
  const toast = (/** @type {string} */ message, /** @type {string} */ variant) =>
    ctx.ui.toast.show({ title: "heeler", message, variant });
  const shown = new Set();
  let [session, last, number, failures, dueAt] = ["", "", 0, 0, 0];

  /** @param {boolean} [escape] */
  const report = (escape = false) => {
    const route = ctx.ui.router.current();
    const presence = { draft: keys.draft, dialog: ctx.keymap.mode.current() === "modal" };
    // /new goes back to the home screen.
    const cleared = route.type === "home" ? session : "";
    session = route.type === "session" ? route.sessionID : cleared ? "" : session;
    shown.add(session);
    const state = JSON.stringify([session, presence]);
    if (!escape && state === last && Date.now() < dueAt) return;
    [last, dueAt] = [state, Date.now() + RENEW_MS];
    void send({ screen, number: ++number, off, session, presence, escape, cleared });
  };

  /** @param {import("./screens.mjs").Report} news */
  const send = async (news) => {
    try {
      const location = ctx.data.location.default();
      await server.report(news, { location, signal: closing.signal });
      failures = 0;
      if (news.number !== number) return;
      dueAt = 0;
      report();
    } catch {
      if (news.number !== number || closing.signal.aborted) return;
      dueAt = Date.now() + RETRY_MS;
      if (++failures === ABSENT_AFTER_FAILURES && !off) toast(ABSENT, "warning");
    }
  };

  // In any other mode, an Escape is only closing a dialog, a menu or the autocomplete list.
  const keys = new Keys(ctx.renderer, (key) =>
    report(key === "escape" && ctx.keymap.mode.current() === "base"),
  );
  const unlisten = ctx.data.on(`rpc.${RPC.id}.notice`, (/** @type {any} */ { data }) => {
    if (shown.has(data.session)) toast(data.text, data.level);
  });
  report();
  return () => {
    unlisten();
    keys.close();
    closing.abort();
  };
}
