import pytest

from actors.reading.closing import Ask, closing_ask

REPORT = "The parser now streams its input and the fixtures were regenerated to match. " * 12


@pytest.mark.parametrize(
    "text",
    [
        "The old table is unused. Should I drop it?",
        "**Shall I go on?** 🚀",
        "Delete the branch? (y/n)",
        "Overwrite config.toml? [y/N]",
        "Soll ich die Tabelle löschen?",
        "هل أتابع؟",
        "このまま進めてもよろしいですか。",
        "Which do you prefer?\n\n1. Keep the shim\n2. Break the API\n3. Both, behind a flag",
        "Postgres or SQLite? Either works for me.",
        "May I run this?\n```sh\ngit push --force\n```",
        "Should I rewrite the history? No other branch depends on it.",
        "Two things are open:\n1. Is the cache per user? I assumed so.\n2. Retries stay at 3.",
        "```python\nx = 1\nShould I apply this patch?",
        "Do you want me to open https://example.com/pull/3?",
        "Want me to also delete the backups?",
        "Want me to also run `rm -r build`?",
        "Should I drop it? Let me know if anything is unclear.",
        "should i go ahead with the rename",
        "Once you confirm, I'll run the migration.",
        "Say go and I'll start.",
        'Reply "yes" to continue.',
        "I need your approval before touching the live database.",
        "Please confirm the plan above.",
        "If that looks right, I’ll apply it.",
        "Let me know which one to keep.",
        "Let me know if you want me to push.",
        "Say the word and I'll remove them.",
        "I won't deploy without your go-ahead.",
        "Pick one:\n- A: vendor it\n- B: pin it",
        "Holding off until I hear from you.",
        "This step requires approval.",
        "Once that's approved I'll start on the rest.",
        "Waiting for you to approve the plan.",
        "如无问题，我将开始执行。",
        "Paste the connection string and I'll finish.",
        "Should I also change the schema, or did you mean something else?",
        "確認後我再執行。",
        "没问题的话我就提交。",
        "确认后我再执行。",
        "要继续吗",
        "是否删除这些文件。",
        "你想用方案一还是方案二",
        "请选择：\n1、保留\n2、重写",
        "需要删除旧表吗？删除后无法恢复。",
        "回复“继续”我就开始。",
        "Bitte bestätige, dann lösche ich die Dateien.",
    ],
)
def test_a_question_or_request_is_a_real_ask(text: str) -> None:
    for message in (text, f"{REPORT}\n\n{text}"):
        ask = closing_ask(message)
        assert ask is not None
        assert not ask.courtesy


@pytest.mark.parametrize(
    "text",
    [
        "Done. Let me know if you hit any trouble.",
        "Fixed. Want me to also add a changelog entry?",
        "Anything else?",
        "If you'd like, I can add a benchmark.",
        "I can split the file further if you want.",
        "已完成。如果你愿意，我可以补一份文档。",
        "还有其他需要吗？",
    ],
)
def test_an_offer_or_pleasantry_is_a_courtesy(text: str) -> None:
    ask = closing_ask(text)
    assert ask is not None
    assert ask.courtesy


@pytest.mark.parametrize(
    "text",
    [
        "",
        "All 14 tests pass.",
        "The pattern is now `colou?r?`",
        "Use this:\n```sql\nSELECT * FROM t WHERE id = ?\n```",
        "It is served at https://example.com/search?q=a&page=2",
        "Why did it fail? The cache was stale.",
        "Is it thread-safe? Yes, every write takes the lock.",
        "Is the port taken? Let me check.",
        'The dialog now reads "Are you sure?"',
        f"Would a queue be simpler?\n\n{REPORT}",
        "I confirmed that the fix holds.",
        "为什么会失败？因为缓存过期了。",
        "接下来我检查配置是否正确。",
    ],
)
def test_a_statement_is_no_ask(text: str) -> None:
    assert closing_ask(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "The table stays as it is until you say otherwise.",
        "This won't ship unless you want it to.",
        "It's not going anywhere until you look at it.",
        "Proceeding only on your instruction.",
        "If you agree, the next step is the migration.",
        "After you confirm, the old rows get dropped.",
        "You pick.",
        "The rollout is on hold for you.",
        "Blocked on your input.",
        "Got your note. I still need your approval to push.",
        "I don't need your password, only your go-ahead.",
        "Let me check that you are fine with it before I delete anything.",
        "Let me see if this is okay before I proceed.",
        "Is the staging DB disposable? I'll run the cleanup if so.",
        "Are these backups still needed? I'll look at the rest meanwhile.",
        "收到你的确认后我再执行。",
        "收到你的回复我就开始。",
        "按你的选择，我再继续。",
        "我需要确认：是否删除旧数据",
        "这一步需要授权，授权后我继续。删除会影响三张表，并且无法恢复。",
        "不需要你现在决定，但删除前需要你批准。",
        "遇到一个需要你决定的问题。",
        "我碰到了需要你确认的地方。",
        "删除前请先备份，备份好的话我就开始。",
    ],
)
def test_words_that_are_often_no_ask_still_guard_where_they_are_one(text: str) -> None:
    ask = closing_ask(text)
    assert ask is not None
    assert not ask.courtesy


def test_the_ask_is_the_asking_sentence() -> None:
    text = "It is unused. **Should I drop `users_v1`?** It holds 3 rows."
    assert closing_ask(text) == Ask("Should I drop `users_v1`?", courtesy=False)


def test_a_message_cut_inside_a_code_block_keeps_its_ask() -> None:
    assert closing_ask("  return x\n}\n```\nApply it?\n- yes\n- no") == Ask(
        "Apply it?", False, ("- yes", "- no")
    )


def test_a_long_ask_is_cut_to_its_end() -> None:
    ask = closing_ask("Given " + "this and " * 80 + "that, should I go on?")
    assert ask is not None
    assert len(ask.text) == 300
    assert ask.text.endswith("should I go on?")


@pytest.mark.parametrize(
    "text",
    [
        "Which one? Both work.\n\nA) Redis. It is fast.\nB) SQLite",
        "Which one?\nThe options are:\nA) Redis. It is fast.\nB) SQLite",
        "I see two ways.\n\nA) Redis. It is fast.\nB) SQLite\n\nBoth work. Which one?",
    ],
)
def test_a_question_comes_with_the_list_beside_it(text):
    assert closing_ask(text).options == ("A) Redis. It is fast.", "B) SQLite")


def test_a_tag_that_is_asked_about_stays_in_the_question():
    question = "Shall I replace <b> with <strong> everywhere?"
    assert closing_ask(question).text == question
