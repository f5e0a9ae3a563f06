// `opencode run` stops printing at the first idle and exits. So to deliver a nudge, the process
// replaces itself with a new `opencode run` on the same session, which keeps its pid and its pipes.
import { runOptions } from "../../kit/attachment.mjs";
import { shared } from "../../kit/shared.mjs";
import { describe } from "../../kit/text.mjs";

const HANDOVER = "OPENCODE_HEELER_HANDOVER";
// What decides how a run prints and answers permissions. The rest made the first prompt.
const KEPT =
  /^--(no-)?(thinking|auto|yolo|dangerously-skip-permissions|print-logs)(=|$)|^--(format|log-level)=/;
const TAKES_VALUE = /^(-m|-s|--(log-level|model|agent|session|variant|format|dir|title))$/;
const KEPT_WITH_VALUE = ["--format", "--log-level"];

/** @typedef {ReturnType<typeof import("../../kit/session.mjs").newMemory>} Memory */
/** @typedef {{id: string, part: object, memory: Memory}} Handover */

const words = process.argv.slice(2, process.argv.includes("--") ? process.argv.indexOf("--") : undefined);
const command = words.find(
  (word, index) => !word.startsWith("-") && !TAKES_VALUE.test(words[index - 1] ?? ""),
);
export const isHeadless =
  command === "run" && !words.some((word) => /^(-i|--interactive|--mini)$/.test(word));
export const servesEditor = command === "acp";
export const canRestart = typeof process.execve === "function";

/** `environment` is taken before OpenCode adds to it.
 * @type {{handover?: Handover, environment: NodeJS.ProcessEnv}} */
const start = shared("opencode.start", () => {
  const handover = process.env[HANDOVER];
  delete process.env[HANDOVER];
  return { handover: handover && JSON.parse(handover), environment: { ...process.env, ...runOptions() } };
});

/** What the previous process left for this session.
 * @param {string} id */
export function takeHandover(id) {
  const { handover } = start;
  if (handover?.id !== id) return undefined;
  start.handover = undefined;
  return handover;
}

/** The restart waits for the exit, so that OpenCode and other plugins have cleaned up.
 * @param {Handover} handover @param {Record<string, string | undefined>} options */
export function restart(handover, options) {
  const kept = words.filter(
    (word, index) =>
      (KEPT.test(words[index - 1] ?? "") && /^(true|false)$/.test(word)) ||
      KEPT.test(word) ||
      KEPT_WITH_VALUE.includes(word) ||
      KEPT_WITH_VALUE.includes(words[index - 1]),
  );
  const given = Object.entries(options).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  // The journal has the list, which could be too long for a variable.
  const memory = { ...handover.memory, history: { skills: [] } };
  const environment = { ...start.environment, [HANDOVER]: JSON.stringify({ ...handover, memory }) };
  process.once("exit", () => {
    try {
      // The real text replaces this one, since `run` would put quotes around it.
      const line = [process.execPath, "run", "continue", ...kept, ...given];
      process.execve?.(process.execPath, line, environment);
    } catch (error) {
      process.stderr.write(`heeler: can't restart OpenCode: ${describe(error)}\n`);
      process.exitCode = 1;
    }
  });
}
