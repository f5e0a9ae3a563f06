"""Spanish. English is searched with these patterns too, so none may match it."""

from actors.reading.patterns.phrases import Language, Phrase

_YOUR = r"(?:tus?|sus?|vuestr[oa])"
_CONSENT = r"""
    (?: aprobación | confirmación | autorización | visto\sbueno | permiso | decisión | respuesta
      | instrucciones | indicaciones | elección | señal | luz\sverde | ok\b )
"""
_ONCE = r"(?:cuando|en\scuanto|una\svez\sque|tan\spronto\scomo|apenas)"

_ASKS = {
    Phrase.UNMARKED_QUESTION: r"^\W{0,4} (?:quieres|quiere|deseas?|prefieres)\sque\b",
    Phrase.ADDRESSED: r"""
        \b(?: quieres? | deseas? | prefieres? | te | tu | usted | procedo | continúo | cuál )\b
    """,
    Phrase.RHETORICAL: r"^\W{0,4} por\squé\b",
    Phrase.ANSWER: r"^\W{0,4} (?: porque\b | sí, )",
    Phrase.INQUIRY: r"\b(?:voy\sa|déjame)\s(?:revisar|comprobar|verificar|mirar|leer)",
    Phrase.HUMAN: r"\b(?: tú | tus? | te | ti | usted )\b",
    Phrase.REQUEST: rf"""
        \b(?: por\sfavor,?\s(?:confirm|elig|elij|indi[cq]|respond|aprueb|seleccion)
            | confírma(?:me|lo) | confirma\s(?:si|y|para)\b
            | (?:espero|esperaré|esperando|espera\sde|pendiente\sde|atent[oa]\sa|necesito|tras
                  |sin)\s
                {_YOUR}\s{_CONSENT}
            | (?:esperando|espera\sde)\s(?:la\s)?(?:aprobación|confirmación)
            | (?:{_ONCE}|si)\s(?:me\s|lo\s|tú\s){{0,2}}
                (?: confirm[ae]s | aprueb[ae]s | digas | elijas | decidas | d[ae]s\s(?:el|tu|luz)
                  | est[áé]s?\s(?:de\sacuerdo) | estés\slist[oa] | (?:te|le)\sparece )\b
            | (?:dime|dígame|indícame|indíqueme)\s
                  (?:cuál|qué|cómo|cuándo|dónde|si\s(?:debo|procedo))
            | necesito\sque\s(?:me\s)?(?:confirm|elij|indiqu|dig|apruebe) )
    """,
    Phrase.DEFERENCE: r"""
        \b(?: (?:envía|envíe|mánda|mánde|pása|páse|muéstra|compárte|indíca)me(?:l[oa]s?)?\b
            | (?:^|favor,?\s)
                  (?:dame\s(?!un\s(?:mom|seg))|(?:responde|responda|contesta)\scon\b|elige\s)
            | (?:pega|pegue|comparte)\s(?:.{0,60}\s)?aquí | avísame\s(?:cuando|en\scuanto|y)\b
            | (?:^|,\s)(?:escribe|escriba)\s(?:["«“`]|\w+\W*$)
            | tú\s(?:decides|dirás) | cuando\s(?:tú\s)?quieras
            | quedo\s(?:a\sla\sespera|atent[oa]) )
      | \b[ts]u\s(?:visto\sbueno|aprobación|confirmación|autorización)\b
      | \bhasta\sque\s(?:tú|usted|me|lo\s\w+[ae]s)\b
    """,
    Phrase.NOT_ASKING: r"\bgracias\spor\s[ts]u\s\w+",
    Phrase.IMPERATIVE: r"""
        ^\W{0,4} (?:primero,?\s)?
        (?: por\sfavor | \w*[áéíóú]\w+[ae]l[oa]s?\b
          | (?: ejecut[ae] | fusion[ae] | reinici[ae] | instal[ae] | añad[ae] | agreg(?:a|ue)
              | abr[ae]
              | revis[ae] | configura | inicia | haz | hazlo | prueba | corre | crea | pon
              | sube )\b )
    """,
    Phrase.SEQUEL: r"""
        \b(?:y|luego|después|entonces),?\s(?:yo\s|lo\s|la\s|te\s){0,2}
            (?:\w+ré|sigo|continúo|procedo)\b
      | \by\s(?:yo|luego|después|entonces)\s(?:lo\s|la\s|me\s)?\w+o\b
    """,
    Phrase.OFFER: r"""
        \b(?: si\s(?:lo\s)?(?:quieres|quiere|deseas?|prefieres)\b | avísame | házmelo\ssaber
            | no\sdudes?\sen | dime\ssi )
    """,
    Phrase.PLEASANTRY: r"\bsi\stienes?\s(?:alguna\s|más\s)?(?:duda|pregunta)",
    Phrase.OPTIONAL: r"\b(?: algo\smás | también | alguna\sotra )\b",
    Phrase.WEIGHTY: r"""
        \b(?: elimin(?!at) | borr[aeo]r?\b | sobrescrib | fusion | despleg | desplieg
            | publi(?:car|que) | apli[cq]
            | ejecut | continú | continuar | proced[aeo]r?\b | empie[cz] | empez )
    """,
}

_STEPS = {
    Phrase.JOINT: r"\sy\s(?=te\s|luego\b|después\b)",
    Phrase.ANNOUNCEMENT: r"""
        \b(?: voy\sa | vamos\sa | déjame | permíteme | procedo\sa | un\smomento | empiezo
            | (?:ahora|primero)\s(?:mismo\s)?(?:l[oa]s?\s)?
                (?:reviso|ejecuto|corrijo|actualizo|creo\s(?!que)|añado|hago|sigo|necesito|paso)\w*
            | \w+[aei]ré | haré | pondré )\b
    """,
    Phrase.SELF: r"\bvoy\b",
    Phrase.IMMEDIATE: r"\b(?: mientras\stanto | ahora )\b",
    Phrase.NO_STEP: r"""
        \b(?: a\spartir\sde\sahora | en\sadelante | en\sel\sfuturo | más\starde | mañana | siempre
            | no\s(?:l[oa]\s)?(?:voy|\w+ré) | esperar[é]? | avisaré | informaré | déjame\ssaber
            | detendré )\b
    """,
    Phrase.CONDITION: r"""
        \b(?: en\scuanto\s(?!al?\s) | una\svez\b | tan\spronto | al\s(?:terminar|finalizar)
            | (?:cuando|apenas)\s.{0,60}?\b
                  (?:termine|acabe|finalice|pase|esté|llegue|complete)n?\b )
    """,
    Phrase.PROVISO: r"^\W{0,4} si\s",
    Phrase.PROMISE: r"""
        \b(?: (?:te|le)\s(?:aviso|informo|cuento|digo|diré) | avisaré | informaré )\b
    """,
}

_ENDINGS = {
    Phrase.DANGLING: r"\s(?: pero | porque | voy\sa | para\sque ) $",
    Phrase.LOOSE_END: r"\s(?:una|el|los|que|para|de)$",
    Phrase.BACKGROUND: r"""
        \b(?: (?:ejecut|corr|lanzad|inici)\w*\s.{0,30}en\ssegundo\splano
            | (?:sigue|siguen|aún\sestán?|todavía\sestán?)\s
                  (?:en\s(?:curso|ejecución)|ejecutándose|corriendo)
            | (?:estoy\sesperando|^esperando|espero\sa|esperaré)\s )
    """,
    Phrase.JOB: r"""
        \b(?: compilación | pruebas | despliegue | tarea | agentes? | segundo\splano | proceso )\b
    """,
    Phrase.BLOCKED: r"""
        \b(?: no\spuedo\s(?:continuar|seguir) | no\stengo\s(?:acceso|permisos?) | necesito\sque
            | (?:tienes|tendrás)\sque | por\sfavor,?\s(?!esper)\w+[ae] )\b
    """,
    Phrase.EXCUSE: r"""
        \b(?: (?:muy|demasiado|bastante)\slarg[oa] | se\sha\salargado
            | (?:falta|límite)\sde\stiempo )
    """,
    Phrase.STOPPING: r"\b(?:me\sdetengo|me\sdetendré|paro|lo\sdejo)\s(?:por\s)?aquí",
    Phrase.REPORT: r"""
        ^\W{0,4} (?:listo|hecho)\b(?!\s(?:para|cuando)) | \b(?:pruebas|tests)\spasan\b
    """,
    Phrase.PAST_WORK: r"\b(?:he|ha|han)\s\w+[ai]do\b",
    Phrase.LEFT_OVER: r"""
        \b(?: faltan? | quedan? | pendientes? | todavía | aún | siguiente | restantes? | voy\sa )\b
    """,
    Phrase.FAILURE: r"\bno\s(?:pude|he\spodido|logré)\b",
}

_ORDERS = {
    Phrase.STOP: r"^ (?: detente | basta | alto | para(?:\s(?:ya|aquí))? ) $",
    Phrase.NO_MORE_WORK: r"^ no\s(?: hagas\snada(?:\smás)? | sigas | continúes ) $",
    Phrase.NO_REQUEST: r"^(?:gracias|por\sfavor)$",
}

LANGUAGE = Language("[a-z]", _ASKS | _STEPS | _ENDINGS | _ORDERS)
