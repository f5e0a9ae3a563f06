// What the human is doing in one session, and what they are being asked.
import { toolCall } from "../kit/text.mjs";

/** @typedef {(text: string) => Promise<unknown>} Choose Answers a question, and closes its dialog. */

const ABSENT = { draft: false, dialog: false };

/** Joins the TUI's report with the permission requests and questions that the server knows of. */
export class Human {
  #session;
  #tools;
  #keyboard = ABSENT;
  /** @type {Map<string, {call: string, name: string, text: string, options: string[], choose?: Choose}>} */
  #dialogs = new Map();

  /** @param {import("../kit/session.mjs").Session} session @param {import("./tools.mjs").Tools} tools */
  constructor(session, tools) {
    this.#session = session;
    this.#tools = tools;
  }

  get obstacle() {
    const { draft, dialog } = this.#session.memory.presence;
    return dialog ? "dialog" : draft ? "draft" : "";
  }

  typing(keyboard = ABSENT) {
    this.#keyboard = keyboard;
    const [[id, first] = []] = this.#dialogs;
    const { text = "", options = [], choose = null } = first ?? {};
    const question = choose ? id : "";
    const [draft, dialog] = [keyboard.draft, keyboard.dialog || Boolean(first)];
    const known = this.#session.memory.presence;
    const same = text === (known.text ?? "") && question === (known.question ?? "");
    if (draft !== known.draft || dialog !== known.dialog || !same)
      this.#session.presence({ draft, dialog, text, options, question });
  }

  /** @param {string} id @param {string} call The id of the call that waits.
   * @param {string} name @param {string[]} resources */
  askedToAllow(id, call, name, resources) {
    const text = `${name} needs permission: ${resources.join(", ")}`;
    this.#dialogs.set(id, { call, name, text, options: ["once", "always", "reject"] });
    this.typing(this.#keyboard);
  }

  /** @param {string} id @param {string} call @param {{question: string, options?: {label: string}[]}[]} all
   * @param {Choose} [choose] It is offered only for a single question, since a reply is one text. */
  askedQuestions(id, call, all, choose) {
    const text = all.map(({ question }) => question).join("\n");
    const options = all.flatMap(({ options = [] }) => options.map(({ label }) => label));
    this.#dialogs.set(id, { call, name: "question", text, options, ...(all.length === 1 && { choose }) });
    this.typing(this.#keyboard);
  }

  /** @param {{question: string, text: string}} order */
  async choose({ question, text }) {
    const choose = this.#dialogs.get(question)?.choose;
    if (!choose) return { problem: "stale" };
    await choose(text);
  }

  /** @param {string} id @param {boolean} refused */
  answered(id, refused) {
    const dialog = this.#dialogs.get(id);
    if (dialog && refused) this.#tools.refused(dialog.call, toolCall(dialog.name, "other", dialog.text));
    this.#dialogs.delete(id);
    this.typing(this.#keyboard);
  }

  closeDialogs() {
    this.#dialogs.clear();
    this.typing(this.#keyboard);
  }
}
