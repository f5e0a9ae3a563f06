"""Version 2 lets a session outlive its agent: a row says how it was started and what is left.

Unstall's saved state changes shape too. Agents wait for the daemon to start, so a row keeps its old
state until it is loaded. This works on plain JSON, since the structs will move on.
"""

import json
import sqlite3
from typing import Any

from actors.standing.labels import names

STATEMENTS = (
    "ALTER TABLE sessions ADD COLUMN origin TEXT",  # JSON: an Origin. NULL in a row of version 1.
    "ALTER TABLE sessions ADD COLUMN due INTEGER NOT NULL DEFAULT 0",  # a new daemon has to load it
    "ALTER TABLE sessions ADD COLUMN needy INTEGER NOT NULL DEFAULT 0",  # it is in the inbox
    "CREATE INDEX sessions_due ON sessions (id) WHERE due",
    "CREATE INDEX sessions_needy ON sessions (id) WHERE needy",
    """CREATE TABLE names (
        session TEXT NOT NULL,
        name TEXT NOT NULL,     -- what a command may call it
        since REAL NOT NULL,
        PRIMARY KEY (session, name)
    ) WITHOUT ROWID""",
)
ENDED_BADLY = ("needs_you", "gave_up", "failed_check", "unsupervised")

Json = dict[str, Any]


def migrate(database: sqlite3.Connection) -> None:
    for statement in STATEMENTS:
        database.execute(statement)
    marks, called = [], []
    for id, updated, text in database.execute("SELECT id, updated, summary FROM sessions"):
        try:
            summary = json.loads(text)
            left = summary["state"] in ("working", "waiting", *ENDED_BADLY) and not _quit(summary)
            called += [(id, name, updated) for name in names(summary)]
            if left or summary["attached"]:
                marks.append((summary["attached"], left, id))
        except (ValueError, KeyError, TypeError):
            continue  # version 1 couldn't read this row either, and it stays as it is
    database.executemany("UPDATE sessions SET due = ?, needy = ? WHERE id = ?", marks)
    database.executemany("INSERT INTO names VALUES (?, ?, ?)", sorted(called))
    database.execute("CREATE INDEX names_by_name ON names (name, since)")


def row(summary_text: str, state_text: str) -> tuple[str, str]:
    """The state and the origin of a row that version 1 wrote."""
    summary, state = json.loads(summary_text), json.loads(state_text)
    state["unstall"] = _unstall(state["unstall"], _quit(summary))
    state["gate"]["unstall_switch"] = state["unstall"]["controls"]["switch"]
    if state["todo"]["proposal"]:
        state["todo"]["proposal"]["id"] = "before"
    return json.dumps(state), json.dumps(_origin(summary))


def _quit(summary: Json) -> bool:
    return bool(summary["exited"] and not summary["headless"])


def _origin(summary: Json) -> Json:
    agent = {key: summary[key] for key in ("cwd", "headless", "project", "branch", "resume")}
    options = {"HEELER_NAME": summary["name"], "HEELER_RUN": summary["run"]}
    return {"agent": {"name": summary["agent"], **agent}, "options": options}


def _unstall(old: Json, quit: bool) -> Json:
    counts, stop, errors = old["tally"], old["stop"], old["trouble"]
    controls = {"escaped": counts.pop("braked"), "unanswered": counts.pop("unanswered")}
    controls |= {"paused": old["paused"], "switch": old["enabled"], "presence": old["presence"]}
    counts |= {
        "nudged": old["nudged"],
        "progressed": old["nudged"] and not old["awaiting_progress"],
    }
    if errors:
        errors["previous"] = errors.pop("error")
    phase = _phase(old["phase"], stop, old["decision"])
    return {key: old[key] for key in ("since", "decision", "finding", "model")} | {
        "phase": phase,
        "dismissed": quit,
        "stop_id": stop["id"] if stop else "",
        "counts": counts,
        "controls": controls,
        "errors": errors,
        "fallback": old["detour"],
        "unchecked_since": 0 if phase.get("need") == "failed_check" else None,
    }


def _phase(old: Json, stop: Json | None, decision: str) -> Json:
    match old:
        case {"type": "Working"}:
            in_tool, streaming = old["doing"] == "tool", old["doing"] == "model"
            times = {"since": old["since"], "alarm": old["alarm"]}
            return {
                "type": "Working",
                **times,
                "streaming": streaming,
                "calls": int(in_tool),
                "call": old["tool"],
            }
        case {"type": "Idle", "outcome": "failed_check"}:
            return {
                "type": "Holding",
                "stop": stop,
                "id": "before",
                "need": "failed_check",
                "reason": decision,
            }
        case {"type": "Holding"}:
            return old | {"stop": stop, "id": "before"}
        # Version 1 saved a reply in flight as a nudge, which must not be sent in its place.
        case {"type": "Acting"} if stop is None or decision.startswith("the human sent"):
            reason = f"{decision}, which may not have arrived"
            return {
                "type": "Holding",
                "stop": stop,
                "id": "before",
                "need": "stall",
                "reason": reason,
            }
    return old | {"stop": stop}
