// One OpenCode 2 session under heeler: translates OpenCode's hooks and events into the protocol's.
//
// A stop is reported when OpenCode says that the run has ended. But `opencode run` exits at that
// moment, so there it is reported earlier, from the idle hook or the retry hook, which OpenCode
// waits for. A nudge then continues the same run.
import { Session, newMemory } from "../../kit/session.mjs";
import { shared } from "../../kit/shared.mjs";
import { shellQuote } from "../../kit/workspace.mjs";
import { Human, Refusal } from "../human.mjs";
import { Tools } from "../tools.mjs";
import { pass, uncover } from "./delivery.mjs";
import { ending, errorText, inView, originOf } from "./messages.mjs";
import { finish } from "./results.mjs";
import * as screens from "./screens.mjs";

const CAN = ["tell_origin", "pass_message", "call_model", "abort", "switch_model", "run_check"];
const ALSO_CAN = { run: [], off: [], other: ["wake"], tui: ["wake", "see_escape", "see_quit"] };
// OpenCode counts the first try too, and doesn't call the retry hook after this attempt.
const LAST_ATTEMPT = 11;
const GONE = "the terminal that this session ran in has closed";

/** @typedef {{origin: string, text: string, announced?: boolean}} Prompt */
/** @typedef {{providerID: string, id: string}} Model */

/** A change of configuration reloads the plugin, even during a run, and a lock must outlast that.
 * @type {Map<string, ReturnType<typeof newMemory>>} */
const interrupted = shared("opencode.interrupted", () => new Map());

class Run {
  refusal = new Refusal();
  /** It has asked the model, unlike a `!` command or /compact. */
  prompted = false;
  /** heeler asked for the interrupt. */
  interrupted = false;
  /** Background work was running when the model stopped. */
  background = false;
  /** A hook has reported the stop, so the run's end is no news. */
  reported = false;
  /** The hook that is waiting for heeler's decision. @type {{retry?: any, release: () => void} | undefined} */
  held;
}

export class Supervised {
  /** Resolves when the newest stop has been reported. @type {Promise<unknown>} */
  settled = Promise.resolve();
  #server;
  #leave;
  /** Null while idle. @type {Run | null} */
  #run = null;
  /** @type {Model | undefined} */
  #model;
  /** Prompts that have not reached the model yet, by id. @type {Map<string, Prompt>} */
  #inbox = new Map();
  /** Those that the next request carries. @type {Prompt[]} */
  #delivered = [];
  /** A compaction or an undo has taken things out of the model's view. */
  #rewritten = false;
  /** The text at the end of the newest request. */
  #passing = "";

  /** @param {{id: string, model?: Model, messages: any[]}} stored @param {import("./server.mjs").Server} server
   * @param {import("./client.mjs").Client} client @param {() => Promise<void>} leave */
  constructor({ id, model, messages }, server, client, leave) {
    this.id = id;
    this.client = client;
    this.#server = server;
    this.#leave = leave;
    this.#model = model;
    const cwd = server.directory;
    const can = [...CAN, ...ALSO_CAN[client.kind]];
    const resume = `cd ${shellQuote(cwd)} && heeler run opencode --session ${shellQuote(id)}`;
    /** @type {(text: string, level: string) => void} */
    const notice = (text, level) => server.notice(id, text, level);
    const memory = { ...(interrupted.get(id) ?? newMemory()), history: inView(messages) };
    interrupted.delete(id);
    /** @type {Session} */
    this.session = new Session(
      {
        id,
        about: { name: "opencode", cwd, can, headless: client.kind === "run", resume },
        now: () => ({ busy: this.#busy, model: this.#modelName }),
        obstacle: () => (this.#busy || !this.client.present() ? "stale" : this.human.obstacle),
        send: (text, origin) => this.#send(text, origin),
        show: () => {},
        notice,
        handlers: {
          abort: () => this.#abort(),
          set_model: ({ model, current }) => this.#setModel(model, current),
          complete: (question) => {
            const { provider, id } = this.#modelName;
            const model = { providerID: question.provider || provider, id: question.model || id };
            return server.complete(model, question);
          },
        },
      },
      memory,
    );
    /** @type {Human} */
    this.human = new Human(this.session);
    this.tools = new Tools(this.session, { skills: () => server.skills(), notice });
  }

  /** No run is going on. */
  get resting() {
    return !this.#run;
  }

  /** A prompt is about to be stored. Edits `event` in place.
   * @param {{messageID: string, prompt: {text: string}, metadata?: object}} event */
  async submitted(event) {
    const prompt = { origin: originOf("user", event.metadata), text: event.prompt.text };
    if (prompt.origin === "human") {
      this.session.input();
      this.#run?.held?.release();
    }
    if (!this.session.view?.stored) return;
    this.#inbox.set(event.messageID, { ...prompt, announced: true });
    const heelerText = this.tools.takeUnsaid(await this.#announce(prompt));
    if (heelerText) event.metadata = { ...event.metadata, heelerText };
  }

  /** A request is about to go to the model. Edits `messages` in place.
   * @param {{model: Model, messages: any[]}} request */
  async request({ model, messages }) {
    Object.assign((this.#run ??= new Run()), { prompted: true, reported: false, background: false });
    this.#model = model;
    if (this.#rewritten) await this.#reportHistory();
    await this.#announceDelivered();
    this.#passing = await this.session.passing();
    if (this.#passing) pass(messages, this.#passing, await this.#server.packageOf(model));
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
    return this.tools.running(id) === "execute" ? "" : this.tools.before(id, tool, input);
  }

  /** @param {any} call */
  async after(call) {
    const refusal = this.#run?.refusal;
    if (call.error?.error?._tag?.startsWith("Permission.")) refusal?.made();
    if (this.tools.running(call.id) !== call.tool) return;
    await finish(this.tools, call);
    if (call.status === "completed" && !call.result.metadata?.loadedSkills) refusal?.worked();
  }

  /** A request has failed. heeler steps in when OpenCode won't try again, or only once more.
   * @param {{error: any, attempt: number, decision: {retry: boolean}}} retry */
  async failing(retry) {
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
        return this.#inbox.set(data.inboxID, {
          origin: originOf(kind, payload.metadata),
          text: payload.text,
        });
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
        return this.#run?.refusal.replyBegan();
      case "session.step.ended":
      case "session.step.failed":
        return this.session.tell("turn", { ok: !data.error, tokens: tokens(data.tokens) });
      case "session.compaction.ended":
      case "session.revert.committed":
        return (this.#rewritten = true);
      // The human has taken over. A nudge after /undo would also make the undoing permanent.
      case "session.revert.staged":
      case "session.shell.started":
      case "session.compaction.started":
        return this.#run?.prompted || this.session.input();
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
        return (this.settled = this.#ended(data, type.endsWith("interrupted")).catch(() => {}));
    }
  }

  /** A permission request or a question, of this session or of one of its subagents.
   * @param {string} type @param {any} data */
  dialog(type, { id, form, requestID, reply }) {
    if (type === "permission.asked" || type === "form.created") this.human.asked(id ?? form.id);
    else this.human.answered(requestID ?? id);
    if (reply === "reject" || type === "form.cancelled") this.#run?.refusal.made();
  }

  /** A TUI has reported, or has gone.
   * @param {import("./screens.mjs").Report | undefined} news
   * @param {(id: string) => Supervised | undefined} rootOf */
  watched(news, rootOf) {
    const showing = screens.of(this.id).filter(({ report }) => rootOf(report.session) === this);
    const any = (/** @type {"draft" | "dialog"} */ kind) =>
      showing.some(({ report }) => report.presence[kind]);
    this.human.typing({ draft: any("draft"), dialog: any("dialog") });
    // During a run it takes two presses of Escape, and OpenCode then reports an interrupt.
    if (this.#run) return;
    if (news?.escape && rootOf(news.session) === this) void this.session.escape();
    if (this.client.kind !== "tui") return;
    if (!this.client.present() || (news?.cleared === this.id && !this.#awaitsWork)) void this.#leave();
  }

  async close() {
    const { memory } = this.session;
    if (this.#run) interrupted.set(this.id, memory);
    // The next background service would resume a run that a shutdown cut off, perhaps without heeler.
    if (this.#run && memory.approval === "now") await this.#abort().catch(() => {});
    this.#run?.held?.release();
    this.tools.cancel();
    return this.session.close({ leaving: true });
  }

  get #busy() {
    return this.#run !== null && !this.#run.held;
  }

  get #awaitsWork() {
    return Boolean(/** @type {any} */ (this.session.memory.stop)?.background);
  }

  get #modelName() {
    return { provider: this.#model?.providerID ?? "", id: this.#model?.id ?? "" };
  }

  /** @param {Prompt} prompt */
  async #announce({ origin, text }) {
    const [guided, can_plan] = await Promise.all([
      this.#server.guided().catch(() => false),
      this.#server.offersPlan(this.id).catch(() => false),
    ]);
    return this.session.prompt({ origin, text, model: this.#modelName, guided, can_plan });
  }

  async #announceDelivered() {
    for (const prompt of this.#delivered.splice(0)) {
      this.tools.unsaid = this.tools.takeUnsaid(await this.#announce(prompt));
    }
  }

  async #reportHistory() {
    this.#rewritten = false;
    const history = { ...this.session.memory.history, ...inView(await this.#messages()) };
    this.tools.unsaid = this.tools.takeUnsaid(await this.session.history("compacted", history));
  }

  #messages() {
    return this.#server.sessions.context({ sessionID: this.id });
  }

  /** Keeps a headless run open until heeler has decided, or until the human interrupts it.
   * @param {{error?: any, retry?: object}} cause */
  async #hold({ error, retry }) {
    const run = this.#run;
    if (!run || this.client.kind !== "run") return;
    const stop = await this.#stop(run, { error });
    if (this.#run !== run) return;
    run.reported = true;
    await new Promise((resolve) => {
      run.held = { retry, release: () => resolve(undefined) };
      void this.session.stop({ ...stop, open: true }).then(resolve);
    });
    run.held = undefined;
  }

  /** @param {{error?: any}} data @param {boolean} cutShort */
  async #ended({ error }, cutShort) {
    const run = this.#run;
    if (!run) return;
    this.#run = null;
    // An interrupt doesn't end a waiting hook, whose nudge would start a new run.
    run.held?.release();
    if (cutShort) this.session.memory.stop = null;
    this.tools.cancel();
    this.human.answered();
    if (cutShort || !run.reported) {
      // A run that fails before its first request, as with an unknown model, never takes its prompt.
      const untaken = !run.prompted && (error || cutShort) ? [...this.#inbox.values()] : [];
      this.#delivered.push(...untaken.filter(({ announced }) => !announced));
      if (untaken.length) this.#inbox.clear();
      await this.#announceDelivered();
      const stop = await this.#stop(run, { error, cutShort });
      // A new run makes this stop old news, unless it is the human's Escape.
      if ((run.prompted || untaken.length) && (!this.#run || stop.reason === "aborted"))
        await this.session.stop({ ...stop, open: this.client.kind !== "run" });
    }
    if (!this.#run && (this.client.kind === "run" || !this.client.present())) await this.#leave();
  }

  /** @param {Run} run @param {{error?: any, cutShort?: boolean}} cause */
  async #stop(run, { error, cutShort }) {
    const refused = run.refusal.stands;
    const halt = run.interrupted ? "interrupted" : "aborted";
    const failure = error?.type === "output-limit" ? "length" : "error";
    return {
      ...ending(await this.#messages()),
      reason: cutShort ? halt : error ? failure : "stop",
      error: error ? errorText(error) : "",
      resets_at: error?.retryAfterMs ? (Date.now() + error.retryAfterMs) / 1000 : null,
      model: this.#modelName,
      refused,
      queued: this.#inbox.size > 0,
      background: run.background,
      blind: this.client.present() ? "" : GONE,
    };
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

  async #abort() {
    if (!this.#run) return { problem: "stale" };
    this.#run.interrupted = true;
    await this.#server.sessions.interrupt({ sessionID: this.id });
  }

  /** @param {string} name @param {string} current */
  async #setModel(name, current) {
    const [providerID, ...rest] = name.split("/");
    const model = { providerID, id: rest.join("/") };
    await this.#server.requireModel(model);
    const chosen = (await this.#server.sessions.get({ sessionID: this.id })).model ?? this.#model;
    if (`${chosen?.providerID}/${chosen?.id}` !== current) return { problem: "stale" };
    await this.#server.sessions.switchModel({ sessionID: this.id, model });
    this.#model = model;
  }
}

/** @param {any} used */
function tokens(used) {
  const counts = [used?.input, used?.output, used?.reasoning, used?.cache?.read, used?.cache?.write];
  return Math.round(counts.reduce((sum, count) => sum + (count || 0), 0));
}
