"""Paths that look like tests. Adapters get `TEST` too, so JavaScript must read it alike."""

# What tools install or write for themselves. The tests in there are not the project's.
TOOL_FOLDERS = (
    *(".git", ".hg", ".svn", ".jj", ".cache", "node_modules", "site-packages", "__pycache__"),
    *(".venv", "venv", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle"),
)
_FOLDERS = (
    r"[Tt]ests?|[Ss]pecs?|e2e|cypress|test_?data|test-data|testsuite|__(?:tests|snapshots|mocks)__",
    r"[^/]*[._-][Tt]ests?|[^/]*[a-zI]Tests?",  # unit_tests, App.Tests, androidTest, AppUITests
)
_NAMES = (
    r"(?:[^/]*[._-])?(?:unit)?tests?(?:[._-][^/]*)?",  # test_a.py, a_test.go, a.test.ts, tests.rs
    r"[^/]*[._-](?:spec|cy)\.(?:[cm]?[jt]sx?|rb|lua|cr|exs?|coffee|sh)",
    r"(?:[^/]*(?:Tests?|Spec|[a-z]IT|TestCase)|Test[A-Z][^/]*)"
    r"\.(?:java|kt|scala|groovy|cs|fs|vb|swift|mm?|php|hs|cpp|cc)",
    r"[^/]*(?:\.(?:snap|ambr|golden|feature|bats|t|tftest\.hcl)|_SUITE\.erl)",
    # These say which tests run.
    r"conftest\.py|pytest\.ini|tox\.ini|\.rspec|\.mocharc\.\w+|phpunit\.xml(?:\.dist)?",
    r"(?:jest|vitest|playwright|cypress|karma)\.(?:config|conf|setup)\.\w+",
)
_TOOLS = "|".join(name.replace(".", r"\.") for name in TOOL_FOLDERS)
TEST = (
    rf"^(?!(?:[^/]*/)*(?:{_TOOLS})/)(?![\s\S]*\.(?:py[co]|o|class|log|swp)$)"
    rf"(?:[^/]*/)*(?:(?:{'|'.join(_FOLDERS)})/|(?:{'|'.join(_NAMES)})$)"
)
