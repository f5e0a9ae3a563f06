// The TUI plugin. The server plugin runs in another thread and sees no keys, so this one tells it.
import { keyboard, watchKeys } from "../keys.mjs";

export const CHANNEL = "heeler.keyboard";
const COMPLETING = /^\/\S*$|(^|\s)@\S*$/;

/** @param {any} api */
export async function tui(api) {
  if (process.env.HEELER === "off" || keyboard.running) return;
  const channel = new BroadcastChannel(CHANNEL);
  const look = (/** @type {string} */ draft) => {
    const [{ name, params }, dialog] = [api.route.current, Boolean(api.ui.dialog.open)];
    return { route: name, session: params?.sessionID, dialog, menu: dialog || COMPLETING.test(draft) };
  };
  const keys = watchKeys(api.renderer, look, (report) => channel.postMessage(report));
  // A server plugin that loads later asks for a report.
  channel.onmessage = keys.report;
  keys.report();
  api.lifecycle.onDispose(() => {
    keys.close();
    channel.close();
  });
}
