// One pi session under heeler: translates pi's events into the protocol's.
import { Session, newMemory } from "../kit/session.mjs";
import { endingSignal } from "../kit/signals.mjs";
import { limitHeaders } from "../kit/text.mjs";
import { windowsIn, windowsInEvent } from "../kit/usage.mjs";
import { reopening } from "../kit/workspace.mjs";
import { Answer } from "./answer.mjs";
import { ending, history, manualSkills, textOf } from "./branch.mjs";
import { registerTodo, registerUnstall } from "./commands.mjs";
import { Delivery } from "./delivery.mjs";
import { compactionOff, unstallFiles } from "./files.mjs";
import { orders, tokens } from "./orders.mjs";
import { Keyboard, isHeadless, notice, painter } from "./screen.mjs";
import { registerTools, watchTools } from "./tools.mjs";
import { isPriced, usageOf } from "./usage.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */

const CAN = "see_quit tell_origin see_output call_model compact switch_model run_check look steer";
// These rest on knowing how a run ended, and on starting the next one as it settles.
const CAN_IF_RECENT = "wake see_escape abort hold_request";
const TOO_OLD = "this pi is too old to report every Escape; upgrade it";
const OUTPUT_EVERY_MS = 250;

/** @param {Pi} pi @param {Context} ctx @param {ReturnType<typeof newMemory>} [memory] From before a reload. */
export async function supervise(pi, ctx, memory = newMemory()) {
  const leaves = leftToOthers(pi, ctx);
  const signal = endingSignal();
  const paint = painter(ctx);
  const delivery = new Delivery(ctx);
  const answer = new Answer(ctx);
  // pi tells an extension no version. This came in the same release as the record of a cancelled retry.
  const recent = "buildSessionProjection" in ctx.sessionManager;
  if (!recent) notice(ctx, `no nudge will be sent, as ${TOO_OLD}`, "warning");
  let passes = delivery.canPass;
  /** Submitted text that has not reached the model yet. @type {{text: string, origin: string}[]} */
  const inputs = [];
  /** @type {import("../kit/session.mjs").Skill[]} */
  let catalog = [];
  let guided = false;
  /** @type {{text: string, origin: string} | null} */
  let sending = null;
  let run = newRun();

  const id = ctx.sessionManager.getSessionId();
  const file = ctx.sessionManager.getSessionFile();
  const model = () => ({ provider: ctx.model?.provider, id: ctx.model?.id, endpoint: ctx.model?.baseUrl });
  /** @param {string} text @param {string} origin */
  const send = (text, origin) => {
    sending = { text, origin };
    pi.sendUserMessage(text, origin === "human" ? { deliverAs: "steer" } : undefined);
  };
  const interrupt = () => {
    run.interrupted = true;
    run.unqueued = keyboard.takeBack(() => ctx.abort());
  };
  /** @returns {Session} */
  const connect = () =>
    new Session(
      {
        id,
        about: {
          name: "pi",
          cwd: ctx.cwd,
          can: capabilities({ recent, passes, asks: ctx.hasUI }),
          headless: isHeadless(ctx),
          resume: file && reopening(ctx.cwd, "pi", "--session", id),
          leaves,
        },
        now: () => ({ busy: !ctx.isIdle() && !memory.stop, model: model() }),
        files: unstallFiles,
        obstacle: () => {
          if (memory.presence.dialog || keyboard.inSelector()) return "dialog";
          // After heeler's abort, only a new run takes up what was queued.
          if (!ctx.isIdle() || (ctx.hasPendingMessages() && !run.interrupted)) return "stale";
          return keyboard.hasDraft() ? "draft" : "";
        },
        send,
        show: () => paint(session),
        notice: (text, level) => notice(ctx, text, level),
        handlers: {
          ...orders(pi, ctx),
          abort: () => (ctx.isIdle() ? { problem: "stale" } : interrupt()),
        },
      },
      memory,
    );
  Object.assign(memory, { history: history(ctx), presence: { draft: false, dialog: false } });
  let session = connect();
  const current = () => session;
  // What an agent can do is declared as it attaches, so a model on another API means attaching again.
  const followModel = async () => {
    if (passes === delivery.canPass) return;
    passes = delivery.canPass;
    await session.passing();
    await session.close({ leaving: false });
    // The checkpoints so far were never stored, so the history may not say how the list stands.
    if (!passes && memory.history.checklist?.todos.length) memory.history.plan_hidden = true;
    session = connect();
    await session.open();
  };
  const keyboard = new Keyboard(ctx, current);
  watchTools(pi, current, delivery);
  if (!leaves.includes("orientation")) {
    registerTools(pi, current, () => catalog);
    registerTodo(pi, current);
  }
  if (!leaves.includes("unstall")) registerUnstall(pi, current);

  /** @param {string} text @param {string | undefined} origin */
  const prompt = async (text, origin = "agent") => {
    // The daemon is told what the human typed, not the whole skill before it.
    const typed = text.replace(/^<skill name="[^]*<\/skill>\s*/, "") || text;
    const can_plan = pi.getActiveTools().includes("plan");
    await followModel();
    if (origin === "human") {
      answer.superseded();
      // The reply to the human's prompt says all that a waiting checkpoint would.
      delivery.dropStored();
    }
    const added = await session.prompt({
      origin,
      text: typed,
      model: model(),
      guided,
      can_plan,
      skills: manualSkills(text),
    });
    delivery.store(added);
  };

  pi.on("input", ({ text, source }) => {
    const ours = source === "extension" ? sending : null;
    inputs.push({ text, origin: source === "extension" ? (ours?.origin ?? "agent") : "human" });
    if (source !== "extension") session.input();
    if (ours) sending = null;
  });

  pi.on("before_agent_start", async (event) => {
    const { skills = [], contextFiles = [] } = event.systemPromptOptions;
    catalog = skills.map((skill) => ({
      name: skill.name,
      path: skill.filePath,
      hidden: skill.disableModelInvocation,
    }));
    guided = contextFiles.length > 0 || catalog.some((skill) => !skill.hidden);
    const typed = event.messageType !== "custom";
    run = { ...newRun(), announced: typed };
    await (typed ? prompt(event.prompt, inputs.splice(0).at(-1)?.origin) : prompt(""));
  });

  pi.on("turn_start", async (_event, { signal }) => {
    run.signal = signal;
    await followModel();
  });

  pi.on("message_end", async ({ message }) => {
    if (message.role === "assistant") {
      const ok = message.stopReason !== "error" && message.stopReason !== "aborted";
      session.turn({ ok, tokens: tokens(message) }, usageOf(message));
      if (ok) delivery.answered();
    }
    if (message.role !== "user") return;
    if (!run.announced) {
      // Text queued during a run has no before_agent_start; this is where it reaches the model.
      const text = textOf(message);
      const index = inputs.findIndex((queued) => queued.text === text);
      await prompt(text, inputs.splice(Math.max(0, index), 1)[0]?.origin);
    }
    run.announced = false;
    const content = delivery.storeIn(message.content);
    return content ? { message: { ...message, content } } : undefined;
  });

  // This fires for each request of the conversation, retries too, and not for a summary or the judge.
  pi.on("context", async () => {
    Object.assign(run, { status: 0, headers: {} });
    if (await session.blocksRequest(() => isPriced(ctx.model))) return interrupt();
    delivery.pass(await session.passing());
    session.tell("output");
  });

  pi.on("before_provider_request", ({ payload }) => delivery.addTo(payload));

  pi.on("after_provider_response", ({ status, headers }) => {
    run.outputAt = Date.now();
    if (status >= 400) Object.assign(run, { status, headers: limitHeaders(headers) });
    session.quota(windowsIn(headers));
  });
  pi.on("provider_stream_event", ({ data }) => session.quota(windowsInEvent(data)));

  pi.on("message_update", ({ assistantMessageEvent: update }) => {
    if ("delta" in update) session.streamed(update.delta);
    if (Date.now() - run.outputAt < OUTPUT_EVERY_MS) return;
    run.outputAt = Date.now();
    session.tell("output");
  });

  pi.on("agent_end", () => {
    Object.assign(run, { slept: false, compacted: false });
    const ended = run;
    setImmediate(() => (ended.slept = true));
  });

  pi.on("agent_settled", async ({ aborted }) => {
    const { hidden, ...stop } = ending(ctx);
    const escaped = keyboard.escapedAt >= run.startedAt;
    // pi reports no abort when a retry is cancelled. It hides the failed reply before the backoff,
    // as it does after an overflow; but there it compacts, or goes straight on to settle.
    const retryCancelled = stop.reason === "error" && hidden && run.slept && !run.compacted;
    // An older pi doesn't say `aborted`, and ends a run with an error if Escape comes during a tool.
    const cancelled = aborted ?? run.signal?.aborted;
    if (cancelled || stop.reason === "aborted" || retryCancelled || run.compactionCancelled) {
      stop.reason = run.interrupted && !escaped ? "interrupted" : "aborted";
    }
    inputs.length = 0;
    answer.settled();
    // pi aborts its run as a signal ends it, which is no Escape.
    if (signal.name && stop.reason === "aborted") return;
    if (run.unqueued && stop.reason === "interrupted") return send(run.unqueued, "human");
    if (run.unqueued) ctx.ui.setEditorText(run.unqueued);
    const open = isHeadless(ctx);
    const told = session.stop({
      ...stop,
      status: run.status,
      headers: run.headers,
      compaction_off: stop.reason === "error" && compactionOff(pi, ctx),
      model: model(),
      open,
      queued: ctx.hasPendingMessages(),
      blind: recent ? "" : TOO_OLD,
    });
    // Anywhere else, waiting here would hide the human's next prompt.
    if (open) await told;
  });

  // To a nudge, a compaction is like a dialog: it has to wait.
  pi.on("session_before_compact", () => {
    run.compacted = true;
    if (memory.stop) session.presence({ dialog: true, text: "pi is compacting the history" });
  });
  pi.on("session_compact_failed", ({ aborted }) => {
    run.compactionCancelled = aborted;
    if (aborted && memory.stop) void session.escape();
    setImmediate(() => session.presence({ dialog: false }));
  });
  pi.on("session_compact", async ({ compactionEntry }) => {
    if (compactionEntry.usage) session.used(usageOf(compactionEntry));
    const content = await session.history("compacted", {
      ...history(ctx),
      checklist: memory.history.checklist,
    });
    delivery.store(content);
    setImmediate(() => session.presence({ dialog: false }));
  });
  pi.on("session_tree", async () => {
    delivery.dropStored();
    delivery.store(await session.history("branched", history(ctx)));
  });
  pi.on("ui_prompt_start", ({ title }) => session.presence({ dialog: true, text: title }));
  pi.on("ui_prompt_end", () => session.presence({ dialog: false }));

  await session.open();
  return {
    memory,
    /** @param {boolean} leaving */
    close: (leaving) => {
      keyboard.close();
      return session.close({ leaving, signal: signal.name });
    },
  };
}

/** @param {{recent: boolean, passes: boolean, asks: boolean}} has */
function capabilities({ recent, passes, asks }) {
  const groups = [CAN, recent && CAN_IF_RECENT, passes && "pass_message", asks && "ask"];
  return groups.filter(Boolean).join(" ").split(" ");
}

function newRun() {
  return {
    startedAt: Date.now(),
    // before_agent_start has already reported the next user message.
    announced: false,
    /** @type {AbortSignal | undefined} */
    signal: undefined,
    status: 0,
    headers: {},
    outputAt: 0,
    // heeler asked for the abort.
    interrupted: false,
    // What the human had queued, which that abort took out of the queue.
    unqueued: "",
    // The event loop has turned since the last request ended.
    slept: false,
    compacted: false,
    compactionCancelled: false,
  };
}

/** The halves that the two extensions already do. It is why tools are registered this late.
 * @param {Pi} pi @param {Context} ctx */
function leftToOthers(pi, ctx) {
  const leaves = [];
  if (pi.getAllTools().some(({ name }) => name === "plan" || name === "task_todo")) {
    leaves.push("orientation");
    notice(
      ctx,
      "planning is left to pi-task-orientation; `heeler install pi --replace` takes it over",
      "warning",
    );
  }
  if (pi.getCommands().some(({ name, source }) => name === "unstall" && source === "extension")) {
    leaves.push("unstall");
    notice(ctx, "stalls are left to pi-unstall; `heeler install pi --replace` takes them over", "warning");
  }
  return leaves;
}
