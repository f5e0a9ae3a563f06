// Finds the daemon, and starts one.
import { spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

const STICKY = 0o1000;

export function socketPath() {
  const { HEELER_SOCKET, XDG_RUNTIME_DIR, XDG_STATE_HOME } = process.env;
  if (HEELER_SOCKET) return resolve(HEELER_SOCKET);
  const hasRuntime = XDG_RUNTIME_DIR?.startsWith("/") && stat(XDG_RUNTIME_DIR);
  if (hasRuntime) return join(XDG_RUNTIME_DIR ?? "", "heeler", "heeler.sock");
  const state = XDG_STATE_HOME?.startsWith("/") ? XDG_STATE_HOME : join(homedir(), ".local", "state");
  return join(state, "heeler", "heeler.sock");
}

/** Why this socket can't be used, or "". Its owner could read prompts and send their own.
 * @param {string} path */
export function objection(path) {
  if (Buffer.byteLength(path) > (process.platform === "darwin" ? 103 : 107)) {
    return `the socket path is too long; set HEELER_SOCKET to a shorter one than ${path}`;
  }
  for (const part of [dirname(path), path]) {
    const status = stat(part);
    const shared = part !== path && status?.uid === 0 && status.mode & STICKY;
    if (status && status.uid !== process.getuid?.() && !shared) return `${part} belongs to another user`;
  }
  return "";
}

/** A daemon empties its lock file as it starts, and writes its pid there once it is ready.
 * @param {string} path */
export function isStarting(path) {
  return stat(`${path}.lock`)?.size === 0;
}

/** Start a daemon that shares nothing with the agent. If one is running, this one just exits.
 * @param {string} path @returns {{failure: string} | null} Null if autostart is off. */
export function start(path) {
  if (process.env.HEELER_AUTOSTART === "0") return null;
  const attempt = { failure: "" };
  const child = spawn(command(), ["serve", "--background"], {
    cwd: "/",
    detached: true,
    stdio: "ignore",
    env: { ...process.env, HEELER_SOCKET: path },
  });
  child.on("error", (error) => (attempt.failure = `can't start the daemon: ${error.message}`));
  child.on(
    "exit",
    (code) => code && (attempt.failure = "the daemon did not start; `heeler serve` shows why"),
  );
  child.unref();
  return attempt;
}

function command() {
  if (process.env.HEELER_COMMAND) return process.env.HEELER_COMMAND;
  try {
    return readFileSync(new URL("../command.txt", import.meta.url), "utf8").trim();
  } catch {
    return "heeler";
  }
}

/** @param {string} path */
function stat(path) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
