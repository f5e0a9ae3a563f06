import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from actors.reading.secrets import mask

# Keys are put together here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5" * 4
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
PREFIXES = ["sk-", "sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "hf_", "gsk_"]


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + BODY for prefix in PREFIXES),
        "AKIA" + "A1B2" * 4,
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        f"{BEGIN}\n{BODY}\n{BODY}\n{END}",
        f"{BEGIN}\\n{BODY}\\n{END}",
        f"{BEGIN}\n{BODY}",
    ],
)
def test_a_known_shape_is_masked_wherever_it_stands(secret: str) -> None:
    assert mask(f"got {secret} back") == "got [secret] back"
    assert mask(f"密钥是{secret}。") == "密钥是[secret]。"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("curl -H 'Authorization: Bearer {}' host", "opaque"),
        ("authorization: Basic {}", "dXNlcjpwdw=="),
        ("sent Bearer {} along", BODY),
        ("postgres://app:{}@db:5432/main", "p@ss:word"),
        ("export STRIPE_KEY={} && make", "abcdef"),
        ("DB_PASSWORD='{}'", "two words"),
        ('{{"password": "{}", "user": "ann"}}', 'a\\"b'),
        ('{{\\"api_key\\": \\"{}\\"}}', "abc"),
        ("x-api-key: {}", BODY),
        ("password: {}", "hunter2"),
        ("https://host/v1?key={}&alt=sse", BODY),
        ("login --password {} --verbose", "hunter2"),
    ],
)
def test_a_value_is_masked_by_its_place(template: str, value: str) -> None:
    assert mask(template.format(value)) == template.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "session 123e4567-e89b-12d3-a456-426614174000",
        "/srv/app/keys/task-runner-configuration-2024.json",
        "sk-learn-compatible-estimator-wrapper",
        "max_tokens=4096, sorted(rows, key=len)",
        "Unexpected token: identifier",
        "def login(password: str) -> None:",
        "api_key = settings.get('name')",
        "API_KEY=$OTHER_KEY SSH_KEY=~/.ssh/id_ed25519 PWD=/srv/app",
        "Bearer authentication needs authorization: the server checks it",
        "http://localhost:8080/users/@me",
    ],
)
def test_ordinary_text_is_left_alone(text: str) -> None:
    assert mask(text) == text


PIECES = [
    *("A_KEY", "password", "token", "Bearer ", "Authorization", "--token ", "://", "sk-", "eyJ"),
    *(BODY, BEGIN, END, "[secret]", "x", *"=:\"'\\ @.\n("),
]


@seed(1)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_masking_twice_changes_nothing(text: str) -> None:
    assert mask(mask(text)) == mask(text)
