// The gate, heeler's own two tools, and refused permissions.
import { append, hold, mod, OWN_TOOLS } from "./mod.mjs";

/** @typedef {import("./mod.mjs").Engine} Engine */

const MAX_RESULT_CHARS = 20_000;
const NOT_YOURS = "The list is the main agent's, so this call recorded nothing. Carry on with the task.";

/** @param {import("./mod.mjs").On} on */
export function watchTools(on) {
  on("tool.call", async ($, e, next) => {
    const { pipe, run } = mod;
    const { tool: name, tool_use_id, agentId, requestMeta, ...input } = e;
    const own = name.startsWith(OWN_TOOLS) && ["plan", "task_todo"].includes(name.slice(OWN_TOOLS.length));
    if (agentId || next.origin.plugin !== "engine") return own ? { result: NOT_YOURS } : next(e);
    if (!pipe) return ungated($, e, next);
    const tool = own ? name.slice(OWN_TOOLS.length) : name;
    const block = await pipe.ask("gate", { tool, input });
    if (block) return { deny: block };
    if (block === null && mod.needsApproval) return { deny: (await detachedTexts($)).locked };
    const outcome = own ? await use($, tool, input) : await next(e);
    const ok = !outcome.isError && outcome.deny === undefined;
    if (run.unpermitted.delete(tool_use_id) && !ok) run.refused = true;
    if (ok && name === "StructuredOutput") run.output = JSON.stringify(input);
    const result = String(outcome.text ?? outcome.deny ?? outcome.result).slice(-MAX_RESULT_CHARS);
    await append($, await pipe.ask("ran", { tool, input, result, ok }));
    return outcome;
  }).catch(ungated);

  on("tool.check", async (_, e, next) => {
    const verdict = await next(e);
    if (!e.agentId && verdict.decision !== "allow") mod.run.unpermitted.add(e.tool_use_id);
    return verdict;
  });

  on("tool.run", (_, e, next) => {
    mod.run.unpermitted.delete(e.tool_use_id);
    return next(e);
  });
}

/** A call that the gate couldn't be asked about runs, unless plans need approval.
 * @param {Engine} $ @param {object} e @param {any} next */
async function ungated($, e, next) {
  if (next.called || !mod.needsApproval) return next(e);
  const texts = await detachedTexts($).catch(() => ({ locked: "heeler is not connected." }));
  return { deny: texts.locked };
}

/** Answered ahead of the permission check, so it needs no approval and works in plan mode.
 * @param {Engine} $ @param {string} tool @param {object} input */
async function use($, tool, input) {
  const reply = await hold($, "use", { tool, input, skills: await listedSkills($) });
  if (!reply) return { result: (await detachedTexts($)).carry_on };
  return reply.refused ? { deny: reply.text } : { result: reply.text };
}

/** A summary is estimated locally, and sends no request. @param {Engine} $ */
async function listedSkills($) {
  const usage = await $.session.usage({ breakdown: "summary" }).catch(() => ({}));
  /** @type {{name: string}[]} */
  const skills = usage.context?.breakdown?.skills?.skillFrontmatter ?? [];
  return skills.map((skill) => skill.name);
}

/** @param {Engine} $ */
async function detachedTexts($) {
  return JSON.parse(await $.fs.read(`${$.plugin.root}/detached.json`));
}
