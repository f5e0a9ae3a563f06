// Watches the keyboard and the editor from inside a TUI. Both versions draw with the same renderer.
import { shared } from "../kit/shared.mjs";
import { endingSignal } from "../kit/signals.mjs";

// Nothing announces a change of screen or of the editor's text, so the TUI plugins look this often.
const LOOK_MS = 250;
// Someone who has just emptied the editor is probably still typing.
const QUIET_MS = 1000;

/** @typedef {object} Report
 * @property {string} session The one on show. @property {{draft: boolean, dialog: boolean}} presence
 * @property {boolean} [escape] @property {boolean} [cleared] /new has just left that session.
 * @property {string} [signal] The TUI is exiting: for this signal, or by choice if it is empty. */

/** Shared with any other copy, so that only one of them reports. */
export const keyboard = shared("opencode.keyboard", () => ({ running: false }));

/** @param {any} renderer @param {(report: Report) => unknown} send
 * @param {(draft: string) => {route: string, session: string, dialog: boolean, menu: boolean}} look
 *   With a `menu` open, an Escape only closes it. */
export function watchKeys(renderer, look, send) {
  const ending = endingSignal();
  let [session, last, pressedAt] = ["", "", 0];

  /** @param {{key?: string}} [news] Sent even if nothing else has changed. */
  const report = (news) => {
    const text = String(renderer.currentFocusedEditor?.plainText ?? "");
    const now = look(text);
    const presence = { draft: Date.now() - pressedAt < QUIET_MS || text.trim() !== "", dialog: now.dialog };
    // /new goes back to the home screen.
    if (now.route === "home" && session) send({ session, presence, cleared: true });
    session = now.route === "session" ? now.session : now.route === "home" ? "" : session;
    const before = last;
    last = JSON.stringify([session, presence]);
    if (!news && last === before) return;
    return send({ session, presence, escape: news?.key === "escape" && !now.menu });
  };
  // This runs before OpenCode acts on the key.
  const pressed = (/** @type {{name: string}} */ { name: key }) => {
    pressedAt = Date.now();
    report(key === "escape" ? { key } : undefined);
  };
  renderer.keyInput.prependListener("keypress", pressed);
  const timer = setInterval(() => report(), LOOK_MS);
  keyboard.running = true;
  return {
    report: () => void report({}),
    close() {
      clearInterval(timer);
      renderer.keyInput.off("keypress", pressed);
      keyboard.running = false;
      return send({ session, presence: { draft: false, dialog: false }, signal: ending.name });
    },
  };
}
