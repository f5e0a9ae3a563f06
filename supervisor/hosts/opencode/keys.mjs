// Watches the keyboard and the editor from inside a TUI. Both versions draw with the same renderer.
import { shared } from "../kit/shared.mjs";

// Nothing announces a change of screen or of the editor's text, so the TUI plugins look this often.
const LOOK_MS = 250;
// Someone who has just emptied the editor is probably still typing.
const QUIET_MS = 1000;

/** @typedef {{draft: boolean, dialog: boolean}} Presence */
/** @type {Presence} */
export const ABSENT = { draft: false, dialog: false };

/** Shared with any other copy, so that only one of them reports. */
const once = shared("opencode.keyboard", () => ({ running: false }));

export class Keys {
  #renderer;
  #pressedAt = 0;
  #timer;
  #listener;

  static get watched() {
    return once.running;
  }

  /** @param {any} renderer
   * @param {(key?: string) => void} look Called at each key, before OpenCode acts on it, and between keys. */
  constructor(renderer, look) {
    once.running = true;
    this.#renderer = renderer;
    this.#listener = (/** @type {{name: string}} */ key) => {
      this.#pressedAt = Date.now();
      look(key.name);
    };
    renderer.keyInput.prependListener("keypress", this.#listener);
    this.#timer = setInterval(() => look(), LOOK_MS);
  }

  get text() {
    return String(this.#renderer.currentFocusedEditor?.plainText ?? "");
  }

  get draft() {
    return Date.now() - this.#pressedAt < QUIET_MS || this.text.trim() !== "";
  }

  close() {
    clearInterval(this.#timer);
    this.#renderer.keyInput.off("keypress", this.#listener);
    once.running = false;
  }
}
