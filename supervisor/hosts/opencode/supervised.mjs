// One OpenCode session under heeler, as far as the two versions are alike. Each has a subclass that
// translates its own hooks and events.
import { Session } from "../kit/session.mjs";
import { Pulse } from "../kit/pulse.mjs";
import { reopening } from "../kit/workspace.mjs";
import { Human } from "./human.mjs";
import { inView, isPriced } from "./messages.mjs";
import { Tools } from "./tools.mjs";

/** @import * as wire from "../kit/protocol.mjs" */
/** @typedef {{provider: string, id: string}} Model */
/** @typedef {import("./v1/server.mjs").Server | import("./v2/server.mjs").Server} Server */

/** @typedef {object} Version What differs between the two.
 * @property {Partial<wire.Agent> & {can: string[]}} about
 * @property {() => any} scope What its server needs to find the session's permission rules.
 * @property {() => boolean} busy
 * @property {() => boolean} [abandoned] Its client has gone.
 * @property {(text: string, origin: string) => Promise<unknown>} send
 * @property {(silent: boolean) => Promise<unknown> | null} abort Null if no run is going on.
 * @property {() => Promise<string>} compact Resolves to the problem, or "".
 * @property {(model: Model, isCurrent: (model: Model) => boolean) => Promise<boolean>} switchTo */

const CAN = [
  "tell_origin",
  "call_model",
  "see_output",
  "abort",
  "hold_request",
  "switch_model",
  "run_check",
  "look",
  "steer",
];
// The TUI interrupts a run at a second Escape within this time.
const SECOND_ESCAPE_MS = 5000;
// Under `opencode acp` a nudge would run tools while the editor shows an idle agent.
export const TURN_IS_OVER = "the editor's turn is over; `heeler acp` can keep it open";

export class Supervised {
  /** @type {Model} */
  model = { provider: "", id: "" };
  /** The name of the OpenCode agent, such as "plan", that the newest prompt went to. */
  mode = "";
  /** What ended the session's client. Only the client itself can say that it quit by choice. */
  signal = "unknown";
  /** heeler asked for the abort of the run. */
  interrupted = false;
  /** When the human last pressed Escape during the run. */
  escapeKeyAt = 0;
  pulse = new Pulse((output) => this.session.partialOutput(output));
  #guided;
  #server;
  #own;

  /** @param {string} id @param {Server} server @param {Session["memory"]} memory @param {Version} own */
  constructor(id, server, memory, own) {
    this.id = id;
    this.#guided = () => server.guided(own.scope());
    this.#server = server;
    this.#own = own;
    const cwd = server.directory;
    const resume = reopening(cwd, "opencode", "--session", id);
    /** @type {(text: string, level: "info" | "warning") => void} */
    const notice = (text, level) => server.notice(text, level, id);
    /** @type {Session} */
    this.session = new Session(
      {
        id,
        about: { name: "opencode", cwd, resume, ...own.about, can: [...CAN, ...own.about.can] },
        now: () => ({ busy: own.busy(), model: this.model }),
        obstacle: () => (own.busy() || own.abandoned?.() ? "stale" : this.human.obstacle),
        send: (text, origin) =>
          own.busy() ? this.tools.steer(() => own.send(text, origin)) : own.send(text, origin),
        show: () => {},
        notice,
        handlers: {
          abort: async ({ silent }) => {
            const aborting = own.abort(silent);
            if (!aborting) return { problem: "stale" };
            this.interrupted = true;
            await aborting.catch((error) => {
              this.interrupted = false; // so the next abort is the human's
              throw error;
            });
          },
          choose: (order) => this.human.choose(order),
          compact: async () => ({ problem: await own.compact() }),
          set_model: async ({ model: name, current }) => {
            const [provider, ...rest] = name.split("/");
            const model = { provider, id: rest.join("/") };
            await server.requireModel(model);
            if (!(await own.switchTo(model, (now) => `${now.provider}/${now.id}` === current)))
              return { problem: "stale" };
            this.model = model;
          },
          complete: (question, signal) => {
            const { provider, id: name } = this.model;
            const model = { provider: question.provider || provider, id: question.model || name };
            return server.complete(model, question, id, signal);
          },
        },
      },
      memory,
    );
    /** @type {Tools} */
    this.tools = new Tools(this.session, { skills: () => server.skills(own.scope()), notice });
    /** @type {Human} */
    this.human = new Human(this.session, this.tools);
  }

  /** Resolves to the text that must follow the prompt in the history.
   * @param {{origin: string, text: string}} prompt @param {Promise<boolean>} offersPlan */
  async announce({ origin, text }, offersPlan) {
    const known = [this.#guided(), offersPlan].map((fact) => fact.catch(() => false));
    const [guided, can_plan] = await Promise.all(known);
    return this.session.prompt({ origin, text, model: this.model, mode: this.mode, guided, can_plan });
  }

  /** Ends the run if its next request would go past a cap, and resolves to whether it has. */
  async stopsAtCap() {
    const priced = () => this.#server.requireModel(this.model).then(isPriced, () => false);
    if (!(await this.session.blocksRequest(priced))) return false;
    this.interrupted = true;
    await this.#own.abort(false);
    return true;
  }

  /** Compaction, pruning and /undo all take things out of the model's view.
   * @param {import("./messages.mjs").Plain[]} messages */
  async checkHistory(messages) {
    const [known, now] = [this.session.memory.history, inView(messages)];
    const lost = known.skills.some((name) => !now.skills.includes(name));
    if (lost || (now.plan_hidden && !known.plan_hidden))
      this.tools.say(await this.session.history("compacted", { ...known, ...now }));
  }

  /** The run has taken its calls and dialogs with it. Returns the stop's reason, if it was cut short. */
  runEnded() {
    // If the human was interrupting it at the same moment as heeler, the abort is theirs.
    const theirs = !this.interrupted || Date.now() - this.escapeKeyAt < SECOND_ESCAPE_MS;
    const halt = theirs ? "aborted" : "interrupted";
    [this.interrupted, this.escapeKeyAt] = [false, 0];
    this.pulse.close();
    this.tools.cancel();
    this.human.closeDialogs();
    return halt;
  }

  /** @param {string} signal Empty if the session ends by choice. */
  close(signal = this.signal, leaving = true) {
    this.tools.cancel();
    return this.session.close({ leaving, signal });
  }
}
