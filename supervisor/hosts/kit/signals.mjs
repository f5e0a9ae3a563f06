// Agents say the same goodbye whether the human quit or their terminal died. The signal tells which.
import { shared } from "./shared.mjs";

/** Starts watching, if nothing in this process has. `name` is the signal that has come, or "". */
export function endingSignal() {
  return shared("signal", () => {
    const ending = { name: "" };
    for (const name of /** @type {const} */ (["SIGHUP", "SIGTERM", "SIGINT"])) {
      // It is removed before it runs, so the agent's own handlers find things as they left them.
      process.prependOnceListener(name, () => {
        ending.name = name;
        if (process.listenerCount(name) === 0) process.kill(process.pid, name);
      });
    }
    return ending;
  });
}
