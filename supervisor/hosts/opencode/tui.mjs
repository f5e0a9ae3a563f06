// See index.mjs.
export { default } from "./keyboard.mjs";
