// Makes text from an agent safe to send and to show.
import { createHash } from "node:crypto";

const MAX_DEPTH = 12;
const MAX_ARGUMENT_CHARS = 500_000;

/** JSON in which every string is valid Unicode, since a cut can split a surrogate pair.
 * @param {unknown} value */
export function encode(value) {
  const json = JSON.stringify(value);
  // JSON.stringify escapes a surrogate only when it stands alone.
  return json.includes("\\ud")
    ? json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (m) => (m.length > 2 ? "\ufffd" : m))
    : json;
}

/** A model's arguments, cut to a depth and size that the daemon takes.
 * @param {unknown} value */
export function bounded(value) {
  /** @type {(value: unknown, depth: number) => unknown} */
  const prune = (item, depth) => {
    if (item === null || typeof item !== "object") return item;
    if (depth > MAX_DEPTH) return null;
    if (Array.isArray(item)) return item.map((inner) => prune(inner, depth + 1));
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [key, prune(inner, depth + 1)]));
  };
  const pruned = prune(value ?? null, 0);
  return JSON.stringify(pruned).length > MAX_ARGUMENT_CHARS ? null : pruned;
}

/** @param {string} text */
export function digest(text) {
  return createHash("sha1").update(text).digest("hex").slice(0, 16);
}

/** @param {string} name @param {string} kind @param {unknown} input */
export function toolCall(name, kind, input) {
  const json = JSON.stringify(input) ?? "";
  return { name: name.slice(0, 200), kind, digest: digest(name + json), summary: json.slice(0, 500) };
}

/** Without control characters, so that a title can't drive the terminal.
 * @param {string} text */
export function printable(text) {
  return text.replace(/[\u0000-\u0009\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, " ");
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}
