// Stop and SessionStart, the two events of Claude Code's settings hooks that heeler needs.
//
// An organisation's guard keeps these from a user's mod, and announces every hook that it skips.
// It leaves a plugin's ordinary hooks alone, so under it the adapter's process relays those.
import { append, heedCtrlC, mod } from "./mod.mjs";
import { stopping } from "./turns.mjs";
/** @import {Engine, On} from "./mod.mjs" */

/** @param {Engine} $ @param {On} on */
export async function watchHooks($, on) {
  mod.guarded = await isGuarded($);
  if (mod.guarded) return $.env.set("HEELER_CLAUDE_RELAY", (await mod.pipe?.ask("relay")) ?? undefined);

  on("classic.Stop", async ($, e, next) => {
    const theirs = await next(e);
    if (e.agent_id) return theirs;
    // /goal is one of these hooks too.
    const decided = theirs.block || theirs.additionalContext?.length || theirs.preventContinuation;
    if (theirs.preventContinuation) mod.run.halted = true;
    heedCtrlC(next);
    const additionalContext = await stopping($, e, Boolean(decided));
    return additionalContext.length ? { ...theirs, additionalContext } : theirs;
  });

  on("classic.SessionStart", { source: "compact" }, async ($, e, next) => {
    if (!e.agent_id) await append($, await mod.pipe?.ask("compacted"));
    return next(e);
  });
}

/** Resolves to the context that the ordinary hook adds. @param {Engine} $ @param {any} e Its input. */
export async function relayed($, e) {
  // A Claude Code that this one started may have inherited the relay.
  if (e.agent_id || e.session_id !== mod.sessionId) return "";
  if (e.hook_event_name !== "Stop") return append($, await mod.pipe?.ask("compacted")).then(() => "");
  // Ordinary hooks run side by side, so what the others decide shows only when the turn ends.
  const others = mod.hasGoal || Boolean((await $.settings.read()).hooks?.Stop?.length);
  return (await stopping($, e, others)).join("\n\n");
}

/** When in doubt it is, since the relay works anywhere. @param {Engine} $ */
async function isGuarded($) {
  /** @type {{value?: {name: string, scope: string}[]}} */
  const { value } = await $.state.get({ plugin: "engine", key: "plugins" }).catch(() => ({}));
  return value?.some(({ name, scope }) => name.endsWith("sec-default") || scope === "managed") ?? true;
}
