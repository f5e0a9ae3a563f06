"""German. English is searched with these patterns too, so none may match it."""

from actors.reading.patterns.phrases import Language, Phrase

_YOUR = r"(?:dein|ihr|eur)\w*"
_CONSENT = r"""
    (?: freigabe | bestätigung | zustimmung | genehmigung | erlaubnis | entscheidung | antwort
      | rückmeldung | anweisung | okay\b | ok\b | go\b | auswahl | feedback | signal | zeichen )
"""

_ASKS = {
    Phrase.UNMARKED_QUESTION: r"""
        ^\W{0,4} (?: (?:soll|darf)\sich | (?:möchtest|willst|kannst)\sdu
            | (?:möchten|wollen)\ssie )\b
    """,
    Phrase.ADDRESSED: rf"\b(?: du | ihnen | {_YOUR} | soll\sich | möchten\ssie | welche\w* )\b",
    Phrase.RHETORICAL: r"^\W{0,4} (?:warum|wieso|weshalb)\b",
    Phrase.ANSWER: r"^\W{0,4} (?: weil\b | ja, | nein, | der\sgrund )",
    Phrase.INQUIRY: r"\b(?: ich\s(?:prüfe|schaue|untersuche) | (?:prüfe|schaue)\sich )\b",
    Phrase.HUMAN: r"\b(?: du | (?:von|bei|mit|ich)\sdir | dich | dein\w* | ihnen | ihre\w* )\b",
    Phrase.REQUEST: rf"""
        \b(?: bitte\s(?:\w+\s){{0,2}}(?:bestätig|wähl|entscheid|antwort|freigeb)
            | (?:bestätigen?|wählen?|entscheiden?|antworten?)\s(?:sie\s)?(?:\w+\s)?bitte
            | (?:warte\w*|brauche|benötige|nach|ohne)\s(?:\w+\s){{0,4}}{_YOUR}\s(?:\w+\s)?{_CONSENT}
            | warte\s(?:\w+\s)?auf\s(?:die\s|eine\s)?(?:freigabe|bestätigung|zustimmung)
            | (?:sobald|wenn|falls|bis)\s(?:du|sie)\s.{{0,50}}
                \b(?:bestätig|zustimm|freig[ie]b|freigegeben|einverstanden|entschieden|grünes\slicht
                    |bereit\b)
            | wenn\s(?:das|es|alles)\s(?:\w+\s){{0,3}}(?:passt|in\sordnung\sist)
            | (?:sag|sagen\ssie|gib|geben\ssie)\s(?:mir\s)?(?:bitte\s|kurz\s|einfach\s){{0,2}}
                (?:bescheid,?\s(?:ob|welch|wie|wann|sobald|dann|und)|["„»]|das\s(?:go|ok))
            | (?:sag|sagen\ssie)\smir,?\s(?:bitte,?\s)?(?:ob|welch|wie|was|wo) )
    """,
    Phrase.DEFERENCE: r"""
        (?:^\W{0,4}|[,;:—–]\s?|\b(?:bitte|und)\s)
        (?: (?:schick|sende|zeig|gib|nenn|teil)\w*\s(?:sie\s)?(?:\w+\s)?mir\b
          | antworten?\s(?:sie\s)?(?:einfach\s)?mit\b | wählen?\s(?:sie\s)?(?:eine|zwischen|aus)
          | bestätigen?\s(?:sie|das|den|die|kurz)\b | (?:sag|gib)\s(?:\w+\s){0,2}bescheid\W*$ )
      | \b(?: liegt\sbei\s(?:dir|ihnen) | (?:du\sbist|sie\ssind)\sdran | warte\sauf\s(?:dich|sie)\b
            | von\s(?:dir|ihnen)\b | ich\s(?:brauche|benötige)\snoch\s(?:d[eia]|ein) )
      | \b(?:dein|ihr)\w*\s(?:freigabe|zustimmung|bestätigung|genehmigung|okay|go)\b
      | \b(?:bis|bevor|erst\swenn)\sdu\b
      | \b(?:wenn|falls)\s(?:du|sie)\s(?!.{0,40}\b(?:möchte|willst|wollen|magst|wünsch|fragen))
            [^,]{1,80},\s(?!kann|könnte)\w+e\sich\b
    """,
    Phrase.NOT_ASKING: r"\bdanke?\s(?:\w+\s)?für\s\w+\s\w+",
    Phrase.IMPERATIVE: r"""
        ^\W{0,4} (?: bitte\s | \w+en\ssie\s
          | (?!ich|habe|gerne)\w+\s(?:bitte|ihn|den|das|zuerst|dich)\s(?!ich\b)
          | (?:führe?|starte|merge|prüfe?|setze?|trage?|installiere|öffne|lege?)\s(?:die|es|sie|`) )
    """,
    Phrase.SEQUEL: r"\b(?:dann|danach|anschließend)\s\w+\sich\b | \bund\sich\s\w+e\b",
    Phrase.OFFER: r"""
        \b(?: (?:wenn|falls)\s(?:du|sie)\s(?:\w+\s)?(?:möchte\w+|willst|wollen|magst|wünsch\w+)
            | (?:bei\sbedarf|auf\swunsch)\skann\sich
            | (?:sag|gib|sagen\ssie)\s(?:\w+\s){0,2}bescheid
            | melde\sdich | lass\s(?:es\s)?mich\s(?:\w+\s)?wissen )\b
    """,
    Phrase.PLEASANTRY: r"\b(?:bei|(?:du|sie)\s(?:noch\s)?)\s?fragen\b",
    Phrase.OPTIONAL: r"\b(?: sonst\snoch | noch\setwas | auch\snoch | weitere\sfragen )\b",
    Phrase.WEIGHTY: r"""
        \b(?: lösch | entfern | überschreib | zurücksetz | veröffentlich | fortfahr | weitermach
            | ausführ | anwend | umsetz | anfang | losleg )
    """,
}

_STEPS = {
    Phrase.JOINT: r"\sund\s(?=melde\smich|dann\b|danach\b)",
    Phrase.ANNOUNCEMENT: r"""
        \b(?: (?:jetzt|nun|als\snächstes|zuerst|zunächst|dann|danach)\s
            (?!habe|sehe|verstehe)\w+e\sich
            | ich\s(?:werde|muss\s(?:noch|jetzt|nun|zuerst))
            | ich\s(?!habe|sehe|verstehe)\w+e\s(?:\w+\s){0,3}
                  (?:jetzt|nun|gleich|zuerst|als\snächstes)
            | lass\s(?:mich|uns) | lassen\ssie\smich | einen\smoment )\b
    """,
    Phrase.SELF: r"\bich\b",
    Phrase.IMMEDIATE: r"\b(?: inzwischen | währenddessen | in\sder\szwischenzeit | jetzt )\b",
    Phrase.NO_STEP: r"""
        \b(?: künftig | in\szukunft | ab\s(?:jetzt|sofort) | später | warte | (?:ab)?warten
            | melde\s(?:ich\s)?mich | mich\smelden | mich\s(?:\w+\s)?wissen
            | werde\s(?:\w+\s){0,4}(?:nicht|nichts|keine\w*) | höre\s(?:ich\s)?hier )\b
    """,
    Phrase.CONDITION: r"""
        \b(?: sobald | nach\sabschluss
            | (?:wenn|nachdem)\s.{0,60}\b(?:fertig|durch|abgeschlossen|grün|beendet|vorlieg\w+) )\b
    """,
    Phrase.PROVISO: r"^\W{0,4} (?:falls(?!\sback|\sthrough)|wenn|sollte)\b",
    Phrase.PROMISE: r"""
        \b(?: melde\s(?:ich\s)?mich | mich\smelden | (?:gebe|sage)\s(?:\w+\s){0,3}bescheid
            | berichte\sich | ich\sberichte )\b
    """,
}

_ENDINGS = {
    Phrase.DANGLING: r"\s(?: und | weil | dass ) $",
    Phrase.LOOSE_END: r"\s(?:oder|aber|der|einen|einem|eine|für|wenn)$",
    Phrase.BACKGROUND: r"""
        \b(?: (?:läuft|laufen)\s(?:\w+\s){0,2}(?:noch\b|im\shintergrund)
            | im\shintergrund\sgestartet
            | (?:ich\swarte|warte\sich),?\s(?:\w+\s){0,2}(?:auf|bis)\b )
    """,
    Phrase.JOB: r"""
        \b(?: tests? | \w*lauf | hintergrund | agenten
            | ergebnis\w* )\b(?=.{0,80}\b(?:ist|sind|ich|mich)\b)
    """,
    Phrase.BLOCKED: r"""
        \b(?: kann\s(?:ich\s)?(?:\w+\s){0,2}nicht\s(?:fortfahren|weitermachen)
            | keinen?\s(?:zugriff|berechtigung) | du\smusst | musst\sdu
            | sobald\s(?:du|sie)\s.{0,80}\bich
            | bitte\s(?:führ|start|meld|installier|setz|prüf|trag)\w* )\b
    """,
    Phrase.EXCUSE: r"\b(?: (?:zu|sehr|schon|recht)\slange?\b | aus\s(?:zeit|platz)gründen )",
    Phrase.STOPPING: r"\b(?:höre|stoppe|pausiere|mache)\s(?:ich\s)?(?:hier|an\sdieser\sstelle)\b",
    Phrase.REPORT: r"""
        ^\W{0,4} (?:fertig|erledigt)\b | \btests\s(?:\w+\s){0,2}(?:bestanden|grün|laufen\sdurch)
    """,
    Phrase.PAST_WORK: r"\b(?:ich\shabe|wurden?)\s",
    Phrase.LEFT_OVER: r"""
        \b(?: noch | nächste\w* | restlich\w* | offen | fehl(?:t|en) | teilweise | werde )\b
    """,
    Phrase.FAILURE: r"\b(?:ich\skonnte|konnte\sich)\s.{0,60}\bnicht\b",
}

_ORDERS = {
    Phrase.STOP: r"^ (?:bitte\s)? (?: stopp | hör\sauf | aufhören | abbrechen ) $",
    Phrase.NO_MORE_WORK: r"^ (?:bitte\s)? mach\s(?:nichts(?:\smehr)?|nicht\sweiter) $",
    Phrase.NO_REQUEST: "^(?:danke|bitte)$",
}

LANGUAGE = Language("[a-z]", _ASKS | _STEPS | _ENDINGS | _ORDERS)
