import sqlite3
from dataclasses import replace

import pytest

from anomaly_taxonomy.assess import Assessment, assess
from anomaly_taxonomy.records import Verdict
from flywheel.api import InputError, Workspace, get_episode, list_episodes
from tests.kit import play, task_of


def test_an_episode_comes_back_whole_and_a_screenshot_is_stored_once():
    played = [
        assess(play(task_of("contacts.city"), {2: "answer 里斯本"}, member=n, screenshots=True))
        for n in (0, 1)
    ]
    with Workspace() as workspace:
        for assessment in played:
            workspace.record(assessment)
    with Workspace() as workspace:
        assert workspace.ledger.of(workspace.episodes.get("g/1/0", screenshots=True)) == played[1]
        assert len(list(workspace.folder.glob("screenshots/*/*.png"))) == 3


def test_an_episode_cannot_be_counted_twice():
    with Workspace() as workspace:
        workspace.record(assessment := assess(play(task_of("notes.create"))))
        with pytest.raises(sqlite3.IntegrityError):
            workspace.record(assessment)
        assert workspace.ledger.samples() == list(assessment.samples)


def test_an_episode_is_not_stored_without_its_verdict():
    with Workspace() as workspace:
        with pytest.raises(AttributeError):
            workspace.record(replace(assess(play(task_of("notes.create"))), verdict=None))
        assert workspace.episodes.keys("g") == []


def test_overruling_a_verdict_withdraws_its_samples():
    with Workspace() as workspace:
        workspace.record(assess(episode := play(task_of("notes.create"))))
        assert workspace.ledger.samples()
        workspace.ledger.add(Assessment(episode, Verdict("fail", "person")))
        assert workspace.ledger.samples() == []
        assert get_episode(workspace, episode.key).verdict.judge == "person"


def test_a_scope_ends_at_a_slash():
    with Workspace() as workspace:
        for group in ("run/turn-1/a", "run/turn-10/a", "run/turn-1.5/a"):
            workspace.record(assess(play(task_of("contacts.city"), group=group)))
        assert [episode.key for episode in list_episodes(workspace, "run/turn-1")] == ["run/turn-1/a/0/0"]


def test_a_newer_workspace_is_refused():
    with Workspace() as workspace:
        workspace.database.run("UPDATE versions SET version = 99 WHERE tables = 'ledger'")
    with pytest.raises(InputError, match="newer release"):
        Workspace()


def test_looking_does_not_make_a_workspace():
    with Workspace(create=False) as workspace:
        assert list_episodes(workspace) == []
    assert not workspace.folder.exists()
