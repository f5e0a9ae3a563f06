// Runs the check, and keeps the end of what it prints. `check.sh` sees to it that the check ends.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { changedSince } from "./changes.mjs";
import { SIZES } from "./protocol.mjs";
import { describe } from "./text.mjs";

// Read now, since heeler may be upgraded or deleted while the agent runs.
const SCRIPT = readFileSync(new URL("../check.sh", import.meta.url), "utf8");
// A check's children may hold its pipe open after it has exited.
const DRAIN_MS = 200;
// How long the script and the kit each leave the other to end the check.
const GRACE_SECONDS = 3;

/** @param {import("./protocol.mjs").RunCheck} check @param {string} cwd @param {AbortSignal} signal
 * @returns {Promise<import("./protocol.mjs").CheckResult>} */
export async function runCheck({ command, timeout_seconds, changed_since }, cwd, signal) {
  if (changed_since && !(await changedSince(cwd, changed_since))) return { skipped: true };
  signal.throwIfAborted();
  const seconds = String(Math.ceil(timeout_seconds) + GRACE_SECONDS);
  const mark = `CHECK_BY_HEELER_${randomBytes(8).toString("hex")}`;
  const deadline = performance.now() + timeout_seconds * 1000;
  const child = spawn("/bin/sh", ["-c", SCRIPT, "heeler-check", command, seconds, mark], {
    cwd,
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  let output = "";
  child.stdout
    .setEncoding("utf8")
    .on("data", (data) => (output = (output + data).slice(-SIZES.CHECK_OUTPUT_CHARS)));
  const killGroup = () => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The whole group has already gone.
    }
  };
  /** @type {NodeJS.Timeout | undefined} */
  let lastResort;
  const end = () => {
    child.stdin.destroy();
    lastResort ??= setTimeout(killGroup, GRACE_SECONDS * 1000).unref();
  };
  const timer = setTimeout(end, Math.min(timeout_seconds * 1000, 2 ** 31 - 1));
  signal.addEventListener("abort", end);
  child.on("exit", () => {
    killGroup();
    setTimeout(() => child.stdout.destroy(), DRAIN_MS).unref();
  });
  child.on("error", (error) => (output += describe(error)));
  const code = await new Promise((done) => child.on("close", done));
  for (const pending of [timer, lastResort]) clearTimeout(pending);
  signal.removeEventListener("abort", end);
  // A timer may ring a little early, and that of a frozen agent late.
  const overdue = (lastResort && !signal.aborted) || performance.now() >= deadline;
  if (code === null && overdue) output += `\n[timed out after ${timeout_seconds} s]`;
  return { code: child.pid ? code : null, output };
}
