"""`sys.exit()` in a plug-in is that plug-in's failure, and nobody else's."""

import sys

import pytest
import trio

from actors.dry_run import RecordedStop, examine
from actors.messages.chain import Evidence, name_of
from actors.messages.events import Stop
from actors.messages.settings import Settings
from actors.unstall.detectors import DETECTORS
from actors.unstall.judge import consult
from actors.unstall.recoveries import RECOVERIES
from actors.unstall.state import Acting
from supervisor.judges.plugins import build_chain


def leaves(_):
    sys.exit(3)


async def judge_leaves(_):
    sys.exit(3)


async def judges_task_leaves(evidence):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(judge_leaves, evidence)


def test_one_that_exits_while_it_loads_is_skipped(tmp_path, monkeypatch):
    (tmp_path / "leaver.py").write_text("raise SystemExit('no key')")
    (info := tmp_path / "leaver-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: leaver\nVersion: 1")
    (info / "entry_points.txt").write_text("[heeler.detectors]\nleaver = leaver:detect")
    monkeypatch.syspath_prepend(tmp_path)
    assert build_chain().detectors == DETECTORS


def test_a_detector_or_recovery_that_exits_is_skipped_and_keeps_its_name():
    chain = build_chain([leaves, *DETECTORS], None, [leaves, *RECOVERIES])
    assert isinstance(examine(RecordedStop(Stop("empty")), Settings(), chain).state.phase, Acting)
    assert name_of(chain.detectors[0]) == "leaves"


@pytest.mark.parametrize("judge", [judge_leaves, judges_task_leaves])
async def test_a_judge_that_exits_has_failed(judge):
    judged = await consult(Evidence(Stop("s")), judge, None)
    assert (judged.failure, judged.detail) == ("failed", "the plug-in called sys.exit()")
