// What the human sees in pi, and what they do at its keyboard.
import { safely } from "../kit/session.mjs";
import { printable } from "../kit/text.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */
/** @typedef {import("../kit/session.mjs").Session} Session */
/** @typedef {import("../kit/session.mjs").Todo} Todo */

/** @type {Record<string, string>} */
const MARKS = { pending: "[ ]", in_progress: "[>]", blocked: "[!]", done: "[x]", cancelled: "[-]" };
// pi cuts a widget at ten lines.
const WIDGET_ITEMS = 8;
// Someone who has just emptied the editor is probably still typing.
const QUIET_MS = 1000;
// Plain, and in the kitty keyboard protocol.
const ESCAPE = /^\x1b(\[27(;\d+(:[12])?)?u)?$/;

/** @param {Context} ctx */
export function isHeadless(ctx) {
  return ctx.mode === "print" || ctx.mode === "json";
}

/** @param {Context} ctx @param {string} text @param {"info" | "warning"} level */
export function notice(ctx, text, level) {
  if (!ctx.hasUI) process.stderr.write(`heeler: ${printable(text).replaceAll("\n", " ")}\n`);
  else ctx.ui.notify(`heeler: ${printable(text)}`, level);
}

/** @param {Todo[]} todos */
export function lines(todos) {
  return todos.map(
    ({ id, title, status }) => `${MARKS[status]} ${id}. ${printable(title).replaceAll("\n", " ")}`,
  );
}

/** Returns a function that draws the footer and the widget, each only when it has changed.
 * @param {Context} ctx */
export function painter(ctx) {
  const drawn = { footer: "", widget: "" };
  return (/** @type {Session} */ session) => {
    if (!ctx.hasUI) return;
    const footer = session.view?.footer ?? "heeler detached";
    const widget = around(session.view?.todos ?? []);
    if (footer !== drawn.footer) ctx.ui.setStatus("heeler", footer || undefined);
    if (widget.join("\n") !== drawn.widget) ctx.ui.setWidget("heeler", widget.length ? widget : undefined);
    Object.assign(drawn, { footer, widget: widget.join("\n") });
  };
}

/** The part of a long list that is around the first open item.
 * @param {Todo[]} todos */
function around(todos) {
  const current = todos.findIndex(({ status }) => status !== "done" && status !== "cancelled");
  const start = Math.max(0, Math.min(current - 1, todos.length - WIDGET_ITEMS));
  const after = todos.length - start - WIDGET_ITEMS;
  const shown = lines(todos.slice(start, start + WIDGET_ITEMS));
  return [...(start ? [`… ${start} above`] : []), ...shown, ...(after > 0 ? [`… ${after} more`] : [])];
}

export class Keyboard {
  /** When Escape was last pressed. */
  escapedAt = 0;
  #ctx;
  /** @type {NodeJS.Timeout | undefined} */
  #quiet;
  #unsubscribe;
  /** @type {any} */
  #tui;
  #wasInSelector = false;

  /** @param {Context} ctx @param {() => Session} session */
  constructor(ctx, session) {
    this.#ctx = ctx;
    // Only a widget is handed the TUI, which knows what has the keyboard.
    ctx.ui.setWidget("heeler-focus", (tui) => ((this.#tui = tui), { render: () => [], invalidate() {} }));
    if (this.#tui) ctx.ui.setWidget("heeler-focus", undefined);
    const pressed = (/** @type {string} */ key) => {
      const { draft, dialog } = session().memory.presence;
      // An Escape may only be closing a dialog or the autocomplete list.
      const closing = dialog || this.inSelector() || this.#focused()?.isShowingAutocomplete?.();
      if (ESCAPE.test(key) && !closing) {
        this.escapedAt = Date.now();
        if (ctx.isIdle()) void session().escape();
      }
      if (!draft) session().presence({ draft: true });
      clearTimeout(this.#quiet);
      this.#quiet = setTimeout(() => {
        this.#quiet = undefined;
        safely(() => {
          const selector = this.inSelector();
          const change = selector === this.#wasInSelector ? {} : { dialog: selector };
          this.#wasInSelector = selector;
          session().presence({ draft: this.hasDraft(), ...change });
        });
      }, QUIET_MS).unref();
    };
    this.#unsubscribe = ctx.ui.onTerminalInput((key) => void safely(() => isKey(key) && pressed(key)));
  }

  hasDraft() {
    return this.#quiet !== undefined || this.#ctx.ui.getEditorText().trim() !== "";
  }

  /** pi's own selectors, such as /tree and /model, fire no event. They take the editor's focus. */
  inSelector() {
    const focused = this.#focused();
    return Boolean(focused) && typeof focused.getText !== "function";
  }

  /** In the TUI an abort moves queued text into the editor. Returns it, unless it joined a draft.
   * @param {() => void} abort */
  takeBack(abort) {
    const hadDraft = this.hasDraft();
    abort();
    const text = hadDraft ? "" : this.#ctx.ui.getEditorText();
    if (text) this.#ctx.ui.setEditorText("");
    return text;
  }

  #focused() {
    return this.#tui?.getFocusedComponent?.();
  }

  close() {
    clearTimeout(this.#quiet);
    this.#unsubscribe();
  }
}

/** Not the terminal's own reports of focus, size, colours and the like.
 * @param {string} data */
function isKey(data) {
  return !/^\x1b(\[[IO]$|\[\?|\[\d+;\d+(;\d+)*[Rt]$|[\]P_])/.test(data);
}
