// The server plugin's end of the line from the TUIs. Each TUI keeps one `report` call open. The
// answer asks for the next report, and a broken call means that the TUI has gone.
import { shared } from "../../kit/shared.mjs";

const OBJECT = { type: "object" };
export const RPC = {
  id: "heeler",
  methods: { report: { input: OBJECT, output: OBJECT } },
  events: { mark: { schema: OBJECT }, notice: { schema: OBJECT }, choose: { schema: OBJECT } },
};
// A suspended process never answers, and must not hold up anyone's prompt or exit.
export const ANSWER_MS = 1000;
// One that is killed between two calls breaks neither, so it counts as gone after this long.
const RETURN_MS = 10_000;

/** Reports have a `number`, since calls can overtake each other. `off` means HEELER=off.
 * @typedef {import("../keys.mjs").Report & {screen: string, number: number, off: boolean, pane: string}} Report */

/** `shown` has every session that it has shown, `answer` ends its open call, and those `waiting` want
 * its next report.
 * @typedef {{report: Report, shown: Set<string>, answer?: () => void, waiting: (() => void)[]}} Screen */

/** A TUI reports to the plugin of its own folder, but can show a session of any folder.
 * @type {{screens: Map<string, Screen>, listeners: Set<(news?: Report) => void>}} */
const { screens, listeners } = shared("opencode.screens", () => ({
  screens: new Map(),
  listeners: new Set(),
}));

/** @param {Report} news @param {{signal: AbortSignal}} call */
export async function report(news, { signal }) {
  /** @type {Screen} */
  const screen = screens.get(news.screen) ?? { report: news, shown: new Set(), waiting: [] };
  screens.set(news.screen, screen);
  screen.shown.add(news.session);
  const newest = news.number >= screen.report.number;
  if (newest) screen.report = news;
  for (const listener of listeners) listener(news);
  if (!newest) return {};
  screen.answer?.();
  for (const resume of screen.waiting.splice(0)) resume();
  const gone = () => {
    screens.delete(news.screen);
    screen.answer?.();
    for (const listener of listeners) listener();
  };
  if (news.signal !== undefined) return (gone(), {});
  signal.addEventListener("abort", gone);
  await new Promise((resolve) => (screen.answer = () => resolve(undefined)));
  signal.removeEventListener("abort", gone);
  setTimeout(() => screens.get(news.screen)?.report === news && gone(), RETURN_MS).unref();
  return {};
}

/** Asks every TUI what it shows now, since a new session's first prompt can beat its report. */
export function refresh() {
  const asked = [...screens.values()].map(
    (screen) =>
      new Promise((resolve) => {
        screen.waiting.push(() => resolve(undefined));
        setTimeout(resolve, ANSWER_MS).unref();
        screen.answer?.();
      }),
  );
  return Promise.all(asked);
}

/** Ends the open calls, so that a reload of the plugin doesn't look like a quit. */
export function release() {
  for (const screen of screens.values()) screen.answer?.();
}

/** The running TUIs that have shown a session.
 * @param {string} session */
export function of(session) {
  return [...screens.values()].filter(({ shown }) => shown.has(session));
}

/** The listener gets each report, and nothing when a TUI has gone. Returns a function that stops it.
 * @param {(news?: Report) => void} listener */
export function watch(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
