import pytest

from actors.reading.halts import may_tell_to_stop, tells_to_stop


@pytest.mark.parametrize(
    "prompt",
    [
        "Stop. Do nothing more.",
        "STOP!!",
        "ok, please stop now",
        "wait wait, stop",
        "Hold on, I need to check something.",
        "That's enough for today, thanks",
        "That's the wrong branch. Stop.",
        "Never mind. I'll do it myself.",
        "The deploy is frozen until Monday, so don’t touch it. Do not proceed.",
        "stop and wait for my review",
        "停下，什么都不要做",
        "先别继续了",
        "やめてください",
        "Стоп. Больше ничего не делай.",
        "Arrête, ne fais plus rien.",
    ],
)
def test_an_order_to_stop_is_recognised(prompt):
    assert tells_to_stop(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "Stop the dev server and fix the test",
        "Stop. Use Redis instead.",
        "Wait, why is that needed?",
        "Don't stop until the tests pass.",
        "Run the tests, then stop.",
        "Add three buttons: start, pause, stop",
        "Fix the typo in the README. Don't do anything else.",
        "Make the cancel button do nothing",
        "If the file exists, do nothing.",
        "停止服务器，然后修复测试",
        "",
    ],
)
def test_a_request_for_work_is_not(prompt):
    assert not tells_to_stop(prompt)


@pytest.mark.parametrize(
    ("prompt", "doubt"),
    [
        ("Stop. That was the production database.", True),
        ("stop it, you broke everything", True),
        ("Please stop working on this.", True),
        ("I want you to stop.", True),
        ("stop what you are doing and wait", True),
        ("Do not run any more commands.", True),
        ("Can you stop the dev server?", False),
        ("Don't stop until the tests pass.", False),
    ],
)
def test_any_part_that_could_be_an_order_to_stop_raises_a_doubt(prompt, doubt):
    assert may_tell_to_stop(prompt) == doubt
