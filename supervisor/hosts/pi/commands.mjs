// /todo and /unstall.
import { boundedStop } from "../kit/session.mjs";
import { ending } from "./branch.mjs";
import { lines, notice } from "./screen.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */
/** @typedef {import("../kit/session.mjs").Session} Session */
/** @typedef {import("../kit/session.mjs").Reply} Reply */
/** @typedef {Record<string, (ctx: Context) => Promise<Reply>>} Subcommands The first is the default. */

/** @param {Pi} pi @param {() => Session} session */
export function registerTodo(pi, session) {
  register(pi, "todo", "Show or clear heeler's list, or skip planning for this task", {
    show: async () => ({
      text: lines(session().memory.history.checklist?.todos ?? []).join("\n") || "There is no list.",
    }),
    clear: () => session().command("command", { name: "clear" }),
    skip: async () => {
      if (session().attached) return session().command("command", { name: "skip" });
      // The human's own word lifts the lock, with or without a daemon.
      if (session().memory.approval === "now") session().memory.approval = "next";
      return { text: "The gate is open for this task." };
    },
  });
}

/** @param {Pi} pi @param {() => Session} session */
export function registerUnstall(pi, session) {
  const toggle = (/** @type {string} */ name) => async () => {
    session().memory.enabled = name === "on";
    return session().attached
      ? session().command("command", { name })
      : { text: `Unstall is ${name} for this session.` };
  };
  register(pi, "unstall", "heeler's stall recovery: status, on, off, judge or send", {
    status: () => session().command("describe", {}),
    on: toggle("on"),
    off: toggle("off"),
    judge: (ctx) => session().command("try_judge", boundedStop(ending(ctx))),
    send: () => session().command("command", { name: "send" }),
  });
}

/** @param {Pi} pi @param {string} name @param {string} description @param {Subcommands} subcommands */
function register(pi, name, description, subcommands) {
  const words = Object.keys(subcommands);
  pi.registerCommand(name, {
    description,
    getArgumentCompletions: (prefix) =>
      words
        .filter((word) => word.startsWith(prefix) && word !== prefix)
        .map((word) => ({ value: word, label: word })),
    handler: async (input, ctx) => {
      const word = input.trim() || words[0];
      const usage = { text: `Usage: /${name} [${words.join(" | ")}]`, refused: true };
      const reply = words.includes(word) ? await subcommands[word](ctx) : usage;
      notice(ctx, reply.text ?? "", reply.refused ? "warning" : "info");
    },
  });
}
