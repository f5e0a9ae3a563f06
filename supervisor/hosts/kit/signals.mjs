// Agents say the same goodbye whether the human quit or their terminal died. The signal tells which.
import { isatty } from "node:tty";
import { shared } from "./shared.mjs";

const STDIN = 0;

/** Starts watching, if nothing in this process has. `name` is the signal that has come, or "". */
export function endingSignal() {
  return shared("signal", () => {
    const hadTerminal = isatty(STDIN);
    let received = "";
    for (const name of /** @type {const} */ (["SIGHUP", "SIGTERM", "SIGINT"])) {
      // It is removed before it runs, so the agent's own handlers find things as they left them.
      process.prependOnceListener(name, () => {
        received = name;
        if (process.listenerCount(name) === 0) process.kill(process.pid, name);
      });
    }
    return {
      // An agent may find its terminal dead, and begin to exit, before SIGHUP has arrived.
      get name() {
        return received || (hadTerminal && !isatty(STDIN) ? "SIGHUP" : "");
      },
    };
  });
}
