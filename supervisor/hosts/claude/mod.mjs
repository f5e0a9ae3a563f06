// What the mod's hooks share.
import { Pulse } from "../kit/pulse.mjs";
import { Run } from "./run.mjs";

/** Claude Code writes its types beside a mod as it loads it, and publishes no package of them.
 * @typedef {any} Engine
 * @typedef {($: Engine, e: any, next: any) => any} Hook
 * @typedef {(event: string, matcherOrHook: object | Hook, hook?: Hook) => {catch: (hook: Hook) => void}} On */

export const OWN_TOOLS = "mcp__heeler__";

export const mod = {
  /** Absent where heeler is off or has been deleted. @type {import("./pipe.mjs").Pipe | undefined} */
  pipe: undefined,
  /** Claude Code's handle on the adapter's process. */
  token: "",
  /** The file that takes `close` at an exit, when Claude Code has already ended that process. */
  goodbye: "",
  interactive: false,
  /** An organisation's guard keeps the settings hooks' events from this mod. */
  guarded: false,
  /** /goal has been used, which adds a Stop hook that no settings list. */
  hasGoal: false,
  sessionId: "",
  run: new Run(),
  /** Counts what makes a nudge stale: a prompt, a new turn, Escape, the end of the conversation. */
  epoch: 0,
  /** Prompts that were submitted during a turn and have yet to reach the model. @type {any[]} */
  queued: [],
  /** Calls that were not allowed outright and have yet to run, by their ids. @type {Map<string, any>} */
  asks: new Map(),
  /** What answers each open question of the model's, by its call's id. @type {Map<string, (text: string) => void>} */
  choices: new Map(),
  /** The answer to a print run's stop, which a placeholder prompt waits for. @type {Promise<any> | undefined} */
  later: undefined,
  /** A print run is to be compacted before its next prompt. */
  compactsFirst: false,
  /** Where requests go while the session's model is `home`. @type {{home: string, model: string} | undefined} */
  fallback: undefined,
  /** The session's model, as a request would name it. */
  resolvedModel: "",
  /** Plans need the human's yes, so no tool may run without the adapter's process. */
  needsApproval: false,
  /** The session has a cap, so each request to the model needs heeler's yes. */
  capped: false,
};

/** The main conversation's response. */
export const pulse = new Pulse((output) => mod.pipe?.tell("output", output));

/** /clear and /resume change the conversation without a new `session.start`.
 * @param {Engine} $ @param {string} id */
export async function follow($, id) {
  if (!mod.pipe || id === mod.sessionId) return;
  Object.assign(mod, {
    sessionId: id,
    run: new Run(),
    queued: [],
    compactsFirst: false,
    fallback: undefined,
  });
  const [cwd, model] = [await $.session.root(), await $.session.model()];
  mod.goodbye = await hold($, "open", {
    id,
    cwd,
    model,
    interactive: mod.interactive,
    confirms: true,
    recovers: true,
  });
}

/** No event tells of Ctrl-C in a print run, but it cancels the hooks in flight, as no other signal does.
 * @param {{signal: AbortSignal}} next */
export function heedCtrlC({ signal }) {
  const { run, interactive } = mod;
  // heeler's own abort cancels a turn's hooks in the same way, but not those that follow the turn.
  const inTurn = Boolean(run.turn);
  const heed = () =>
    (run.escaped ||= !(inTurn && run.interrupted) && String(signal.reason).includes("user-cancel"));
  if (!interactive) signal.addEventListener("abort", heed);
}

/** A call whose answer may take long. @param {Engine} $ @param {string} name @param {object} input */
export function hold($, name, input) {
  return mod.pipe?.hold(name, input, () => $.process.read({ token: mod.token }));
}

/** It goes out with the next request, and stays in the history. @param {Engine} $ @param {string} text */
export async function append($, text) {
  if (text) await $.session.append({ message: { type: "user", content: [{ type: "text", text }] } });
}

/** @param {{input_tokens: number, output_tokens: number} | null} usage */
export const tokens = (usage) => (usage ? usage.input_tokens + usage.output_tokens : 0);
