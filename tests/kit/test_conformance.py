"""One script for both kits. The test is the daemon, so it sees what each puts on the wire."""

import json
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from operator import itemgetter
from pathlib import Path

import jsonschema
import pytest

from actors.messages import sizes
from supervisor.wire import javascript
from supervisor.wire.schema import schema
from tests.harness import installs
from tests.harness.waiting import PATIENCE, wait_until
from tests.kit.generate import GENERATED

HERE = Path(__file__).parent
VALIDATOR = jsonschema.Draft202012Validator(schema())
VIEW = {
    "passing": "",
    "stored": True,
    "footer": "",
    "todos": [],
    "braked": False,
    "approval": "none",
}


class Kit:
    def __init__(self, home, command):
        self.home, self._command = home, command
        home.socket.parent.mkdir(parents=True)
        self._listener = socket.create_server(str(home.socket), family=socket.AF_UNIX)
        self._listener.settimeout(PATIENCE)

    def start(self, cwd=None, knows_facts=True, **env):
        options = {"stdin": subprocess.PIPE, "cwd": cwd or self.home.project}
        self._process = self.home.start(
            *self._command, env={"HEELER_AUTOSTART": "0"} | env, **options
        )
        self.begin("open")
        attach = self.accept(knows_facts)
        self.result()
        return attach

    def accept(self, knows_facts=True, meanwhile=lambda: None):
        self._socket, _ = self._listener.accept()
        self._socket.settimeout(PATIENCE)
        self._lines = self._socket.makefile("rb")
        attach = self.expect("attach")
        meanwhile()
        welcome = {"protocol": 1, "version": "", "pid": 1, "knows_facts": knows_facts}
        self.write(id=self.last["id"], result=welcome)
        return attach

    def signal(self, number):
        self._process.send_signal(number)

    def hang_up(self):
        self._lines.close()
        self._socket.close()

    def close(self):
        self.hang_up()
        self._listener.close()

    def begin(self, *step):
        print(json.dumps(step), file=self._process.stdin, flush=True)

    def result(self):
        return json.loads(self._process.stdout.readline())

    def read(self):
        while (message := json.loads(self._lines.readline())).get("method") == "ping":
            self.write(id=message["id"], result={})
        if "method" in message:
            VALIDATOR.validate(message)
        return message

    def write(self, **message):
        self._socket.sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def expect(self, method, result=None):
        """With no `result`, a request is held."""
        self.last = message = self.read()
        assert message["method"] == method
        if result is not None:
            self.write(id=message["id"], result=result)
        return message["params"]

    def do(self, *step, method=None):
        self.begin(*step)
        params = self.expect(method or step[0], {})
        self.result()
        return params

    def order(self, method, **params):
        self.write(id=900, method=method, params=params)
        return self.read()["result"]

    def show(self, **view):
        self.write(method="view", params=VIEW | {"open_window": 0, "patience": 0} | view)
        self.order("send", stop="no such stop", text="", origin="heeler")  # so it has been read


@pytest.fixture(params=["python", "javascript"])
def kit(request, home):
    python = request.param == "python"
    command = (
        [sys.executable, HERE / "adapter.py"]
        if python
        else [installs.node_folder() / "node", HERE / "adapter.mjs"]
    )
    kit = Kit(home, command)
    yield kit
    kit.close()


def git(folder, command):
    identity = ["-c", "user.name=t", "-c", "user.email=t@t.test"]
    subprocess.run(
        ["git", *identity, "-C", folder, *command.split()], check=True, capture_output=True
    )


def test_the_javascript_types_and_sizes_are_those_of_the_schema():
    assert GENERATED.read_text() == javascript.module()


@pytest.mark.parametrize("bare", [False, True])
def test_a_worktree_belongs_to_its_repository(kit, home, bare):
    git(home.project, "init -q")
    git(home.project, "commit -q --allow-empty -m start")
    main = home.path / "bare.git" if bare else home.project
    git(home.project, f"clone -q --bare . {home.path}/bare.git")
    git(main, f"worktree add -q -b topic {home.path}/tree")
    agent = kit.start(home.path / "tree", TMUX_PANE="%4", TZ=":Asia/Tokyo")["agent"]
    assert (agent["project"], agent["branch"], agent["pane"]) == (str(main), "topic", "%4")
    assert agent["zone"] == "Asia/Tokyo"


def test_text_is_cut_to_the_published_sizes(kit):
    kit.start()
    long = "a" + "-" * 50_000 + "z"
    assert kit.do("prompt", long)["text"] == long[: sizes.PROMPT_CHARS]
    call = kit.do("call", long, method="tool_call")
    assert call["summary"] == f'{{"command":"{long}'[: sizes.SUMMARY_CHARS]
    stop = kit.do(
        "stop", {"text": long, "error": long, "tail": [{"role": "tool", "text": long}] * 50}
    )
    assert (stop["text"], stop["error"]) == (long[-sizes.TEXT_CHARS :], long[: sizes.PROMPT_CHARS])
    assert [message["text"] for message in stop["tail"]] == [
        long[-sizes.TAIL_CHARS :]
    ] * sizes.TAIL_MESSAGES


def test_while_the_gate_is_open_only_a_repeated_call_waits_for_its_verdict(kit):
    kit.start()
    kit.show(open_window=2)
    waited = []
    for command in "abacda":
        kit.begin("call", command)
        kit.expect("tool_call")
        if "id" in kit.last:
            kit.write(id=kit.last["id"], result={"block": "no"})
        waited.append(kit.result())
    assert waited == ["", "", "no", "", "", ""]


@pytest.mark.parametrize("draft", [False, True])
def test_a_draft_that_comes_or_goes_during_an_attach_is_reported_after_it(kit, draft):
    kit.start()
    kit.begin("draft", not draft)
    kit.expect("presence")
    kit.hang_up()
    kit.result()
    attach = kit.accept(meanwhile=lambda: (kit.begin("draft", draft), kit.result()))
    assert attach["snapshot"]["presence"]["draft"] is not draft
    assert kit.expect("presence")["draft"] is draft


def report(kit, asked, text="ok", meanwhile=lambda: None):
    """What the kit says of a call to which the daemon has replied with `asked`."""
    kit.begin("call", "make")
    kit.expect("tool_call", asked)
    kit.result()
    meanwhile()
    result = kit.do("ran", "make", text, method="tool_result")
    return {name: value for name, value in result.items() if value not in (None, "")}


def test_a_result_says_more_only_of_a_call_that_the_daemon_has_asked_about(kit):
    kit.start()
    kit.show()
    more = {"text", "seconds", "tree_before", "tree"}
    assert report(kit, {"send_text": True, "watch_tree": True}).keys() >= more
    assert report(kit, {}).keys() & more == set()
    assert report(kit, {"send_text": True}).keys() & more == {"text", "seconds"}
    longest = "é" * sizes.RESULT_CHARS
    assert report(kit, {"send_text": True}, longest)["text"] == longest
    assert "text" not in report(kit, {"send_text": True}, longest + "é")


@pytest.mark.parametrize("repository", [False, True])
def test_the_trees_digest_changes_with_the_names_and_contents_of_files(kit, home, repository):
    commit = "git -c user.name=t -c user.email=t@t.test commit -qam next"
    changes = {
        "true": False,
        "echo 1 > src/a": True,
        "echo 2 > src/a": True,
        "echo 2 > src/a; touch src/a": False,
        "echo 1 > 'src/né w\t'": True,
        "echo 2 > 'src/né w\t'": True,
        "mv src/b src/c": True,
        "rm src/c": True,
        "mkfifo pipe; ln -s nowhere link": True,
        "truncate -s 5G large": True,
        "truncate -s 6G large": True,
        "echo 1 > out/log": not repository,
        "git init -q inner": True,
        "echo 1 > inner/a": True,
    }
    for name in ("src/a", "src/b", "out/log"):
        home.write(home.project / name, "")
    if repository:
        home.write(home.project / ".gitignore", "out/")
        for command in ("init -q", "add .", "commit -q -m start"):
            git(home.project, command)
        changes |= {f"echo {n} > src/a; {commit}": True for n in (3, 4)}
    kit.start(home.project / "src" if repository else home.project)
    kit.show()
    found = {}
    for change in changes:
        run = partial(subprocess.run, change, shell=True, cwd=home.project, check=True)
        result = report(kit, {"send_text": True, "watch_tree": True}, meanwhile=run)
        found[change] = result["tree"] != result["tree_before"]
    assert found == changes


def test_a_stream_is_reported_in_pieces_and_a_short_reply_not_at_all(kit):
    kit.start()
    size = sizes.STREAM_CHARS
    kit.begin("streamed", "a" * (size - 1))
    kit.result()
    kit.begin("turn")
    kit.expect("turn")
    if "id" in kit.last:
        kit.write(id=kit.last["id"], result={})
    kit.result()
    kit.begin("streamed", "b" * (size - 1), "c", "d" * size * 3 + "e", "f")
    assert [itemgetter("text", "chars")(kit.expect("output")) for _ in range(2)] == [
        ("b" * (size - 1) + "c", size),
        ("d" * (size - 1) + "e", size * 3 + 1),
    ]


def test_an_order_for_another_stop_is_stale_whoever_it_is_from(kit):
    kit.start()
    first = kit.do("stop", {})["id"]
    kit.do("prompt", "go on")
    assert kit.order("send", stop=first, text="yes", origin="human") == {"problem": "stale"}
    second = kit.do("stop", {})["id"]
    answers = [
        kit.order("send", stop=stop, text="go", origin=origin).get("problem") or "sent"
        for stop, origin in (
            (first, "human"),
            (first, "heeler"),
            (second, "heeler"),
            (second, "heeler"),
        )
    ]
    assert answers == ["stale", "stale", "sent", "stale"]


@pytest.mark.parametrize("patience", [0, 60])
def test_a_held_stop_waits_for_a_daemon_that_has_gone_only_if_it_was_asked_to(kit, patience):
    kit.start()
    kit.begin("stop", {"open": True})
    id = kit.expect("stop")["id"]
    kit.show(patience=patience)
    kit.hang_up()
    if not patience:
        assert kit.result() is None
        return
    snapshot = kit.accept()["snapshot"]
    assert (snapshot["stop"]["id"], snapshot["stop"]["open"], snapshot["missed"]) == (
        id,
        True,
        False,
    )
    assert kit.expect("stop")["id"] == id
    held = kit.last["id"]
    assert not kit.order("send", stop=id, text="continue", origin="heeler").get("problem")
    kit.write(id=held, result={})
    assert kit.result() == "continue"


def test_a_held_stop_gives_up_when_its_patience_ends(kit):
    kit.start()
    kit.begin("stop", {"open": True})
    kit.expect("stop")
    kit.show(patience=0.1)
    kit.close()
    assert kit.result() is None


@pytest.mark.parametrize("daemon", ["hears it", "is of the first release", "goes"])
def test_a_refusal_that_no_daemon_took_in_goes_with_the_stop(kit, daemon):
    kit.start(knows_facts=daemon != "is of the first release")
    kit.begin("refused", "git push")
    assert kit.expect("tool_result", None if daemon == "goes" else {})["refused"]
    if daemon == "goes":
        kit.hang_up()
    kit.result()
    if daemon == "goes":
        kit.accept()
        wait_until(lambda: (kit.begin("attached"), kit.result())[1])
    assert [kit.do("stop", {})["refused"] for _ in range(2)] == [daemon != "hears it", False]


@pytest.mark.parametrize("fact", [{"blind": "why"}, {"question": "Which?"}, {"planning": True}])
def test_a_daemon_of_the_first_release_is_told_to_hold_where_it_would_miss_a_fact(kit, fact):
    kit.start(knows_facts=False)
    assert kit.do("stop", fact)["refused"]


def test_a_goodbye_names_its_signal(kit):
    kit.start()
    assert kit.do("close", "SIGHUP", method="leave") == {"signal": "SIGHUP"}


@pytest.mark.parametrize("repository", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        "",
        "echo x >> src/a",
        "rm src/a",
        "rm -r src/deep",
        "touch src/new",
        "mv src/a src/b",
        "touch out/new",
    ],
)
def test_a_check_is_skipped_only_if_no_file_that_matters_has_changed(kit, home, repository, change):
    for name in ("src/a", "src/deep/er/b", "out/old"):
        home.write(home.project / name, "")
    if repository:
        home.write(home.project / ".gitignore", "out/")
        for command in ("init -q", "add .", "commit -q -m start"):
            git(home.project, command)
    written = time.time()
    kit.start()
    wait_until(lambda: time.time() > written + 0.1)
    since = time.time()
    subprocess.run(change, shell=True, cwd=home.project, check=True)
    result = kit.order(
        "run_check", stop="s", command="echo red; exit 3", timeout_seconds=60, changed_since=since
    )
    if not change or (repository and "out/" in change):
        assert result["skipped"]
    else:
        assert (result["code"], result["output"]) == (3, "red\n")


def run_check(kit, command, timeout_seconds=60):
    result = kit.order("run_check", stop="s", command=command, timeout_seconds=timeout_seconds)
    return result.get("code"), result["output"]


def test_of_a_check_that_prints_200_mb_only_the_end_is_kept_and_none_goes_to_a_file(kit):
    kit.start()
    # A file that has been unlinked shows in no folder, so the check itself says where it prints.
    command = "yes | head -c 200000000; yes é | head -n 5000; [ -f /dev/stdout ] || echo no file"
    assert run_check(kit, command) == (0, ("é\n" * 5000 + "no file\n")[-sizes.CHECK_OUTPUT_CHARS :])


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("cat; echo out; echo error >&2", (0, "out\nerror\n")),
        ("sleep 600 & echo left behind", (0, "left behind\n")),
        ("sleep 0 & wait; exit 4", (4, "")),
        ("exec >&- 2>&-; sleep 0.1; exit 5", (5, "")),
        ("echo killed; kill -9 $$", (None, "killed\n")),
        ("printf 'a\\377b'", (0, "a\ufffdb")),
    ],
)
def test_a_check_ends_with_its_shell(kit, command, ending):
    kit.start()
    assert run_check(kit, command) == ending


def test_a_daemon_that_a_check_starts_outlives_a_check_that_ends_by_itself(kit, endless_check):
    kit.start()
    until = f"until [ -e {kit.home.path}/go-on ]; do sleep 0.02; done"
    check = {"stop": "s", "command": f"{endless_check.command} & {until}", "timeout_seconds": 600}
    kit.write(id=900, method="run_check", params=check)
    endless_check.wait_until_started()
    kit.home.write("go-on", "")
    assert kit.read()["result"]["code"] == 0
    wait_until(lambda: sorted(endless_check.alive()) == ["daemon", "no-environment", "own-group"])


def test_a_check_that_never_stops_printing_still_times_out(kit):
    kit.start()
    code, output = run_check(kit, "yes", timeout_seconds=0.5)
    assert (code, output[-26:]) == (None, "y\n\n[timed out after 0.5 s]")


@pytest.mark.parametrize("end", ["cancel", "hang-up", "SIGINT", "SIGTERM", "SIGKILL"])
def test_a_check_and_all_that_it_started_die_with_the_run(kit, endless_check, end):
    kit.start()
    check = {"stop": "s", "command": endless_check.command, "timeout_seconds": 600}
    kit.write(id=900, method="run_check", params=check)
    endless_check.wait_until_started()
    if end == "cancel":
        kit.write(method="cancel", params={"id": 900})
    elif end == "hang-up":
        kit.hang_up()
    else:
        kit.signal(signal.Signals[end])
    endless_check.wait_until_gone()


@pytest.mark.long
@pytest.mark.parametrize("frozen", [False, True])
def test_a_check_and_all_that_it_started_die_at_its_timeout(kit, endless_check, frozen):
    kit.start()
    check = {"stop": "s", "command": endless_check.command, "timeout_seconds": 5}
    kit.write(id=900, method="run_check", params=check)
    endless_check.wait_until_started()
    if frozen:
        kit.signal(signal.SIGSTOP)
    endless_check.wait_until_gone()
    kit.signal(signal.SIGCONT)
    result = kit.read()["result"]
    assert (result.get("code"), result["output"]) == (None, "started\n\n[timed out after 5 s]")
