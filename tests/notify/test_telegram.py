"""Both ways, through a stand-in for the Bot API."""

from tests.harness.telegram import TOKEN, Refused, buttons
from tests.harness.waiting import wait_until


def sent(wire):
    return [order["text"] for order in wire.got("send")]


def test_a_button_answers_once_even_if_it_is_pressed_too_late_for_a_toast(telegram, home, ask):
    home.serve()
    wire = ask()
    message = telegram.wait_for("s1 asks")
    telegram.press(message, "2. Memcached", late=True)
    telegram.press(message, "1. Redis")
    edited = telegram.wait_for("Delivered: “2. Memcached”")
    assert (edited["message_id"], buttons(edited)) == (message["message_id"], [])
    telegram.wait_until_confirmed()
    assert (sent(wire), telegram.toasts) == (["2. Memcached"], ["That is already settled."])


def test_a_reply_goes_to_the_session_of_its_message(telegram, home, ask):
    home.serve()
    wires = ask(session="a"), ask(session="b")
    telegram.say("to nobody")
    telegram.say("Please use SQLite", reply_to=telegram.wait_for("b asks"))
    telegram.wait_for("Delivered")
    assert [sent(wire) for wire in wires] == [[], ["Please use SQLite"]]
    assert home.daemon_log().count("answers nothing") == 1


def test_a_new_bot_is_listened_to_and_its_messages_are_not_taken_for_the_old_ones(
    telegram, home, ask
):
    home.serve()
    old = ask(session="a")
    number = telegram.wait_for("a asks")["message_id"]
    telegram.become_another_bot("999:another")
    home.write(".config/heeler/token", "999:another")
    new = ask(session="b")
    message = telegram.wait_for("b asks")
    assert (message["message_id"], home.heeler("notify", "test").returncode) == (number, 0)
    telegram.say("SQLite", reply_to=message)
    telegram.wait_for("Delivered")
    assert (sent(old), sent(new)) == ([], ["SQLite"])


def test_only_the_paired_user_in_the_paired_chat_is_heard(telegram, home, ask):
    home.serve()
    wire = ask()
    message = telegram.wait_for("s1 asks")
    code = buttons(message)[0][0]["callback_data"]
    telegram.press(message, "1. Redis", user=666)
    telegram.press(message | {"chat": {"id": -5}}, "1. Redis")
    telegram.say("Redis", reply_to=message, user=666)
    telegram.say(code, chat=-5)
    telegram.wait_until_confirmed()
    assert (sent(wire), telegram.toasts) == ([], [])
    assert home.daemon_log().count("ignored a stranger") == 4


def test_an_answer_elsewhere_takes_the_buttons_away_and_a_late_one_is_told_so(telegram, home, ask):
    home.serve()
    wire = ask()
    message = telegram.wait_for("s1 asks")
    home.heeler("reply", "s1", "Redis")
    assert buttons(telegram.wait_for("no longer needs you")) == []
    del telegram.messages[message["message_id"]]  # the human has deleted it
    telegram.say("Memcached", reply_to=message)
    telegram.wait_for("Too late")
    assert (sent(wire), "failed" in home.daemon_log()) == (["Redis"], False)


def test_a_models_text_is_one_block_of_code_within_the_limit(telegram, home, connect):
    home.serve()
    wire = connect().attach()
    wire.prompt()
    text = "<b>@everyone</b> /stop [x](http://evil.test) " + "🐕" * 3000
    wire.call("presence", dialog=True, text=text, options=["a", "b"], question="q")
    message = telegram.wait_for("<b>@everyone</b> /stop [x](http://evil.test)")
    [block] = message["entities"]
    outside = message["text"].encode("utf-16-le")[2 * block["length"] :].decode("utf-16-le")
    assert (block["type"], block["offset"], "parse_mode" in message) == ("pre", 0, False)
    assert outside == "\n\nReply to this message to answer in words."
    assert "🐕… [cut]\na\nb" in message["text"]


def test_a_429_is_tried_again_and_a_409_is_shown_without_the_token(telegram, home, ask):
    too_many = Refused(429, f"Too Many Requests for {TOKEN}", retry_after=1)
    telegram.refusals["sendMessage"] = [too_many]
    home.serve()
    ask()
    telegram.wait_for("s1 asks")
    wait_until(lambda: any(fields.get("timeout") for _, fields in telegram.calls))

    def shown():
        telegram.end_poll()
        return "only one daemon" in home.heeler("doctor", "--json").stdout

    wait_until(shown)
    assert [method for method, _ in telegram.calls].count("getUpdates") == 2
    assert "HTTP 429" in home.daemon_log()
    assert TOKEN not in home.daemon_log() + home.heeler("status").stdout
