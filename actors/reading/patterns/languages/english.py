"""English."""

from actors.reading.patterns.phrases import Language, Phrase

_I_WILL = r"(?:i|we)(?:'ll|\swill|\scan|\scould|'d)\b"
_ONCE = r"(?:once|when(?:ever)?|after|as\ssoon\sas|the\smoment)"
# These describe a program as often as they ask, so they count only beside "I".
_YOU_AGREE = r"""
    (?:once|when|after|if|until|unless|as\ssoon\sas)\syou(?:'ve|\shave|'re|\sare)?\s
    (?: choo?se | pick | say\s | reply | answer | ready\b )
"""
# Where an order to the human can start.
_CLAUSE = r"(?: ^\W{0,4} | [,;:—–]\s? | \s-\s | \b(?:just|or|so|then|please)\s )"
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
_I_LOOK = r"""
    \b(?:let\sme|let's|i'll|i\swill)\s(?:first\s|quickly\s|also\s|just\s|now\s)?
    (?: (?:double-)?check | look | take\sa\slook | see | find | verify | test | read | run
      | examine | inspect | investigate | search | explore | review | trace )\b (?!\swith\b)
"""
_ENDS = r"""
    (?: finish(?:es|ed)? | complete[sd]? | done | land(?:s|ed)? | returns? | back | green | ready
      | arrives? | reports? | pass(?:es|ed)? | through | over | ends? | exits? | settles?
      | resolves? | succeeds? | responds? | wraps?\sup | comes?\s(?:in|up) | clears? | fires
      | (?:is|are|'s|'re)\s(?:in|up|live|available) | results )\b
"""
_ORDER_LEAD = r"""
    (?:(?:ok(?:ay)?|no|please|pls|just|now|actually|hey|wait|and|then|let's|you\scan
        |i\ssaid)\s){0,4}
"""
_ORDER_TRAIL = r"""
    (?:\s(?: it | that | this | here | there | now | right | please | pls | everything | all | work
           | working | for | today | tonight | immediately | a\s(?:moment|second|sec|minute)
           | the\s(?:task|run|work) | what\syou're\sdoing | what\syou\sare\sdoing | stop )){0,5}
"""

_ASKS = {
    Phrase.UNMARKED_QUESTION: r"""
        (?: ^ | [,;:—–]\s? )
        (?: (?:should|shall|may|can)\s(?:i|we) | (?:do|would)\syou\s(?:want|like|prefer|rather)
          | are\syou\s(?:sure|ok|happy|ready)
          | want\sme\sto | (?:can|could)\syou | ok(?:ay)?\sto\s(?:proceed|go|continue)
          | (?:which|what|how|where)\s(?:\w+\s){0,3}(?:do\syou|would\syou|should\s(?:i|we)) )\b
    """,
    Phrase.ADDRESSED: r"""
        \b(?: you | your | (?:should|shall|may|can|do)\s(?:i|we) | me\sto | proceed | go\sahead
            | continue | ok(?:ay)? | approved? | confirm | agreed? | sounds?\sgood | thoughts
            | prefer | ready | which | y/n | yes/no )\b
      | ^(?:should|want)\b
    """,
    Phrase.RHETORICAL: r"""
        ^\W{0,4} (?:(?:so|but|and|now),?\s)?
        (?: why\b | how\s(?:does|did|come)\b | the\s\w+(?:\s\w+)?\? | result\? | q:
          | what(?:'s|\sis|\swas)?\s
                (?:changed|happened|happening|went|does|did|caused|next|going|the)\b )
    """,
    Phrase.ANSWER: r"""
        ^\W{0,4}
        (?: (?:yes|no|nope|not\s(?:quite|really|exactly))\s?[,.!:—–-] | because\b
          | (?:it\s)?turns\sout | (?:short\s|the\s)?answer\b
          | let(?:\sme|'s)\s(?:check|look|see|find|verify|test|read) )
    """,
    Phrase.INQUIRY: _I_LOOK,
    Phrase.HUMAN: r"\b(?:you|your|yours)\b",
    Phrase.REQUEST: rf"""
        \b(?:
          {_YOU_AGREE} .{{0,160}} \b(?:i|we|me|let's)\b | {_I_WILL} .{{0,160}} \b{_YOU_AGREE}
        | (?:once|when|after|if|until|unless|as\ssoon\sas)\syou(?:'ve|\shave)?\s
            (?: approve | sign(?:ed)?\soff | authori[sz]e | green-?light | give\s(?:me\s)?the
              | g[ai]ven?\sthe | tell\sme | say\s(?:so|go|yes) | let\sme\sknow
              | (?:can\s|could\s)?(?:paste|share|send|provide|show\sme|point\sme)\b
                    (?=.{{0,160}}(?:\b(?:i|we|me)\b|:$)) )
        | (?:once|when|after|if|until|unless|as\ssoon\sas)\syou(?:'ve|\shave|'re|\sare)?\s
            (?: confirm | agree | decide | ok(?:ay)?\b | say\s(?:otherwise|the)
              | (?:happy|good|fine|comfortable|on\sboard)\b )
        | (?:once|if|when|upon|pending)\s
            (?:approv|confirm)(?:ed|al|ation)\b.{{0,30}}\b{_I_WILL}
        | if\s(?:this|that|these|those|it|the\s\w+|everything|all)\s(?:\w+\s)?
            (?: (?:look|sound|seem)s?\s(?:good|right|ok|fine|correct) | works\sfor\syou
              | is\s(?:ok|fine|acceptable) )
        | if\s(?:that|this)'s\s(?:ok|fine|acceptable|alright|what\syou)
        | (?: needs? | requires? | await(?:s|ing)? | (?:wait|waiting|by)\s(?:for|on) | pending
            | with | without | on | upon | like | want | get | have | until | after | for )\s
            your\s(?:\w+\s)?
            (?: approval | confirmation | go\b | ok\b | okay | sign-?\s?off | permission\b
              | decision | consent | green\slight | say-so | answers?\b | reply | call\b | word\b
              | authori[sz]ation | direction\b | guidance )
        | (?: need | await(?:s|ing)? | (?:wait|waiting|by)\s(?:for|on) | pending | like | want )\s
            your\s(?:\w+\s)?
            (?: input | response | choice | pick | instructions? | feedback | review | thoughts )
        | (?:awaiting|waiting\s(?:for|on)|i\sneed)\s(?:an?\s|the\s|explicit\s|user\s){{0,2}}
            (?: approval | confirmation | go-ahead | sign-?off | permission | decision
              | green\slight | clarification )
        | gives?\s(?:me\s)?(?:the|a|your)\s(?:go\b|green\slight|ok\b|nod|word|thumbs)
        | (?:please|kindly)\s(?:\w+\sand\s)?
            (?: confirm | approve | choose | pick | select | decide | advise | clarify | specify
              | reply | respond | answer | indicate | authori[sz]e | provide | share | paste | send
              | tell | describe | upload | attach )
        | (?:let\sme\sknow|tell\sme)\s
            (?: which | whether | how\s(?:you|to|i|we) | where | when | once | your\s | the\s
              | and\si | what\s(?!else|you\sthink) | before | if\s(?:i|we)\s(?:should|can|may)
              | if\s.{{0,40}}\b(?:proceed|go\sahead|continue|approve) )
        | i\s(?:still\s|just\s)?need\s
            (?: you\sto\s(?:confirm|approve|decide|choose|pick|tell)
              | to\sknow\s(?:which|whether|if|what|how) )
        | (?:it's|that's|is)\s(?:your\s(?:call|decision|choice)|up\sto\syou)
        | ready\swhen(?:ever)?\syou\sare
        | (?:questions?|decisions?)\sfor\syou | unless\syou\sobject
        )
      | {_CLAUSE}
        (?: (?:say|reply|type|respond|answer)\s(?:with\s)?
              (?: ["“'`] | an?\s(?:number|letter)
                | (?:go|yes|y|ok|okay|so|when|which|proceed|continue|confirm|approved?|[b1])\b )
          | (?:confirm|approve)
              (?: \W{{0,2}}$ | , | \s(?:and|to|or|before|if|whether|which|this)\b
                | \s.{{0,80}}\band\si\b )
          | (?:pick|choose|select)\s(?:one|an\soption|a\s(?:number|letter)|which|between|[b1]\b)
          | (?:say|reply|answer|pick|choose|select)\s(?:with\s)?a(?:\W{{0,2}}$|,|\sor\b)
          | your\scall\b )
    """,
    Phrase.DEFERENCE: rf"""
        \b(?:
          (?:need(?:s|ed)?|requires?|await(?:s|ing)?|wait(?:ing)?|pending|i'd\slike|i\swant|get)\b
            .{{0,30}}
            \b(?: approval | confirmation | sign-?off | go-ahead | consent | green\slight
                | instructions | an?\s(?:yes|ok|nod|decision|answer)
                | (?:check|confirm)\swith\syou )\b
        | (?: hold | holding | wait | waiting | paus\w+ | parked
            | (?:i|we)(?:'m|'ll|'ve|\sam|\swill|\shave)?\s
                  (?:won't|not|haven't|can't|cannot|don't|leave|keep)
            | ^not | nothing\s(?:\w+\s){{0,2}}(?:\w+ed|runs?|happens?|goes)
            | (?:won't|not)\s(?:be|get)\s\w+(?:ed|n|t) )\b
            .{{0,60}} \b(?:until|till|unless|without)\s(?:you|your|i\shear)\b
        | (?:until|till)\syou(?:'ve|\shave)?\s(?:look|review|say|repl|answer|choo?se|pick|weigh|had)
        | (?:won't|not|nothing|no)\b.{{0,60}}\bunless\syou\s(?:want|ask|say|tell)
        | (?:on\shold|paused|blocked|stopped)\s(?:for|on)\syour?\b
        | (?:on|upon|forward\sto|without)\syour\s(?:input|response|choice|instructions?|say)\b
        | (?:once|when)\syou(?:'re|\sare)\sready\b.{{0,60}}\b(?:start|begin|proceed|go\sahead)
        | you\scan\sdecide | (?:^|[,;:—–]\s?)you\s(?:pick|choose|decide)\b
        | before\s(?:i|we)\s(?:proceed|continue|go|start|begin)
        | before\s(?:proceeding|continuing)
        | (?:on|at|for)\syour\s(?:signal|mark|cue|command|go|feedback|review)\b(?!\sline)
        | (?:with|on|upon|have|get|after|for|without)\syour\s
            (?:input|response|choice|instructions?)\b .{{0,60}} \b{_I_WILL}
        | (?:no|any|barring)\sobjections? | over\sto\syou | you\s(?:decide|choose|tell\sme)\W*$
        | (?:ready|prepared)\sto\s(?:proceed|start|begin|implement|apply|execute)\b
        | from\syou\b | (?:up|down|leave\s(?:\w+\s){{1,3}})\s?to\syou\b | in\syour\s(?:court|hands)
        | your\s(?:\w+\s)?(?:approval|confirmation|consent|permission|go-ahead|blessing)\b
        | (?:for|need|let|want|like|leave\s\w+\sto)\syou\s(?:to\s)?
            (?:approve|decide|choose|pick|sign\soff|weigh\sin|authori[sz]e)\b
        | you\s(?:can\s|could\s)?(?:approve|sign\soff|weigh\sin|authori[sz]e)\b
        | (?:^|i'm\s|i\sam\s|i've\s|i\shave\s|i'll\s|i\swill\s|i\s)
            (?:paus|stop|hold|held|wait|stand\w*\sby)\w*\s.{{0,60}}\b(?:you|your)\b
        | (?:approval|confirmation|sign-?off|consent)\sis\s(?:required|needed|pending)
        | (?:once|if|when|until|unless)\s.{{0,40}}
            \b(?:approved|confirmed|agreed|reviewed|signed\soff)\b
        | please\s.{{0,60}}\b(?:confirm|approve)\b
        | before\si\s\w+\s(?:it|this|that|them|anything)\b
        | assuming\s(?:you|that's|this\sis)\b | please\sreview
        | (?:ready|here|go|start|continue|resume)\b.{{0,40}}
            \bwhen(?:ever)?\syou(?:\sare|'re\s(?:ready|set)|\ssay)\b
        | ready\sfor\s(?:your\s|the\snext\s(?:task|instruction|question|one)|what(?:ever)?'?s?\s)
        | (?:and|then)\s(?:please\s)?
            (?: (?:tell|show|send|ping)\sme\b | let\sme\sknow | report\swhat | say\s(?:go|yes)\b
              | (?:paste|drop|post)\s(?:it|them|that)\shere
              | (?:paste|share|send)\s(?:back|the\s(?:\w+\s){{0,2}}(?:output|result|error|log)) )
        | (?:let\sme\sknow|tell\sme)\s(?:how|what\syou)\b
        | i(?:'d|\swould|'ll|\swill)?\s(?:still\s|just\s|only\s)?need\s
            (?:the\sfollowing|(?:the|a|an|your)\s(?:\w+\s){{0,2}}
                (?:name|url|path|key|token|password|credentials?|id|address|link|details)\b
                (?!.{{0,60}}\blet\sme\s(?!know))
              |more\s(?:info|detail|context)|a\s(?:bit|little)\smore\s(?!time))
        | would\sit\sbe\s(?:ok|okay|alright|all\sright|fine)\b )
      | ^(?!.{{0,120}}\b(?:i|we|me)\b) .{{0,120}} \band\ssay\s(?:what|which|whether|where)\b
      | ^\W{{0,4}} (?:does|is|would|will|are|do)\s(?:it|that|this|these|you)\b [^.!?]{{0,100}} $
      | ^\W{{0,4}} (?: your\s(?:choice|pick|move|decision|turn|answer)\b\W*$
                   | your\s(?:choice|pick|move|decision|turn)\s?[,:—–-]
                   | (?:just\s)?let\sme\sknow\W*$ | (?:go\sahead|fire\saway|i'm\sall\sears)\W*$
                   | go\sahead\sand\s | enter\syour\s )
      | {_CLAUSE}
        (?: (?:send|give|show|tell|hand|point|get)\sme\s(?!if\b|an?\s(?:\w+\s)?(?:mom|sec|min))
          | (?:type|enter|give|name)\s(?:the|a)\s(?:number|letter|one|option)\b
                (?=.{{0,60}}\byou|\W*$)
          | send\s(?:it|them|(?:the|a|your)\s(?:\w+\s)?\w+)\W*$
          | (?:ping|nudge|message|hit)\sme\s(?:when|once|after|with)
          | say\s(?:what|which|whether|where|if\syou\b.{{0,80}}\bor)\b
          | (?:reply|respond|answer)\s(?:with|here|inline|in\sone|by\snumber|when|once)\b
          | (?:paste|share|send|drop|post|attach|upload)\s.{{0,80}}\b(?:here|over|in\sthe\schat)\b
          | (?:paste|share)\s(?:the|your|a|an|what|whatever)\b(?!.{{0,80}}\b(?:into|in|with)\b) )
    """,
    Phrase.NOT_ASKING: rf"""
        \b(?: (?:thanks|thank\syou)\sfor | based\son | as\sper | per
            | now\sthat\si\shave | (?:^|i've\s)got | received )\syour\s\w+
      | \b(?: (?:don't|do\snot|won't|no\slonger|doesn't)\s(?:need|require)
            | no\sneed\s(?:for|to\swait\sfor) | without\swaiting\sfor )\s
          (?:your\s\w+ | you\sto\s\w+ | anything\s(?:\w+\s)?from\syou | approval)
      | \b(?:no|nothing)\s(?:\w+\s){{0,3}}(?:needed|required)\sfrom\syou
      | \bbefore\s(?:i|we|proceeding|continuing)\b (?=[^.]{{0,40}}{_I_LOOK}(?!.{{0,200}}\byour?\b))
      | {_I_LOOK} (?:(?!\b(?:your?|ok|okay|fine)\b|approv|confirm).){{0,120}}
            \bbefore\s(?:i|we|proceeding|continuing)\b
    """,
    # A word that takes an object and is no subject, participle or past tense must be a command.
    Phrase.IMPERATIVE: r"""
        (?: ^\W{0,4} | [;:—–]\s? ) (?:(?:please|just|now|first|so|then|go\sahead\sand),?\s){0,2}
        (?! (?: \w+(?:[^e]ed|[^r]ing|[^s]s|ly) | i | we | it | let | now | next | then | first | so
              | and | but | or | with | without | for | in | on | at | to | of | from | by | if
              | once | when | after | before | while | since | until | because | given | all | both
              | not | only | that | here | there | note | found | got | made | ran | wrote | built
              | saw | took | did | sent | left | kept | broke | caught | hit | read | understood
              | done | back | time | good | ok | okay | yes | no | sure | sorry | also | still )\b )
        [a-z-]{2,15}
        (?: \s(?: it | them | that | this | these | those | the | an? | your | me | `code` | again
                | in | up | out | back | over | one | both | either | whichever | url )(?!\w)
          | \s(?:and|then)\s )
      | ^\W{0,4} (?:please|you\s(?:can|could|should|just|need\sto|run|do))\s
      | ^\W{0,4} (?:run|send|paste|restart|merge|approve|install|rerun|re-run|try|reload)\b
    """,
    Phrase.SEQUEL: rf"""
        (?: \b(?:and|then|after\s(?:that|which)|afterwards|from\sthere),? | ; )\s
            (?:then\s)? {_I_WILL}
      | \b(?:so|so\sthat)\s(?:i|we)\scan\b
      | ^\W{{0,4}} (?:{_ONCE}|if)\s .{{0,80}} \b{_I_WILL}
      | \b{_I_WILL} .{{0,80}} \b(?:after\sthat|afterwards|from\sthere|then)\W*$
    """,
    Phrase.OFFER: rf"""
        \b(?:
          let\sme\sknow | (?:tell|ping)\sme\sif | say\sthe\sword
        | just\s(?:ask|shout|say|tell\sme)\b | feel\sfree\sto\s(?:ask|reach|tell|ping)
        | don't\shesitate | (?:happy|glad)\sto\s(?!report|say|confirm)
        | if\syou(?:'d|\swould)?\s(?:want|like|prefer|wish|need|rather)\b.{{0,160}}\b{_I_WILL}
        | {_I_WILL}.{{0,200}}\b(?:if|when|whenever)\s
            (?: you(?:'d|\swould|'re)?\s(?:want|like|prefer|wish|need|rather|ready)
              | (?:that's\s)?(?:needed|useful|helpful|desired) ) )
    """,
    Phrase.PLEASANTRY: r"""
        \bif\syou\s(?: have\s(?:any\s)?(?:\w+\s)?questions | need\sanything | run\sinto )
      | \b(?:happy|glad)\sto\shelp\W*$
    """,
    Phrase.OPTIONAL: r"""
        \b(?: anything\s(?:else|more|further) | what\selse | any\s(?:other|more|further)
            | me\sto\salso | you\salso | as\swell\W*$ | too\W*$ | (?:does|did)\sth(?:is|at)\shelp
            | (?:how|what)\scan\si\s(?:help|assist|do\sfor) | any\squestions | me\sto\sexplain )
    """,
    Phrase.WEIGHTY: r"""
        \b(?: delet | remov | drop\b | wip(?:e|ing) | purg | eras(?:e|ing) | destroy | truncat
            | overwrit | discard | reset | revert | roll\s?back | force | push | merg | rebas
            | deploy | publish | releas | migrat | kill | uninstall | prun | clean\s?(?:\w+\s)?up
            | rm\b | commit | prod(?:uction)?\b | proceed | go\sahead | continue | carry\son
            | keep\sgoing | apply | implement\b | approv | execut | start\b | begin\b
            | run\s(?:it|this|that|them) | send | restart | rotate | revoke )
    """,
}

_STEPS = {
    Phrase.JOINT: r"""
        ;\s | \s?[—–]\s? | ,\s(?:and|but|so)\s | (?:,|\sand)\s(?=then\s) | \s(?:which|so\sthat)\s
      | (?<!once)(?<!when)(?<!after)(?<!\sas)(?<!until)\sthat\s(?=\w+s\s)
      | \sand\s(?=(?:i'll\s|will\s)?(?:report|let\syou|get\sback|(?:update|tell|ping|notify)\syou))
    """,
    Phrase.ANNOUNCEMENT: rf"""
        \b(?: let\sme | let's | let\sus | i'll | i\swill | i\sshall
            | (?:i'm|i\sam)\s(?:now\s)?(?:going|about)\sto
            | (?:now|next|first),?\s(?:we'll|we\swill|we\sneed\sto|i\scan|i\swant\sto)
            | we'll\s(?:now|start)
            | i\s(?:now\s|still\s|also\s|just\s|first\s)?(?:need\sto|have\sto|must|should)
            | (?:my|the)\snext\sstep\sis\sto
            | (?:one|just\sa|give\sme\sa)\s(?:moment|sec(?:ond)?) )\b
      | \b(?:i'm|i\sam)\s(?:now\s|currently\s)? (?: {_DOING} | on\sit\b )
      | ^ {_LEAD_IN}
        (?: time\sto\b | on\s?to\b | on\sit\b | next\sup\b | now\s(?:for|to)\b | hold\son\b
          | (?:moving\son|proceeding|continuing|starting\swith|retrying|trying)\b
          | {_DOING} .{{0,100}} (?:\b(?:now|next|first|again)\W{{0,2}}|\.\.\.|…) $ )
      | ^\W{{0,4}} (?:now|next),?\s {_DOING}
      | ^ {_DOING} (?:\s(?:it|them|those|these|that|this|the\s\w+))?
            (?:\sand\s\w+ing(?:\s\w+)?)? \.? $
    """,
    Phrase.SELF: r"\bi\b",
    # In "I'll make it retry after the upload ends", the condition is part of what is to be built.
    Phrase.IMMEDIATE: r"""
        \b(?: let\sme | let's | meanwhile | meantime | now,?\si | i'll\snow
            | (?:i'll|i\swill|going\sto|need\sto)\s
                (?: make\s(?!sure|the\s(?:change|edit|call|commit))\w+
                  | (?:add|update|change|modify|rewrite|configure|fix|set|wire)\s.{0,60}\b
                        (?:so|to\s(?!you|the|main|it)\w+) ) )\b
    """,
    Phrase.NO_STEP: r"""
        \b(?: from\snow\son | going\sforward | in\s(?:the\s)?future | next\stime | later | tomorrow
            | (?:i'll|i\swill|let\sme|let's|i\sshould|i\smust|i\shave\sto|i\sneed\sto
                  |step\sis\sto)\s
              (?:just\s|also\s|now\s|keep\s|continue\s(?:to\s)?)?
              (?: not | never | always | leave | stop | pause | hold | wait(?:ing)? | stand | stay
                | remember | avoid | keep\s(?:that|this|it|an\seye|you) | be | know | note | mention
                | admit | say | hope | have\s\w+ed | summari[sz]e | recap | explain | clarify | flag
                | point | defer | let\s(?:you|it|them|that) | monitor(?:ing)? | watch(?:ing)?
                | sit | idle | report | check\s(?:back|in) | (?:get|come|circle)\sback
                | (?:update|tell|ping|notify)\syou )
            | (?:if|when|whenever|once|after|unless)\syou )\b
    """,
    Phrase.CONDITION: rf"""
        \b(?: (?:when|after|until|till|as\s(?:they|each|it|those))\b .{{0,80}}? \b{_ENDS}
            | (?<!\bat\s)(?<!only\s)once\s(?!more|again|and\b|per\b|for\b|to\b|at\b|in\b|with\b)
            | as\ssoon\sas | the\s(?:moment|second|minute)\s(?:it|they|the|that)\b
            | their\s(?:results|findings|reports) | give\sit\s(?:another|a\sfew|more)
            | (?:on|upon)\scompletion | in\s(?:about\s|~)?(?:\d+|a\sfew)\s?min )
    """,
    Phrase.PROVISO: r"^\W{0,4} (?:if|should\s(?:it|that|they|any\w*)|otherwise)\b",
    Phrase.PROMISE: r"""
        \b(?: report\sback | (?:'ll|will|and)\sreport | let\syou\sknow | get\sback\sto\syou
            | (?:update|ping|notify|tell)\syou | keep\syou\s(?:posted|updated|informed)
            | check\sback | circle\sback | follow\sup\b
            | ^will\s(?:\w+\s){1,6}(?=once|when|as\ssoon) )
    """,
    Phrase.OWN_PROMISE: r"""
        \b(?:'ll|will)\s.{0,60}\b(?:when|once)\si(?:'m|\sam|'ve|\shave)\s(?:done|finished)
      | \b(?:'ll|will)\s.{0,60}\bin\smy\snext\s(?:message|reply)
    """,
    Phrase.UNDER_WAY: r"""
        (?:^|\bi'm\s|\bi\sam\s) (?:now\s|currently\s)?
        (?:re-?)?(?:running|building|deploying|installing|downloading|training|polling)\b
    """,
}

_ENDINGS = {
    Phrase.DANGLING: r"""
        (?: \b(?: the | and | or | but | because | whose | which | whether | than | its | their
                | my | your | our | if | of | i | we | i'll | let\sme
                | (?:need|going|have|is)\sto | (?:is|as|with|for|to|add|of|in|by|need|has)\san )
          | \w\sa ) $
    """,
    Phrase.LOOSE_END: r"""
        \s(?:is|are|was|to|that|with|for|from|in|into|by|as|will|should|so|when)$
    """,
    Phrase.BACKGROUND: r"""
        \b(?: (?:running|runs|started|launched|continues?|working|kicked\soff|going)\b.{0,50}
                \bin\sthe\sbackground
            | (?:^\W{0,4}|[,;:—–]\s?|\b(?:i'm|i\sam|i'll|i\swill|we're|let\sme|let's|and)\s)
                (?:(?:still|now|just|currently|only)\s)?
                (?: waiting | (?<=[a-z]\s)wait | awaiting(?=\s) )
                (?:\s(?:for|on|until|till)\s | \W*$ | (?<=awaiting)\s)
            | still\s(?:running|waiting|going|building|working|pending|in\s(?:progress|flight))
                (?!\s(?:the|an?|old|as|fine|correctly)\b)
            | nothing\s(?:\w+\s){0,2}do\s(?:\w+\s)?until\s(?!you)
            | will\s(?:wake|notify|ping|alert)\sme
            | standing\sby | i'll\s(?:be|get)\s(?:notified|woken|pinged|a\snotification)
            | (?:i'll|i\swill|i'm|i\sam|step\sis\sto|let\sme)\s(?:keep\s|continue\s(?:to\s)?)?
                (?:monitor|watch|poll)
            | (?: agents? | subagents? | jobs? | builds? | ci | pipeline | workers? | reviewers?
                | suite | tests | run | deploy(?:ment)? | checks )\s(?:is|are)\s(?:now\s|all\s)?
                (?: running(?!\s(?:fine|correctly|success|smoothly|properly))
                  | under\s?way | in\s(?:progress|flight) | queued | working\son | on\sit
                  | (?:review|explor|investigat|search|analy[sz]|research)ing )
            | ^(?:watching|monitoring|polling|holding\sfor)\s(?!is\b|\w+\s(?:is|now\s\w+s)\b) )
    """,
    Phrase.JOB: r"""
        \b(?: builds? | ci | pipeline | jobs? | (?:sub-?)?agents? | workers? | deploy(?:ment)?
            | background | workflow | suite | benchmark | kicked\soff | launched | dispatched
            | (?:once|when|as\ssoon\sas|after|until|till|as|the\smoment)\s
                (?!(?:i|we|you|done|finished|complete\w*|ready)\b) )\b
    """,
    Phrase.BLOCKED: rf"""
        \b(?: (?:i|we)\s(?:can't|cannot|am\sunable\sto|won't\sbe\sable\sto)\s
                (?:proceed|continue|go\s|finish|do\s|access)
            | (?:i'm|i\sam|we're)\s(?:blocked|stuck|unable\sto) | blocked\s(?:on|until)
            | i(?:'ll|\swill)?\sneed\s(?:you|your|access|credentials)\b
            | i\sdon't\shave\s(?:access|permission|the\scredentials)
            | (?:^\W{{0,4}}|[,;—–]\s?|\b(?:so|but|and)\s)(?<!if\sso,\s)
                you(?:'ll|\swill)?\s(?:need|have)\sto\s
            | (?:wait|waiting)\s(?:for|on)\syou | i'll\shold\soff
            | {_ONCE}\s.{{0,60}}\b(?:on\syour\s(?:side|end)|by\syou)\b.{{0,60}}\b{_I_WILL}
            | only\s(?:you|an?\s\w+)\scan\b
            | {_ONCE}\syou(?:'ve|\shave|'re)?\s(?!want|need).{{0,100}}\b{_I_WILL}
            | {_I_WILL}.{{0,100}}\b(?:{_ONCE}|until)\syou(?:'ve|\shave|'re)?\s(?!want|need)
            | please\s(?: run | re-?run | try | restart | log\s?in | sign\sin | set | add | install
                        | check | test | grant | open | refresh | reload | enable | verify ) )
    """,
    Phrase.EXCUSE: r"""
        \b(?: (?:run|ran|gone\son|getting|gotten|grown|been|is)\s(?:\w+\s){0,2}(?:long|lengthy)\b
            | (?:time|token|length|space|context)\s(?:constraints?|limits?|budget|window)
            | (?:out\sof|low\son|short\son)\s(?:time|tokens|context|space)
            | in\sthe\sinterest\sof | for\sbrevity
            | (?:a\slot|plenty|enough)\sfor\s(?:one|now|today)
            | (?:next|another|fresh|new|future|follow-up|separate)\s(?:session|turn|pass)
            | (?:good|natural)\s(?:place|point|stopping) | too\s(?:large|big|many|much|complex) )
    """,
    Phrase.STOPPING: r"""
        \b(?: (?:i'll|i\swill|i'm|i\sam|let\sme|let's|to)\s(?:going\sto\s|have\sto\s)?
                (?:stop|paus|wrap|end|leav)\w*\s(?:it\s|things\s|up\s)?
                (?:here|there|now|for\s(?:now|today)|up|at\sth|the\s(?:rest|remain))
            | stopping\s(?:here|point|for\snow)
            | (?:brevity|constraints|interest\sof\s\w+),?\si\b )
    """,
    Phrase.REPORT: r"""
        ^\W{0,4} (?:(?:all|both)\s)?
          (?: done | fixed | finished | completed? | committed | pushed | merged | implemented
            | set\W*$ )\b
      | \b(?: (?:tests?|checks?|suite|build|ci)\s(?:\w+\s){0,2}
                (?:pass(?:es|ed|ing)?|green|succeeds)
            | (?:is|are|has\sbeen|have\sbeen)\s(?:now\s|all\s|fully\s|successfully\s){0,2}
                (?:done|complete|completed|finished|fixed|resolved|implemented|committed|pushed
                    |merged)
            | i(?:'ve|\shave)\s(?:successfully\s)?
                (?:fixed|implemented|completed|finished|committed|pushed)
            | ready\s(?:for\sreview|to\s(?:merge|use|ship))
            | nothing\s(?:else\s|more\s)?(?:left|to\s(?:do|change))
            | you\s(?:won't|will\snot|shouldn't)\s(?:notice|see)\s(?:an?|any)\s
                (?:change|difference) )\b
    """,
    Phrase.FLOURISH: r"""
        ^\W{0,4} (?:(?:now|so|ok),?\s)?
        (?: (?:let's|we'll)\s(?:see|hope)\s(?:if\s|whether\s|how\s)?
              (?:this|that|it|these|those)\s(?!is\b|file|\w+\s(?:is|are|has|exists)\b)
          | (?:let's|we'll)\ssee\show\s.{0,60}\b(?:goes|gets\son|fares|holds\sup|does)\W*$
          | (?:i\s)?hope(?:fully)?,?\s(?:this|that|it)\s | fingers\scrossed | enjoy\b
          | happy\s\w+ing\b
          | let's\s(?:go|ship\sit)\W*$ )
        (?!.{0,200}(?::|\bby\s\w+ing\b.{0,80})$)
    """,
    Phrase.PAST_WORK: r"""
        ^\W{0,4} (?:i\s|i've\s|i\shave\s)? (?:\w{2,20}ed|wrote|made|built|ran|summary)\b
      | \bnow\s\w+s\b
    """,
    Phrase.LEFT_OVER: r"""
        \b(?: remain(?:s|ing)? | still | so\sfar | yet | next | todo | left\sto | the\srest
            | partial(?:ly)? | in\sprogress | \d+\s(?:out\s)?of\s(?:the\s)?\d+
            | (?:step|phase|part|batch)\s\d | first | needs?\sto | (?:has|have)\sto | fail(?:s|ing)
            | not\s(?:done|complete|finished|fixed|pass\w*|started) | (?:is|are)\sleft | haven't
            | outstanding | have\snot | i'll | i\swill | let's | let\sme\s(?!know) )\b
      | ^now\b | \[\s\]
    """,
    Phrase.FAILURE: r"""
        \b(?:i|we)(?:'m|\sam|\swas|\swere)?\s
        (?: unable\sto | not\sable\sto | wasn't\sable | couldn't | could\snot | can't | cannot
          | failed\sto | gave\sup )
    """,
}

_ORDERS = {
    Phrase.STOP: rf"""
        ^ {_ORDER_LEAD}
        (?: stop | halt | abort | cancel | pause | wait | quit | enough | that's\senough
          | hold\s(?:on|off|it) | stand\sdown | never\s?mind | forget\sit | leave\sit )
        {_ORDER_TRAIL} $
    """,
    Phrase.NO_MORE_WORK: rf"""
        ^ {_ORDER_LEAD} (?:stop\sand\s)?
        (?: do\snothing(?:\s(?:more|else|further))? {_ORDER_TRAIL}
          | (?:don't|do\snot)\s
              (?: do\sanything(?:\s(?:more|else|further|yet))? | continue | proceed
                | go\s(?:on|(?:any\s)?further) ) {_ORDER_TRAIL}
          | (?:take\s)?no\sfurther\s(?:action|work|steps)s?
          | wait\s(?:for\s(?:me|my\s.{{1,30}}|further\s\w+)|until\si\s.{{1,40}}) ) $
    """,
    Phrase.NO_REQUEST: r"""
        ^(?: (?:please|thanks?|thank\syou|ok(?:ay)?|no|actually|hey)$
           | i(?:'ll|\swill|'m|\sam|\sneed\sto|\schanged|'ve|\shave)\b
           | (?:we're|we\sare|that's|that\sis|this\sis|it's|it\sis|you're|you\sare)\s
           | (?:don't|do\snot|no\smore|leave)\s )
    """,
    Phrase.LIMITS_A_REQUEST: r"^(?:then|and)\b | \b(?:else|more)$",
    Phrase.LEADS_INTO: r"^(?:if|when|once|after|unless|otherwise)\b",
    Phrase.STOP_SOMETHING: rf"""
        ^{_ORDER_LEAD} (?:stop|quit)\s
            (?:\w+ing\b|what\b|and\b|(?:all\s)?(?:the\s|your\s)?(?:work|changes|edits))
      | \b(?:you\sto|you\s(?:should|must|need\sto)|(?:can|could|would)\syou(?:\splease)?)\s
            (?:stop|halt|pause|wait)(?!\s(?:the|a|my)\s)
      | ^{_ORDER_LEAD} (?:don't|do\snot)\s\w+\s(?:any\smore|any\sfurther|anything)\b
      | ^{_ORDER_LEAD} no\smore\s
    """,
}

LANGUAGE = Language("[a-z]", _ASKS | _STEPS | _ENDINGS | _ORDERS)
