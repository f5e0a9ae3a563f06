"""How a reply prints a call or breaks off, in any language."""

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

# A last mark that no writer would end on. Searched in one `Sentence.plain`.
DANGLING_MARK = verbose(r"(?: [,，、(（:：] | \s[—–-] ) $")
# Plain words with no full stop. Matched against a whole `Sentence.text`.
BARE_WORDS = verbose(r"[A-Z] [a-z',\s]{0,200} (?<=[a-z])")

# A line of a program, and one that a program could end with. Searched in the line as written.
CODE_LINE = verbose(r"[{}(\[;] \s{0,9} $ | ^\s{0,80} (?: </?\w | <!-- | [})] | // | \{[%{] )")
CODE_END = verbose(r"[})\];>.!?`*|。] \Z")
# A fence, and the first letter of the language that it names. Searched in the text as written.
FENCE_LINE = verbose(r"(?m:^) [\ \t]{0,20} (?:`{3,20}|~{3,20}) (\w?)")
