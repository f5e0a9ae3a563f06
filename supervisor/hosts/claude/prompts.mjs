// Prompts: who sent them, and when they reach the model.
import { SIZES } from "../kit/protocol.mjs";
import { append, follow, heedCtrlC, mod, OWN_TOOLS } from "./mod.mjs";
import { currentModel } from "./models.mjs";
import { listedSkills } from "./skills.mjs";
/** @import {Engine, On} from "./mod.mjs" */

const HUMAN = ["composer", "bridge", "sdk", "slack-ping"];
const originOf = (/** @type {any} */ prompt) => (HUMAN.includes(prompt.origin.kind) ? "human" : "agent");

/** @param {On} on */
export function watchPrompts(on) {
  on("prompt.submit", async ($, e, next) => {
    // Claude Code shows a mod only some of its own prompts, so `submit` reports them all.
    if (e.origin.kind === "plugin" && e.origin.name === $.plugin.name) {
      return mod.later ? fillIn($, e, next) : next(e);
    }
    mod.epoch++;
    await follow($, await $.session.id());
    mod.hasGoal ||= e.command?.name === "goal";
    const origin = originOf(e);
    if (origin === "human") mod.pipe?.tell("input");
    // Anything still listed when a prompt starts a turn was taken back by the human.
    mod.queued = e.turnId ? [...mod.queued, e] : [];
    const text = !e.turnId && (await prompted($, e.text, origin, e.command?.name));
    const entered = await next(text ? { ...e, context: [...(e.context ?? []), text] } : e);
    if (entered.drop === undefined) return entered;
    mod.queued = mod.queued.filter((one) => one !== e);
    dropped(`not sent (${entered.drop}): ${e.text}`);
    return entered;
  });

  // A queued prompt counts when it reaches the model.
  on("session.append", { door: ["prompt", "delivery"] }, async ($, e, next) => {
    const stored = await next(e);
    if (e.agentId) return stored;
    for (const prompt of mod.queued.filter((one) => carries(e, one))) {
      mod.queued = mod.queued.filter((one) => one !== prompt);
      await append($, await prompted($, prompt.text, originOf(prompt)));
    }
    return stored;
  });
}

/** Resolves to what must follow the prompt.
 * @param {Engine} $ @param {string} text @param {string} origin @param {string} [command] */
export async function prompted($, text, origin, command) {
  if (!mod.pipe) return "";
  /** @type {{name: string}[]} */
  const tools = await $.tool.list();
  return mod.pipe.ask("prompt", {
    text: text.slice(0, SIZES.PROMPT_CHARS),
    origin,
    command,
    listing: await listedSkills($),
    model: await currentModel($),
    mode: await modeOf($),
    can_plan: tools.some((tool) => tool.name === `${OWN_TOOLS}plan`),
  });
}

/** The permission mode. Older versions don't say. @param {Engine} $ @returns {Promise<string | undefined>} */
export async function modeOf($) {
  return (await $.state.get({ plugin: "engine", key: "mode" }).catch(() => ({}))).value ?? undefined;
}

/** A nudge, or `heeler reply`, which goes in as the human's own words.
 * @param {Engine} $ @param {{text: string, origin: string}} prompt */
export async function submit($, { text, origin }) {
  const epoch = ++mod.epoch;
  const more = await prompted($, text, origin);
  if (origin === "heeler" && epoch !== mod.epoch) return;
  await append($, more);
  // These are queued until the calling hook returns, so that hook must not wait for them.
  if (mod.compactsFirst) void $.command.run({ command: "compact" }).catch(() => {});
  mod.compactsFirst = false;
  void $.prompt
    .submit(origin === "human" ? { text, asUser: true } : { text })
    .catch((/** @type {unknown} */ error) => ({ drop: `${error}` }))
    .then((/** @type {{drop?: string}} */ { drop }) => {
      if (drop !== undefined) $.ui.log(dropped(`not sent (${drop}): ${text}`));
    });
}

/** The placeholder of `soonOrLater` enters only if the stop's answer gives it a text.
 * @param {Engine} $ @param {object} e @param {any} next */
async function fillIn($, e, next) {
  heedCtrlC(next);
  const prompt = mod.later && (await mod.pipe?.wait(mod.later, () => $.process.read({ token: mod.token })));
  mod.later = undefined;
  if (!prompt) return { drop: "heeler has stopped waiting" };
  if (mod.compactsFirst) return submit($, prompt).then(() => ({ drop: "heeler compacts first" }));
  await append($, await prompted($, prompt.text, prompt.origin));
  return next({ ...e, text: prompt.text });
}

/** The daemon has been told of a run that now won't start. @param {string} text Why, for the human. */
function dropped(text) {
  if (!mod.run.turn) mod.pipe?.tell("stop", { epoch: mod.epoch, text, refused: true });
  return text;
}

/** @param {any} row @param {any} prompt */
function carries({ origin, message }, prompt) {
  const has = (/** @type {{text?: string}} */ block) => block.text?.includes(prompt.text.trim());
  return origin.kind === prompt.origin.kind && message.content.some(has);
}
