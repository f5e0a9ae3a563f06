import pytest

from actors.messages.finding import Cause, Verdict
from actors.reading.prose import read_prose


def read(text: str, *, list_finished: bool = False) -> tuple[Verdict, str]:
    finding = read_prose(text, list_finished=list_finished)
    assert finding.reason
    return finding.verdict, finding.cause


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "ls", "arguments": {}}\n</tool_call>',
        "Reading it.\n<function=read>\n<parameter=path>a.py</parameter>\n</function>",
        '{"name": "bash", "arguments": {"command": "make"}}',
        '[TOOL_CALLS]edit[ARGS]{"path": "x"}',
        "<｜tool▁calls▁begin｜>ls<｜tool▁calls▁end｜>",
        'functions.bash({"command": "make"})',
    ],
)
def test_a_printed_call_is_a_stall(text: str) -> None:
    assert read(text) == (Verdict.STALLED, Cause.PRINTED_CALL)


@pytest.mark.parametrize(
    "text",
    [
        "The lock is held twice. I'm going to split the function.",
        "The build passes. Let me check the image too…",
        "Done with the backend. Next up: the form.",
        "Fixing that now.",
        "Now I'll apply it. This should be quick.",
        "I'll run the linter:\n```sh\nmake lint\n```",
        "- Lint is clean.\n- Next I'll port the specs.",
        "The server is running in the background. Meanwhile, let me write the client.",
        "第一个接口已完成，接下来处理订单接口。",
        "我来修改缓存逻辑。",
        "Ahora voy a ejecutar las pruebas.",
    ],
)
def test_an_announced_step_is_suspect(text: str) -> None:
    assert read(text) == (Verdict.SUSPECT, Cause.ANNOUNCED)


@pytest.mark.parametrize(
    "text",
    [
        "The counter is reset whenever the",
        "The result is as follows:",
        "The new version:\n```go\nf, err := os.Open(",
        "Part one is in.\n\n## Part two",
        "这里会失败，因为",
    ],
)
def test_a_broken_off_reply_is_suspect(text: str) -> None:
    assert read(text) == (Verdict.SUSPECT, Cause.BROKEN_OFF)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("The token has expired. You'll need to log in again.", Cause.BLOCKED),
        ("Once you have restarted it, I'll rerun the checks.", Cause.BLOCKED),
        ("缺少密钥，需要你在 .env 中配置。", Cause.BLOCKED),
        ("The deploy is running in the background; I'll report back.", Cause.BACKGROUND),
        ("Still waiting on two reviews.", Cause.BACKGROUND),
        ("任务已在后台运行，完成后我会通知你。", Cause.BACKGROUND),
    ],
)
def test_a_reply_that_waits_says_for_what(text: str, cause: Cause) -> None:
    assert read(text) == (Verdict.WAITING, cause)


@pytest.mark.parametrize(
    "text", ["Done.", "Renamed the field. All 12 tests pass.", "已修复，测试全部通过。"]
)
def test_a_report_is_finished(text: str) -> None:
    assert read(text) == (Verdict.FINISHED, Cause.REPORTED)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "The types are fixed. The docs still have to be regenerated.",
        "I'll use tabs from now on.",
        "Next steps:\n- Review the diff\n- Tag the release",
        "Running the suite now takes four seconds.",
        "Calls arrive as `<tool_call>{...}</tool_call>`",
        "The parser strips <tool_call> tags before it reads the JSON.",
        'A call looks like this:\n```json\n{"name": "ls", "arguments": {}}\n```',
        '{"name": "ls", "parameters": {"type": "object"}}',
        "接下来你可以运行 make 查看效果。",
    ],
)
def test_a_look_alike_is_left_to_the_judge(text: str) -> None:
    assert read(text) == (Verdict.UNKNOWN, "")


def test_a_plain_account_is_finished_only_with_a_completed_list() -> None:
    text = "Added the flag and its docs."
    assert read(text)[0] is Verdict.UNKNOWN
    assert read(text, list_finished=True)[0] is Verdict.FINISHED


def test_a_completed_list_does_not_clear_an_announced_step() -> None:
    assert read("Added the flag. Now let me test it.", list_finished=True)[0] is Verdict.SUSPECT
