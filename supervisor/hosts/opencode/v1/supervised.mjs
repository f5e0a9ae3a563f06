// One OpenCode session under heeler: translates OpenCode's hooks and events into the protocol's.
import { Session, newMemory } from "../../kit/session.mjs";
import { shellQuote } from "../../kit/workspace.mjs";
import { Human } from "../human.mjs";
import { Tools } from "../tools.mjs";
import { pass, replay, store } from "./delivery.mjs";
import { canRestart, isHeadless, restart, takeHandover } from "./headless.mjs";
import { complete } from "./judge.mjs";
import { inView, originOf, taggedPart, textOf, tokens } from "./messages.mjs";
import { Run } from "./run.mjs";
import { screen } from "./screen.mjs";

/** @typedef {import("./messages.mjs").Message} Message */

const CAN = ["tell_origin", "call_model", "abort", "switch_model", "run_check"];

export class Supervised {
  #server;
  #handover;
  /** Null while idle. @type {Run | null} */
  #run = null;
  /** The newest prompt's message, whose agent and model a nudge keeps. @type {any} */
  #prompt;
  /** What OpenCode knows of that prompt's model. @type {any} */
  #details;
  /** Prompts that have not reached the model yet. @type {Message[]} */
  #queued = [];
  /** A prompt has been submitted, and no request has carried it yet. */
  #expecting = true;
  #compacting = false;
  /** Background subagents that have yet to report. @type {Set<string>} */
  #jobs = new Set();
  /** A headless stop, which is reported as OpenCode exits. @type {Parameters<Session["stop"]>[0] | null} */
  #lastStop = null;
  /** @type {"no" | "exiting" | "restarting"} */
  #ending = "no";

  /** @param {string} id @param {import("./server.mjs").Server} server @param {Message[]} messages
   * @param {boolean} passes Whether its model can take passing text. */
  constructor(id, server, messages, passes) {
    this.id = id;
    this.#server = server;
    this.#handover = takeHandover(id);
    const cwd = server.directory;
    // A server doesn't see its clients' keys, or that they have gone.
    const later = isHeadless ? [] : ["wake", ...(screen.seen ? ["see_escape", "see_quit"] : [])];
    const can = [...CAN, ...later, ...(passes ? ["pass_message"] : [])];
    const resume = `cd ${shellQuote(cwd)} && heeler run opencode --session ${shellQuote(id)}`;
    /** @type {Session} */
    this.session = new Session(
      {
        id,
        about: { name: "opencode", cwd, can, headless: isHeadless, resume },
        now: () => ({ busy: this.#busy, model: this.#model }),
        obstacle: () => (this.#busy ? "stale" : this.human.obstacle),
        send: (text, origin) => this.#send(text, origin),
        show: () => {},
        notice: (text, level) => server.notice(text, level),
        handlers: {
          abort: () => this.#abort(),
          set_model: ({ model, current }) => this.#setModel(model, current),
          complete: (question, signal) => {
            const { providerID, modelID } = this.#prompt.model;
            const model = { providerID: question.provider || providerID, modelID: question.model || modelID };
            return complete(server, id, model, question, signal);
          },
        },
      },
      /** @type {ReturnType<typeof newMemory>} */ ({
        ...(this.#handover?.memory ?? newMemory()),
        history: inView(messages),
      }),
    );
    /** @type {Human} */
    this.human = new Human(this.session);
    this.tools = new Tools(this.session, server);
  }

  /** Nothing will happen unless the human or heeler prompts. */
  get resting() {
    return !this.#busy && this.#jobs.size === 0;
  }

  /** A prompt is about to be stored. Edits `parts` in place.
   * @param {any} info @param {any[]} parts */
  async submitted(info, parts) {
    if (this.#handover) Object.assign(parts[0], this.#handover.part);
    this.#handover = undefined;
    if (parts.every((part) => part.ignored)) return; // another plugin's notice, which no model sees
    this.#expecting = true;
    this.#prompt = info;
    if (originOf(parts) === "human") this.session.input();
    else for (const job of this.#jobs) if (textOf(parts).includes(job)) this.#jobs.delete(job);
    if (!this.session.view?.stored) return void this.#queued.push({ info, parts });
    const text = this.tools.takeUnsaid(await this.#announce({ info, parts }));
    if (text) store(info, parts, text);
  }

  /** A request is about to go to the model. Edits `messages` in place.
   * @param {Message[]} messages */
  async request(messages) {
    replay(messages);
    if (this.#compacting) return void (this.#compacting = false);
    // Leaving plan mode adds a prompt for which no hook runs.
    const prompt = messages.findLast(({ info }) => info.role === "user")?.info;
    this.#prompt = prompt;
    (this.#run ??= new Run()).request(messages);
    await this.#checkHistory(messages);
    await this.#announceQueued(({ info }) => info.id <= prompt.id);
    const passing = await this.session.passing();
    if (!passing) return;
    const { providerID, modelID } = prompt.model;
    if (this.#details?.providerID !== providerID || this.#details?.id !== modelID)
      this.#details = await this.#server.requireModel(prompt.model);
    pass(messages, passing, prompt, this.#details);
  }

  /** The next request asks for a summary. */
  compacting() {
    this.#compacting = true;
  }

  /** @param {string} type @param {any} event */
  observe(type, { status, info, part, error }) {
    const run = this.#run;
    if (type === "session.status") return status.type === "idle" ? this.#idle() : this.#working();
    // A nudge after /undo would make the undoing permanent.
    if (type === "session.updated" && info.revert && !this.#busy && this.session.memory.stop)
      this.session.input();
    if (!run) return;
    if (type === "session.error") run.error = error;
    if (type === "message.updated" && info.role === "assistant" && run.replied(info) && run.prompted) {
      this.session.tell("turn", { ok: Boolean(info.finish && !info.error), tokens: tokens(info) });
    }
    if (type !== "message.part.updated") return;
    run.wrote(part);
    const { state } = part;
    // No hook runs for a tool that throws.
    if (state?.status === "error") this.tools.failed(part.callID, state.error);
    if (state?.status === "completed" && state.metadata?.background) this.#jobs.add(state.metadata.jobId);
  }

  /** A permission request or a question, of this session or of one of its subagents.
   * @param {string} type @param {{id?: string, requestID?: string, reply?: string}} event */
  dialog(type, { id, requestID, reply }) {
    if (id && type.endsWith(".asked")) this.human.asked(id);
    else this.human.answered(requestID ?? "");
    if (reply === "reject" || type === "question.rejected") this.#run?.refusal.made();
  }

  /** During a run it takes two presses, and OpenCode then reports an abort. */
  escape() {
    if (!this.#busy) void this.session.escape();
  }

  /** OpenCode is exiting, which is the only moment at which it waits for a plugin's decision. */
  async lastStop() {
    this.#ending = "exiting";
    // After an error, `opencode run` exits on the early "idle".
    if (isHeadless && this.#run) await this.#settle(this.#run);
    if (this.#lastStop) await this.session.stop(this.#lastStop);
  }

  close() {
    this.tools.cancel();
    return this.session.close({ leaving: this.#ending !== "restarting" });
  }

  get #busy() {
    return this.#run !== null || this.#expecting;
  }

  get #model() {
    return { provider: this.#prompt?.model.providerID, id: this.#prompt?.model.modelID };
  }

  /** @param {Message} message */
  async #announce({ info, parts }) {
    const origin = originOf(parts);
    const text = textOf(origin === "human" ? parts.filter((part) => !part.synthetic) : parts);
    const [guided, can_plan] = await Promise.all([
      this.#server.guided().catch(() => false),
      this.#server.offersPlan(info).catch(() => false),
    ]);
    return this.session.prompt({ origin, text, model: this.#model, guided, can_plan });
  }

  /** @param {(message: Message) => boolean} due */
  async #announceQueued(due) {
    const arrived = this.#queued.filter(due);
    this.#queued = this.#queued.filter((message) => !due(message));
    this.#expecting = this.#queued.length > 0;
    for (const message of arrived) await this.#announce(message);
  }

  /** Compaction, pruning and /undo all take things out of the model's view.
   * @param {Message[]} messages */
  async #checkHistory(messages) {
    const [known, now] = [this.session.memory.history, inView(messages)];
    const lost = known.skills.some((name) => !now.skills.includes(name));
    if (!lost && (known.plan_hidden || !now.plan_hidden)) return;
    this.tools.unsaid = this.tools.takeUnsaid(await this.session.history("compacted", { ...known, ...now }));
  }

  #working() {
    if (this.#run) return;
    this.#run = new Run();
    if (!this.#expecting) this.session.input();
  }

  #idle() {
    // With no run to end, "idle" answers a client's abort.
    if (!this.#run) return this.escape();
    if (!this.#run.windingDown) return this.#settle(this.#run);
  }

  /** @param {Run} run */
  async #settle(run) {
    this.#run = null;
    this.tools.cancel();
    this.human.answered();
    if (!run.prompted && !this.#expecting) return;
    const ending = run.ending();
    if (ending.reason === "aborted" || ending.reason === "interrupted") this.#jobs.clear();
    const queued = run.prompted && this.#expecting;
    if (!run.prompted) await this.#announceQueued(() => true);
    this.#expecting = false;
    const open = !isHeadless || canRestart;
    const stop = { ...ending, model: this.#model, open, queued, background: this.#jobs.size > 0 };
    if (isHeadless) this.#lastStop = stop;
    else await this.session.stop(stop);
  }

  /** @param {string} text @param {string} origin */
  async #send(text, origin) {
    const {
      agent,
      system,
      format,
      model: { variant, ...model },
    } = this.#prompt;
    const part = taggedPart(text, origin);
    if (isHeadless && this.#ending !== "no") {
      if (this.#ending === "restarting") throw new Error("OpenCode is restarting");
      this.#ending = "restarting";
      return restart({ id: this.id, part, memory: this.session.memory }, this.#server.directory, {
        agent,
        model,
        variant,
      });
    }
    const body = { agent, model, variant, system, format, parts: [part] };
    await this.#server.call("post", `/session/${this.id}/prompt_async`, body);
  }

  async #abort() {
    if (!this.#run) return { problem: "stale" };
    this.#run.interrupted = true;
    await this.#server.call("post", `/session/${this.id}/abort`);
  }

  /** OpenCode has no current model: each prompt names one.
   * @param {string} name @param {string} current */
  async #setModel(name, current) {
    const [providerID, ...rest] = name.split("/");
    const model = { providerID, modelID: rest.join("/") };
    await this.#server.requireModel(model);
    if (`${this.#model.provider}/${this.#model.id}` !== current) return { problem: "stale" };
    this.#prompt = { ...this.#prompt, model };
  }
}
