// What the human is doing in one session, and what they have refused in one run.
import { ABSENT } from "./keys.mjs";

/** Joins the TUI's report with the permission requests and questions that the server knows of. */
export class Human {
  #session;
  #keyboard = ABSENT;
  /** @type {Set<string>} */
  #dialogs = new Set();

  /** @param {import("../kit/session.mjs").Session} session */
  constructor(session) {
    this.#session = session;
  }

  get obstacle() {
    const { draft, dialog } = this.#session.memory.presence;
    return dialog ? "dialog" : draft ? "draft" : "";
  }

  /** @param {import("./keys.mjs").Presence} [keyboard] */
  typing(keyboard = ABSENT) {
    this.#keyboard = keyboard;
    const presence = { draft: keyboard.draft, dialog: keyboard.dialog || this.#dialogs.size > 0 };
    const known = this.#session.memory.presence;
    if (presence.draft !== known.draft || presence.dialog !== known.dialog) this.#session.presence(presence);
  }

  /** @param {string} id */
  asked(id) {
    this.#dialogs.add(id);
    this.typing(this.#keyboard);
  }

  /** @param {string} [id] Without one, the run has ended and taken every dialog with it. */
  answered(id) {
    if (id === undefined) this.#dialogs.clear();
    else this.#dialogs.delete(id);
    this.typing(this.#keyboard);
  }
}

/** A refusal stands until the model gets work done in a later reply, which it wrote knowing of it. */
export class Refusal {
  stands = false;
  #known = false;

  made() {
    this.stands = true;
    this.#known = false;
  }

  replyBegan() {
    this.#known = this.stands;
  }

  worked() {
    if (this.#known) this.stands = false;
  }
}
