"""`heeler notify setup` and `heeler notify test`."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click
import segno
import trio

from supervisor import paths
from supervisor.config import edit
from supervisor.config.file import ConfigFile, read_secret
from supervisor.config.layers import NotifySettings
from supervisor.hosts.install import transaction
from supervisor.notify import targets
from supervisor.notify.pairing import pair
from supervisor.notify.telegram import Bot
from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.wire import autostart, control

# 128 bits. A topic's name is all that keeps it private on a public server.
TOPIC_BYTES = 16
DELIVERY_SECONDS, TAP_SECONDS, POLL_SECONDS = 40, 600, 0.2
PUBLIC_SERVER = "https://ntfy.sh"
TOKEN_FILE = "telegram-token"
WARNING = "Whoever can answer can prompt an agent that has a shell."

a_file = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
replace_option = click.option("--replace", is_flag=True, help="Replace what is set up now.")


@click.group()
def notify() -> None:
    """Set up notifications that a phone can answer, and test them."""


@notify.command()
def test() -> None:
    """Send one notification to each target."""
    _test(wait_for_tap=False)


class NtfyUnlessNamed(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        unnamed = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["ntfy", *args] if unnamed else args)


@notify.group(cls=NtfyUnlessNamed)
def setup() -> None:
    """Pair a phone, through ntfy unless you name Telegram."""


@setup.command()
@click.option("--server", metavar="URL", help=f"Else the one in use, or {PUBLIC_SERVER}.")
@click.option("--token-file", type=a_file, help="For a protected server: heeler's own token.")
@click.option("--reply-token-file", type=a_file, help="One for the buttons, which may only write.")
@replace_option
def ntfy(
    server: str | None, token_file: Path | None, reply_token_file: Path | None, replace: bool
) -> None:
    """Make two topics that nobody can guess."""
    settings = _settings()
    if replace or not settings.url:
        in_use = settings.url.rstrip("/").rpartition("/")[0] * targets.is_ntfy(settings)
        server = (server or in_use or PUBLIC_SERVER).rstrip("/")
        url, reply_url = (
            f"{server}/heeler-{name}{secrets.token_hex(TOPIC_BYTES)}" for name in ("", "reply-")
        )
        files = {"token_file": token_file, "reply_token_file": reply_token_file}
        for file in filter(None, files.values()):
            read_secret(file, str(file))
        # A token that was meant for another server must not go to this one.
        tokens = {
            key: file and str(file) for key, file in files.items() if file or server != in_use
        }
        as_ntfy = {"format": "ntfy"} if settings.format == "json" else {}
        settings = _write({"url": url, "reply_url": reply_url, **tokens} | as_ntfy)
    elif not settings.reply_url:
        raise Problem("notify.url is already set; give --replace to put a new topic in its place")
    else:
        click.echo("ntfy is already set up. --replace would make new topics.")
    click.echo(f"{WARNING} Keep both topics to yourself.")
    _show("Subscribe to this topic in the ntfy app:", settings.url, _for_the_app(settings.url))
    reply_url = settings.reply_url
    _show("To answer in words, subscribe to this one too:", reply_url, _for_the_app(reply_url))
    _test(wait_for_tap=True, only="ntfy")


@setup.command()
@click.option("--token-file", type=a_file, help="Holds the bot's token. Without it, you are asked.")
@click.option("--api", metavar="URL", help="A Bot API server of your own.")
@replace_option
def telegram(token_file: Path | None, api: str | None, replace: bool) -> None:
    """Pair a bot that you have made with @BotFather."""
    settings = _settings()
    if settings.telegram_user and not replace:
        click.echo("Telegram is already paired. --replace would pair it anew.")
    else:
        if token_file:
            token = read_secret(token_file, str(token_file))
        else:
            token = click.prompt("The bot's token, from @BotFather", hide_input=True).strip()
        click.echo(f"{WARNING} Open the link yourself.")
        bot = Bot(api or settings.telegram_api, token)
        user, chat = trio.run(
            pair, bot, lambda link: _show("Open this, and press Start:", link, link)
        )
        if not token_file:
            _write_private(paths.config_file().with_name(TOKEN_FILE), f"{token}\n".encode())
        values = {"telegram_token_file": str(token_file or TOKEN_FILE), "telegram_chat": chat}
        _write(values | {"telegram_user": user} | ({"telegram_api": api} if api else {}))
    _test(wait_for_tap=True, only="Telegram")


def _settings() -> NotifySettings:
    config = ConfigFile(paths.config_file())
    if config.faults:
        raise Problem(f"{config.faults[0]}; correct that first")
    return config.daemon_settings().notify


def _write(values: dict[str, Any]) -> NotifySettings:
    path = paths.config_file()
    _write_private(path, edit.with_values(path, "notify", values))
    click.echo(one_line(f"Wrote {path}, which only you can now read."))
    return _settings()


def _write_private(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(0o600)
    path.chmod(path.stat().st_mode & 0o700)
    transaction.carry_out({path: data})


def _show(words: str, address: str, scanned: str) -> None:
    click.echo(f"\n{words}\n{one_line(address)}")
    segno.make_qr(scanned).terminal(compact=True, border=2)


def _for_the_app(url: str) -> str:
    """Android's app subscribes to such a link. Elsewhere the address is typed or pasted."""
    parts = urlsplit(url)
    return f"ntfy://{parts.netloc}{parts.path}" + "?secure=false" * (parts.scheme == "http")


def _test(*, wait_for_tap: bool, only: str = "") -> None:
    """The daemon sends it, since its variables and its limits are the ones that count."""
    autostart.ensure_daemon()
    faults = targets.faults(ConfigFile(paths.config_file()).daemon_settings().notify)
    with control.connect() as daemon:
        if "notify_problems" not in daemon.call("status"):
            raise Problem("the running daemon is too old to test that; run `heeler stop` first")
        code = daemon.call("test_notify")["code"]

        def wait(until: Callable[[dict[str, Any]], bool], seconds: float) -> dict[str, Any]:
            deadline = time.monotonic() + seconds
            while not until(tested := daemon.call("test_notify", {"code": code})):
                if time.monotonic() > deadline:
                    break
                time.sleep(POLL_SECONDS)
            return dict(tested)

        tested = wait(
            lambda t: all(d["sent"] or d["problem"] for d in t["deliveries"]), DELIVERY_SECONDS
        )
        failed = bool(faults)
        for delivery in tested["deliveries"]:
            problem = delivery["problem"] or "not sent in time" * (not delivery["sent"])
            click.echo(one_line(f"{delivery['target']}: {problem or 'sent'}"))
            failed |= bool(problem) and (only or delivery["target"]) == delivery["target"]
        for fault in faults:
            click.echo(fault)
        if not tested["deliveries"]:
            raise Problem("there is no target; `heeler notify setup` makes one")
        if failed:
            raise click.exceptions.Exit(1)
        if wait_for_tap:
            click.echo("Tap “It works” on the test notification. Waiting…")
            if not wait(lambda t: t["answered"], TAP_SECONDS)["answered"]:
                raise Problem("no tap came; the settings are kept, so run this again to retry")
            click.echo("Your tap came back. You can answer agents from this phone.")
