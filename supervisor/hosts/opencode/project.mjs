// What OpenCode offers the model in a folder. Both versions find rules and match permissions alike.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

/** @typedef {{action: string, resource: string, effect: string}} Rule */
/** @typedef {import("../kit/session.mjs").Skill} Skill */

const RULES_FILES = ["AGENTS.md", "CLAUDE.md"];

/** @param {string} directory @param {string} root The top of its repository. */
export function hasRules(directory, root) {
  const config = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  const folders = [join(config, "opencode"), join(homedir(), ".claude")];
  for (let folder = directory; ; folder = dirname(folder)) {
    folders.push(folder);
    if (folder === root || folder === dirname(folder)) break;
  }
  return folders.some((folder) => RULES_FILES.some((name) => existsSync(join(folder, name))));
}

/** Every request needs the details of its model, and the list of models can be long.
 * @template T @param {(model: import("./supervised.mjs").Model) => Promise<T>} find */
export function remembered(find) {
  const known = new Map();
  return /** @returns {Promise<T>} */ async (/** @type {import("./supervised.mjs").Model} */ model) => {
    const name = `${model.provider}/${model.id}`;
    return known.get(name) ?? known.set(name, await find(model)).get(name);
  };
}

/** OpenCode hides a tool if the last permission rule for it denies everything.
 * @param {Rule[]} rules */
export function allowsPlan(rules) {
  const rule = rules.findLast(({ action }) => wildcard(action).test("plan"));
  return !(rule?.effect === "deny" && rule.resource === "*");
}

/** OpenCode lists every skill, and applies the last rule that fits only when one is loaded. If that
 * rule is to ask, or there is none, it takes OpenCode's own tool to do so.
 * @param {Skill[]} skills @param {Rule[]} rules @returns {Skill[]} */
export function permitted(skills, rules) {
  const onSkills = rules.filter(({ action }) => wildcard(action).test("skill"));
  return skills.flatMap((skill) => {
    const effect = onSkills.findLast(({ resource }) => wildcard(resource).test(skill.name))?.effect;
    return effect === "deny" ? [] : effect === "allow" ? skill : { ...skill, tool: "skill" };
  });
}

/** @param {string} pattern */
function wildcard(pattern) {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".")}$`);
}
