"""No piece of a secret is logged or listed, wherever a cut falls."""

import random
import string

import pytest

from actors.messages import events as ev
from actors.messages import sizes
from actors.messages.effects import Choose
from actors.reading.secrets import mask
from supervisor.journal import store
from supervisor.wire.messages import CheckResult

letters = random.Random(1).choices(string.ascii_letters + string.digits, k=64 * 25 + 10)
BODY = "".join(letters)
LINES = "\n".join(BODY[at : at + 64] for at in range(0, len(BODY), 64))
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
SECRETS = {
    "key": f"{BEGIN}\n{LINES}\n{END}",
    "listed key": "\n".join(
        f"  {n}\t{line}" for n, line in enumerate([BEGIN, *LINES.split(), END])
    ),
    "token": f"ghp_{BODY[:60]}",
    "assignment": f"DB_PASSWORD={BODY[:60]}",
    "coloured": f"sk-ant-\x1b[1;31m{BODY[:30]}\x1b[0m{BODY[30:60]}",
}


async def as_a_prompt(rig, text):
    await rig.prompt(text=text)


async def as_last_words(rig, text):
    await rig.stop(text, tail=(ev.Message("assistant", text[-sizes.TAIL_CHARS :]),))


async def as_a_question(rig, text):
    await rig.stop(f"Is {text} right?")


async def as_an_error(rig, text):
    await rig.error(f"401 Unauthorized {text}")


async def as_undelivered_words(rig, text):
    await rig.send(ev.Dropped(text, "the agent was busy"))


async def as_a_checks_output(rig, text):
    async def called(message, result):
        return (
            CheckResult(1, text[-sizes.CHECK_OUTPUT_CHARS :]) if result is CheckResult else result()
        )

    rig.connection.call = called
    await rig.tool(kind="write")
    await rig.stop("Done: the parser is fixed.")


def leaks(rig):
    saved = rig.daemon.journal.saved(rig.id)
    notes = [store._note_row(entry) for entry in rig.daemon.journal.entries]
    rig.daemon.journal.entries.clear()
    kept = f"{rig.summary} {store._session_row(saved)} {notes}"
    return [at for at in range(0, len(BODY) - 8, 4) if BODY[at : at + 8] in kept]


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize(
    "tell",
    [
        as_a_prompt,
        as_last_words,
        as_a_question,
        as_an_error,
        as_undelivered_words,
        as_a_checks_output,
    ],
)
async def test_no_cut_leaves_a_piece_of_a_secret(start, tell, kind):
    for cut in (300, 400, 3000):
        for inside in (20, 45):
            padding = ("word " * cut)[: cut - inside]
            for text in (f"{padding} {SECRETS[kind]}", f"{SECRETS[kind]} {padding}"):
                rig = await start(gate={"enabled": False}, check={"command": "make"})
                await tell(rig, text)
                assert leaks(rig) == [], (cut, inside, text[:20])


@pytest.mark.parametrize("kind", ["key", "token"])
@pytest.mark.parametrize("cut", [sizes.TAIL_CHARS, sizes.TEXT_CHARS])
async def test_nor_does_an_adapters_own_cut(start, kind, cut):
    for inside in (40, 55, 500):
        rig = await start()
        text = f"{SECRETS[kind]} {('word ' * cut)[: cut - inside]}"
        await as_last_words(rig, text[-sizes.TEXT_CHARS :])
        assert leaks(rig) == []


def test_masking_keeps_the_colours_of_a_text_with_no_secret():
    assert mask("\x1b[31mfailed\x1b[0m\n") == "\x1b[31mfailed\x1b[0m\n"


async def test_a_question_whose_mark_a_mask_swallows_is_still_a_question(start):
    rig = await start()
    await rig.plan()
    await rig.stop(f"Next up: DB_PASSWORD={BODY[:20]}?")
    assert (rig.summary["need"], rig.nudges, leaks(rig)) == ("question", [], [])


async def test_a_masked_option_is_chosen_only_if_no_other_reads_the_same(start):
    rig = await start()
    options = ("SORT_KEY=created", "SORT_KEY=updated", "PAGE_KEY=offset")
    await rig.send(ev.Presence(dialog=True, text="Which?", options=options, question="q1"))
    shown, about = rig.summary["options"], rig.summary["about"]
    assert shown == ["SORT_KEY=[secret]", "SORT_KEY=[secret]", "PAGE_KEY=[secret]"]
    unclear = await rig.order("reply", shown[1], about)
    assert (unclear.refused, "more than one option" in unclear.text) == (True, True)
    await rig.order("reply", shown[2], about)
    assert [order.text for order in rig.having(Choose)] == ["PAGE_KEY=offset"]
