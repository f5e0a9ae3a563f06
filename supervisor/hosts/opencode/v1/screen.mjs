// The server plugin's end of the channel from the TUI plugin.
import { CHANNEL } from "./keyboard.mjs";

export const screen = {
  /** This process has a TUI whose keys heeler sees. */
  seen: false,

  /** Returns a function that stops watching.
   * @param {(report: import("./keyboard.mjs").Report) => void} listener */
  watch(listener) {
    const channel = new BroadcastChannel(CHANNEL);
    channel.onmessage = (/** @type {any} */ { data }) => {
      if (!data.presence) return; // another folder's question
      screen.seen = true;
      listener(data);
    };
    channel.postMessage({});
    return () => channel.close();
  },
};
