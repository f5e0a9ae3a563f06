// The pi extension. It only decides whether this copy of the adapter is the one that runs.
import { checkIn } from "../javascript/attachment.mjs";
import { shared } from "../javascript/shared.mjs";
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
    const starting = supervise(pi, ctx, sessions.reloading.get(id));
    sessions.reloading.delete(id);
    pi.on("session_shutdown", async ({ reason }) => {
      const { memory, close } = await starting;
      sessions.supervised.delete(id);
      if (reason === "reload") sessions.reloading.set(id, memory);
      await close(reason !== "reload");
    });
    await starting;
  });
}
