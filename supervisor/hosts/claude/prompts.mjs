// Prompts: who sent them, and when they reach the model.
import { append, follow, mod, OWN_TOOLS } from "./mod.mjs";

/** @typedef {import("./mod.mjs").Engine} Engine */

const HUMAN = ["composer", "bridge", "sdk", "slack-ping"];
const MAX_PROMPT_CHARS = 4000;

/** @param {import("./mod.mjs").On} on */
export function watchPrompts(on) {
  on("prompt.submit", async ($, e, next) => {
    // Claude Code shows a mod only some of its own prompts, so `submit` reports them all.
    if (e.origin.kind === "plugin" && e.origin.name === $.plugin.name) {
      return mod.later ? fillIn($, e, next) : next(e);
    }
    mod.epoch++;
    await follow($, await $.session.id());
    mod.hasGoal ||= e.command?.name === "goal";
    const origin = originOf(e.origin);
    if (origin === "human") mod.pipe?.tell("input");
    // Anything still listed when a prompt starts a turn was taken back by the human.
    mod.queued = e.turnId ? [...mod.queued, e] : [];
    const text = !e.turnId && (await prompted($, e.text, origin, e.command?.name));
    const entered = await next(text ? { ...e, context: [...(e.context ?? []), text] } : e);
    if (entered.drop === undefined) return entered;
    mod.queued = mod.queued.filter((one) => one !== e);
    dropped();
    return entered;
  });

  // A queued prompt counts when it reaches the model.
  on("session.append", { door: ["prompt", "delivery"] }, async ($, e, next) => {
    const stored = await next(e);
    if (e.agentId) return stored;
    for (const prompt of mod.queued.filter((one) => carries(e, one))) {
      mod.queued = mod.queued.filter((one) => one !== prompt);
      await append($, await prompted($, prompt.text, originOf(prompt.origin)));
    }
    return stored;
  });
}

/** Resolves to what must follow the prompt.
 * @param {Engine} $ @param {string} text @param {string} origin @param {string} [command] */
export async function prompted($, text, origin, command) {
  if (!mod.pipe) return "";
  if (origin === "human") mod.run.refused = false;
  /** @type {{name: string}[]} */
  const tools = await $.tool.list();
  return mod.pipe.ask("prompt", {
    text: text.slice(0, MAX_PROMPT_CHARS),
    origin,
    command,
    model: await $.session.model(),
    can_plan: tools.some((tool) => tool.name === `${OWN_TOOLS}plan`),
  });
}

/** A nudge, or `heeler reply`, which goes in as the human's own words.
 * @param {Engine} $ @param {{text: string, origin: string}} prompt */
export async function submit($, { text, origin }) {
  const epoch = ++mod.epoch;
  const more = await prompted($, text, origin);
  if (origin === "heeler" && epoch !== mod.epoch) return;
  await append($, more);
  // It is queued until the calling hook returns, so that hook must not wait for it.
  void enter($, origin === "human" ? { text, asUser: true } : { text });
}

/** A print run waits only a minute for the end of a turn, but any time for a prompt. So this submits
 * a placeholder, which enters only if `answer` gives it a text.
 * @param {Engine} $ @param {Promise<any>} answer */
export function submitLater($, answer) {
  mod.later = answer;
  void $.prompt.submit({ text: "(pending)" }).catch(() => {});
}

/** @param {Engine} $ @param {object} e @param {(e: object) => unknown} next */
async function fillIn($, e, next) {
  const prompt = mod.later && (await mod.pipe?.wait(mod.later, () => $.process.read({ token: mod.token })));
  mod.later = undefined;
  if (!prompt) return { drop: "heeler has stopped waiting" };
  await append($, await prompted($, prompt.text, prompt.origin));
  return next({ ...e, text: prompt.text });
}

/** @param {Engine} $ @param {{text: string, asUser?: boolean}} prompt */
async function enter($, prompt) {
  const { drop } = await $.prompt
    .submit(prompt)
    .catch((/** @type {unknown} */ error) => ({ drop: `${error}` }));
  if (drop === undefined) return;
  $.ui.log(`not sent (${drop}): ${prompt.text}`);
  dropped();
}

/** The daemon has been told of a run that now won't start. */
function dropped() {
  if (!mod.run.turn) mod.pipe?.tell("stop", { epoch: mod.epoch, reason: "stop", refused: true });
}

/** @param {{kind: string}} origin */
function originOf({ kind }) {
  return HUMAN.includes(kind) ? "human" : "agent";
}

/** @param {any} row @param {any} prompt */
function carries({ origin, message }, prompt) {
  const has = (/** @type {{text?: string}} */ block) => block.text?.includes(prompt.text.trim());
  return origin.kind === prompt.origin.kind && message.content.some(has);
}
