// pi's settings, and pi-unstall's files, which go on working. The daemon may not see them, so the
// adapter reads them.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { readIfThere } from "../kit/workspace.mjs";

export function unstallFiles() {
  const folder = agentFolder();
  const settings = join(folder, "pi-unstall.json");
  const text = readIfThere(settings);
  const prompt = resolve(folder, expand(promptFile(text) ?? "pi-unstall-prompt.md"));
  return [
    { role: "settings", path: settings, text },
    { role: "judge_prompt", path: prompt, text: readIfThere(prompt) },
  ].filter((file) => file.text !== undefined);
}

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi
 * @param {import("@earendil-works/pi-coding-agent").ExtensionContext} ctx */
export function compactionOff(pi, ctx) {
  if (pi.getSettings) return pi.getSettings().compaction?.enabled === false;
  // An older pi doesn't tell its settings.
  const project = ctx.isProjectTrusted?.() ? compactionIn(join(ctx.cwd, ".pi")) : undefined;
  return (project ?? compactionIn(agentFolder())) === false;
}

/** @param {string} folder @returns {unknown} */
function compactionIn(folder) {
  try {
    return JSON.parse(readIfThere(join(folder, "settings.json")) ?? "{}").compaction?.enabled;
  } catch {
    return undefined; // pi goes by its defaults then too
  }
}

function agentFolder() {
  const flag = process.argv.indexOf("--agent-dir");
  const chosen = (flag > 0 && process.argv[flag + 1]) || process.env.PI_CODING_AGENT_DIR;
  return resolve(expand(chosen || "~/.pi/agent"));
}

/** @param {string | undefined} settings */
function promptFile(settings) {
  try {
    const name = JSON.parse(settings ?? "{}").judge.promptFile;
    return name && typeof name === "string" ? name : undefined;
  } catch {
    return undefined; // the daemon reports a file that doesn't parse
  }
}

/** @param {string} path */
function expand(path) {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}
