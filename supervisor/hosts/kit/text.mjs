// Makes text from an agent safe to send and to show.
import { hash } from "node:crypto";
import { SIZES } from "./protocol.mjs";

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
    if (depth >= SIZES.ARGUMENT_DEPTH) return null;
    if (Array.isArray(item)) return item.map((inner) => prune(inner, depth + 1));
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [key, prune(inner, depth + 1)]));
  };
  const pruned = prune(value ?? null, 0);
  return JSON.stringify(pruned).length > SIZES.ARGUMENT_CHARS ? null : pruned;
}

/** @param {string | Buffer} data */
export function digest(data) {
  return hash("sha1", data).slice(0, 16);
}

/** @param {string} name @param {import("./protocol.mjs").ToolCall["kind"]} kind @param {unknown} input */
export function toolCall(name, kind, input) {
  const json = JSON.stringify(input) ?? "";
  return {
    name: name.slice(0, SIZES.NAME_CHARS),
    kind,
    digest: digest(name + json),
    summary: json.slice(0, SIZES.SUMMARY_CHARS),
  };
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

/** A message as a stop's tail has it: its prose, then a line for each call.
 * @param {string} role @param {string} prose @param {[name: string, input: unknown][]} [calls] */
export function tailMessage(role, prose, calls = []) {
  const lines = calls.map(([name, input]) => `[${name} ${JSON.stringify(input ?? {}).slice(0, 200)}]`);
  return { role, text: [prose, ...lines].filter(Boolean).join("\n") };
}

/** Those that may say when a limit lifts. No other header leaves the agent.
 * @param {Record<string, string>} [headers] */
export function limitHeaders(headers = {}) {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => /retry|rate-?limit|reset/i.test(name)),
  );
}

/** A result's text, unless it holds more than text, such as an image.
 * @param {string | {type: string, text?: string}[]} [content] */
export function onlyText(content = "") {
  if (typeof content === "string") return content;
  return content.every(({ type }) => type === "text")
    ? content.map(({ text }) => text).join("\n")
    : undefined;
}
