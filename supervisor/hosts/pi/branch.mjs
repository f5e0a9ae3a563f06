// Reads pi's session entries: the list, the skills in view, and how the last run ended.
import { tailMessage } from "../kit/text.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */
/** @typedef {import("../kit/session.mjs").Checklist} Checklist */

// The first is the name that pi-task-orientation uses, so its sessions carry on.
export const ARCHIVE_ENTRY = "todo-archive";
export const LIST_ENTRY = "heeler-todos";

const STATUSES = ["pending", "in_progress", "blocked", "done", "cancelled"];
const TAIL_ENTRIES = 60;

/** @param {Context} ctx @returns {import("../kit/session.mjs").History} */
export function history(ctx) {
  const checklist = lastChecklist(ctx.sessionManager.getBranch());
  const visible = ctx.sessionManager.buildContextEntries().flatMap(messageOf);
  const skills = visible.flatMap((message) => {
    if (message.role === "user") return manualSkills(textOf(message));
    const names = isOurs(message) && message.details?.loadedSkills;
    return Array.isArray(names) ? names.map(String) : [];
  });
  const planInView = visible.some(
    (message) => isOurs(message) && message.toolName === "plan" && !message.isError,
  );
  return { checklist, skills, plan_hidden: checklist.todos.length > 0 && !planInView };
}

/** The skills that `/skill:name` has expanded into a prompt.
 * @param {string} text */
export function manualSkills(text) {
  return [...text.matchAll(/^<skill name="([^"]+)" location="/gm)].map((match) => match[1]);
}

/** `hidden` means that pi took the last reply out of the context, to retry or to compact.
 * @param {Context} ctx */
export function ending(ctx) {
  const entries = ctx.sessionManager.getBranch().slice(-TAIL_ENTRIES);
  const last = entries.findLast((entry) => ["assistant", "user"].includes(messageOf(entry)[0]?.role));
  const message = last && messageOf(last).find(({ role }) => role === "assistant");
  return {
    // With no reply to the prompt, it was another extension that ended the run.
    reason: String(message?.stopReason ?? "cancelled"),
    text: message ? textOf(message) : "",
    error: String(message?.errorMessage ?? ""),
    retryable: wasRetried(entries),
    tail: entries.flatMap(messageOf).flatMap(summary),
    hidden: entries.some((entry) => entry.type === "context_edit" && entry.targetId === last?.id),
  };
}

/** pi has no event for its verdict on an error. But it retried one that stands twice in a row.
 * @param {any[]} entries */
function wasRetried(entries) {
  const steps = entries.filter(({ type }) => type === "message" || type === "compaction");
  const [before, last] = steps.slice(-2).map((entry) => entry.message?.errorMessage);
  return Boolean(last) && before === last;
}

/** The model's replies, less those that failed and those that pi took back to ask again: the model
 * can't see these, and so says it all anew. `ends` marks one that nothing has followed.
 * @param {Context} ctx */
export function replies(ctx) {
  const entries = ctx.sessionManager.getBranch();
  const hidden = new Set(
    entries.map((entry) => entry.type === "context_edit" && !entry.replacement && entry.targetId),
  );
  const shown = entries.filter((entry) => messageOf(entry).length && !hidden.has(entry.id));
  return shown.flatMap((entry) => {
    const [message] = messageOf(entry);
    if (message.role !== "assistant" || ["error", "aborted"].includes(message.stopReason)) return [];
    return [
      { id: entry.id, text: textOf(message), reason: message.stopReason, ends: entry === shown.at(-1) },
    ];
  });
}

/** @param {{content?: any}} message @returns {string} */
export function textOf({ content }) {
  if (!Array.isArray(content)) return String(content ?? "");
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/** @param {any} message */
function summary(message) {
  if (!["user", "assistant", "toolResult"].includes(message.role)) return [];
  const blocks = Array.isArray(message.content) ? message.content : [];
  const calls = blocks.flatMap((/** @type {any} */ block) =>
    block.type === "toolCall" ? [[block.name, block.arguments]] : [],
  );
  return [tailMessage(message.role === "toolResult" ? "tool" : message.role, textOf(message), calls)];
}

/** @param {any[]} entries @returns {Checklist} */
function lastChecklist(entries) {
  for (const entry of entries.toReversed()) {
    if (entry.type === "custom" && entry.customType === ARCHIVE_ENTRY) break;
    const stored =
      entry.customType === LIST_ENTRY ? entry.data : isOurs(entry.message) && entry.message.details;
    if (Array.isArray(stored?.todos)) return repaired(stored);
  }
  return { todos: [] };
}

/** Session files are edited by hand and by other extensions; an odd one must still attach.
 * @param {{todos: any[], nextId?: unknown, skippedRules?: unknown}} stored @returns {Checklist} */
function repaired({ todos, nextId, skippedRules }) {
  const number = (/** @type {unknown} */ value, /** @type {number} */ otherwise) =>
    Number.isSafeInteger(Number(value)) && Number(value) > 0 ? Number(value) : otherwise;
  const text = (/** @type {unknown} */ value) => String(value ?? "").slice(0, 500);
  const rules = Array.isArray(skippedRules) ? skippedRules.slice(0, 50) : [];
  return {
    todos: todos.slice(0, 200).map((todo, index) => ({
      id: number(todo?.id, index + 1),
      title: text(todo?.title),
      status: STATUSES.includes(todo?.status) ? todo.status : "pending",
    })),
    nextId: number(nextId, todos.length + 1),
    skippedRules: rules.map((rule) => ({ rule: text(rule?.rule), reason: text(rule?.reason) })),
  };
}

/** @param {any} entry @returns {any[]} */
function messageOf(entry) {
  return entry.type === "message" ? [entry.message] : [];
}

/** @param {any} message */
function isOurs(message) {
  return message?.role === "toolResult" && (message.toolName === "plan" || message.toolName === "task_todo");
}
