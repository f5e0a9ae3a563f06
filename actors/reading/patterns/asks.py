"""The marks of a question in any language. Each pattern is searched in one `Sentence.plain`."""

from actors.reading.patterns.verbose import verbose

# A question mark, perhaps followed by brackets, emoji, closing tags or an aside such as "(y/n)".
QUESTION_MARK = verbose(r"""
    [?？؟⁇❓❔] (?: [^\w(（\[]{0,4} [(（\[] [^()（）]{0,120} [)）\]] )?
    (?: [^\w<]{0,4} </[\w:-]{1,30}> ){0,4} \W{0,12} $
  | ^\W{0,4} ¿
""")

# The mark belongs to words that are being quoted: the dialog now says "Are you sure?"
QUOTED_QUESTION = verbose(r"""
    \w [\s:：,]{0,2} ["“「«„] [^"“”「」«»„]{1,200} [?？] \s? ["”」»“] \W{0,4} $
""")

YES_OR_NO = verbose(r"[(\[] (?: y(?:es)? | [josд] ) / (?:no?|н) [)\]]")
