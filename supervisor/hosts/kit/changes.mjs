// Whether any file of a project has changed since a moment. When in doubt, one has.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { lstat, opendir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

// Outside a repository, nothing says which files don't matter, so a large folder counts as changed.
const MAX_WALKED = 20_000;
// A file's time comes from a clock that can be a few milliseconds behind.
const CLOCK_SLACK_MS = 20;
const LIST_FILES = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", ":/"];

/** @param {string} cwd @param {number} since In seconds since the epoch. */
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
