"""The manual stays true to the code."""

import json
import re
from pathlib import Path

from supervisor import hosts
from supervisor.cli.main import COMMANDS
from supervisor.config.layers import KEYS

ROOT = Path(__file__).parents[2]


def test_every_setting_is_documented_with_its_default():
    documented = {}
    for section in (ROOT / "docs/configuration.md").read_text().split("### `[")[1:]:
        for key, default in re.findall(r"^\| `([a-z_]+)` \| `(.*?)` \|", section, re.MULTILINE):
            documented[f"{section.partition(']')[0]}.{key}"] = json.loads(default)
    assert documented == json.loads(json.dumps({key: field.default for key, field in KEYS.items()}))


def test_every_command_is_documented():
    page = (ROOT / "docs/commands.md").read_text()
    names = [name for group in COMMANDS.values() for name in group]
    assert [name for name in names if not re.search(rf"`{name}[ `]", page)] == []


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = (
                re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if target.exists() else []
            )
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_each_agents_versions_are_documented():
    rows = re.findall(
        r"\| ([\d.]+) \| ([\d.]+) \|$", (ROOT / "docs/agents.md").read_text(), re.MULTILINE
    )
    assert rows == [(s.oldest, s.newest) for name in hosts.NAMES for s in hosts.load(name).series]
