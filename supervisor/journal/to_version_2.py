"""Version 2 lets a session outlive its agent: a row says how it was started and what is left.

Unstall's saved state changes shape too. This works on plain JSON, since the structs will move on.
"""

import json
import sqlite3
from typing import Any

COLUMNS = (
    "origin TEXT NOT NULL DEFAULT '{}'",  # JSON: an Origin
    "due INTEGER NOT NULL DEFAULT 0",  # a daemon that starts has to load it
    "needy INTEGER NOT NULL DEFAULT 0",  # it is in the inbox
)
ENDED_BADLY = ("needs_you", "gave_up", "failed_check", "unsupervised")

Json = dict[str, Any]


def migrate(database: sqlite3.Connection) -> None:
    for column in COLUMNS:
        database.execute(f"ALTER TABLE sessions ADD COLUMN {column}")
    for mark in ("due", "needy"):
        database.execute(f"CREATE INDEX sessions_{mark} ON sessions (id) WHERE {mark}")
    for (id,) in database.execute("SELECT id FROM sessions").fetchall():
        row = database.execute("SELECT summary, state FROM sessions WHERE id = ?", (id,)).fetchone()
        try:
            summary, state = map(json.loads, row)
            quit = summary["exited"] and not summary["headless"]
            state["unstall"] = _unstall(state["unstall"], quit)
            state["gate"]["unstall_switch"] = state["unstall"]["controls"]["switch"]
            if state["todo"]["proposal"]:
                state["todo"]["proposal"]["id"] = "before"
            under_way = summary["state"] in ("working", "waiting")
            needy = not quit and (under_way or summary["state"] in ENDED_BADLY)
            values = json.dumps(state), json.dumps(_origin(summary)), summary["attached"], needy
        except (ValueError, KeyError, TypeError):
            continue  # version 1 couldn't read this row either, and it stays as it is
        update = "UPDATE sessions SET state = ?, origin = ?, due = ?, needy = ? WHERE id = ?"
        database.execute(update, (*values, id))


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
