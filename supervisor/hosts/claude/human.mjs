// What the human does at the terminal: Escape, drafts, dialogs and /heeler.
import { mod } from "./mod.mjs";

let presence = { draft: false, dialog: false };

/** @param {import("./mod.mjs").On} on */
export function watchHuman(on) {
  on("session.stop", (_, e, next) => {
    mod.epoch++;
    if (mod.run.turn) mod.run.escaped = true;
    else mod.pipe?.tell("escape");
    return next(e);
  });

  // At an idle prompt, Escape is no `session.stop`.
  on("ui.key", { component: "Prompt", key: "escape" }, (_, e, next) => {
    if (mod.run.turn) return next(e);
    mod.epoch++;
    mod.pipe?.tell("escape");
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
    report({ dialog: e.status === "waiting" });
    return next(e);
  });

  on("command.run", { command: "heeler" }, async (_, e) => {
    const text = await mod.pipe?.ask("slash", { line: e.args });
    return { text: text ?? "heeler is not connected.", isTextDisplayOnly: true };
  });
}

/** @param {{draft?: boolean, dialog?: boolean}} change */
function report(change) {
  presence = { ...presence, ...change };
  mod.pipe?.tell("presence", presence);
}
