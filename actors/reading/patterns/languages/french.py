"""French. English is searched with these patterns too, so none may match it."""

from actors.reading.patterns.phrases import Language, Phrase

_YOUR = r"(?:votre|vos|ton|ta|tes)"
_CONSENT = r"""
    (?: accord | validation | confirmation | approbation | autorisation | feu\svert | décision
      | réponse | retour | choix | instructions | signal | aval | go\b | ok\b )
"""
_ONCE = r"(?:dès\squ|une\sfois\squ|quand\b|lorsqu|aussitôt\squ)"

_ASKS = {
    Phrase.UNMARKED_QUESTION: r"""
        ^\W{0,4} (?: (?:voulez|souhaitez|préférez|pouvez)-vous | (?:veux|souhaites|préfères|peux)-tu
                   | (?:dois|puis)-je | est-ce\sque )\b
    """,
    Phrase.ADDRESSED: r"\b(?: vous | tu | votre | vos | dois-je | puis-je | l(?:equel|aquelle) )\b",
    Phrase.RHETORICAL: r"^\W{0,4} pourquoi\b",
    Phrase.ANSWER: r"^\W{0,4} (?: parce\squ | oui, | non, )",
    Phrase.INQUIRY: r"""
        \b(?:je\svais|laisse[z]?-moi)\s(?:d'abord\s)?(?:vérifier|regarder|examiner|lire)
    """,
    Phrase.HUMAN: r"\b(?: vous | tu | toi | votre | vos )\b",
    Phrase.REQUEST: rf"""
        \b(?: (?:veuillez|merci\sde)\s(?:me\s|m')?
                (?:confirmer|valider|choisir|préciser|indiquer|répondre|fournir|envoyer|dire)
            | (?:confirmez|validez|choisissez|précisez)\b(?<!vous\s\w{{7}})
            | (?:attends|attendrai|attendre|attente\sde|besoin\sde|après|sans|faut)\s
                {_YOUR}\s{_CONSENT}
            | en\sattente\s(?:de\s|d')(?:validation|confirmation|approbation)
            | (?:{_ONCE}e?|si)\s(?:vous|tu)\s(?:\w+\s){{0,2}}
                (?:confirm|valid|approuv|d'accord|choisi|prêt|donn\w+\s(?:le|{_YOUR}))
            | si\s(?:cela|ça|c'est\sbon\spour)\s(?:vous|te|toi)\b
            | (?:dis|dites|indique|indiquez)-moi\s
                  (?:quel|lequel|laquelle|quand|comment|ce\sque|où|si\sje) )
    """,
    Phrase.DEFERENCE: r"""
        \b(?: (?:envoie|envoyez|donne|donnez|montre|montrez|transmets|transmettez|préviens|prévenez)
                (?:-l[ea]s?)?-moi
            | (?:réponds|répondez)(?:-moi)?\s(?:par|avec|simplement)
            | (?:colle|collez|partagez)\s.{0,60}\bici
            | (?:^|:\s)(?:envoie|envoyez|indique|indiquez|précise)\s(?:l[ea']|les|une?\s|quel)
            | ^(?:choisis|confirme)\s | à\s(?:vous|toi)\sde\s(?:jouer|voir|décider|choisir)
            | quand\s(?:vous\svoulez|tu\sveux) | (?:dis|dites)-moi\W*$ | de\s(?:votre|ta)\spart )
      | \b(?:votre|ton|ta)\s(?:accord|feu\svert|approbation|aval|confirmation)\b
      | \btant\sque\s(?:vous|tu)\sn
    """,
    Phrase.NOT_ASKING: r"\bmerci\s(?:pour|de)\s(?:votre|ton|ta)\s\w+",
    Phrase.IMPERATIVE: r"""
        ^\W{0,4} (?:d'abord,?\s)?
        (?: (?!assez|chez|laissez)\w{3,20}ez\b | merci\sde\s | \w+-l[ea]s?\b
          | (?:lance|relance|fusionne|redémarre|ajoute|installe|exécute|vérifie|ouvre|fais|mets)\s )
    """,
    Phrase.SEQUEL: r"\b(?:et|puis|ensuite|après\s(?:quoi|ça|cela)),?\s(?:je\s|j'|on\s\w+ra\b)",
    Phrase.OFFER: r"""
        \b(?: si\s(?:vous\s(?:le\s)?(?:voulez|souhaitez)|tu\s(?:le\s)?(?:veux|souhaites))
            | n'hésite[sz]?\spas | (?:dis|dites)-moi\ssi | (?:fais|faites)-(?:le-)?moi\ssavoir
            | si\sbesoin,?\sje\speux )\b
    """,
    Phrase.PLEASANTRY: r"\bsi\s(?:vous\savez|tu\sas)\s(?:des|d'autres)\squestions",
    Phrase.OPTIONAL: r"\b(?: autre\schose | aussi | également | d'autres\squestions )\b",
    Phrase.WEIGHTY: r"""
        \b(?: supprim | effac | écras | réinitialis | pouss | fusionn | déplo[iy] | publie | appliqu
            | exécut | commenc | procéd | procèd | poursuiv )
    """,
}

_STEPS = {
    Phrase.JOINT: r",?\s(?=puis\sje\b) | \set\s(?=je\s(?:vous|te|reviens)\s)",
    Phrase.ANNOUNCEMENT: r"""
        \b(?: je\svais | nous\sallons | laisse[zr]?-moi | je\sdois\s(?:maintenant|encore|d'abord)
            | (?:maintenant|ensuite|à\sprésent),?\s(?:je\s|j')(?!ai\b|vois|comprends)\w+
            | (?:je\s|j')(?!ai\b|vois|comprends)\w+\s(?:maintenant|d'abord|tout\sde\ssuite)
            | je\s(?:m'en\soccupe|m'y\smets|commence|passe\sà) | (?:je\s|j')(?:\w+\s)?\w+rai
            | passons | vérifions | commençons | un\sinstant )\b
    """,
    Phrase.SELF: r"\b(?:je\b|j')",
    Phrase.IMMEDIATE: r"\b(?: en\sattendant | entre-temps | maintenant )\b",
    Phrase.NO_STEP: r"""
        \b(?: désormais | dorénavant | à\sl'avenir | plus\stard | demain | je\sne\s
            | attend(?:s|re|rai)
            | m'arrêter? | (?:vous|te)\s(?:tiens|tiendrai|préviens|préviendrai|laisse\w*) )\b
    """,
    Phrase.CONDITION: rf"\b(?: {_ONCE} | une\sfois\sl[ea'] | à\sla\sfin\sd )",
    Phrase.PROVISO: r"^\W{0,4} (?:si\s|s'il\s|sinon\b)",
    Phrase.PROMISE: r"""
        \b(?: (?:vous|te)\s
                (?:tiens|tiendrai|préviens|préviendrai|notifie(?:rai)?|dirai|ferai\s(?:signe|un))
            | je\sreviens | je\sreviendrai )\b
    """,
}

_ENDINGS = {
    Phrase.DANGLING: r"\s(?: parce\sque | je\svais | afin\sde ) $",
    Phrase.LOOSE_END: r"\s(?:une|les|des|que|dans|pour)$",
    Phrase.BACKGROUND: r"""
        \b(?: (?:tourne|lancé|s'exécute|en\scours)\w*\s.{0,30}en\s(?:arrière-plan|tâche\sde\sfond)
            | (?:toujours|encore)\sen\scours | j'attends\s(?:l[ae]s?\s|que?\b) )
    """,
    Phrase.JOB: r"""
        \b(?: (?:les|des)\stests | compilation | déploiement | tâche | arrière-plan | résultats? )\b
    """,
    Phrase.BLOCKED: rf"""
        \b(?: je\sne\speux\spas\s(?:continuer|poursuivre) | je\sn'ai\spas\s(?:accès|les\sdroits)
            | vous\sdev(?:r)?ez | tu\s(?:dois|devras) | veuillez
            | {_ONCE}e\s(?:vous|tu)\s.{{0,80}}\bje )\b
    """,
    Phrase.EXCUSE: r"""
        \b(?: (?:trop|très|déjà|assez)\slong(?:ue)?\b | (?:faute|manque)\sde\s(?:temps|place) )
    """,
    Phrase.STOPPING: r"\bm'arrêter?\s(?:ici|là)",
    Phrase.REPORT: r"^\W{0,4} (?:terminé|c'est\s(?:fait|corrigé|terminé))\b | \btests\spassent\b",
    Phrase.PAST_WORK: r"\b(?:j'ai|a\sété|ont\sété)\s",
    Phrase.LEFT_OVER: r"""
        \b(?: rest(?:e|ent|ante?s?) | pas\sencore | ensuite | prochaine? | suivante? | je\svais )\b
    """,
    Phrase.FAILURE: r"\bje\sn'ai\spas\s(?:pu|réussi)\b",
}

_ORDERS = {
    Phrase.STOP: r"^ arrête(?:z|-toi)? (?:\s(?:tout|là))? $",
    Phrase.NO_MORE_WORK: r"^ ne\s(?: fai(?:s|tes)\s(?:plus\s)?rien | continuez?\spas ) $",
    Phrase.NO_REQUEST: r"^(?:merci|s'il\s(?:te|vous)\splaît)$",
}

LANGUAGE = Language("[a-z]", _ASKS | _STEPS | _ENDINGS | _ORDERS)
