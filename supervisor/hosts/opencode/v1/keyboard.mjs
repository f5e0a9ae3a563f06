// The TUI plugin. The server plugin runs in another thread and sees no keys, so this one tells it.
import { Keys } from "../keys.mjs";

export const CHANNEL = "heeler.keyboard";
const COMPLETING = /^\/\S*$|(^|\s)@\S*$/;

/** @typedef {{session: string, presence: import("../keys.mjs").Presence, escape?: boolean, cleared?: boolean}} Report */

/** @param {any} api */
export async function tui(api) {
  if (process.env.HEELER === "off" || Keys.watched) return;
  const channel = new BroadcastChannel(CHANNEL);
  let [session, last] = ["", ""];

  /** @param {{escape?: boolean}} [news] Sent even if nothing else has changed. */
  const report = (news) => {
    const { name, params } = api.route.current;
    const presence = { draft: keys.draft, dialog: Boolean(api.ui.dialog.open) };
    // /new goes back to the home screen.
    if (name === "home" && session) channel.postMessage({ session, presence, cleared: true });
    session = name === "session" ? params.sessionID : name === "home" ? "" : session;
    const state = JSON.stringify([session, presence]);
    if (news || state !== last) channel.postMessage({ session, presence, ...news });
    last = state;
  };
  const keys = new Keys(api.renderer, (key) => {
    if (key === undefined) return report();
    // An Escape may only be closing a dialog or the autocomplete list.
    report({ escape: key === "escape" && !api.ui.dialog.open && !COMPLETING.test(keys.text) });
  });

  channel.onmessage = () => report({});
  report({});
  api.lifecycle.onDispose(() => {
    keys.close();
    channel.close();
  });
}
