// Which skills Claude Code offers the model, and what its permission rules say to each.
/** @import {Engine} from "./mod.mjs" */

/** @typedef {{name: string, source: string, decision?: string}} Listed */

/** A summary is estimated locally, and sends no request. It leaves out what is switched off or
 * is the user's alone to load, but not what a rule denies.
 * @param {Engine} $ @returns {Promise<Listed[]>} */
export async function listedSkills($) {
  const usage = await $.session.usage({ breakdown: "summary" }).catch(() => ({}));
  /** @type {Listed[]} */
  const skills = usage.context?.breakdown?.skills?.skillFrontmatter ?? [];
  return skills.map(({ name, source }) => ({ name, source }));
}

/** Each check takes milliseconds, and a user may have hundreds of skills. So all are checked
 * only if the call may be refused, since a refusal names the valid ones.
 * @param {Engine} $ @param {any} input Of `plan` or `task_todo`. */
export async function skillsFor($, input) {
  const wanted = [input.skills || [], input.skill || []].flat();
  if (!wanted.length) return [];
  const listed = await listedSkills($);
  const chosen = await checked(
    $,
    listed.filter(({ name }) => wanted.includes(name)),
  );
  const isValid = (/** @type {unknown} */ name) =>
    chosen.some((one) => one.name === name && one.decision !== "deny");
  return wanted.every(isValid) ? chosen : checked($, listed);
}

/** @param {Engine} $ @param {Listed[]} skills @returns {Promise<Listed[]>} */
function checked($, skills) {
  return Promise.all(
    skills.map(async (skill) => {
      const verdict = await $.tool.check({ tool: "Skill", input: { skill: skill.name } }).catch(() => ({}));
      return { ...skill, decision: verdict.decision };
    }),
  );
}
