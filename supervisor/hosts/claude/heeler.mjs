// The mod: Claude Code's events go to the adapter's process, and its orders come back.
// A mod has no Node, and Claude Code skips a hook that throws, so a failure lets things through.
import { watchHooks } from "./hooks.mjs";
import { watchHuman } from "./human.mjs";
import { follow, mod } from "./mod.mjs";
import { watchModel } from "./models.mjs";
import { takeOrders } from "./orders.mjs";
import { Pipe } from "./pipe.mjs";
import { watchPrompts } from "./prompts.mjs";
import { watchTools } from "./tools.mjs";
import { watchTurns } from "./turns.mjs";

/** @param {import("./mod.mjs").On} on */
export function register(on) {
  on("session.start", async ($, e, next) => {
    await $.env.set("HEELER_CLAUDE_RELAY", undefined); // any that is set is another Claude Code's
    if ((await $.env.get("HEELER")) === "off") return next(e);
    mod.needsApproval = (await $.env.get("HEELER_APPROVAL")) === "ask";
    await start($, on, e.isInteractive);
    return next(e);
  });

  on("session.load", async ($, e, next) => {
    const loaded = await next(e);
    if (loaded.id) await follow($, loaded.id);
    return loaded;
  });

  on("session.end", async ($, e, next) => {
    mod.epoch++;
    mod.sessionId = "";
    const ending = { reason: e.reason, escaped: mod.run.escaped };
    const untold = !(await mod.pipe?.call("close", ending)) && mod.goodbye;
    if (untold && (await $.fs.exists(mod.goodbye))) await $.fs.write(mod.goodbye, JSON.stringify(ending));
    return next(e);
  });

  watchPrompts(on);
  watchTurns(on);
  watchTools(on);
  watchHuman(on);
  watchModel(on);
}

/** @param {import("./mod.mjs").Engine} $ @param {import("./mod.mjs").On} on @param {boolean} interactive */
async function start($, on, interactive) {
  const command = (await $.fs.read(`${$.plugin.root}/command.txt`)).trimEnd();
  const child = await $.process.open({ argv: [command, "adapter", "claude"] }).catch(() => null);
  if (!child) return; // heeler has been deleted
  const { token } = child;
  // These are about one run, so an agent that this one starts must not inherit them.
  await $.env.set("HEELER_RUN", undefined);
  await $.env.set("HEELER_NAME", undefined);
  await $.env.set("HEELER_CHECK", undefined);
  await $.env.set("HEELER_RECEIPT", undefined);
  const pipe = new Pipe(
    {
      send: (text) => $.process.send({ token, text }),
      read: () => $.process.read({ token }),
      close: () => $.process.close({ token }),
      after: (ms, work) => $.clock.after(ms, work),
    },
    () => $.ui.status("detached"),
  );
  const tools = await pipe.hold("tools", {}, () => $.process.read({ token }));
  if (await $.env.get("HEELER_REHEARSAL")) return; // the process has checked in, which is all it is for
  Object.assign(mod, { pipe, token, interactive });
  for (const tool of tools ?? []) {
    // Claude Code refuses a tool that the user's rules deny. The gate then stays open.
    await $.tool.register({ ...tool, isDeferred: false }).catch(() => {});
  }
  await follow($, await $.session.id());
  void takeOrders($);
  await watchHooks($, on);
  const description = "Show heeler's list, or: skip, clear, approve, reject, on, off, pause, resume";
  await $.command.register({ name: "heeler", description, immediate: true });
}
