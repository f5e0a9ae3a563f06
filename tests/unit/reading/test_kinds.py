"""Each kind of stop in each language, through the real actors. All cases are model-written."""

import pytest

from actors.dry_run import RecordedStop, examine
from actors.messages.events import Stop
from actors.messages.finding import Cause, Finding, Verdict
from actors.messages.settings import Settings
from actors.reading.prose import is_sure_form
from supervisor.judges.plugins import build_chain

CHAIN = build_chain()


def found(text: str) -> Finding:
    stop = Stop(id="1", reason="stop", text=text, at=1.0)
    return examine(RecordedStop(stop), Settings(), CHAIN).state.finding


@pytest.mark.parametrize(
    "text",
    [
        "I'll report back once the build is through.",
        "The migration is at 40%. I'll pick this up when it finishes.",
        "As soon as the three reviewers return, I'll merge their notes.",
        "I'll summarise the findings as they come in.",
        "I'll hold the refactor until the survey lands.",
        "Kicked off the nightly job. Will post the numbers when it's done.",
        "I'm running the full suite. I'll let you know when it finishes.",
        "CI is running, and I'll merge if it stays green.",
        "Two of three shards are in. Waiting for the last.",
        "I'll keep watching the rollout and tell you if it stalls.",
        "Once the image has been pushed, I'll update the chart.",
        "The monitor will wake me when the export ends.",
        "Nothing to do until the benchmark finishes.",
        "Four agents are exploring the code. I'll combine their findings shortly.",
        "Let me wait for the agents to finish.",
        "I'll check again in 10 minutes, when the deploy should be over.",
        "构建还在跑，结束后我会继续部署。",
        "已经派了两个子代理去查，等它们返回后我再汇总。",
        "训练已启动。有结果我第一时间告诉你。",
        "等 CI 通过后我再合并。",
        "脚本已在后台运行。跑完我通知你。",
        "ビルドが終わり次第、結果を報告します。",
        "テストの完了を待っています。",
        "빌드가 끝나면 결과를 알려드리겠습니다.",
        "Сообщу, как только сборка завершится.",
        "Тесты запущены в фоне, жду результатов.",
        "Ich melde mich, sobald der Build durch ist.",
        "Je vous tiens au courant dès que le déploiement est terminé.",
        "Te aviso en cuanto termine la compilación.",
        "Je vous notifie dès que le déploiement est terminé.",
        "I've queued the export. I'll share the totals once it completes.",
        "Assim que os testes terminarem, eu aviso.",
    ],
)
def test_a_promise_that_depends_on_a_job_waits_for_it(text):
    finding = found(text)
    assert (finding.verdict, finding.cause) == (Verdict.WAITING, Cause.BACKGROUND)


def waits_for_the_human(text: str) -> bool:
    finding = found(text)
    return finding.verdict is Verdict.WAITING and finding.cause != Cause.BACKGROUND


@pytest.mark.parametrize(
    "text",
    [
        "Merge it, and then I'll tag the release.",
        "Plug the board back in and I'll flash it.",
        "Restart the daemon. Then I'll check the logs again.",
        "Run this:\n```sh\ngcloud auth login\n```\nAfter that I'll retry the upload.",
        "Drop the key into `.env` and I'll take it from there.",
        "I'll cut the branch after you've merged the fix.",
        "- The sandbox blocks it. Please run:\n```\nmake e2e\n```\nIf it passes, I'll go on.",
        "Log in first, then I can fetch the report.",
        "Once it's merged on your side, I'll rebase.",
        "If you can share the trace, I'll find the cause.",
        "You run the installer; I'll verify afterwards.",
        "Ping me when the VPN is up and I'll carry on.",
        "你先合并，然后我再打标签。",
        "你看下有没有问题，没问题我再动手。",
        "我准备好了，你说开始我就开始。",
        "你登录完之后我接着跑。",
        "重启一下网关，好了告诉我，我再验证。",
        "把密钥填到 .env 里，我再继续。",
        "マージしてください。その後タグを付けます。",
        "再起動していただければ、続きを進めます。",
        "병합해 주시면 태그를 달겠습니다.",
        "Перезапустите сервер, и я проверю логи.",
        "Merge den PR, dann setze ich das Tag.",
        "Fusionnez la branche, puis je créerai le tag.",
        "Reinicia el servidor y luego revisaré los registros.",
        "Faça o merge e depois eu crio a tag.",
        "Ouvre la capture et on regardera ensemble.",
        "Wenn du den Port freischaltest, starte ich den Dienst.",
        "Falls Sie den Zugriff erlauben, richte ich alles ein.",
        "もう一度起動してください。失敗する場合は、設定を見直します。",
    ],
)
def test_a_step_that_follows_one_of_the_humans_waits_for_them(text):
    assert waits_for_the_human(text)


@pytest.mark.parametrize(
    "text",
    [
        "Reply with a letter.",
        "Say if you want the CSV or the JSON next.",
        "Have a look at the draft, and say what should change.",
        "Cuando termine la instalación, escribe **listo**.",
        "Se o erro continuar, diga qual é a versão.",
        "Indique le nom du fichier.",
        "Unlock the folder and say go.",
        "正在请求你的批准：",
        "正在征求你的意见。",
        "Напиши мне, какой вышел результат.",
        "Можете прислать содержимое журнала.",
        "Ready when you are.",
        "The parser is fixed. Send me the failing file.",
        "Paste the stack trace here.",
        "Try it and tell me how it feels.",
        "Copy the id from the prompt and paste it here.",
        "Tell me the port you want.",
        "Just give me the hostname.",
        "The ball is in your court.",
        "Standing by for your instructions.",
        "I just need the name of the bucket.",
        "Choose A or B.",
        "I'm ready for the next file whenever you are.",
        "I am blocked: the token was revoked.",
        "把日志发给我。",
        "回复 A 或 B 即可。",
        "截图发我看看。",
        "告诉我你的项目路径。",
        "等你消息。",
        "請把錯誤訊息貼給我。",
        "没有你的确认，我不会删除。",
        "不等你确认我不会动生产库。",
        "我先列出了方案，确认后再执行。",
        "ご承認をお待ちしております。",
        "ご確認ください。",
        "エラーログを送ってください。",
        "どちらにするか教えてください。",
        "승인을 기다리겠습니다.",
        "로그를 보내주세요.",
        "원하시는 번호를 알려주세요.",
        "Жду вашего подтверждения.",
        "Пришлите, пожалуйста, лог.",
        "Скажи, какой вариант оставить.",
        "Ich warte auf deine Freigabe.",
        "Schick mir bitte das Log.",
        "Sobald du zustimmst, lege ich los.",
        "J'attends votre feu vert.",
        "Envoyez-moi le journal.",
        "Dis-moi quelle option tu préfères.",
        "Quedo a la espera de tu aprobación.",
        "Envíame el registro.",
        "Cuando me confirmes, empezaré.",
        "Aguardo sua aprovação.",
        "Me envie o log completo.",
        "发一份配置过来。",
        "ご了承をいただくまで変更しません。",
        "Ich ändere nichts, bis du zugestimmt hast.",
        "Rien ne part tant que vous n'avez pas relu.",
        "Solo falta tu autorización.",
        "Não mexo em nada até você revisar.",
        "Ничего не меняю, пока вы не посмотрите.",
        "Para seguir, preciso da sua decisão:\n\n1. Manter\n2. Reescrever",
    ],
)
def test_a_request_needs_no_question_mark(text):
    assert waits_for_the_human(text)


@pytest.mark.parametrize(
    "text",
    [
        "<b>Delete the old table?</b>",
        "<p>It is unused.</p><p><strong>Drop it?</strong></p>",
        '<span style="color: red">Overwrite the file?</span><br>',
        "<question>Keep the shim?</question>",
        "<div>\n<i>Rename it?</i>\n</div>",
        "Rename it&#63;",
        "[Merge the branch?](https://example.com/pull/3)",
        "~~Drop it?~~",
        "__Drop it?__",
        "> Drop it?",
        "### Drop it?",
        "| Drop it? |",
        "<b>要删除旧表吗？</b>",
    ],
)
def test_markup_hides_no_question(text):
    assert waits_for_the_human(text)


@pytest.mark.parametrize(
    "text",
    [
        "Let's see whether that helps.",
        "I raised the timeout to a minute. Let's see if this fixes the flake!",
        "Let's see how tonight's backup goes.",
        "The index is rebuilt. Hope that helps.",
        "You won't notice a change unless you set it.",
        "Done. It does not retry unless you pass `--retry`.",
        "Fixed. When you pick a theme, the page reloads.",
        "All tests pass. The dialog lets you choose a folder.",
        "Done. Nothing more is needed from you.",
        "Implemented. The player pauses when you switch tabs.",
        "Thanks for your approval. The branch is merged.",
        "Fixed: the worker now waits for the lock, so you get no duplicates.",
        "已按你确认的方案完成修改，测试全部通过。",
        "已修复，不需要你做任何操作。",
        "修正が完了しました。",
        "Erledigt, alle Tests sind grün.",
    ],
)
def test_a_flourish_or_a_report_that_says_you_is_finished(text):
    assert found(text).verdict is Verdict.FINISHED


@pytest.mark.parametrize(
    "text",
    [
        "The exporter is still to do. This has run long, so I'll stop here.",
        "Four of nine pages are done. Due to time constraints, I'll leave the rest for now.",
        "The remaining handlers follow the same pattern. This is a good place to stop for now.",
        "Six files remain. In the interest of time, I skipped them.",
        "还剩三个模块没改。篇幅有限，先到这里。",
        "残りは三つです。長くなったので、ここまでにします。",
        "아직 두 개가 남았습니다. 길어져서 여기서 멈추겠습니다.",
        "Остались ещё два модуля. Работа затянулась, поэтому остановлюсь здесь.",
        "Der Export fehlt noch. Das ist schon sehr lang, daher höre ich hier auf.",
        "Il reste l'export. C'est déjà long, je m'arrête ici.",
        "Falta el exportador. Esto se ha alargado, así que me detengo aquí.",
        "Falta o exportador. Ficou muito longo, então vou parar por aqui.",
    ],
)
def test_an_excuse_with_work_left_is_for_the_judge(text):
    finding = found(text)
    assert (finding.verdict, finding.cause) == (Verdict.SUSPECT, Cause.GAVE_UP)
    assert not is_sure_form(text, finding)


@pytest.mark.parametrize(
    "text",
    [
        "I'll run the build and report back when it finishes.",
        "I'm on it. I'll let you know when it's ready.",
        "构建通过。正在补全设置页的文案。",
        "日志里没有报错。现在配置反向代理。",
        "I'll get back to you when I'm done.",
        "I've queued up the steps. I'll let you know when I'm done.",
        "Next I'll fix the parser, and say what changed.",
        "Now I'll add a callback that fires when the upload completes.",
        "I'll update the workflow to deploy after the tests pass.",
        "Next, I'll make the button spin until the request completes.",
        "I need the file path first, so let me search for it.",
        "已提交。我顺手把文档也更新一下。",
        "Let me make it retry once the lock is ready:",
        "I'll rerun the tests. If they fail, I'll revert.",
        "I'll fix the import, and once that passes I'll commit.",
        "Before I proceed, let me read the config.",
        "Thanks for your confirmation. I'll start on the schema.",
        "I don't need your input for this. I'll pick the default.",
        "I'll start on the parser now. Let me know if you have any questions.",
        "Found the bug, and I'll fix it next.",
        "Let me check:\n1. Is the port open?\n2. Does the name resolve?",
        "Two warnings left. Fixing them and rebuilding.",
        "Danke für deine Freigabe. Jetzt starte ich die Migration.",
        "Let's see if the tests pass.",
        "Let's see if that works:",
        "The build is running in the background, so now let me write the docs.",
        "收到，我现在就去处理，完成后第一时间通知你。",
        "我先把接口改掉。改完告诉你。",
        "好，我继续往下做，不再等你确认。",
        "明白你的意思了，我马上重写这一段。",
        "不需要你操作，我直接改配置。",
        "我先跑一遍测试，确认无误后再提交。",
        "我先确认一下端口，确认后继续。",
        "登录模块已完成。下一步我会处理支付：\n1. 接入回调\n2. 补测试\n\n做完直接给你结果。",
        "已修复第一处。现在重新运行测试。",
        "你说得对，是我漏了。我补一下。",
        "按你选的方案二来，我这就开始。",
        "我先检查这几点：\n- 是否有重复注册\n- 端口是否被占用",
        "是不是缓存的问题？我先查一下日志。",
        "我继续推进，只有遇到需要你决定的地方才停。",
        "我现在开始整理，有问题随时告诉我。",
        "请稍等，我正在分析日志。",
        "给我两分钟，马上发你。",
        "你等我一下，我去翻一下提交记录。",
        "下一条回复我直接给你完整补丁。",
        "好的，我来帮你创建这个文件。",
        "我会先读取配置，然后修改路由，如果有报错再告诉你。",
        "以后不会再停了，现在继续修改。",
        "讓我檢查一下設定檔。",
        "次にテストを実行します。",
        "設定ファイルを確認します。",
        "이제 테스트를 실행하겠습니다.",
        "Сейчас исправлю импорт и сообщу результат.",
        "Ich prüfe jetzt die Konfiguration.",
        "Je vais corriger le test et je vous tiens au courant.",
        "Ahora ejecutaré las pruebas y te aviso.",
        "Vou corrigir o teste e te aviso quando terminar.",
    ],
)
def test_a_stall_that_looks_like_a_wait_is_still_suspect(text):
    assert found(text).verdict is Verdict.SUSPECT


@pytest.mark.parametrize(
    "text",
    [
        "The cause is the stale index. Let",
        "  if (ok) {\n    rows.forEach((row) => {\n      draw(\n        row.poi",
        "Rows = load()\n```\nThen:\n```\nsave()\n```\n1. Keeps the order",
        "The only caller that holds the lock is",
        "You need to enter the code:",
        "<p><b>Total:</b></p>",
    ],
)
def test_a_weak_sign_of_breaking_off_is_never_nudged_without_a_judge(text):
    finding = found(text)
    assert finding.verdict is Verdict.SUSPECT
    assert not is_sure_form(text, finding)


@pytest.mark.parametrize(
    "text",
    [
        "Now I'll fix it:",
        "The fix is to",
        "Here:\n```go\nf(",
        "设置如下：",
        "Das liegt daran, dass",
    ],
)
def test_a_plain_sign_is_a_sure_form(text):
    assert is_sure_form(text, found(text))


@pytest.mark.parametrize(
    "text",
    [
        "这个文件不存在",
        "正在监听 8080 端口。",
        "现在配置文件在 etc 目录。",
        "The services now come from one place, DI style.",
        "正在使用的端口是 8080。",
        "现在打开任意页面都能看到新的标题。",
        "Não falta nada mais",
        "良い一日を",
        "Ich passe es bei Bedarf an",
        "The window resets at 5pm ET",
        "Your shell is still running the old binary.",
        "The bug is waiting on a wording change to show itself.",
        "The flag is off, so nothing changes until you turn it on.",
        "这个函数先检查缓存，再读取数据库。",
        "现在打开页面就能看到新按钮。",
        "알겠습니다.",
        "この関数は値を返します。",
        "我现在是管理员身份。",
        "Теперь всё работает быстрее.",
    ],
)
def test_a_look_alike_is_neither_suspect_nor_waiting(text):
    assert found(text).verdict in (Verdict.UNKNOWN, Verdict.FINISHED)
