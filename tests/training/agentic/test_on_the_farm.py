"""The stage as a user runs it: on the farm, from screenshots in the store."""

import itertools
import threading

from flywheel import api
from flywheel.collecting.suites import Suites
from tests.training.agentic.shelf import TASK
from tests.training.kit import log_of
from training.metrics import read_log
from training.policies.local import LocalPolicy
from training.stages.agentic.learner import Learner

SETTINGS = [
    "farm.virtual=1",
    "model.dialect={name: pixels, max_pixels: 65536}",
    "model.max_reply_tokens=12",
    "model.lora.rank=2",
    "agentic_rl={iterations: 3, groups: 1, group_size: 3, staleness: 1}",
]


def test_phones_step_during_an_update_and_no_group_is_staler_than_the_bound(
    seeing_habit, tmp_path, ray_instance, monkeypatch
):
    steps, ages, stepped = itertools.count(), [], threading.Condition()
    taken = 0

    def act(self, prefixes, act=LocalPolicy.act):
        nonlocal taken
        with stepped:
            taken += len(prefixes[0].steps) > 0  # So the phone has carried an action out.
            stepped.notify()
        return act(self, prefixes)

    def learn(self, lesson, learn=Learner.learn):
        iteration = next(steps)
        ages.extend(iteration - int(s.reply.actor.rpartition("@")[2]) for update in lesson for s in update)
        if iteration == 0:
            with stepped:
                before = taken
                assert stepped.wait_for(lambda: taken >= before + 2, timeout=120), "the phone stood idle"
        return learn(self, lesson)

    monkeypatch.setattr(LocalPolicy, "act", act)
    monkeypatch.setattr(Learner, "learn", learn)
    monkeypatch.setattr(Suites, "training", lambda *_: itertools.repeat(TASK))
    with api.Workspace() as workspace:
        out = api.train_agentic_rl(
            workspace, workspace.config("demo", SETTINGS), tmp_path / "out", model=seeing_habit
        )
        [run] = workspace.runs.iterdir()
        log = log_of(out)
        assert sum(entry["phone_steps"] for entry in log) == workspace.episodes.steps(run.name)

    assert set(ages) == {0, 1} and [entry["updates"] > 0 for entry in log] == [True] * 3
    assert log[0]["kl"] < 1e-6 and 0 < log[-1]["phone_use"] <= 1
    batches = [entry for entry in read_log(run) if "episodes" in entry]
    assert len(batches) == 3 and any(name.startswith("cause.") for name in batches[0]["figures"])
    assert [entry["figures"] for entry in read_log(run) if "episodes" not in entry] == log
