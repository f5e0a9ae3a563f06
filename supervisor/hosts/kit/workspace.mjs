// What only the agent's side can reach: its files and its repository.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { SIZES } from "./protocol.mjs";

/** A file as editors save it. It is looked at before it is opened, since a FIFO would hang.
 * @param {string} path */
export function readText(path) {
  const status = statSync(path);
  if (!status.isFile()) throw new Error("it is not a regular file");
  if (status.size > SIZES.SKILL_BYTES) throw new Error(`it is over ${SIZES.SKILL_BYTES / 1024} KiB`);
  const data = readFileSync(path);
  const mark = data.subarray(0, 2).toString("hex");
  return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(data);
}

/** @param {string} path */
export function readIfThere(path) {
  try {
    return readText(path);
  } catch {
    return undefined;
  }
}

/** The repository's main working tree and the branch, read without running git.
 * @param {string} cwd @returns {{project?: string, branch?: string}} */
export function repository(cwd) {
  for (let folder = cwd; ; folder = dirname(folder)) {
    const link = readIfThere(join(folder, ".git"))?.match(/^gitdir: (.*)/)?.[1];
    const git = resolve(folder, link?.trim() ?? ".git");
    const head = readIfThere(join(git, "HEAD"))?.trim();
    if (head) {
      const shared = readIfThere(join(git, "commondir"))?.trim();
      const common = shared && resolve(git, shared);
      const project = !common ? folder : basename(common) === ".git" ? dirname(common) : common;
      return { project, branch: head.match(/^ref: refs\/heads\/(.*)/)?.[1] ?? head.slice(0, 8) };
    }
    if (folder === dirname(folder)) return {};
  }
}

/** The name of the local time zone. Asking `Intl` would add ten milliseconds to the agent's start. */
export function zone() {
  const system = existsSync("/etc/localtime") ? realpathSync("/etc/localtime") : "";
  return (process.env.TZ?.replace(/^:/, "") || system).split("zoneinfo/").at(-1);
}

/** The shell command that opens a session again, supervised and from any folder.
 * @param {string} cwd @param {string[]} words */
export function reopening(cwd, ...words) {
  return `cd ${shellQuote(cwd)} && heeler run ${words.map(shellQuote).join(" ")}`;
}

/** @param {string} word */
function shellQuote(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
