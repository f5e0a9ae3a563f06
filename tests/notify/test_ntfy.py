"""Both ways, through the real ntfy server."""

import json
import sys
from contextlib import closing

import pytest

from tests.harness.ntfy import Ntfy, code_in, labels
from tests.harness.waiting import wait_until

KEY = "sk-ant-api03-" + "a1B2" * 12
ERROR = {"reason": "error", "error": "402 Insufficient Balance", "model": {"provider": "acme"}}
DIALOG = {"dialog": True, "text": "Which?", "options": ["a", "SORT_KEY=created"], "question": "q1"}


def sent(wire):
    return [(order["text"], order["origin"]) for order in wire.got("send")]


def drained(ntfy, home):
    """Returns once the daemon has heard all that was posted so far."""
    before = home.daemon_log().count("answers nothing")
    ntfy.type("the end")
    wait_until(lambda: home.daemon_log().count("answers nothing") > before, home.story)


def test_a_button_answers_once_and_the_phone_is_told(ntfy, home, ask):
    home.serve()
    wire = ask("Which cache shall I use?\n\n1. Redis\n2. Memcached\n3. SQLite\n4. None")
    message = ntfy.wait_for("s1 asks")
    assert labels(message) == ["1. Redis", "2. Memcached", "3. SQLite"]
    assert message["message"].startswith("test: Add a cache\nWhich cache shall I use?\n1. Redis")
    assert "4. None" in message["message"]
    for label in ("2. Memcached", "2. Memcached", "1. Redis"):
        ntfy.tap(message, label)
    told = ntfy.wait_for("Delivered: “2. Memcached”")
    assert (told["sequence_id"], labels(told)) == (message["sequence_id"], [])
    drained(ntfy, home)
    assert sent(wire) == [("2. Memcached", "human")]


def test_typed_words_need_the_code(ntfy, home, ask):
    home.serve()
    wire = ask()
    code = code_in(ntfy.wait_for("s1 asks"))
    for text in ("use Redis", "zzzzzz use Redis", code, f"{code}/3", f"x{code} use Redis"):
        ntfy.type(text)
    ntfy.type(f"{code.capitalize()}: neither, 用 $(SQLite)\nplease")
    ntfy.wait_for("Delivered")
    assert sent(wire) == [("neither, 用 $(SQLite)\nplease", "human")]
    assert home.daemon_log().count("answers nothing") == 5
    assert code not in home.daemon_log()


def test_a_question_that_was_answered_elsewhere_is_withdrawn_and_its_button_is_too_late(
    ntfy, home, ask
):
    home.serve()
    wire = ask()
    first = ntfy.wait_for("s1 asks")
    assert home.heeler("reply", "s1", "Redis").returncode == 0
    assert ntfy.wait_for(event="message_delete")["sequence_id"] == first["sequence_id"]
    wire.tell("prompt", origin="human", text="Redis")
    wire.tell("stop", id="next", text="May I delete the old cache?\n\n1. Yes\n2. No")
    ntfy.wait_for("May I delete")
    ntfy.tap(first, "1. Redis")
    assert ntfy.wait_for("Too late")["sequence_id"] == first["sequence_id"]
    assert sent(wire) == [("Redis", "human")]


@pytest.mark.parametrize(
    ("answer", "result"),
    [("Approve", "approved"), ("Reject", "rejected"), (None, "rejected the plan: too big")],
)
def test_a_plan_is_approved_or_rejected(ntfy, home, connect, answer, result):
    home.serve()
    wire = connect().attach(options={"HEELER_APPROVAL": "ask"})
    wire.prompt("Move the database")
    wire.start_plan("dump it", "drop it")
    message = ntfy.wait_for("wants a plan approved")
    assert labels(message) == ["Approve", "Reject"]
    assert all(words in message["message"] for words in ("Move the database", "drop it"))
    ntfy.tap(message, answer) if answer else ntfy.type(f"{code_in(message)} too big")
    assert wire.response()["result"].get("refused", False) == (answer != "Approve")
    home.wait_for_note("approval", result)
    ntfy.wait_for("Approved." if answer == "Approve" else "Rejected.")


def test_retry_goes_to_every_session_of_an_incident(ntfy, home, ask):
    home.serve()
    wires = [ask("", "a", **ERROR)]
    message = ntfy.wait_for("Insufficient Balance")
    wires.append(ask("", "b", **ERROR))
    assert labels(message) == ["Retry"]
    ntfy.tap(message, "Retry")
    ntfy.wait_for("a: Resumed.\nb: Resumed.")
    wait_until(lambda: [len(sent(wire)) for wire in wires] == [1, 1])


@pytest.mark.parametrize("dismissed", [False, True])
def test_words_reach_only_the_session_that_was_named_and_the_other_is_told_of(
    ntfy, home, ask, dismissed
):
    home.serve()
    named = ask("", "a", **ERROR)
    code = code_in(ntfy.wait_for("Insufficient Balance"))
    joined = ask("", "b", **ERROR)
    if dismissed:
        home.heeler("dismiss", "a")
    ntfy.type(f"{code} start again")
    ntfy.wait_for("Too late" if dismissed else "Delivered")
    assert labels(ntfy.wait_for("heeler: b needs you")) == ["Retry"]
    assert (sent(named), sent(joined)) == ([] if dismissed else [("start again", "human")], [])


def test_a_dialog_gets_its_option_unmasked_and_is_not_asked_about_again(ntfy, home, connect):
    home.serve()
    wire = connect().attach()
    wire.answers["choose"] = {}
    wire.prompt()
    wire.call("presence", **DIALOG)
    ntfy.tap(ntfy.wait_for("Which?"), "SORT_KEY=[secret]")
    assert wire.wait_for("choose")["text"] == "SORT_KEY=created"
    ntfy.wait_for("Delivered")
    drained(ntfy, home)
    assert [bool(labels(event)) for event in ntfy.events()] == [True, False]


def test_more_words_are_called_too_late_once_and_no_secret_is_kept(ntfy, home, ask):
    home.serve()
    tokens = "tk_" + "aB3" * 9 + "xy", "1234567890:AA" + "aB3" * 11
    wire = ask(f"I found {tokens[0]} and /bot{tokens[1]}/ here. Shall I use them?")
    code = code_in(ntfy.wait_for("I found [secret] and /bot[secret]/ here."))
    ntfy.type(f"{code} use {KEY}")
    ntfy.wait_for("Delivered")
    for text in (f"use {KEY}", "no, wait", "no, wait"):
        ntfy.type(f"{code} {text}")
    drained(ntfy, home)
    told = ntfy.wait_for("Delivered: “use [secret]”\nToo late, and not sent: “no, wait”\ntest")
    assert (ntfy.events()[2:], sent(wire)) == ([told], [(f"use {KEY}", "human")])
    assert KEY not in (home.journal.parent / "notifications.json").read_text()


def test_a_permission_prompt_is_shown_and_cannot_be_answered(ntfy, home, connect):
    home.serve()
    wire = connect().attach()
    wire.prompt()
    wire.call("presence", dialog=True, text="Allow rm -rf build?", options=["once", "always"])
    message = ntfy.wait_for("Allow rm -rf build?")
    [code] = json.loads((home.journal.parent / "notifications.json").read_text())["notifications"]
    assert (labels(message), code in json.dumps(message)) == ([], False)
    for text in (f"{code}/1", f"{code} once"):
        ntfy.type(text)
    wait_until(lambda: home.daemon_log().count("answers nothing") == 2)


@pytest.mark.parametrize("label", ["1. Redis", "Retry"])
def test_an_answer_that_the_agent_refuses_is_not_called_delivered(ntfy, home, ask, label):
    home.serve()
    (ask("", **ERROR) if label == "Retry" else ask()).answers["send"] = {
        "problem": "the pipe is shut"
    }
    ntfy.tap(ntfy.wait_for("s1"), label)
    told = ntfy.wait_for("Your answer was not delivered")
    assert ("the pipe is shut" in told["message"], told.get("priority", 3)) == (True, 3)
    wait_until(lambda: sum(bool(labels(event)) for event in ntfy.events()) == 2)


def test_a_restart_and_a_replay_repeat_no_answer_and_an_outage_loses_no_question(ntfy, home, ask):
    daemon = home.serve()
    first = ask(session="first")
    ntfy.tap(ntfy.wait_for("first asks"), "1. Redis")
    ntfy.wait_for("Delivered")
    first.tell("prompt", origin="human", text="1. Redis")
    home.wait_for_note("prompt", "1. Redis")
    first.tell("leave")
    home.wait_for_session(id="first", exited=True)
    ntfy.stop()
    ask(session="brief")
    wait_until(
        lambda: "can't be sent by ntfy: no connection" in home.heeler("status", "--json").stdout
    )
    assert "can't be heard from ntfy" in home.heeler("doctor", "--json").stdout
    home.heeler("dismiss", "brief")
    ask(session="patient")
    wait_until(lambda: "patient" in (home.journal.parent / "notifications.json").read_text())
    daemon.kill()
    daemon.wait()
    ntfy.start()
    home.serve()
    ntfy.wait_for("patient asks")
    drained(ntfy, home)
    assert [e["title"] for e in ntfy.events()] == [
        *["heeler: first asks"] * 2,
        "heeler: patient asks",
    ]
    assert (
        home.notes("reply")
        == ["the human sent: 1. Redis"]
        == [f"the human sent: {t}" for t, _ in sent(first)]
    )
    wait_until(lambda: home.call("status")["notify_problems"] == [])


DIES = """
import os, sys
from supervisor import api
from supervisor.daemon.answers import Answers

real = Answers.pass_on
async def pass_on(self, *arguments):
    if sys.argv[1] == "after":
        await real(self, *arguments)
    os._exit(9)
Answers.pass_on = pass_on
api.serve()
"""


@pytest.mark.parametrize("when", ["before", "after"])
def test_an_answer_arrives_once_though_the_daemon_dies_as_it_passes_it_on(
    ntfy, home, ask, connect, when
):
    daemon = home.serve(sys.executable, "-c", DIES, when)
    wire = ask()
    ntfy.tap(ntfy.wait_for("s1 asks"), "1. Redis")
    assert daemon.wait() == 9
    ntfy.stop()  # so only the daemon's own record has the answer
    home.serve()
    idle = {"again": True, "stop": {"id": "s1-stop"}}
    again = connect().attach(snapshot=idle if when == "before" else {"again": True, "busy": True})
    if when == "before":
        again.wait_for("send")
    ntfy.start()
    ntfy.wait_for("Delivered" if when == "before" else "It had probably been delivered")
    again.call("ping")
    assert sent(wire) + sent(again) == [("1. Redis", "human")]


def test_a_dialogs_answer_waits_for_the_agent_to_attach_again(ntfy, home, connect):
    daemon = home.serve(sys.executable, "-c", DIES, "before")
    wire = connect().attach()
    wire.prompt()
    wire.call("presence", **DIALOG)
    ntfy.tap(ntfy.wait_for("Which?"), "a")
    assert daemon.wait() == 9
    home.serve()
    drained(ntfy, home)
    again = connect().attach(snapshot={"again": True, "busy": True, "presence": DIALOG})
    again.answers["choose"] = {}
    assert again.wait_for("choose")["text"] == "a"
    ntfy.wait_for("Delivered")


def test_words_are_not_repeated_after_a_crash_when_the_same_error_returns(ntfy, home, ask, connect):
    daemon = home.serve(sys.executable, "-c", DIES, "after")
    wire = ask("", **ERROR)
    ntfy.type(f"{code_in(ntfy.wait_for('Insufficient'))} drop it")
    assert daemon.wait() == 9
    home.serve()
    since = {"missed": True, "prompted": True, "stop": {"id": "second", **ERROR}}
    again = connect().attach(snapshot={"again": True, "request": "drop it", **since})
    ntfy.wait_for("It had probably been delivered")
    wait_until(lambda: [labels(event) for event in ntfy.events()].count(["Retry"]) == 2)
    again.call("ping")
    assert sent(wire) + sent(again) == [("drop it", "human")]


def test_a_models_text_stays_text_within_the_limit_and_without_its_secrets(ntfy, home, connect):
    home.serve()
    wire = connect().attach(cwd="/projects/=?UTF-8?Q?=0A?= 登录")
    wire.prompt(f"Use {KEY}")
    options = ['a", "url": "http://evil.test; b, c', "=?UTF-8?Q?=22?=", "删\r\nX-Click: x" * 200]
    text = f"**Which?** \x1b[2J {{{{.x}}}} {KEY} " + "删" * 3900
    wire.call("presence", dialog=True, text=text, options=options, question="q1")
    message = ntfy.wait_for("Which?")
    assert message["title"] == "heeler: =?UTF-8?Q?=0A?= 登录 is waiting on a dialog"
    assert labels(message)[:2] == options[:2]
    assert {action["url"] for action in message["actions"]} == {ntfy.reply_url}
    assert 4000 < len(message["message"].encode()) <= 4095
    assert "**Which?**  {{.x}} [secret] 删" in message["message"]
    assert "… [cut]\n" + options[0] in message["message"]
    assert not {"click", "content_type", "attachment"} & message.keys()
    assert KEY not in json.dumps(message)


def test_on_a_protected_server_the_buttons_get_only_the_token_that_writes(home, ask):
    with closing(Ntfy(home, protected=True)) as ntfy:
        own = ntfy.token("heeler", news="read-write", answers="read-write")
        buttons = ntfy.token("buttons", answers="write-only")
        ntfy.log_in(own)
        home.write(".config/heeler/own", "tk_" + "x" * 29)
        home.write(".config/heeler/buttons", f"\ufeff{buttons}\r\n")
        home.configure(ntfy.settings('token_file = "own"\nreply_token_file = "buttons"'))
        home.serve()
        wire = ask()
        wait_until(lambda: "HTTP 401" in home.heeler("status", "--json").stdout)
        home.write(".config/heeler/own", own)
        message = ntfy.wait_for("s1 asks")
        assert own not in json.dumps(message)
        ntfy.tap(message, "1. Redis")
        ntfy.wait_for("Delivered")
        assert sent(wire) == [("1. Redis", "human")]
    stored = b"".join(f.read_bytes() for f in home.journal.parent.iterdir() if f.is_file())
    assert b"tk_" not in stored + home.daemon_log().encode()


def test_answers_are_off_without_a_reply_topic_and_as_soon_as_it_is_removed(ntfy, home, ask):
    home.serve()
    wire = ask()
    message = ntfy.wait_for("s1 asks")
    home.configure(ntfy.settings().replace("reply_url", 'format = "ntfy"\n#'))
    ntfy.tap(message, "1. Redis")
    one_way = ntfy.wait_for("s1 asks", count=2)
    assert (labels(one_way), code_in(message) in json.dumps(one_way), sent(wire)) == ([], False, [])


@pytest.mark.long
def test_fifty_sessions_at_once_stay_within_the_servers_own_rate(home, ask):
    with closing(Ntfy(home, limited=True)) as ntfy:
        home.configure(ntfy.settings())
        home.serve()
        for number in range(50):
            ask(session=f"s{number}")

        def posted():
            kept = json.loads((home.journal.parent / "notifications.json").read_text())
            return sum(bool(one["posts"]) for one in kept["notifications"].values())

        wait_until(lambda: posted() == 50, home.daemon_log, timeout=180)
        assert (len(ntfy.events()), "failed" in home.daemon_log()) == (50, False)
