"""A stand-in for Telegram's Bot API on loopback, written from its reference."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.harness.waiting import wait_until

TOKEN, OWNER = "123456:not-a-real-token", 1001


class Refused(Exception):
    def __init__(self, status, description, **parameters):
        self.body = {"ok": False, "error_code": status, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


class Telegram:
    def __init__(self):
        # The bot's messages as they now stand, by id, and every call that it has made.
        self.messages, self.calls, self.toasts = {}, [], []
        # Method → the refusals that its next calls get.
        self.refusals, self.token = {}, TOKEN
        self._updates, self._fresh, self._poll = [], set(), 0
        self._ids, self._update_ids = itertools.count(1), itertools.count(500)
        self._changed = threading.Condition()
        telegram = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                fields = json.loads(self.rfile.read(int(self.headers["content-length"])))
                try:
                    body = {"ok": True, "result": telegram._serve(self.path, fields)}
                except Refused as refused:
                    body = refused.body
                self.send_response(body.get("error_code", 200))
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a poll whose daemon has gone
        self.api = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.end_poll()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, home):
        home.write(".config/heeler/token", f"{TOKEN}\n")
        return (
            f'[notify]\ndesktop = false\nafter_seconds = 0\ntelegram_api = "{self.api}"\n'
            f'telegram_token_file = "token"\ntelegram_chat = {OWNER}\ntelegram_user = {OWNER}\n'
        )

    # The human's side.

    def wait_for(self, text):
        def found():
            return next((m for m in list(self.messages.values()) if text in m["text"]), None)

        return wait_until(found, lambda: str(self.calls))

    def say(self, text, reply_to=None, user=OWNER, chat=OWNER):
        message = {"message_id": next(self._ids), "from": {"id": user}, "chat": {"id": chat}}
        self._add(
            message=message | {"text": text} | ({"reply_to_message": reply_to} if reply_to else {})
        )

    def press(self, message, label, user=OWNER, late=False):
        [data] = [b["callback_data"] for [b] in buttons(message) if b["text"] == label]
        id = f"press-{next(self._ids)}"
        self._fresh |= set() if late else {id}
        self._add(callback_query={"id": id, "from": {"id": user}, "message": message, "data": data})

    def become_another_bot(self, token):
        self.token, self.messages, self._ids = token, {}, itertools.count(1)

    def wait_until_confirmed(self):
        wait_until(lambda: not self._updates)

    def end_poll(self):
        """As another program's `getUpdates` does."""
        with self._changed:
            self._poll += 1
            self._changed.notify_all()

    def _add(self, **update):
        with self._changed:
            self._updates.append({"update_id": next(self._update_ids), **update})
            self._changed.notify_all()

    # The bot's side.

    def _serve(self, path, fields):
        token, _, method = path.removeprefix("/bot").partition("/")
        if token != self.token:
            raise Refused(401, "Unauthorized")
        self.calls.append((method, fields))
        if self.refusals.get(method):
            raise self.refusals[method].pop(0)
        return getattr(self, f"_{method}")(**fields)

    def _getMe(self):
        return {"id": 123456, "is_bot": True, "username": "my_heeler_bot"}

    def _getUpdates(self, timeout, limit, allowed_updates, offset=0):
        with self._changed:
            self.end_poll()
            mine = self._poll
            self._updates = [update for update in self._updates if update["update_id"] >= offset]
            self._changed.wait_for(lambda: self._updates or self._poll != mine, min(timeout, 50))
            if self._poll != mine:
                raise Refused(409, "Conflict: terminated by other getUpdates request")
            return self._updates[:limit]

    def _sendMessage(self, chat_id, text, message_id=None, **fields):
        units = len(text.encode("utf-16-le")) // 2
        if not 0 < units <= 4096:
            raise Refused(400, "Bad Request: message is too long")
        if any(e["offset"] + e["length"] > units for e in fields.get("entities", ())):
            raise Refused(400, "Bad Request: entity ends after the end of the text")
        if any(not 0 < len(b["callback_data"].encode()) <= 64 for [b] in buttons(fields)):
            raise Refused(400, "Bad Request: BUTTON_DATA_INVALID")
        id = message_id or next(self._ids)
        message = {"message_id": id, "chat": {"id": chat_id}, "text": text, **fields}
        if self.messages.get(id) == message:
            raise Refused(400, "Bad Request: message is not modified")
        self.messages[id] = message
        return message

    def _editMessageText(self, message_id, **fields):
        if message_id not in self.messages:
            raise Refused(400, "Bad Request: message to edit not found")
        return self._sendMessage(message_id=message_id, **fields)

    def _answerCallbackQuery(self, callback_query_id, text):
        if callback_query_id not in self._fresh:
            raise Refused(400, "Bad Request: query is too old and response timeout expired")
        self.toasts.append(text)
        return True


def buttons(message):
    return message.get("reply_markup", {}).get("inline_keyboard", [])
