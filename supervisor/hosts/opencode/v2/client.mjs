// Who is driving a session. The server is a process of its own, and its clients don't say what they are.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import * as screens from "./screens.mjs";

/** "other" is a client that heeler can't see, such as the desktop app.
 * @typedef {{kind: "tui" | "run" | "editor" | "other" | "off", pane?: string, present: () => boolean}} Client */

const OPTIONS = "(--(print-logs|standalone|(log-level|server)[= ]\\S+) )*";
const [RUN, ACP] = ["run", "acp"].map((command) => new RegExp(`^${OPTIONS}${command}( |$)`));
// The background service has the environment of whoever started it, and a private server its client's.
const isPrivate = process.argv.includes("--stdio");
const OPENCODE = /^opencode2?(\.exe)?$/;

/** @param {string} session @param {string} directory
 * @param {boolean} prompted Only its prompt shows that an unseen client is there.
 * @returns {Promise<Client>} */
export async function clientOf(session, directory, prompted) {
  if (isPrivate && ACP.test(describe(process.ppid).words)) return { kind: "editor", present: () => true };
  await screens.refresh();
  const tuis = screens.of(session);
  const showing = tuis.find(({ report }) => report.session === session);
  const runs = showing ? [] : headlessRuns(session, directory);
  const isAlive = (/** @type {number} */ pid) => RUN.test(describe(pid).words);
  const ownPane = isPrivate ? process.env.TMUX_PANE : "";
  if (runs.length) return { kind: "run", pane: ownPane, present: () => runs.some(isAlive) };
  if (!tuis.length) return { kind: "other", present: () => prompted };
  const { off, pane } = (showing ?? tuis[0]).report;
  return { kind: off ? "off" : "tui", pane, present: () => screens.of(session).length > 0 };
}

/** The `opencode run` processes that may be waiting for this session. A private server has only
 * one client, its parent. The background service's could be any that works in the folder.
 * @param {string} session @param {string} directory */
function headlessRuns(session, directory) {
  return (isPrivate ? [process.ppid] : processes()).filter((pid) => {
    const { command, words, cwd } = describe(pid);
    if (!RUN.test(words)) return false;
    const here = !cwd || cwd === realpathSync(directory) || words.includes(session);
    return isPrivate || (OPENCODE.test(basename(command)) && here);
  });
}

function processes() {
  if (existsSync("/proc/self")) return readdirSync("/proc").map(Number).filter(Boolean);
  const lines = ps("-x", "-o", "pid=,comm=").split("\n");
  return lines.filter((line) => line.includes("opencode")).map((line) => Number.parseInt(line));
}

/** Only Linux tells a process's folder.
 * @param {number} pid */
function describe(pid) {
  try {
    if (existsSync("/proc/self")) {
      const [command, ...words] = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
      return { command, words: words.join(" "), cwd: readlinkSync(`/proc/${pid}/cwd`) };
    }
    const [command, line] = ["comm=", "args="].map((column) => ps("-o", column, "-p", String(pid)));
    return { command, words: line.slice(command.length).trim(), cwd: "" };
  } catch {
    return { command: "", words: "", cwd: "" }; // It has ended, or it is another user's.
  }
}

/** @param {string[]} options */
function ps(...options) {
  return execFileSync("/bin/ps", options, { encoding: "utf8" }).trim();
}
