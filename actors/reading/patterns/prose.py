"""How a reply announces, breaks off, waits or reports.

Sentence patterns are searched in one `Sentence.plain`, and every gap in them is bounded.
"""

from actors.reading.patterns.verbose import verbose

# Call syntax that the model's server failed to parse. Matched in the text as written.
CALL_START = verbose(r"""
    <(?:[\w-]{1,20}:)?(?:tool_calls?|tool_use|tool_code|function_calls?|use_mcp_tool)>
  | <(?:\w{1,20}:)?invoke\sname= | <function(?:=|\sname=)["\w] | \[TOOL_(?:CALLS?|REQUEST)\]
  | <[|｜]{1,2}\s?(?:tool[_▁]calls?[_▁]|python_tag|DSML|tool_call) | \bto=functions\.\w
  | (?m:^<(?:read_file|write_to_file|execute_command|replace_in_file|list_files|search_files)>)
  | (?m:^(?:functions|default_api)\.\w{1,60}[(:])
""")
# How call syntax ends. A message that goes on in prose is discussing the syntax.
CALL_END = verbose(r"(?: [>}] | [\"'}\]][)\]] | _(?:CALL|REQUEST)\] ) \Z")
JSON_CALL = verbose(r"""
    (?m:^) \[? \s{0,9} \{ \s{0,9}
    (?: "tool_calls"\s?: | "type":\s?"(?:tool_use|function_call)"
      | (?:"type":\s?"function",\s{0,9})? "(?:name|tool|tool_name|function)"\s?:\s?"[\w.-]{1,64}",
        \s{0,9} "(?:arguments|parameters|args|input|tool_input)"\s?:
        (?!\s?\{\s{0,9}"type":\s?"object") )
""")

_LEAD_IN = r"""
    (?: (?:ok(?:ay)?|alright|good|great|so|now|next|then|first|finally|and
        |meanwhile) [,!:]?\s ){0,3}
"""
_DOING = r"""
    (?: runn | re-?runn | check | fix | updat | add | writ | creat | read | look | try | retry
      | apply | implement | start | mov | continu | proceed | test | verify | build | install | edit
      | search | investigat | open | switch | remov | refactor | work | inspect | digg | committ
      | push | rewrit | patch | wir | fetch | generat | mak | go ) ing\b
"""

ANNOUNCEMENT = verbose(rf"""
    \b(?: let\sme | let's | let\sus | i'll | i\swill | i\sshall
        | (?:i'm|i\sam)\s(?:now\s)?(?:going|about)\sto
        | (?:now|next|first),?\s(?:we'll|we\swill|we\sneed\sto|i\scan|i\swant\sto)
        | we'll\s(?:now|start)
        | i\s(?:now\s|still\s|also\s|just\s|first\s)?(?:need\sto|have\sto|must|should)
        | (?:my|the)\snext\sstep\sis\sto | (?:one|just\sa|give\sme\sa)\s(?:moment|sec(?:ond)?) )\b
  | \b(?:i'm|i\sam)\s(?:now\s|currently\s)? {_DOING}
  | (?:^|[—–;]\s?) {_LEAD_IN}
    (?: time\sto\b | on\s?to\b | on\sit\b | next\sup\b | now\s(?:for|to)\b | hold\son\b
      | (?:moving\son|proceeding|continuing|starting\swith|retrying|trying)\b
      | {_DOING} .{{0,100}} (?:\b(?:now|next|first|again)\W{{0,2}}|\.\.\.|…) $ )
  | ^\W{{0,4}} (?:now|next),?\s {_DOING}
  | 让我(?!们?知道) | 我们?(?:现在|这就|马上|先|再|接着|继续|来|去|将|要|需要|还需要|准备|正在|开始
        |会)
  | (?:^|[，,：；]) (?:那么?)?
        (?:接下来|下一步|下面|现在|然后|接着|首先|先|马上|立即|这就|正在) [，,：]?
            (?:我们?|来|去|再|先)?
    (?:我|开始|继续|运行|执行|检查|查看|看|读|修|改|更新|添加|创建|实现|处理|测试|验证|写|编写|分析
        |搜索|安装|跑)
  | (?:^|[，,]) (?:继续|开始) .{{0,20}} $ | 稍等
  | \b(?: (?:jetzt|nun|als\snächstes)\s\w+e\sich | ich\s(?:werde|\w+e\s(?:mir\s)?(?:jetzt|nun))
        | lass\smich
        | voy\sa | vamos\sa | déjame | je\svais | laisse[zr]?-moi | vou\s\w+r
        | (?:сейчас|теперь|далее)\s(?:я\s)?\w+[ую] | давай(?:те)? )\b
  | (?:次に|次は|これから|まず|続いて) .{{0,60}} ます | 겠습니다
""")

# The future tense, but not a step to take now: a promise, a figure of speech, the human's step.
NO_STEP = verbose(r"""
    \b(?: from\snow\son | going\sforward | in\s(?:the\s)?future | next\stime | later | tomorrow
        | (?:i'll|i\swill|let\sme|let's|i\sshould|i\smust|i\shave\sto|i\sneed\sto)\s
              (?:just\s|also\s)?
          (?: not | never | always | leave | stop | pause | hold | wait | stand | stay | remember
              | avoid
            | keep\s(?:that|this|it|an\seye) | be\b | know | note | mention | admit | say | hope
            | have\s\w+ed
            | summari[sz]e | recap | explain | clarify | flag | point | defer | let\syou )
        | (?:if|when|whenever|once|after|unless)\syou )\b
  | 以后 | 今后 | 一直 | 始终 | 下次 | 记住 | 注意 | 不会 | 总结 | [你您](?:可以|需要|只需|就)
  | 即可 | 只需
""")
# The step hangs on something that has not happened yet.
CONDITION = verbose(r"""
    \b(?: once | when | as\ssoon\sas | the\smoment | after )\s .{0,80}?
      \b(?: finish(?:es)? | completes? | done | lands? | returns? | back | green | ready | arrives?
          | reports? | pass(?:es)? | in\W*$ )\b
  | ^\W{0,4} if\s | (?:完成|结束|跑完|返回)之?后
""")

# A last line that no writer would end on. Words that can close a sentence ("from") are left out.
DANGLING = verbose(r"""
    (?: [,，、(（:：] | \s[—–-]
      | \b(?: the | an | and | or | but | because | whose | which | whether | than | its | their
            | my
            | your | our | if | of | i | we | i'll | let\sme | (?:need|going|have|is)\sto )
      | \w\sa | 因为 | 所以 | 但是 | 然后 | 并且 | 以及 | 需要 | 如果 | [把将和在] ) $
""")

BACKGROUND = verbose(r"""
    \b(?: (?:running|runs|started|launched|continues?|working)\b.{0,50}\bin\sthe\sbackground
        | (?:waiting|wait)\s(?:for|on|until)\s | still\s(?:running|waiting) | standing\sby
        | i'll\s(?:be\snotified|report\b|check\sback|let\syou\sknow|notify\syou) )
  | 后台(?:运行|执行|跑) | 等待.{0,20}(?:完成|结束|返回|结果) | 通知[你您] | [还仍]在(?:运行|跑)
""")

BLOCKED = verbose(r"""
    \b(?: (?:i|we)\s(?:can't|cannot|am\sunable\sto|won't\sbe\sable\sto)\s
        (?:proceed|continue|go\s|finish|do\s|access)
        | i'm\s(?:blocked|unable\sto) | blocked\s(?:on|until)
        | i\sneed\s(?:you|your|access|credentials)\b
        | i\sdon't\shave\s(?:access|permission|the\scredentials)
        | you(?:'ll|\swill)?\s(?:need|have)\sto\s
        | (?:wait|waiting)\s(?:for|on)\syou | i'll\s(?:stop|pause|hold)\s(?:here|off)
        | (?:once|when|after)\syou(?:'ve|\shave)?\s.{0,100}\bi(?:'ll|\swill|\scan)
        | please\s(?:run|try|restart|log\s?in|sign\sin|set|add|install|check|test|grant) )
  | 需要[你您] | [你您]需要 | 无法继续 | 没有权限
  | 请[你您]?(?:先|手动|运行|执行|登录|重启|配置|设置) | 等[你您]
""")

REPORT = verbose(r"""
    ^\W{0,4} (?:(?:all|both)\s)?
      (?: done | fixed | finished | completed? | committed | pushed | merged | implemented
          | set\W*$ )\b
  | \b(?: (?:tests?|checks?|suite|build|ci)\s(?:\w+\s){0,2}(?:pass(?:es|ed|ing)?|green|succeeds)
        | (?:is|are|has\sbeen|have\sbeen)\s(?:now\s|all\s|fully\s|successfully\s){0,2}
          (?:done|complete|completed|finished|fixed|resolved|implemented|committed|pushed|merged)
        | i(?:'ve|\shave)\s
              (?:successfully\s)?(?:fixed|implemented|completed|finished|committed|pushed)
        | ready\s(?:for\sreview|to\s(?:merge|use|ship))
        | nothing\s(?:else\s|more\s)?(?:left|to\s(?:do|change)) )\b
  | 已经?(?:全部|成功)?(?:完成|修复|实现|解决|提交|推送) | 测试.{0,6}通过 | 全部(?:完成|通过)
  | 搞定 | 完成了
  | ^(?:fertig|erledigt|listo|hecho|terminé|готово)\b | 完了しました | 완료(?:했|되었)습니다
""")

# Any account of work in the past tense, which is enough once the list has been completed.
PAST_WORK = verbose(r"""
    ^\W{0,4} (?:i\s|i've\s|i\shave\s)? (?:\w{2,20}ed|wrote|made|built|ran|summary)\b
  | \bnow\s\w+s\b | 已 | 了\W?$
""")

# Anything that hints at work left. It only keeps a report from counting, so it can be broad.
LEFT_OVER = verbose(r"""
    \b(?: remain(?:s|ing) | still | so\sfar | yet | next | todo | left\sto | the\srest
        | partial(?:ly)?
        | in\sprogress | \d+\s(?:out\s)?of\s(?:the\s)?\d+ | (?:step|phase|part|batch)\s\d | first
        | needs?\sto | (?:has|have)\sto | fail(?:s|ing)
        | not\s(?:done|complete|finished|fixed|pass\w*)
        | i'll | i\swill | let's | let\sme\s(?!know) )\b
  | ^now\b | \[\s\] | 还[有没需要剩] | 剩[下余] | 尚未 | 未完成 | 未通过 | 接下来 | 下一步
  | 第[一二三1-9] | 继续
""")

FAILURE = verbose(r"""
    \b(?:i|we)(?:'m|\sam|\swas|\swere)?\s
        (?:unable\sto|not\sable\sto|wasn't\sable|couldn't|could\snot|can't|cannot|failed\sto|gave\sup)
  | 我.{0,6}(?:无法|没能|未能)
""")
