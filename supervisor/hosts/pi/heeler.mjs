// The pi extension. It only decides whether this copy of the adapter is the one that runs.
import { checkIn } from "../kit/attachment.mjs";
import { shared } from "../kit/shared.mjs";
import { describe } from "../kit/text.mjs";
import { notice } from "./screen.mjs";
import { supervise } from "./supervised.mjs";

/** Shared with any other copy, as when heeler is installed and also started by `heeler run`.
 * @type {{supervised: Set<string>, reloading: Map<string, any>}} */
const sessions = shared("pi", () => ({
  supervised: new Set(),
  reloading: new Map(),
}));

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function heeler(pi) {
  if (process.env.HEELER === "off") return;
  checkIn();
  pi.on("session_start", async (_event, ctx) => {
    const id = ctx.sessionManager.getSessionId();
    if (sessions.supervised.has(id)) return;
    sessions.supervised.add(id);
    const starting = supervise(pi, ctx, sessions.reloading.get(id)).catch((error) => giveUp(pi, ctx, error));
    sessions.reloading.delete(id);
    pi.on("session_shutdown", async ({ reason }) => {
      const running = await starting;
      sessions.supervised.delete(id);
      if (running && reason === "reload") sessions.reloading.set(id, running.memory);
      await running?.close(reason !== "reload");
    });
    await starting;
  });
}

/** pi only logs an error in a handler, and would go on to run tools that nobody has approved.
 * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi
 * @param {import("@earendil-works/pi-coding-agent").ExtensionContext} ctx @param {unknown} error */
function giveUp(pi, ctx, error) {
  const problem = `can't supervise this pi, which may be too old (${describe(error)})`;
  if (process.env.HEELER_APPROVAL === "ask") {
    pi.on("tool_call", () => ({ block: true, reason: `No plan can be approved: heeler ${problem}.` }));
  }
  notice(ctx, problem, "warning");
  return undefined;
}
