"""Both kits give the same facts about the files, and leave the repository as it was."""

import subprocess

from actors.messages import sizes
from actors.reading.patterns.paths import TEST, TOOL_FOLDERS
from tests.kit.test_conformance import kit  # noqa: F401

START = """git init -q -b main; git config user.name t; git config user.email t@t.test
    mkdir src tests; echo out > .gitignore; printf '\\0' > image
    for name in src/a src/b src/same tests/t; do seq 3 > $name; done
    git add .; git commit -qm start"""


def shell(home, script):
    done = home.run("sh", "-ec", script, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout.strip()


def look(adapter, base=None):
    return adapter.order("look", base=base, watched=TEST, skipped=TOOL_FOLDERS)


def listed(sight):
    return {
        f["path"]: (f.get("added", 0), f.get("removed", 0), f.get("uncommitted", False))
        for f in sight["files"]
    }


def test_a_look_lists_commits_and_files_against_the_base(kit, home):  # noqa: F811
    shell(home, START)
    assert "look" in kit.start(cwd=home.project / "src")["agent"]["can"]
    first = look(kit)
    assert (first["head"], first["files"]) == (shell(home, "git rev-parse HEAD"), [])
    shell(
        home,
        """git checkout -qb fix; echo 4 >> src/a; git commit -qam 'Add é'; rm src/b; seq 2 > tests/t
        printf 'x\\ny' > 'new\té'; echo > "$(printf 'bad\\377')"; touch out
        touch -d 2001-01-01 src/same image""",
    )
    sight = look(kit, first["head"])
    assert listed(sight) == {
        "src/a": (1, 0, False),
        "src/b": (0, 3, True),
        "tests/t": (0, 1, True),
        "new\té": (2, 0, True),
        "bad\ufffd": (1, 0, True),
    }
    assert (sight["branch"], sight["commit_count"]) == ("fix", 1)
    assert sight["commits"] == [{"id": shell(home, "git rev-parse HEAD"), "subject": "Add é"}]
    shell(home, "git add -A; git commit -qm rest")
    digests = [
        {f["path"]: f.get("digest") for f in s["files"]} for s in (sight, look(kit, first["head"]))
    ]
    assert digests[0] == digests[1]
    assert look(kit, "")["commit_count"] == 3
    assert "git diff-tree failed" in look(kit, "1" * 40)["problem"]


def test_a_look_writes_nothing_and_runs_none_of_the_repositorys_programs(kit, home):  # noqa: F811
    program = home.write("program", f"#!/bin/sh\ntouch {home.path}/ran\ncat\n")
    program.chmod(0o755)
    base = shell(home, f"{START}; git rev-parse HEAD")
    keys = "core.fsmonitor diff.external diff.d.textconv diff.d.command"
    shell(
        home,
        f"""echo 4 >> src/a; git commit -qam more; echo 5 >> src/b
        touch -d 2001-01-01 src/same tests/t
        printf '* diff=d filter=f\\nsame filter=p\\n' > .git/info/attributes
        git config filter.f.required true
        for key in {keys} filter.f.clean filter.p.process; do git config $key {program}; done""",
    )
    state = "find . -printf '%p %s %C@\\n' | sort"
    before = shell(home, state)
    kit.start()
    assert listed(look(kit, base)) == {"src/a": (1, 0, False), "src/b": (1, 0, True)}
    assert (shell(home, state), (home.path / "ran").exists()) == (before, False)


def test_outside_a_repository_a_look_says_so_and_lists_the_watched_files(kit, home):  # noqa: F811
    shell(
        home,
        "mkdir -p tests node_modules/tests; touch a tests/t node_modules/tests/t; mkfifo tests/p",
    )
    kit.start()
    sight = look(kit)
    assert sight["no_repository"] == "the folder is not in a git repository"
    assert sorted(listed(sight)) == ["tests/p", "tests/t"]
    shell(home, "echo x > tests/t")
    assert [f["path"] for f in look(kit)["files"] if f not in sight["files"]] == ["tests/t"]


def test_a_repository_that_only_the_environment_names_is_looked_at(kit, home):  # noqa: F811
    head = shell(home, f"{START}; git rev-parse HEAD; mv .git {home.path}/apart")
    home.env |= {"GIT_DIR": str(home.path / "apart"), "GIT_WORK_TREE": str(home.project)}
    kit.start()
    assert look(kit)["head"] == head


def test_of_too_many_files_the_watched_come_first_even_before_any_commit(kit, home):  # noqa: F811
    shell(home, f"git init -q; touch z_test.go; touch $(seq {sizes.LOOK_FILES})")
    kit.start()
    sight = look(kit)
    assert (sight["head"], sight["partial"], len(sight["files"])) == ("", True, sizes.LOOK_FILES)
    assert sight["files"][0]["path"] == "z_test.go"
