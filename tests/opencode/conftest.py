"""OpenCode starts slowly, so the tests of a module share one `opencode serve`."""

from contextlib import closing

import httpx
import pytest

from supervisor.journal import reader
from tests.harness.home import HEELER, Home
from tests.harness.model import Model
from tests.harness.opencode import TWO, Opencode, free_port
from tests.harness.waiting import PATIENCE, wait_until

EXPERIMENTS = {
    f"OPENCODE_EXPERIMENTAL_{name}": "1" for name in ("BACKGROUND_SUBAGENTS", "PLAN_MODE")
}
SETTINGS = {
    "permission": {"bash": {"rm *": "ask", "sudo *": "deny"}},
    "agent": {"title": {"disable": True}, "narrow": {"permission": {"*": "deny", "bash": "allow"}}},
}


def client_of(url):
    return httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False)


class Chat:
    """One session, driven through OpenCode's HTTP API."""

    def __init__(self, opencode, client):
        self.opencode, self.home, self.model = opencode, opencode.home, opencode.model
        self.client = client
        self.id = self.post("/session")["id"]

    def get(self, path):
        return self.client.get(path).raise_for_status().json()

    def post(self, path, **body):
        response = self.client.post(path, json=body).raise_for_status()
        return response.json() if response.content else None

    def submit(self, text="go", **fields):
        parts = [{"type": "text", "text": text}]
        self.post(f"/session/{self.id}/prompt_async", parts=parts, **fields)

    def abort(self):
        self.post(f"/session/{self.id}/abort")

    def answer(self, kind, verb="reply", **body):
        """`kind` is "permission" or "question"."""
        (asked,) = wait_until(lambda: self.get(f"/{kind}"))
        self.post(f"/{kind}/{asked['id']}/{verb}", **body)

    def wait_for(self, **fields):
        return self.home.wait_for_session(id=self.id, **fields)

    def notes(self, kind):
        return [n["text"] for n in reader.records(self.home.journal, self.id) if n["kind"] == kind]

    def wait_for_note(self, kind, text=""):
        wait_until(lambda: any(text in note for note in self.notes(kind)), self.home.story)


@pytest.fixture
def opencode(home, model, open_terminal):
    return Opencode(home, model, open_terminal)


@pytest.fixture
def two(home, model, open_terminal):
    two = Opencode(home, model, open_terminal, TWO)
    two.settings(**SETTINGS)
    return two


@pytest.fixture
def service(two, home):
    """Version 2 with heeler installed, and its background service running."""
    assert home.heeler("install", "opencode").returncode == 0
    two.start_service()
    return two


@pytest.fixture(params=[None, pytest.param(TWO, marks=pytest.mark.long)], ids=["one", "two"])
def either(request, home, model, open_terminal):
    return Opencode(home, model, open_terminal, request.param)


@pytest.fixture
def shown(opencode):
    """A chat with no prompt yet, and the terminal of the TUI that shows it."""
    port = free_port()
    terminal = opencode.tui(f"--port={port}")
    with client_of(f"http://127.0.0.1:{port}") as client:
        chat = Chat(opencode, client)
        chat.post("/tui/select-session", sessionID=chat.id)
        terminal.wait_until_gone("Ask anything")
        terminal.wait_for("ctrl+p commands")
        yield chat, terminal


@pytest.fixture(scope="module")
def served():
    with closing(Home()) as home, closing(Model()) as model:
        opencode = Opencode(home, model)
        opencode.settings(**SETTINGS)
        opencode.skill("long", "A line of a long skill.\n" * 4000 + "The last line.")
        # Installed and also run, which must supervise once.
        assert home.heeler("install", "opencode").returncode == 0
        url = opencode.serve(HEELER, "run", "opencode", env=EXPERIMENTS | {"TMUX_PANE": "%99"})
        with client_of(url) as client:
            yield opencode, client


@pytest.fixture
def chat(served):
    chat = Chat(*served)
    chat.home.configure("[judge]\nidle_seconds = 0\n[recovery]\nwake_unseen = true")
    chat.model.forget()
    yield chat
    chat.abort()
    chat.client.delete(f"/session/{chat.id}")
