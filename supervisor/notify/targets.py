"""The targets that the settings name."""

from pathlib import Path
from urllib.parse import urlsplit

from supervisor.config.layers import NotifySettings
from supervisor.notify.programs import Desktop, Program
from supervisor.notify.target import Target


def of(settings: NotifySettings, config: Path) -> list[Target]:
    """Those that speak HTTP are imported only if used: httpx is a third of the daemon's memory."""
    targets: list[Target] = []
    if settings.desktop and Desktop.is_there():
        targets.append(Desktop(""))
    if settings.command:
        targets.append(Program(settings.command, config.parent))
    if settings.url and is_ntfy(settings):
        from supervisor.notify.ntfy import Ntfy

        targets.append(Ntfy(settings, config, hears=not _reply_fault(settings)))
    elif settings.url:
        from supervisor.notify.webhook import Webhook

        targets.append(Webhook(settings.url))
    if settings.telegram_token_file and settings.telegram_chat:
        from supervisor.notify.telegram import Telegram

        targets.append(Telegram(settings, config))
    return targets


def faults(settings: NotifySettings) -> list[str]:
    """Keys that are each valid, but that don't work together."""
    found = []
    if settings.reply_url and (fault := _reply_fault(settings)):
        found.append(f"notify.reply_url is ignored, as {fault}")
    telegram = settings.telegram_token_file, settings.telegram_chat
    if any((*telegram, settings.telegram_user)) and not all(telegram):
        found.append("Telegram needs both notify.telegram_token_file and notify.telegram_chat")
    return found


def is_ntfy(settings: NotifySettings) -> bool:
    if settings.format != "auto":
        return settings.format == "ntfy"
    return bool(settings.reply_url) or "ntfy" in _place(settings.url)[0]


def _reply_fault(settings: NotifySettings) -> str:
    (server, topic), (reply_server, reply_topic) = _place(settings.url), _place(settings.reply_url)
    if not (settings.url and is_ntfy(settings)):
        return "notify.url is no ntfy topic"
    if server != reply_server:
        return "it is not on the server of notify.url"
    return "it is the same topic as notify.url" if topic == reply_topic else ""


def _place(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:  # the delivery will say so
        return "", ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}", parts.path.rstrip("/")
