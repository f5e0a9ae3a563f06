// What the human does at the terminal: Escape, drafts, dialogs and /heeler.
import { SIZES } from "../kit/protocol.mjs";
import { mod } from "./mod.mjs";

/** `dialog` is Claude Code's word for what it waits on. */
let presence = { draft: false, dialog: "" };

/** @param {import("./mod.mjs").On} on */
export function watchHuman(on) {
  on("session.stop", (_, e, next) => {
    if (mod.run.turn) mod.run.escaped = true;
    escape();
    return next(e);
  });

  // At an idle prompt, Escape is no `session.stop`.
  on("ui.key", { component: "Prompt", key: "escape" }, (_, e, next) => {
    escape();
    return next(e);
  });

  on("prompt.edit", async (_, e, next) => {
    const box = await next(e);
    report({ draft: box.text !== "" });
    return box;
  });

  on("prompt.change", (_, e, next) => {
    report({ draft: e.text !== "" });
    return next(e);
  });

  on("session.state", (_, e, next) => {
    report({ dialog: e.waitingFor ?? "" });
    return next(e);
  });

  on("command.run", { command: "heeler" }, async (_, e) => {
    const text = await mod.pipe?.ask("slash", { line: e.args });
    return { text: text ?? "heeler is not connected.", isTextDisplayOnly: true };
  });
}

/** In a turn, the stop tells of it. */
function escape() {
  if (mod.run.turn) return;
  mod.epoch++;
  mod.pipe?.tell("escape");
}

/** One dialog can follow another without a change of state, so this is also called with no change.
 * @param {Partial<typeof presence>} [change] */
export function report(change) {
  if (!change && !presence.dialog) return;
  const { draft, dialog } = (presence = { ...presence, ...change });
  const [call] = ["permission prompt", "input needed"].includes(dialog) ? mod.asks.values() : [];
  mod.pipe?.tell("presence", { draft, dialog: Boolean(dialog), ...(call && asked(call)) });
}

/** Claude Code doesn't tell a mod what a permission prompt offers.
 * @param {{tool: string, input: any, tool_use_id: string}} call */
function asked({ tool, input, tool_use_id: id }) {
  const call = `${tool} ${JSON.stringify(input).slice(0, SIZES.SUMMARY_CHARS)}`;
  if (tool !== "AskUserQuestion") return { text: `Allow ${call}?` };
  const questions = /** @type {{question: string, options?: {label: string}[]}[]} */ (input.questions);
  const options = questions.flatMap((one) => one.options ?? []).map((option) => option.label);
  // Which of several open calls has the screen can't be told.
  const question = mod.choices.has(id) && mod.asks.size === 1 ? id : "";
  return { text: questions.map((one) => one.question).join("\n"), options, question };
}

/** Shows the model's question, which the human may also answer from outside. A hook that returns
 * closes the dialog beneath it.
 * @param {{tool_use_id: string, questions: any}} call @param {any} next */
export function ask(call, next) {
  const { tool_use_id: id, questions } = call;
  if (questions?.length !== 1) return next(call);
  const chosen = new Promise((resolve) => mod.choices.set(id, resolve)).then((text) => ({
    result: { questions, answers: { [questions[0].question]: text } },
  }));
  return Promise.race([next(call), chosen]).finally(() => mod.choices.delete(id));
}
