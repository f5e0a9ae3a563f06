"""How people tell an agent to stop. Each pattern is matched against one clause, in lower case."""

from actors.reading.patterns.verbose import verbose

CLAUSE_END = verbose(r"[.!?,;:。！？，；：、…—–]+ | \s-\s")

_LEAD = r"""(?:(?:ok(?:ay)?|no|please|pls|just|now|actually|hey|wait|and|then|let's|you\scan
    |i\ssaid)\s){0,4}"""
_TRAIL = r"""(?:\s(?:it|that|this|here|there|now|right|please|pls|everything|all|work|working
    |for|today|tonight|immediately|a\s(?:moment|second|sec|minute)|the\s(?:task|run|work)
    |what\syou're\sdoing|what\syou\sare\sdoing|stop)){0,5}"""

# The word itself, with nothing that it could be the verb of, such as a server.
STOP = verbose(rf"""
    {_LEAD} (?: stop | halt | abort | cancel | pause | wait | quit | enough | that's\senough
              | hold\s(?:on|off|it) | stand\sdown | never\s?mind | forget\sit | leave\sit ) {_TRAIL}
  | (?:请|先|快|你|马上|立即|立刻|现在){{0,3}} (?:停下来?|停止|停一下|停手|停|暂停
        |住手|打住|够了|算了|取消|等一下|等等)
        (?:吧|任务|工作|执行|操作)?
  | (?:もう)?(?:止めて|やめて|停止して|中止して|待って|ストップ|中止)(?:ください)?
  | (?:멈춰|그만|중지|중단)(?:해|하세요|해\s?줘|요)?
  | стоп | хватит | останови(?:сь|тесь) | прекрати(?:те)?
  | stopp | hör\sauf | aufhören | arrête(?:z|-toi)?(?:\s(?:tout|là))? | detente | basta | alto
  | (?:para|pare)(?:\s(?:ya|agora|aquí|aqui))?
""")

NO_MORE_WORK = verbose(rf"""
    {_LEAD} (?:stop\sand\s)? (?:
        do\snothing(?:\s(?:more|else|further))? {_TRAIL}
      | (?:don't|do\snot)\s(?: do\sanything(?:\s(?:more|else|further|yet))?
                             | continue | proceed | go\s(?:on|(?:any\s)?further) ) {_TRAIL}
      | (?:take\s)?no\sfurther\s(?:action|work|steps)s?
      | (?:stop\sand\s)?wait\s(?:for\s(?:me|my\s.{{1,30}}|further\s\w+)|until\si\s.{{1,40}}) )
  | (?:请|先|你){{0,2}} (?:什么都(?:不要|别)做|(?:不要|别|不用)再?(?:继续|做|动|往下做))了?
  | 何もしないで(?:ください)? | ничего\s(?:больше\s)?не\sделай(?:те)? | больше\sничего\sне\sделай
  | mach\snichts(?:\smehr)? | ne\sfais\s(?:plus\s)?rien | no\shagas\snada(?:\smás)?
  | não\sfaça\s(?:mais\s)?nada
""")

# What may stand beside "stop" without asking for other work: thanks, a reason, or a prohibition.
NO_REQUEST = verbose(r"""
    (?:please|thanks?|thank\syou|ok(?:ay)?|no|actually|hey)$
  | i(?:'ll|\swill|'m|\sam|\sneed\sto|\schanged|'ve|\shave)\b
  | (?:we're|we\sare|that's|that\sis|this\sis|it's|it\sis|you're|you\sare)\s
  | (?:don't|do\snot|no\smore|leave)\s | 谢谢 | 我 | 不要 | 别 | 不用
""")

LIMITS_A_REQUEST = verbose(r"^(?:then|and)\b | \b(?:else|more)$")
LEADS_INTO = verbose(r"^(?:if|when|once|after|unless|otherwise)\b | ^(?:如果|若|否则) | 之后$")
LIST = verbose(r"[:：] [^.。]{0,100} [,，、]")

# What is to stop is the agent's own doing, as opposed to a server or a job.
STOP_SOMETHING = verbose(rf"""
    ^{_LEAD} (?:stop|quit)\s(?:\w+ing\b|what\b|and\b
        |(?:all\s)?(?:the\s|your\s)?(?:work|changes|edits))
  | \b(?:you\sto|you\s(?:should|must|need\sto)|(?:can|could|would)\syou(?:\splease)?)\s
        (?:stop|halt|pause|wait)(?!\s(?:the|a|my)\s)
  | ^{_LEAD} (?:don't|do\snot)\s\w+\s(?:any\smore|any\sfurther|anything)\b
  | ^{_LEAD} no\smore\s | ^(?:请|先|你){{0,2}}(?:别|不要)再
""")
