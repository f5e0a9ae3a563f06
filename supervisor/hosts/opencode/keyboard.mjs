// The TUI plugin. The server plugin runs in another thread and sees no keys, so this one tells it.
import { shared } from "../javascript/shared.mjs";

export const CHANNEL = "heeler.keyboard";
const LOOK_MS = 250;
// Someone who has just emptied the editor is probably still typing.
const QUIET_MS = 1000;
const COMPLETING = /^\/\S*$|(^|\s)@\S*$/;

/** @typedef {{draft: boolean, dialog: boolean}} Presence */
/** @typedef {{session: string, presence: Presence, escape?: boolean, cleared?: boolean}} Report */

/** Shared with any other copy. */
const once = shared("opencode.keyboard", () => ({ running: false }));

/** @param {any} api */
async function tui(api) {
  if (process.env.HEELER === "off" || once.running) return;
  once.running = true;
  const channel = new BroadcastChannel(CHANNEL);
  const editorText = () => String(api.renderer.currentFocusedEditor?.plainText ?? "");
  let [session, pressedAt, last] = ["", 0, ""];

  /** @param {{escape?: boolean}} [news] Sent even if nothing else has changed. */
  const report = (news) => {
    const { name, params } = api.route.current;
    const draft = Date.now() - pressedAt < QUIET_MS || editorText().trim() !== "";
    const presence = { draft, dialog: Boolean(api.ui.dialog.open) };
    // /new goes back to the home screen.
    if (name === "home" && session) channel.postMessage({ session, presence, cleared: true });
    session = name === "session" ? params.sessionID : name === "home" ? "" : session;
    const state = JSON.stringify([session, presence]);
    if (news || state !== last) channel.postMessage({ session, presence, ...news });
    last = state;
  };
  const pressed = (/** @type {{name: string}} */ key) => {
    pressedAt = Date.now();
    // An Escape may only be closing a dialog or the autocomplete list.
    report({ escape: key.name === "escape" && !api.ui.dialog.open && !COMPLETING.test(editorText()) });
  };

  api.renderer.keyInput.prependListener("keypress", pressed);
  const timer = setInterval(() => report(), LOOK_MS);
  channel.onmessage = () => report({});
  report({});
  api.lifecycle.onDispose(() => {
    clearInterval(timer);
    api.renderer.keyInput.off("keypress", pressed);
    channel.close();
    once.running = false;
  });
}

export default { id: "heeler.keyboard", tui };
