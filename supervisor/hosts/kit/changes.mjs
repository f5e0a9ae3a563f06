// Whether the files of a project have changed, leaving out what git ignores.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { lstat, opendir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

// Outside a repository, nothing says which files don't matter, so a large folder counts as changed.
export const MAX_WALKED = 20_000;
// A file's time comes from a clock that can be a few milliseconds behind.
const CLOCK_SLACK_MS = 20;
// A repository can name a program that git would start, to ask it what has changed.
const LS_FILES = ["-c", "core.fsmonitor=", "ls-files"];
const LIST_FILES = [...LS_FILES, "-z", "--cached", "--others", "--exclude-standard", ":/"];
// Each line has a tag and, for a file in the index, its hash. So only the rest have to be read.
const LIST_TREE = [...LS_FILES, "-zt", "--stage", "-m", "--others", "--exclude-standard", ":/"];
// A line for a modified file, an untracked one or a submodule.
const NOT_AS_STAGED = /^(?:\? |(?:C|. 160000) [^\t]*\t)(.*)/s;
// The agent waits for a look at the tree.
const LOOK_MS = 3000;
const MAX_READ_BYTES = 2 ** 20;
const FILES_AT_ONCE = 32;
const STARTED_MS = Date.now();

/** When in doubt, a file has.
 * @param {string} cwd @param {number} since In seconds since the epoch. */
export async function changedSince(cwd, since) {
  const files = await promisify(execFile)("git", LIST_FILES, { cwd, timeout: 30_000, maxBuffer: 2 ** 28 })
    .then(({ stdout }) => stdout.split("\0").flatMap((name) => (name ? join(cwd, name) : [])))
    .catch(() => walk(cwd))
    .catch(() => null);
  // A folder's time shows a file that has been deleted from it. What git lists as a folder is a
  // repository of its own, whose files it doesn't list.
  for (const place of new Set([cwd, ...(files ?? []).flatMap((file) => [file, dirname(file)])])) {
    if ((await lastChange(place)) >= since * 1000 - CLOCK_SLACK_MS) return true;
  }
  return !files || files.some((file) => existsSync(join(file, ".git")));
}

/** Equal while the files' names and contents are. Empty if they can't be read in time.
 * @param {string} cwd */
export function treeDigest(cwd) {
  return digestOf(cwd, AbortSignal.timeout(LOOK_MS)).catch(() => "");
}

/** @param {string} folder @param {AbortSignal} signal @returns {Promise<string>} */
async function digestOf(folder, signal) {
  const listing = await promisify(execFile)("git", LIST_TREE, { cwd: folder, signal, maxBuffer: 2 ** 28 })
    .then(({ stdout }) => stdout)
    .catch(() => (signal.throwIfAborted(), null));
  const names = listing?.split("\0").flatMap((line) => line.match(NOT_AS_STAGED)?.[1] ?? []);
  const files = names?.map((name) => join(folder, name)) ?? (await walk(folder)).sort();
  const hash = createHash("sha1").update(listing ?? files.join("\0"));
  for (let done = 0; done < files.length; done += FILES_AT_ONCE) {
    signal.throwIfAborted();
    const batch = files.slice(done, done + FILES_AT_ONCE);
    for (const content of await Promise.all(batch.map((file) => contentOf(file, listing !== null, signal))))
      hash.update(content).update("\0");
  }
  return hash.digest("hex").slice(0, 16);
}

/** Writing the same bytes again changes nothing. So a small file that this agent may have written
 * is read, and any other goes by its size and time.
 * @param {string} path @param {boolean} listed By git. @param {AbortSignal} signal */
async function contentOf(path, listed, signal) {
  const status = await lstat(path).catch(() => null);
  if (!status) return "gone";
  if (status.isDirectory()) return listed && existsSync(join(path, ".git")) ? digestOf(path, signal) : "";
  const fresh = status.ctimeMs >= STARTED_MS - CLOCK_SLACK_MS;
  const stamp = `${status.size} ${status.mtimeMs}`;
  return fresh && status.isFile() && status.size <= MAX_READ_BYTES
    ? readFile(path).catch(() => stamp)
    : stamp;
}

/** @param {string} folder @param {string[]} found */
async function walk(folder, found = []) {
  for await (const entry of await opendir(folder)) {
    if (found.push(join(folder, entry.name)) >= MAX_WALKED) throw new Error("too many files");
    if (entry.isDirectory()) await walk(join(folder, entry.name), found);
  }
  return found;
}

/** Of something that is gone, when the nearest folder above it last changed.
 * @param {string} path @returns {Promise<number>} */
function lastChange(path) {
  return lstat(path).then(
    ({ ctimeMs }) => ctimeMs,
    () => lastChange(dirname(path)),
  );
}
