// Made from the schema by `python -m tests.kit.generate`. Don't edit it.
export const PROTOCOL = 1;
export const SIZES = {
  PROMPT_CHARS: 4000,
  TEXT_CHARS: 16000,
  TAIL_MESSAGES: 40,
  TAIL_CHARS: 6000,
  NAME_CHARS: 200,
  SUMMARY_CHARS: 500,
  RESULT_CHARS: 64000,
  STREAM_CHARS: 4000,
  ARGUMENT_CHARS: 500000,
  ARGUMENT_DEPTH: 12,
  SKILL_BYTES: 262144,
  SKILL_CHARS_PER_CALL: 600000,
  CHECK_OUTPUT_CHARS: 8000,
  LOOK_FILES: 500,
  PATH_CHARS: 1000,
  LOOK_COMMITS: 20,
  LOOK_SECONDS: 10,
};

/** @typedef {{reason: string, silent?: boolean, id?: number}} Abort */
/** @typedef {{name: string, cwd?: string, can?: Array<string>, headless?: boolean, project?: string, branch?: string, zone?: string, resume?: string, leaves?: Array<string>, pane?: string, stand_in?: boolean, ungated?: boolean, holds_stops?: boolean | null}} Agent */
/** @typedef {{role: "judge_prompt" | "settings", path: string, text: string}} AgentFile */
/** @typedef {{approved?: boolean | null, reason?: string}} Approval */
/** @typedef {{plan: string, id?: string}} Approve */
/** @typedef {{protocol: number, session: string, agent: Agent, snapshot?: Snapshot, files?: Array<AgentFile>, options?: Record<string, string>, started?: number | null}} Attach */
/** @typedef {{id: number}} Cancel */
/** @typedef {{code?: number | null, output?: string, skipped?: boolean}} CheckResult */
/** @typedef {{todos?: Array<Todo>, nextId?: number, skippedRules?: Array<SkippedRule>}} Checklist */
/** @typedef {{question: string, text: string, id?: number}} Choose */
/** @typedef {{name: "approve" | "cancel" | "clear" | "dismiss" | "max-cost" | "max-tokens" | "off" | "on" | "pause" | "reject" | "reply" | "resume" | "send" | "skip", text?: string, about?: string | null}} Command */
/** @typedef {{id: string, subject: string}} Commit */
/** @typedef {{stop: string, id?: number}} CompactHistory */
/** @typedef {{system: string, text: string, provider?: string, model?: string}} Complete */
/** @typedef {{text: string, tokens?: number}} Completion */
/** @typedef {{files?: Array<AgentFile>}} Configure */
/** @typedef {{target: string, sent: boolean, problem: string}} Delivery */
/** @typedef {{reason: string, retry?: boolean}} Detach */
/** @typedef {{problem?: string}} Done */
/** @typedef {{text: string, why: string}} Dropped */
/** @typedef {{}} Empty */
/** @typedef {{killed?: boolean, revive?: boolean, unstarted?: boolean, after?: string, obstacle?: string, failure?: string, by_hand?: boolean}} Ended */
/** @typedef {{}} Escape */
/** @typedef {{path: string, digest?: string, changed_at?: number, added?: number, removed?: number, uncommitted?: boolean}} File */
/** @typedef {{change?: "branched" | "compacted", checklist?: Checklist | null, skills?: Array<string>, plan_hidden?: boolean}} History */
/** @typedef {{elsewhere?: boolean}} Input */
/** @typedef {{signal?: string}} Leaving */
/** @typedef {{base?: string | null, watched?: string, skipped?: Array<string>}} Look */
/** @typedef {{role: string, text: string}} Message */
/** @typedef {{id: string, total?: Usage}} Meter */
/** @typedef {{provider?: string, id?: string, endpoint?: string, account?: string}} Model */
/** @typedef {{text: string, level?: "info" | "warning"}} Notice */
/** @typedef {{code?: string}} NotifyTest */
/** @typedef {{hidden?: boolean, text?: string, chars?: number}} Output */
/** @typedef {{draft?: boolean, dialog?: boolean, text?: string, options?: Array<string>, question?: string}} Presence */
/** @typedef {{origin: "agent" | "heeler" | "human", text?: string, model?: Model, guided?: boolean, can_plan?: boolean, skills?: Array<string>, mode?: string}} Prompt */
/** @typedef {{model: Model, windows: Array<Window>}} Quota */
/** @typedef {{block?: string, await_result?: boolean, send_text?: boolean, watch_tree?: boolean, text?: string, refused?: boolean, checklist?: Checklist | null, skills?: Array<string>, read?: Array<string>, append?: string}} Reply */
/** @typedef {{priced?: boolean}} Request */
/** @typedef {{until: number, error?: string, resets_at?: number | null}} Retrying */
/** @typedef {{stop: string, command: string, timeout_seconds: number, changed_since?: number}} RunCheck */
/** @typedef {{stop: string, text: string, origin?: "heeler" | "human", id?: number}} Send */
/** @typedef {{stop: string, model: string, current: string, id?: number}} SetModel */
/** @typedef {{problem?: string, at?: number, no_repository?: string, head?: string, branch?: string, commits?: Array<Commit>, commit_count?: number, files?: Array<File>, partial?: boolean}} Sight */
/** @typedef {{name: string, path: string, hidden?: boolean, text?: string | null, error?: string | null, tool?: string, loaded?: boolean}} Skill */
/** @typedef {{rule: string, reason?: string}} SkippedRule */
/** @typedef {{history?: History | null, model?: Model, presence?: Presence, busy?: boolean, stop?: Stop | null, braked?: boolean | null, enabled?: boolean | null, locked?: boolean, again?: boolean, missed?: boolean, prompted?: boolean, request?: string, nudges?: number, meter?: Meter | null, ended?: Ended | null}} Snapshot */
/** @typedef {{id: string, reason?: string, text?: string, error?: string, headers?: Record<string, string>, tail?: Array<Message>, model?: Model, at?: number | null, open?: boolean, refused?: boolean, queued?: boolean, background?: boolean, handled_by?: string, punctual?: boolean, resets_at?: number | null, planning?: boolean, question?: string, options?: Array<string>, blind?: string, status?: number, error_kind?: string, retryable?: boolean, compaction_off?: boolean, mode?: string}} Stop */
/** @typedef {{checklist: Checklist, archived?: boolean}} Store */
/** @typedef {{code: string, deliveries: Array<Delivery>, answered: boolean}} Tested */
/** @typedef {{id: number, title: string, status: Status}} Todo */
/** @typedef {{name: string, kind?: "lookup" | "other" | "plan" | "todo" | "write", digest?: string, summary?: string}} ToolCall */
/** @typedef {{call: ToolCall, ok?: boolean, digest?: string, refused?: boolean, said?: string | null, text?: string | null, seconds?: number | null, tree_before?: string, tree?: string}} ToolResult */
/** @typedef {{tool: "plan" | "task_todo", arguments?: unknown, skills?: Array<Skill>, room?: number}} ToolUse */
/** @typedef {{ok?: boolean, tokens?: number, meter?: Meter | null, quota?: Quota | null}} Turn */
/** @typedef {{input?: number, cache_read?: number, cache_write?: number, output?: number, cost?: number | null, estimate?: boolean}} Usage */
/** @typedef {{meter?: Meter | null, quota?: Quota | null, unmetered?: Usage | null}} Used */
/** @typedef {{passing?: string, stored?: boolean, footer?: string, todos?: Array<Todo>, braked?: boolean, approval?: "next" | "none" | "now", open_window?: number, patience?: number, steering?: boolean, capped?: boolean, settled?: boolean}} View */
/** @typedef {{protocol: number, version: string, pid: number, knows_facts?: boolean}} Welcome */
/** @typedef {{minutes: number, used_percent: number, resets_at: number}} Window */
/** @typedef {"blocked" | "cancelled" | "done" | "in_progress" | "pending"} Status */
