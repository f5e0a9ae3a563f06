// One OpenCode 2 session under heeler: translates OpenCode's hooks and events into the protocol's.
//
// A stop is reported when OpenCode says that the run has ended. But `opencode run` exits at that
// moment, so there it is reported earlier, from the idle hook or the retry hook, which OpenCode
// waits for. A nudge then continues the same run.
import { newMemory } from "../../kit/session.mjs";
import { shared } from "../../kit/shared.mjs";
import { endingSignal } from "../../kit/signals.mjs";
import { inView, lastWords, tokens, usageOf } from "../messages.mjs";
import { Supervised, TURN_IS_OVER } from "../supervised.mjs";
import { cuttable } from "./cut.mjs";
import { pass, uncover } from "./delivery.mjs";
import { errorText } from "./messages.mjs";
import { finish } from "./results.mjs";
import * as screens from "./screens.mjs";

// A held retry can't be compacted: OpenCode would first send the same request again.
const ALSO_CAN = {
  run: [],
  off: [],
  editor: [],
  other: ["wake", "compact"],
  tui: ["wake", "compact", "see_escape", "see_quit"],
};
// OpenCode counts the first try too, and doesn't call the retry hook after this attempt.
const LAST_ATTEMPT = 11;
const GONE = "the terminal that this session ran in has closed";

/** @typedef {{origin: string, text: string, announced?: boolean}} Prompt */
/** @typedef {{providerID: string, id: string}} ModelName */

/** A change of configuration reloads the plugin, even during a run, and a lock must outlast that.
 * @type {Map<string, ReturnType<typeof newMemory>>} */
const interrupted = shared("opencode.interrupted", () => new Map());

class Run {
  /** The prose of the newest reply. */
  prose = "";
  /** It has asked the model, unlike a `!` command or /compact. */
  prompted = false;
  /** Background work was running when the model stopped. */
  background = false;
  /** A hook has reported the stop, so the run's end is no news. */
  reported = false;
  /** OpenCode has asked whether to retry the newest request, or has compacted. It does neither for
   * an overflow that it recognises while its compaction is off. */
  triedToRecover = false;
  /** Fails the newest response. @type {ReturnType<typeof cuttable>} */
  cut;
  /** The hook that is waiting for heeler's decision. @type {{retry?: any, release: () => void} | undefined} */
  held;
}

export class SupervisedTwo extends Supervised {
  /** Resolves when the newest stop has been reported. @type {Promise<unknown>} */
  settled = Promise.resolve();
  #server;
  #leave;
  /** Null while idle. @type {Run | null} */
  #run = null;
  #shutdown = endingSignal();
  /** Prompts that have not reached the model yet, by id. @type {Map<string, Prompt>} */
  #inbox = new Map();
  /** Those that the next request carries. @type {Prompt[]} */
  #delivered = [];
  /** A compaction or an undo has taken things out of the model's view. */
  #rewritten = false;
  /** heeler's own compaction, until its run has ended. @type {{problem: string, end: (problem: string) => void} | undefined} */
  #compaction;
  /** The text at the end of the newest request. */
  #passing = "";
  /** A TUI that has shown it was running at the last look. */
  #shown;

  /** @param {{id: string, model?: ModelName, messages: import("../messages.mjs").Plain[]}} stored
   * @param {import("./server.mjs").Server} server @param {import("./client.mjs").Client} client
   * @param {(signal?: string) => Promise<void>} leave */
  constructor({ id, model, messages }, server, client, leave) {
    const memory = { ...(interrupted.get(id) ?? newMemory()), history: inView(messages) };
    const { kind, pane } = client;
    super(id, server, memory, {
      about: { can: ["pass_message", ...ALSO_CAN[kind]], headless: kind === "run", pane },
      scope: () => id,
      busy: () => this.#run !== null && !this.#run.held,
      abandoned: () => !this.client.present(),
      send: (text, origin) => this.#send(text, origin),
      abort: (silent) =>
        silent && this.#run?.cut?.()
          ? Promise.resolve()
          : this.#run && server.sessions.interrupt({ sessionID: id }),
      compact: () => this.#compact(),
      switchTo: async ({ provider: providerID, id: name }, isCurrent) => {
        const chosen = (await server.sessions.get({ sessionID: id })).model;
        if (!isCurrent(chosen ? named(chosen) : this.model)) return false;
        await server.sessions.switchModel({ sessionID: id, model: { providerID, id: name } });
        return true;
      },
    });
    interrupted.delete(id);
    this.client = client;
    this.#shown = kind === "tui";
    this.#server = server;
    this.#leave = leave;
    if (model) this.model = named(model);
  }

  /** No run is going on. */
  get resting() {
    return !this.#run;
  }

  /** A prompt is about to be stored. Edits `event` in place.
   * @param {{messageID: string, prompt: {text: string}, metadata?: any}} event */
  async submitted(event) {
    const prompt = { origin: event.metadata?.heeler ?? "human", text: event.prompt.text };
    if (prompt.origin === "human") {
      this.session.input();
      this.#run?.held?.release();
    }
    if (!this.session.view?.stored) return;
    this.#inbox.set(event.messageID, { ...prompt, announced: true });
    await this.#announce(prompt);
    const heelerText = this.tools.takeUnsaid();
    if (heelerText) event.metadata = { ...event.metadata, heelerText };
  }

  /** A request is about to go to the model. Edits `messages` in place.
   * @param {{model: ModelName, agent: string, messages: any[]}} request */
  async request({ model, agent, messages }) {
    this.mode = agent;
    Object.assign((this.#run ??= new Run()), { prompted: true, reported: false, background: false });
    Object.assign(this.#run, { cut: undefined, triedToRecover: this.#rewritten });
    this.#compaction?.end("stale");
    this.model = named(model);
    if (this.#rewritten) await this.checkHistory(await this.#server.messages(this.id));
    this.#rewritten = false;
    await this.#announceDelivered();
    if (await this.stopsAtCap()) return;
    this.#passing = await this.session.passing();
    if (this.#passing) pass(messages, this.#passing, await this.#server.packageOf(this.model));
    this.pulse.open();
  }

  /** Its response has begun.
   * @param {{response: Response}} event */
  receiving(event) {
    if (this.#run && this.client.kind === "run") this.#run.cut = cuttable(event);
  }

  /** The same request, in its provider's format.
   * @param {{request: Request}} event */
  async sending(event) {
    if (this.#passing) event.request = await uncover(event.request, this.#passing);
  }

  /** Resolves to the reason for refusing the call, or "". Calls from code inside the `execute`
   * tool share its id, and have passed the gate with it.
   * @param {{id: string, tool: string, input: unknown}} call */
  before({ id, tool, input }) {
    if (this.tools.running(id) === "execute") return "";
    this.pulse.calling();
    return this.tools.before(id, tool, input, () => this.#run?.prose ?? "");
  }

  /** @param {any} call */
  async after(call) {
    // If a dialog was rejected, its event has to come first.
    if (call.status === "error") await this.#server.caughtUp();
    if (call.error?.error?._tag?.startsWith("Permission.")) this.tools.refused(call.id);
    if (this.tools.running(call.id) === call.tool) await finish(this.tools, call);
  }

  /** A request has failed. heeler steps in when OpenCode won't try again, or only once more.
   * @param {{error: any, attempt: number, decision: {retry: boolean}}} retry */
  async failing(retry) {
    this.pulse.close();
    if (this.#run) this.#run.triedToRecover = true;
    if (this.interrupted && this.#run?.cut) {
      retry.decision = { retry: false }; // unless heeler continues it
      return this.#hold({ retry, halt: this.runEnded() });
    }
    if (retry.decision.retry && retry.attempt < LAST_ATTEMPT) return;
    await this.#hold({ error: retry.error, retry });
  }

  /** The model has stopped.
   * @param {{sessionID: string}[]} background */
  async idle(background) {
    if (this.#run) this.#run.background = background.some(({ sessionID }) => sessionID === this.id);
    // Another plugin, such as OpenCode's own for /goal, may already have continued the run.
    if (!this.#inbox.size) await this.#hold({});
  }

  /** @param {string} type @param {any} data */
  observe(type, data) {
    switch (type) {
      case "session.inbox.enqueued": {
        const { type: kind, payload } = data.item;
        if (!["user", "synthetic"].includes(kind) || this.#inbox.has(data.inboxID)) return;
        // heeler tags its own prompts, and whatever OpenCode writes itself is synthetic.
        const origin = payload.metadata?.heeler ?? (kind === "user" ? "human" : "agent");
        return this.#inbox.set(data.inboxID, { origin, text: payload.text });
      }
      case "session.inbox.delivered": {
        const prompt = this.#inbox.get(data.inboxID);
        if (prompt && !prompt.announced) this.#delivered.push(prompt);
        if (prompt && this.#run) this.#run.prompted = true;
        return this.#inbox.delete(data.inboxID);
      }
      case "session.inbox.cancelled":
        return this.#inbox.delete(data.inboxID);
      case "session.execution.started":
        return (this.#run = new Run());
      case "session.step.started":
        return this.#run && (this.#run.prose = "");
      case "session.reasoning.delta":
        this.pulse.alive();
        return this.session.streamed(data.delta);
      // A call's arguments may stream without any event.
      case "session.tool.input.started":
        return this.pulse.hide();
      case "session.tool.input.delta":
        return this.session.streamed(data.delta);
      case "session.text.delta":
        this.pulse.alive();
        this.session.streamed(data.delta);
        return this.#run && (this.#run.prose += data.delta);
      case "session.text.ended":
        return this.#run && (this.#run.prose = data.text);
      case "session.retry.scheduled":
        return this.session.tell("retrying", {
          until: data.at / 1000,
          error: errorText(data.error),
          resets_at: resetOf(data.error),
        });
      case "session.step.ended":
      case "session.step.failed":
        return this.session.turn({ ok: !data.error, tokens: tokens(data.tokens) }, usageOf(data));
      // A title or a compaction.
      case "session.usage.recorded":
        return this.session.used(usageOf(data));
      case "session.compaction.failed":
        return this.#compaction && (this.#compaction.problem = errorText(data.error));
      case "session.compaction.ended":
      case "session.revert.committed":
        return (this.#rewritten = true);
      // A nudge after /undo would make the undoing permanent.
      case "session.revert.staged":
        return this.session.history("branched", this.session.memory.history);
      // The human has taken over.
      case "session.shell.started":
      case "session.compaction.started":
        return this.#run?.prompted || this.#compaction || this.session.input();
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
        return (this.settled = this.#ended(data, type.endsWith("interrupted")).catch(() => {}));
    }
  }

  /** A permission request or a question, of this session or of one of its subagents.
   * @param {string} type @param {any} data */
  dialog(type, { id, source, action, resources, form, requestID, reply }) {
    if (type === "permission.asked") return this.human.askedToAllow(id, source?.id, action, resources);
    if (type !== "form.created")
      return this.human.answered(requestID ?? id, reply === "reject" || type === "form.cancelled");
    const fields = /** @type {any[]} */ (form.fields ?? []);
    const questions = fields.map((one) => ({ ...one, question: one.description ?? one.title ?? form.title }));
    const choose = (/** @type {string} */ text) => this.#server.fillIn(this.id, form, text);
    // Other forms, such as an MCP server's, may be asking for consent.
    const answerable =
      this.client.kind === "tui" && this.tools.running(form.metadata?.tool?.id) === "question";
    this.human.askedQuestions(form.id, form.metadata?.tool?.id, questions, answerable ? choose : undefined);
  }

  /** Takes a draft or a dialog from the newest reports of the TUIs that show this session.
   * @param {(id: string) => Supervised | undefined} rootOf */
  lookForHuman(rootOf) {
    const showing = screens.of(this.id).filter(({ report }) => rootOf(report.session) === this);
    const any = (/** @type {"draft" | "dialog"} */ kind) =>
      showing.some(({ report }) => report.presence[kind]);
    this.human.typing({ draft: any("draft"), dialog: any("dialog") });
  }

  /** A TUI has reported, or has gone.
   * @param {import("./screens.mjs").Report | undefined} news
   * @param {(id: string) => Supervised | undefined} rootOf */
  watched(news, rootOf) {
    const tuis = screens.of(this.id);
    if (tuis.some(({ report }) => report === news)) this.signal = news?.signal ?? "unknown";
    const left = this.#shown && !tuis.length;
    this.#shown = tuis.length > 0;
    this.lookForHuman(rootOf);
    // During a run it takes two presses of Escape, and OpenCode then reports an interrupt.
    const escape = news?.escape && rootOf(news.session) === this;
    if (escape && this.#run) this.escapeKeyAt = Date.now();
    if (this.#run) return;
    if (escape) void this.session.escape();
    if (this.client.kind !== "tui") return;
    const cleared = news?.cleared && news.session === this.id;
    if (cleared && !(/** @type {any} */ (this.session.memory.stop)?.background)) void this.#leave("");
    else if (left) void this.#leave();
  }

  /** @param {string} [signal] */
  async close(signal) {
    const { memory } = this.session;
    if (this.#run) interrupted.set(this.id, memory);
    // The next background service would resume a run that a shutdown cut off, perhaps without heeler.
    if (this.#run && memory.approval === "now") {
      this.interrupted = true;
      await this.#server.sessions.interrupt({ sessionID: this.id }).catch(() => {});
    }
    this.#run?.held?.release();
    return super.close(signal);
  }

  /** @param {Prompt} prompt */
  async #announce(prompt) {
    this.tools.say(await this.announce(prompt, this.#server.offersPlan(this.id)));
  }

  async #announceDelivered() {
    for (const prompt of this.#delivered.splice(0)) await this.#announce(prompt);
  }

  /** Keeps a headless run open until heeler has decided, or until the human interrupts it.
   * @param {{error?: any, halt?: string, retry?: {decision: {retry: boolean}}}} cause */
  async #hold({ error, halt, retry }) {
    const run = this.#run;
    if (!run || this.client.kind !== "run") return;
    const stop = { ...(await this.#stop(run, { error, halt })), retryable: retry?.decision.retry === true };
    if (this.#run !== run) return;
    run.reported = true;
    await new Promise((resolve) => {
      run.held = { retry, release: () => resolve(undefined) };
      void this.session.stop({ ...stop, open: true }).then(resolve);
    });
    run.held = undefined;
  }

  /** @param {{error?: any, reason?: string}} data @param {boolean} cutShort */
  async #ended({ error, reason }, cutShort) {
    const run = this.#run;
    // A server that is shutting down interrupts its runs, which is not the human's Escape.
    if (!run || (reason === "shutdown" && this.#shutdown.name)) return;
    this.#run = null;
    // A run that outlasts its TUI stays attached, for its check. Nobody has seen how it ended.
    if (!this.client.present()) this.signal = "unknown";
    // An interrupt doesn't end a waiting hook, whose nudge would start a new run.
    run.held?.release();
    if (cutShort) this.session.memory.stop = null;
    const halt = this.runEnded();
    if (this.#compaction && cutShort) await this.session.escape();
    this.#compaction?.end(error ? errorText(error) : this.#compaction.problem);
    if (cutShort || !run.reported) {
      // A run that fails before its first request, as with an unknown model, never takes its prompt.
      const untaken = !run.prompted && (error || cutShort) ? [...this.#inbox.values()] : [];
      this.#delivered.push(...untaken.filter(({ announced }) => !announced));
      if (untaken.length) this.#inbox.clear();
      await this.#announceDelivered();
      const stop = await this.#stop(run, { error, halt: cutShort ? halt : "" });
      // A new run makes this stop old news, unless it is the human's Escape.
      if ((run.prompted || untaken.length) && (!this.#run || stop.reason === "aborted"))
        await this.session.stop({ ...stop, open: this.client.kind !== "run" });
    }
    // Ctrl-C makes `opencode run` interrupt its session.
    const signal = reason === "user" && halt === "aborted" ? "SIGINT" : "";
    if (!this.#run && this.client.kind === "run") await this.#leave(signal);
  }

  /** @param {Run} run @param {{error?: any, halt?: string}} cause */
  async #stop(run, { error, halt }) {
    const failure = error?.type === "output-limit" ? "length" : "error";
    return {
      ...lastWords(await this.#server.messages(this.id)),
      reason: halt || (error ? failure : "stop"),
      error: error ? errorText(error) : "",
      error_kind: String(error?.type ?? ""),
      resets_at: resetOf(error),
      compaction_off: Boolean(error) && !run.triedToRecover,
      model: this.model,
      mode: this.mode,
      queued: this.#inbox.size > 0,
      background: run.background,
      blind: this.client.kind === "editor" ? TURN_IS_OVER : this.client.present() ? "" : GONE,
    };
  }

  /** A compaction is a run of its own, and a nudge can only follow once that has ended.
   * @returns {Promise<string>} */
  #compact() {
    return new Promise((end, reject) => {
      this.#compaction = { problem: "", end };
      this.#server.sessions.compact({ sessionID: this.id }).catch(reject);
    }).finally(() => (this.#compaction = undefined));
  }

  /** @param {string} text @param {string} origin */
  async #send(text, origin) {
    const run = this.#run;
    const held = run?.held;
    await this.#server.caughtUp();
    const nudge = origin === "heeler";
    if (nudge && (this.#run !== run || this.#inbox.size)) throw new Error("the session has moved on");
    if (held?.retry) held.retry.decision = { retry: true, delay: 0 };
    // A retry can't carry a nudge, and needs none: it sends the failed request again.
    if (held?.retry && nudge) return void this.#delivered.push({ origin, text });
    await this.#server.sessions.prompt({ sessionID: this.id, text, metadata: { heeler: origin } });
  }
}

/** @param {ModelName} model */
function named({ providerID, id }) {
  return { provider: providerID, id };
}

/** When the provider said to come back. @param {{retryAfterMs?: number}} [error] */
function resetOf(error) {
  return error?.retryAfterMs ? (Date.now() + error.retryAfterMs) / 1000 : null;
}
