import json

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from supervisor.hosts.install.commented_json import blanked, edited

WORDS = st.text('a/*",:]}\\\n\u2028é', max_size=3)
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 1.5]) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
DOCUMENTS = st.dictionaries(st.sampled_from("abc"), VALUES)
GAPS = ("", " ", "\n  ", '/* note {} "}}, */', ' // note {} "],\n')


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(DOCUMENTS, DOCUMENTS, st.randoms())
def test_any_change_gives_the_wanted_document_and_keeps_every_comment(old, new, random):
    tokens = ["", *json.JSONEncoder(indent=0).iterencode(old)]
    gaps = [random.choice(GAPS).format(number) for number in range(len(tokens))]
    text = edited("".join(map("".join, zip(tokens, gaps, strict=True))), new, "  ")
    assert json.dumps(json.loads(blanked(text)), sort_keys=True) == json.dumps(new, sort_keys=True)
    assert [gap for gap in gaps if gap.strip() not in text] == []


def test_a_file_with_only_a_comment_is_an_empty_document():
    assert edited("// mine", {"a": [1]}, "  ") == '// mine\n{\n  "a": [\n    1\n  ]}\n'
