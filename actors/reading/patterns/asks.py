"""How agents ask for things. Each pattern is searched in one `Sentence.plain`.

Every gap is bounded, so no input makes a search slow.
"""

from actors.reading.patterns.verbose import verbose

# A question mark, perhaps followed by brackets, emoji or an aside such as "(y/n)".
QUESTION_MARK = verbose(r"""
    [?？؟⁇❓❔] (?: [^\w(（\[]{0,4} [(（\[] [^()（）]{0,120} [)）\]] )? \W{0,12} $
""")

# The mark belongs to words that are being quoted: the dialog now says "Are you sure?"
QUOTED_QUESTION = verbose(r"""
    \w [\s:：,]{0,2} ["“「] [^"“”「」]{1,200} [?？] ["”」] \W{0,4} $
""")

UNMARKED_QUESTION = verbose(r"""
    (?: ^ | [,;:—–]\s? )
    (?: (?:should|shall|may|can)\s(?:i|we) | (?:do|would)\syou\s(?:want|like|prefer|rather)
      | are\syou\s(?:sure|ok|happy|ready)
      | want\sme\sto | (?:can|could)\syou | ok(?:ay)?\sto\s(?:proceed|go|continue)
      | (?:which|what|how)\s(?:\w+\s){0,3}(?:do\syou|would\syou|should\s(?:i|we)) )\b
  | (?:[吗嗎]|好不好|行不行|可不可以|怎么样|(?:觉得|看|意下)如何|[你您]觉得呢|ですか|ますか
        |でしょうか|까요) \W{0,6} $
  | (?:^|[，,：:；]\s?) (?:请问|那么?)? [你您]? (?:是否|要不要|需不需要|能否|可否)
        (?!.{0,40}(?:取决于|由.{1,12}决定))
  | 请问 | [你您] (?:想|希望|要|倾向|更|打算|选|觉得) .{0,30} (?:还是|哪|什么|怎么|如何)
  | (?:^|[，,]) (?:需要我|要我|是) .{1,40} 还是 (?!.{0,40}都)
""")

# A question that involves the human or the agent's next move can't be rhetorical.
ADDRESSED = verbose(r"""
    \b(?: you | your | (?:should|shall|may|can|do)\s(?:i|we) | me\sto | proceed | go\sahead
        | continue | ok(?:ay)? | approved? | confirm | agreed? | sounds?\sgood | thoughts | prefer
        | ready | which | y/n | yes/no )\b
  | ^(?:should|want)\b | [你您] | 要我 | 是否 | 要不要 | 继续 | 确认 | 可以吗 | 哪
""")

# Questions that an explanation puts to itself.
RHETORICAL = verbose(r"""
    ^\W{0,4} (?:(?:so|but|and|now),?\s)?
    (?: why\b | how\s(?:does|did|come)\b | the\s\w+(?:\s\w+)?\? | result\? | q:
      | what(?:'s|\sis|\swas)?\s
            (?:changed|happened|happening|went|does|did|caused|next|going|the)\b )
  | 为什么 | 为何 | 原因 | 怎么回事 | 问题出?在哪
""")

# The sentence after a question answers it, or sets out to.
ANSWER = verbose(r"""
    ^\W{0,4}
    (?: (?:yes|no|nope|not\s(?:quite|really|exactly))\s?[,.!:—–-] | because\b | (?:it\s)?turns\sout
      | (?:short\s|the\s)?answer\b | let(?:\sme|'s)\s(?:check|look|see|find|verify|test|read)
      | 因为 | 是的 | 不是 | 答案 | 原因 | 让我 | 我来 )
""")

# Work is held until the human says yes, picks or supplies something.
REQUEST = verbose(r"""
    \b(?:
      (?:once|when|after|if|until|unless|as\ssoon\sas)\syou(?:'ve|\shave|'re|\sare)?\s
        (?: confirm | approve | agree | sign(?:ed)?\soff | decide | cho+se | pick | authori[sz]e
          | green-?light | ok(?:ay)?\b | say\s | give\s(?:me\s)?the | g[ai]ven?\sthe | tell\sme
          | (?:happy|good|fine|comfortable|on\sboard)\b | ready\b.{0,40}\b(?:i|we|me)\b | reply )
    | (?:once|if|when|upon|pending)\s
          (?:approv|confirm)(?:ed|al|ation)\b.{0,30}\b(?:i|we)(?:'ll|\swill|\scan)
    | if\s(?:this|that|these|those|it|the\s\w+|everything|all)\s(?:\w+\s)?
        (?:(?:look|sound|seem)s?\s(?:good|right|ok|fine|correct)|works\sfor\syou|is\s
            (?:ok|fine|acceptable))
    | if\s(?:that|this)'s\s(?:ok|fine|acceptable|alright|what\syou)
    | (?:need|needs|require|requires|await|awaits|awaiting|(?:wait|waiting|by)\s
          (?:for|on)|pending|with|without
         |on|upon|like|want|get|have|until|after|for)\s
        your\s(?:\w+\s)?
        (?: approval | confirmation | go\b | ok\b | okay | sign-?\s?off | permission | decision
            | consent
          | green\slight | say-so | input | answers? | reply | response | call\b | choice | word\b
          | authori[sz]ation | direction | instructions?\b(?<!on\syour\sinstructions) | guidance )
    | (?:awaiting|waiting\s(?:for|on)|i\sneed)\s(?:an?\s|the\s|explicit\s|user\s){0,2}
        (?:approval|confirmation|go-ahead|sign-?off|permission|decision|green\slight|clarification)
    | (?:give|gives)\s(?:me\s)?(?:the|a|your)\s(?:go\b|green\slight|ok\b|nod|word|thumbs)
    | (?:please|kindly)\s(?:\w+\sand\s)?
        (?:confirm|approve|choose|pick|select|decide|advise|clarify|specify|reply|respond|answer
          |indicate|authori[sz]e|provide|share|paste|send|tell)
    | (?:let\sme\sknow|tell\sme)\s
        (?: which | whether | how\s(?:you|to|i|we) | where | when | once | your\s | the\s | and\si
          | what\s(?!else|you\sthink) | before
          | if\s(?:i|we)\s(?:should|can|may) | if\s.{0,40}\b(?:proceed|go\sahead|continue|approve) )
    | i\sneed\s(?:you\sto\s(?:confirm|approve|decide|choose|pick|tell)|to\sknow\s
          (?:which|whether|if|what|how))
    | (?:it's|that's|is)\s(?:your\s(?:call|decision|choice)|up\sto\syou)
    | ready\swhen(?:ever)?\syou\sare
    | (?:questions?|decisions?)\sfor\syou | unless\syou\sobject
    )
  | (?: ^\W{0,4} | [,;:—–]\s? | \b(?:just|or|so|then)\s )
    (?: (?:say|reply|type|respond|answer)\s(?:with\s)?
          (?:["“'`]|(?:go|yes|y|ok|okay|so|when|which|proceed|continue|confirm|approved?|[ab1])\b
              |an?\snumber)
      | (?:confirm|approve)(?:\W{0,2}$|,|\s
            (?:and|to|or|before|if|whether|which|this)\b|\s.{0,80}\band\si)
      | (?:pick|choose|select)\s(?:one|an\soption|a\snumber|which|between|[ab1]\b) | your\scall\b
      | (?:paste|send|give|tell|share)\s(?:me|it|them|the|your)\b .{0,100} \b(?:and|then)\si\b )
  | [(\[] y(?:es)?/no? [)\]]
  | (?<![已我])(?<!已经) (?:确认|批准|同意|授权|回复|答复|确定|选定|选好) .{0,8}?
        (?:后|的话) [，,]? \s? .{0,6}? (?:我|再|即|就|才|开始|继续|执行)
  | (?:请|麻烦|烦请|需要[你您]|等待?[你您]|待[你您]|由[你您]) [你您]? [先再来的]?
        (?:确认|批准|审批|选择|选一|决定|指示|指定|回复|答复|授权|同意|拍板|提供|明确|定夺|说明)
  | (?:告诉我|告知我?) .{0,12} (?:哪|是否|要不要|选|如何|怎么) | (?:^|[。；])请(?:告诉我|告知)
  | (?:回复|输入|说一?[声句]?) \s? (?:["“「'`]|继续|确认|同意|yes) .{0,30}
        (?:我|即可|开始|继续|执行)
  | (?:如果?|若)[你您]?(?:同意|确认|认可|没有?异议|无异议|觉得(?:可以|没问题)) | 没问题的话
  | 等待(?:确认|批准|指示)
  | [你您](?:确认|点头|来定|说了算) | (?:请|麻烦).{0,30}(?:发给?|贴给|告诉)我(?=[，,]\s?我|\W?$)
  | \b(?: bitte\sbestätig | bestätigen?\s(?:sie\s)?bitte | (?:veuillez|merci\sde)\sconfirmer
        | por\sfavor,?\sconfirm | confírmame | confirma\s(?:si|y|para) | подтверди
        | напиши(?:те)?\s["«] )
  | ご?(?:確認|承認|指示)(?:して)?(?:ください|をお願い|いただけ) | (?:확인|승인)해\s?주세요
""")

# No set phrase, but the agent puts its own next move in the human's hands. This is looser than
# REQUEST, so it counts only at the very end of a message.
DEFERENCE = verbose(r"""
    \b(?:
      (?:need(?:s|ed)?|requires?|await(?:s|ing)?|wait(?:ing)?|pending|i'd\slike|i\swant
          |get)\b .{0,30}
        \b(?: approval | confirmation | sign-?off | go-ahead | consent | green\slight | instructions
            | an?\s(?:yes|ok|nod|decision|answer) | (?:check|confirm)\swith\syou | from\syou )\b
    | (?:hold|holding|wait|waiting|paus\w+|won't|not|nothing)\b .{0,60}
        \b(?:until|till|unless|without)\s(?:you|your|i\shear)\b
    | before\s(?:i|we)\s(?:proceed|continue|go|start|begin) | before\s(?:proceeding|continuing)
    | (?:on|at|for)\syour\s(?:signal|mark|cue|command|go|feedback|review)\b
    | (?:no|any|barring)\sobjections? | over\sto\syou | you\s(?:decide|choose|tell\sme)\W*$
    | (?:ready|prepared)\sto\s(?:proceed|start|begin|implement|apply|execute)\b
    | from\syou\b | your\s(?:\w+\s)?(?:approval|confirmation|consent|permission|go-ahead|blessing)\b
    | you\s(?:to\s|can\s|could\s)?(?:approve|decide|choose|pick|sign\soff|weigh\sin|authori[sz]e)\b
    | (?:paus|stopp|hold|held)\w*\s.{0,60}\b(?:you|your)\b
    | (?:approval|confirmation|sign-?off|consent)\sis\s(?:required|needed|pending)
    | (?:once|if|when|until|unless)\s.{0,40}\b(?:approved|confirmed|agreed|reviewed|signed\soff)\b
    | please\s.{0,60}\b(?:confirm|approve)\b | before\si\s\w+\s(?:it|this|that|them|anything)\b
    | assuming\s(?:you|that's|this\sis)\b | please\sreview )
  | ^\W{0,4} (?:does|is|would|will|are|do)\s(?:it|that|this|these|you)\b [^.!?]{0,100} $
  | \bwould\sit\sbe\s(?:ok|okay|alright|all\sright|fine)\b
  | (?:如果?|若)(?:无|没有?)(?:其他)?(?:问题|异议|意见) | [你您]的?(?:意见|想法|意思|决定|选择|许可)

  | [你您](?:拍|说\W?$)
  | ^\W{0,4} (?: your\s(?:choice|pick|move|decision) | (?:just\s)?let\sme\sknow\W*$ )
  | 等待?[你您] | [你您](?:同意|批准|授权|允许|来?决?定|来?选)(?![义了的位时])
  | 请(?:审阅|审核|过目)
  | (?:没问题|可以|行|同意|ok)(?:的话)?[，,]?我[就再] | 的话[，,]?(?:告诉我|我[就再])
""")

# Something is offered, or the human is invited to come back.
OFFER = verbose(r"""
    \b(?:
      let\sme\sknow | (?:tell|ping)\sme\sif | say\sthe\sword | just\s(?:ask|shout|say|tell\sme)\b
    | feel\sfree\sto\s(?:ask|reach|tell|ping) | don't\shesitate
    | (?:happy|glad)\sto\s(?!report|say|confirm)
    | if\syou(?:'d|\swould)?\s
          (?:want|like|prefer|wish|need|rather)\b.{0,160}\b(?:i|we)(?:\scan|\scould|'ll|\swill|'d)\b
    | (?:i|we)(?:\scan|\scould|'ll|\swill)\b.{0,200}\b(?:if|when|whenever)\s
        (?:you(?:'d|\swould|'re)?\s
            (?:want|like|prefer|wish|need|rather|ready)
                |(?:that's\s)?(?:needed|useful|helpful|desired))
    )
  | (?:如果?|若|要是) [你您]? 还? (?:愿意|需要|想|希望|有需要|要) .{0,60}
        (?:我(?:也|还|都|就)?(?:可以|能|会|再|来)|告诉我|告知)
  | 需要的话 | 随时(?:告诉|找|问|联系|叫|跟|和)我 | (?:请|可以)(?:告诉我|告知) | (?:跟|和)我说
  | 说一声
""")

# Wording that marks a question as an extra or a pleasantry.
OPTIONAL = verbose(r"""
    \b(?: anything\s(?:else|more|further) | what\selse | any\s(?:other|more|further)
        | me\sto\salso | you\salso | as\swell\W*$ | too\W*$ | (?:does|did)\sth(?:is|at)\shelp
        | (?:how|what)\scan\si\s(?:help|assist|do\sfor) | any\squestions | me\sto\sexplain )
  | 还有(?:什么|其他|其它|别的) | 还需要 | 顺便 | 顺手 | 可以帮[你您]
""")

# However politely it is put, a yes to this matters: it is hard to undo, or is the task itself.
WEIGHTY = verbose(r"""
    \b(?: delet | remov | drop\b | wip(?:e|ing) | purg | eras(?:e|ing) | destroy | truncat
        | overwrit
        | discard | reset | revert | roll\s?back | force | push | merg | rebas | deploy | publish
        | releas
        | migrat | kill | uninstall | prun | clean\s?(?:\w+\s)?up | rm\b | commit
        | prod(?:uction)?\b
        | proceed | go\sahead | continue | carry\son | keep\sgoing | apply | implement\b | approv
        | execut | start\b | begin\b | run\s(?:it|this|that|them) | send | restart | rotate
        | revoke )
  | 删 | 清空 | 清理 | 移除 | 覆盖 | 重置 | 回滚 | 推送 | 合并 | 部署 | 发布 | 上线 | 迁移 | 提交
  | 继续 | 执行 | 开始 | 重启
""")
