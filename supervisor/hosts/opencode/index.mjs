// `heeler run` names this folder to OpenCode 2, which looks in it for `index` and `tui`.
export { default } from "./heeler.mjs";
