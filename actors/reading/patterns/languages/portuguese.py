"""Portuguese. English is searched with these patterns too, so none may match it."""

from actors.reading.patterns.phrases import Language, Phrase

_YOUR = r"(?:(?:[ao]s?|d[ao]s?|pel[ao])\s)?(?:suas?|seus?|tuas?|teus?)"
_CONSENT = r"""
    (?: aprovação | confirmação | autorização | permissão | decisão | resposta | retorno | escolha
      | instruções | sinal | aval | ok\b )
"""
_ONCE = r"(?:quando|assim\sque|logo\sque|depois\sque)"

_ASKS = {
    Phrase.UNMARKED_QUESTION: r"^\W{0,4} (?:você\s)? (?:quer|queres|deseja|prefere)\sque\b",
    Phrase.ADDRESSED: r"\b(?: você | quer | queres | deseja | prefere | posso | devo | qual )\b",
    Phrase.RHETORICAL: r"^\W{0,4} por\sque\b",
    Phrase.ANSWER: r"^\W{0,4} (?: porque\b | sim, | não, )",
    Phrase.INQUIRY: r"""
        \b(?:vou|deixe-me|deixa\seu)\s(?:verificar|conferir|checar|olhar|ler|analisar)
    """,
    Phrase.HUMAN: r"\b(?: você | teu | tua | seu | sua )\b",
    Phrase.REQUEST: rf"""
        \b(?: por\sfavor,?\s(?:confirm|escolh|indi[cq]|respond|aprov|inform|selecion)
            | (?:me\s)?confirme\s(?:se|e|para|qual)\b
            | (?:aguardo|aguardando|aguardar|espero|esperando|preciso|após|sem|espera)\s
                {_YOUR}\s{_CONSENT}
            | (?:aguardo|aguardando)\s(?:a\s)?(?:aprovação|confirmação|instruções)
            | (?:{_ONCE}|se)\s(?:você\s|me\s){{0,2}}
                (?: confirmar | aprovar | autorizar | concordar | escolher | decidir | disser
                  | estiver\s(?:de\sacordo|tudo\s(?:certo|ok)) )(?:es)?\b
            | {_ONCE}\svocê\sestiver\spront
            | (?:me\s(?:diga|diz|informe)|diga(?:-me)?|diz-me)\s
                  (?:qual|quais|o\sque|como|quando|onde|se\s(?:devo|posso))
            | preciso\sque\s(?:você\s)?(?:me\s)?(?:confirm|escolh|inform|dig|aprov) )
    """,
    Phrase.DEFERENCE: r"""
        \b(?: (?:^|favor,?\s|\be\s)me\s(?:envie|envia|mande|manda|passe|passa|mostre|mostra)\b
            | (?:envie|envia|mande|manda|passe|mostre)-me | responda\s(?:com|apenas)\b
            | (?:^|,\s)(?:diga|informe)(?::|\s(?:[oa]s?|qual|quais|se)\b)
            | ^escolha\s(?:uma?|entre)\b | (?:cole|compartilhe|envie)\s(?:.{0,60}\s)?aqui
            | (?:me\savis[ae]|avis[ae]-me)\s(?:quando|assim|e)\b | você\s(?:decide|que\ssabe)
            | quando\s(?:você\s)?quiser | (?:fico|estou)\sno\saguardo )
      | \b(?:[st]ua\s(?:aprovação|confirmação|autorização)|[st]eu\s(?:aval|ok))\b
      | \baté\s(?:que\s)?você\b
    """,
    Phrase.NOT_ASKING: r"\bobrigad[oa]\spel[ao]\s\w+\s\w+",
    Phrase.IMPERATIVE: r"""
        ^\W{0,4} (?:primeiro,?\s)?
        (?: por\sfavor | faça | rode | reinicie | instale | adicione | abra | verifique | mescle
            | crie
          | defina | (?:execute|configure|teste)\s(?:os?|as|isso) )\b
    """,
    Phrase.SEQUEL: r"""
        \b(?:e|depois|então|aí|que|em\sseguida),?\s(?:eu\s\w+|vou|\w+rei|continuo|sigo|faço)\b
    """,
    Phrase.OFFER: r"""
        \b(?: se\s(?:você\s)?(?:quiser|desejar|preferir|precisar)(?:es)? | me\savise | avise-me
            | é\ssó\s(?:me\s)?(?:falar|avisar|pedir|dizer) )\b
    """,
    Phrase.PLEASANTRY: r"\b(?:qualquer|se\stiver\s(?:alguma\s)?)\s?dúvida",
    Phrase.OPTIONAL: r"\b(?: mais\salguma | algo\smais | também )\b",
    Phrase.WEIGHTY: r"""
        \b(?: apag | exclu[ai] | sobrescrev | mescl | implant | prossi[gr] | prosseg | começ
            | comece )
    """,
}

_STEPS = {
    Phrase.JOINT: r"\se\s(?=te\s|aviso\b|depois\b)",
    Phrase.ANNOUNCEMENT: r"""
        \b(?: (?:vou|vamos|irei)\s(?:agora\s|primeiro\s)?\w+r | deixe-me | deixa\seu | um\smomento
            | agora\s(?:eu\s)?(?:preciso|faço|executo|corrijo|sigo) | \w{3,20}[aei]rei | farei )\b
    """,
    Phrase.SELF: r"\bvou\b",
    Phrase.IMMEDIATE: r"\b(?: enquanto\sisso | agora )\b",
    Phrase.NO_STEP: r"""
        \b(?: a\spartir\sde\sagora | daqui\s(?:em\sdiante|pra\sfrente) | no\sfuturo | mais\starde
            | amanhã | sempre | não\s(?:vou|irei|\w+rei)
            | (?:aguardar|esperar|avisar|parar)(?:ei)? )\b
    """,
    Phrase.CONDITION: r"""
        \b(?: assim\sque | logo\sque | ao\s(?:terminar|concluir)
            | (?:quando|depois\sque)\s.{0,60}?\b(?:terminar|acabar|concluir|passar|estiver|chegar)
                  (?:em)? )\b
    """,
    Phrase.PROVISO: r"^\W{0,4} (?:se|caso)\s",
    Phrase.PROMISE: r"""
        \b(?: (?:te|lhe|eu)\saviso | aviso\s(?:você|quando|assim) | avisarei | vou\s(?:te\s)?avisar
            | volto\scom )\b
    """,
}

_ENDINGS = {
    Phrase.DANGLING: r"\s(?: porque | para\sque ) $",
    Phrase.LOOSE_END: r"\s(?:uma|mas|vou|que|para)$",
    Phrase.BACKGROUND: r"""
        \b(?: (?:rod|execu|inici)\w*\s.{0,30}em\s(?:segundo\splano|background)
            | ainda\sest(?:á|ão)\s(?:rodando|em\s(?:execução|andamento))
            | (?:estou\s|^)(?:aguardando|esperando)\s | vou\s(?:aguardar|esperar)\s )
    """,
    Phrase.JOB: r"""
        \b(?: compilação | testes | implantação | tarefa | agentes? | segundo\splano | processo )\b
    """,
    Phrase.BLOCKED: r"""
        \b(?: não\s(?:posso|consigo)\s(?:continuar|prosseguir) | não\stenho\s(?:acesso|permissão)
            | preciso\sque\svocê | você\s(?:precisa|precisará|terá\sque) )\b
    """,
    Phrase.EXCUSE: r"""
        \b(?: (?:muito|bastante)\slong[oa] | long[oa]\sdemais | (?:falta|limite)\sde\stempo )
    """,
    Phrase.STOPPING: r"\b(?:paro|parar|fico)\s(?:por\s)?aqui",
    Phrase.REPORT: r"""
        ^\W{0,4} (?:pronto|feito|concluído)\b(?!\s(?:para|quando)) | \btestes\s(?:passam|passaram)\b
    """,
    Phrase.PAST_WORK: r"\b(?:foi|foram)\s\w+d[oa]s?\b | ^\W{0,4}\w{3,20}ei\b",
    Phrase.LEFT_OVER: r"""
        \b(?: faltam? | restam? | pendentes? | ainda | próxim[oa]s? | restantes? | vou )\b
    """,
    Phrase.FAILURE: r"\bnão\s(?:consegui|pude|foi\spossível)\b",
}

_ORDERS = {
    Phrase.STOP: r"^ (?: (?:para|pare)(?:\s(?:agora|aqui))? | chega ) $",
    Phrase.NO_MORE_WORK: r"^ não\s(?: faça\s(?:mais\s)?nada | continue ) $",
    Phrase.NO_REQUEST: "^obrigad[oa]$",
}

LANGUAGE = Language("[a-z]", _ASKS | _STEPS | _ENDINGS | _ORDERS)
