// The TUI plugin, for both versions: OpenCode 1 calls `tui`, and OpenCode 2 calls `setup`.
import { tui } from "./v1/keyboard.mjs";
import { setup } from "./v2/keyboard.mjs";

export default { id: "heeler.keyboard", tui, setup };
