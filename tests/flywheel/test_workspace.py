import sqlite3
from dataclasses import replace

import pytest

from anomaly_taxonomy.assess import Assessment, assess
from anomaly_taxonomy.records import Verdict
from device_farm.sim.phone import VirtualPhone
from flywheel.api import Workspace, get_episode, list_episodes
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


def test_looking_does_not_make_a_workspace():
    with Workspace(create=False) as workspace:
        assert list_episodes(workspace) == []
    assert not workspace.folder.exists()


def test_a_list_is_filtered_by_the_verdict_that_stands(flywheel):
    passed = play(task_of("notes.create"), group="a")
    failed = play(task_of("contacts.city", "held_out"), {0: "done"}, group="b", phone=VirtualPhone("other"))
    with Workspace() as workspace:
        workspace.record(assess(passed))
        workspace.record(assess(failed))

    def listed(*filters):
        return "".join(episode["key"][0] for episode in flywheel("episodes", "list", *filters, "--json"))

    assert listed() == "ba" and listed("--limit", 1) == "b"
    assert listed("--outcome", "pass") == listed("--template", "notes.create") == listed("a/") == "a"
    assert listed("--device", "other") == listed("--split", "held_out") == "b"
    assert listed("--cause", "stopped_early") == "b"
    assert listed("a", "--device", "other") == ""
    with Workspace() as workspace:
        workspace.ledger.add(Assessment(failed, Verdict("pass", "person")))
    assert listed("--outcome", "pass") == "ba" and listed("--cause", "stopped_early") == ""
    assert "did you mean 'fail'" in flywheel("episodes", "list", "--outcome", "failed", status=2)


def test_time_tokens_and_cost_add_up_over_a_scope(flywheel):
    with Workspace() as workspace:
        for group in ("run/a", "run/b", "other"):
            episode = play(task_of("contacts.city"), group=group)
            paid = {"prompt_tokens": 1000, "reply_tokens": 20, "cost": 0.25}
            steps = tuple(replace(step, reply=replace(step.reply, **paid)) for step in episode.steps)
            workspace.record(assess(replace(episode, steps=steps, seconds=7.5)))
        workspace.record(assess(play(task_of("contacts.city"), group="free")))
        episodes = workspace.episodes
        assert (episodes.seconds("run"), episodes.cost("run"), episodes.tokens("run")) == (
            15,
            1.5,
            (6000, 120),
        )
        assert episodes.seconds("none") == 0
    assert "3,000 in prompts, 60 in replies\nCost: 0.75" in flywheel("episodes", "show", "other/0/0")
    assert "Tokens" not in flywheel("episodes", "show", "free/0/0")


def test_reading_does_not_wait_for_a_writer(flywheel):
    with Workspace() as workspace:
        workspace.record(assess(play(task_of("contacts.city"))))
        with workspace.database.transaction():
            assert len(flywheel("episodes", "list", "--json")) == 1
