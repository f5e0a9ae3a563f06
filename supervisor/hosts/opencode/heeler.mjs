// The server plugin, for both versions: OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
import { server } from "./v1/plugin.mjs";
import { setup } from "./v2/plugin.mjs";

export default { id: "heeler", server, setup };
