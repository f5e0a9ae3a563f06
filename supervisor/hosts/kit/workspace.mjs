// What only the agent's side can reach: its files, its repository and its shell.
import { spawn } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { changedSince } from "./changes.mjs";
import { SIZES } from "./protocol.mjs";
import { describe } from "./text.mjs";

// A check's children may hold its pipes open after it has exited.
const DRAIN_MS = 200;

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

/** @param {import("./protocol.mjs").RunCheck} check @param {string} cwd @param {AbortSignal} signal
 * @returns {Promise<import("./protocol.mjs").CheckResult>} */
export async function runCheck({ command, timeout_seconds, changed_since }, cwd, signal) {
  if (changed_since && !(await changedSince(cwd, changed_since))) return { skipped: true };
  signal.throwIfAborted();
  return new Promise((done) => {
    const child = spawn("/bin/sh", ["-c", `exec 2>&1\n${command}`], {
      cwd,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    let output = "";
    child.stdout
      .setEncoding("utf8")
      .on("data", (data) => (output = (output + data).slice(-SIZES.CHECK_OUTPUT_CHARS)));
    const kill = () => {
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // The whole group has already gone.
      }
    };
    const timeOut = () => {
      output += `\n[timed out after ${timeout_seconds} s]`;
      kill();
    };
    const timer = setTimeout(timeOut, Math.min(timeout_seconds * 1000, 2 ** 31 - 1));
    signal.addEventListener("abort", kill);
    child.on("error", (error) => (output += describe(error)));
    child.on("exit", () => {
      kill();
      setTimeout(() => child.stdout.destroy(), DRAIN_MS).unref();
    });
    child.on("close", (code) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", kill);
      done({ code: child.pid ? code : null, output });
    });
  });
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
