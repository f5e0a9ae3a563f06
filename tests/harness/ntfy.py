"""The real ntfy server on loopback, and a phone that is subscribed to it."""

import contextlib
import json
import re
import subprocess

import httpx

from tests.harness import installs
from tests.harness.opencode import free_port
from tests.harness.waiting import wait_until


class Ntfy:
    def __init__(self, home, *, protected=False, limited=False):
        self.home, self.port = home, free_port()
        self._program = installs.from_conda_forge("ntfy-2.21", "ntfy=2.21") / "ntfy"
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url, self.reply_url = f"{self.origin}/news", f"{self.origin}/answers"
        self._env = {
            "NTFY_LISTEN_HTTP": f"127.0.0.1:{self.port}",
            "NTFY_BASE_URL": self.origin,
            "NTFY_CACHE_FILE": str(home.path / "ntfy-cache.db"),
            # Waiting for a notification takes far more requests than a phone would make.
            **({} if limited else {"NTFY_VISITOR_REQUEST_LIMIT_BURST": "1000000"}),
        }
        if protected:
            self._env["NTFY_AUTH_FILE"] = str(home.path / "ntfy-users.db")
            self._env["NTFY_AUTH_DEFAULT_ACCESS"] = "deny-all"
        self._client = httpx.Client(trust_env=False)
        self.start()

    def start(self):
        output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        # Its own HOME, so that it is none of the test's strays.
        env = self._env | {"HOME": str(self.home.path / "ntfy")}
        self._process = self.home.start(self._program, "serve", env=env, **output)

        def is_up():
            with contextlib.suppress(httpx.TransportError):
                return self._client.get(f"{self.origin}/v1/health").is_success

        wait_until(is_up)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def close(self):
        self._client.close()

    def settings(self, more=""):
        urls = f'url = "{self.url}"\nreply_url = "{self.reply_url}"'
        return f"[notify]\ndesktop = false\nafter_seconds = 0\n{urls}\n{more}"

    def token(self, user, **access):
        def ntfy(*words):
            done = self.home.run(self._program, *words, env=self._env | {"NTFY_PASSWORD": "x"})
            assert done.returncode == 0, done.stderr
            return done.stdout + done.stderr

        ntfy("user", "add", user)
        for topic, right in access.items():
            ntfy("access", user, topic, right)
        return re.search(r"tk_\w+", ntfy("token", "add", user))[0]

    def log_in(self, token):
        self._client.headers["authorization"] = f"Bearer {token}"

    def events(self):
        lines = self._client.get(f"{self.url}/json?poll=1").raise_for_status().iter_lines()
        return [json.loads(line) for line in lines]

    def wait_for(self, text="", event="message", count=1):
        """The newest of `count` such events that have this text."""

        def found():
            events = [e for e in self.events() if e["event"] == event]
            return [e for e in events if text in e.get("title", "") + e.get("message", "")][
                count - 1 :
            ]

        return wait_until(found, lambda: f"{self.events()}\n{self.home.story()}")[0]

    def tap(self, message, label):
        """As the app does: with the button's own headers, and without the app's login."""
        [button] = [action for action in message["actions"] if action["label"] == label]
        request = {"content": button["body"], "headers": button.get("headers", {})}
        httpx.post(button["url"], trust_env=False, **request).raise_for_status()

    def type(self, text):
        self._client.post(self.reply_url, content=text).raise_for_status()


def code_in(message):
    return re.search(r"reply topic: (\w+) YOUR", message["message"])[1]


def labels(message):
    return [action["label"] for action in message.get("actions", ())]
