// One OpenCode 1 session under heeler: translates OpenCode's hooks and events into the protocol's.
import { newMemory } from "../../kit/session.mjs";
import { windowsIn } from "../../kit/usage.mjs";
import { inView, textOf, tokens, usageOf } from "../messages.mjs";
import { Supervised, TURN_IS_OVER } from "../supervised.mjs";
import { pass, replay, store } from "./delivery.mjs";
import { canRestart, isHeadless, restart, servesEditor, takeHandover } from "./headless.mjs";
import { originOf, plain } from "./messages.mjs";
import { Run } from "./run.mjs";

/** @typedef {import("./messages.mjs").Message} Message */

const DENIED = "The user has specified a rule which prevents you";

export class SupervisedOne extends Supervised {
  #server;
  #handover;
  /** Null while idle. @type {Run | null} */
  #run = null;
  /** The newest prompt's message, whose agent and model a nudge keeps. @type {any} */
  #prompt;
  /** Prompts that have not reached the model yet. @type {Message[]} */
  #queued = [];
  /** A prompt has been submitted, and no request has carried it yet. */
  #expecting = true;
  /** The next request asks for a summary. */
  compacting = false;
  /** Called when the run of heeler's own compaction has ended. @type {((problem: string) => void) | undefined} */
  #compacted;
  /** Background subagents that have yet to report. @type {Set<string>} */
  #jobs = new Set();
  /** A headless stop, which is reported as OpenCode exits. @type {Parameters<Supervised["session"]["stop"]>[0] | null} */
  #lastStop = null;
  /** @type {"no" | "exiting" | "restarting"} */
  #ending = "no";

  /** @param {string} id @param {import("./server.mjs").Server} server @param {Message[]} messages
   * @param {{passes: boolean, watched: boolean}} has A model that takes passing text; a TUI that reports. */
  constructor(id, server, messages, { passes, watched }) {
    const handover = takeHandover(id);
    const memory = { ...(handover?.memory ?? newMemory()), history: inView(messages.map(plain)) };
    // A server doesn't see its clients' keys or their panes, or that they have gone.
    const later = isHeadless || servesEditor ? [] : ["wake", ...(watched ? ["see_escape", "see_quit"] : [])];
    const pane = isHeadless || watched ? process.env.TMUX_PANE : "";
    super(id, server, memory, {
      about: { can: ["compact", ...later, ...(passes ? ["pass_message"] : [])], headless: isHeadless, pane },
      scope: () => this.#prompt,
      busy: () => this.#busy,
      send: (text, origin) => this.#send(text, origin),
      abort: () => (this.#run && !this.#run.aborted ? server.call("post", `/session/${id}/abort`) : null),
      compact: () => this.#compact(),
      // OpenCode has no current model: each prompt names one, and a variant belongs to its model.
      switchTo: async (model, isCurrent) => {
        if (!isCurrent(this.model)) return false;
        this.#follow({ ...this.#prompt, model: { providerID: model.provider, modelID: model.id } });
        return true;
      },
    });
    this.#server = server;
    this.#handover = handover;
    if (isHeadless) this.signal = "";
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
    this.#follow(info);
    if (originOf(parts) === "human") this.session.input();
    else for (const job of this.#jobs) if (textOf(parts).includes(job)) this.#jobs.delete(job);
    if (!this.session.view?.stored) return void this.#queued.push({ info, parts });
    this.tools.say(await this.#announce({ info, parts }));
    const text = this.tools.takeUnsaid();
    if (text) store(info, parts, text);
  }

  /** A request is about to go to the model. Edits `messages` in place.
   * @param {Message[]} messages */
  async request(messages) {
    replay(messages);
    if (this.compacting) return void (this.compacting = false);
    this.#compacted?.("stale");
    // Leaving plan mode adds a prompt for which no hook runs.
    const prompt = messages.findLast(({ info }) => info.role === "user")?.info;
    this.#follow(prompt);
    (this.#run ??= new Run()).request(messages);
    await this.checkHistory(messages.map(plain));
    await this.#announceQueued(({ info }) => info.id <= prompt.id);
    if (await this.stopsAtCap()) return;
    const passing = await this.session.passing();
    if (passing) pass(messages, passing, prompt, await this.#server.details(this.model));
  }

  /** A request is going out, perhaps as a retry. A title or a summary has an agent of its own.
   * @param {string} agent */
  sending(agent) {
    if (this.#run?.prompted && agent === this.#prompt.agent) this.pulse.open();
  }

  /** Resolves to the reason for refusing the call, or "".
   * @param {string} id @param {string} name @param {unknown} input */
  before(id, name, input) {
    this.pulse.calling();
    return this.tools.before(id, name, input, () => this.#run?.proseBefore(id) ?? "");
  }

  /** @param {string} type @param {any} event */
  observe(type, event) {
    const [run, { status, info, part, error }] = [this.#run, event];
    // An exiting TUI aborts its run, which is not the human's Escape.
    if (!isHeadless && (this.#ending !== "no" || this.signal !== "unknown")) return;
    if (status?.type === "retry")
      return this.session.tell("retrying", { until: status.next / 1000, error: status.message });
    if (type === "session.status") return status.type === "idle" ? this.#idle() : this.#working();
    // A nudge after /undo would make the undoing permanent.
    if (type === "session.updated" && info.revert && !this.#busy && this.session.memory.stop)
      void this.session.history("branched", this.session.memory.history);
    if (!run) return;
    if (type === "session.error") run.error = error;
    // No event has the headers of a request that succeeded.
    if (type === "session.error") this.session.quota(windowsIn(error?.data?.responseHeaders));
    if (type === "message.updated" && info.role === "assistant" && run.replied(info)) {
      const turn = { ok: Boolean(info.finish && !info.error), tokens: tokens(info.tokens) };
      if (run.prompted) this.session.turn(turn, usageOf(info));
      else this.session.used(usageOf(info));
    }
    if (type === "message.part.delta") {
      run.streamed(event);
      this.pulse.alive();
      if (run.prompted) this.session.streamed(event.delta);
    }
    if (type !== "message.part.updated") return;
    run.wrote(part);
    const { state } = part;
    // No event fires while a call's arguments stream.
    if (state?.status === "pending") this.pulse.hide();
    // No hook runs for a tool that throws.
    if (state?.error?.startsWith(DENIED)) this.tools.refused(part.callID);
    if (state?.status === "error") this.tools.failed(part.callID, state.error);
    if (state?.status === "completed" && state.metadata?.background) this.#jobs.add(state.metadata.jobId);
  }

  /** A permission request or a question, of this session or of one of its subagents.
   * @param {string} type @param {any} event */
  dialog(type, { id, tool, permission, patterns, questions, requestID, reply }) {
    if (type === "permission.asked") return this.human.askedToAllow(id, tool?.callID, permission, patterns);
    if (type === "question.asked")
      return this.human.askedQuestions(id, tool?.callID, questions, (text) =>
        this.#server.call("post", `/question/${id}/reply`, { answers: [[text]] }),
      );
    const rejected = reply === "reject" || type === "question.rejected";
    if (rejected && this.#run) this.#run.rejected = true;
    this.human.answered(requestID, rejected);
  }

  /** During a run it takes two presses, and OpenCode then reports an abort. */
  escape() {
    if (this.#busy) this.escapeKeyAt = Date.now();
    else void this.session.escape();
  }

  /** OpenCode is exiting, which is the only moment at which it waits for a plugin's decision. */
  async lastStop() {
    this.#ending = "exiting";
    // After an error, `opencode run` exits on the early "idle".
    if (isHeadless && this.#run) await this.#settle(this.#run);
    if (this.#lastStop) await this.session.stop(this.#lastStop);
  }

  /** @param {string} [signal] */
  close(signal) {
    return super.close(signal, this.#ending !== "restarting");
  }

  get #busy() {
    return this.#run !== null || this.#expecting;
  }

  /** @param {any} prompt */
  #follow(prompt) {
    this.#prompt = prompt;
    this.mode = prompt.agent;
    this.model = { provider: prompt.model.providerID, id: prompt.model.modelID };
  }

  /** @param {Message} message */
  #announce({ info, parts }) {
    const origin = originOf(parts);
    const text = textOf(origin === "human" ? parts.filter((part) => !part.synthetic) : parts);
    return this.announce({ origin, text }, this.#server.offersPlan(info));
  }

  /** @param {(message: Message) => boolean} due */
  async #announceQueued(due) {
    const arrived = this.#queued.filter(due);
    this.#queued = this.#queued.filter((message) => !due(message));
    this.#expecting = this.#queued.length > 0;
    for (const message of arrived) await this.#announce(message);
  }

  #working() {
    if (this.#run) return;
    this.#run = new Run();
    if (!this.#expecting && !this.#compacted) this.session.input();
  }

  #idle() {
    // With no run to end, "idle" answers a client's abort.
    if (!this.#run) return this.#busy || this.escape();
    if (!this.#run.windingDown) return this.#settle(this.#run);
  }

  /** @param {Run} run */
  async #settle(run) {
    this.#run = null;
    const abort = this.runEnded();
    const ending = run.ending(abort);
    if (this.#compacted && ending.reason === "aborted") await this.session.escape();
    this.#compacted?.(ending.error);
    if (!run.prompted && !this.#expecting) return;
    if (ending.reason === abort) this.#jobs.clear();
    const queued = run.prompted && this.#expecting;
    if (!run.prompted) await this.#announceQueued(() => true);
    this.#expecting = false;
    const open = !isHeadless || canRestart;
    const compaction_off = ending.reason === "error" && this.#server.compactionOff;
    const stop = {
      ...ending,
      model: this.model,
      mode: this.mode,
      open,
      queued,
      background: this.#jobs.size > 0,
      compaction_off,
      blind: servesEditor ? TURN_IS_OVER : "",
    };
    if (isHeadless) this.#lastStop = stop;
    else await this.session.stop(stop);
  }

  /** A compaction is a run of its own, and a nudge can only follow once that has ended.
   * @returns {Promise<string>} */
  #compact() {
    const body = { providerID: this.model.provider, modelID: this.model.id };
    return new Promise((resolve, reject) => {
      this.#compacted = resolve;
      this.#server.call("post", `/session/${this.id}/summarize`, body).catch(reject);
    }).finally(() => (this.#compacted = undefined));
  }

  /** @param {string} text @param {string} origin */
  async #send(text, origin) {
    const { agent, system, format } = this.#prompt;
    const { variant, ...model } = this.#prompt.model;
    const part = { type: "text", text, metadata: { heeler: origin } };
    if (isHeadless && this.#ending !== "no") {
      if (this.#ending === "restarting") throw new Error("OpenCode is restarting");
      this.#ending = "restarting";
      const { directory: dir } = this.#server;
      const options = {
        session: this.id,
        dir,
        agent,
        model: `${model.providerID}/${model.modelID}`,
        variant,
      };
      return restart({ id: this.id, part, memory: this.session.memory }, options);
    }
    // A run takes up a stored prompt by itself, and only this route answers once it is stored.
    const [route, noReply] = this.#run ? ["message", true] : ["prompt_async", undefined];
    const body = { agent, model, variant, system, format, noReply, parts: [part] };
    await this.#server.call("post", `/session/${this.id}/${route}`, body);
  }
}
