"""Faults at awkward moments leave no phone stuck."""

import time
from functools import partial

import pytest
import ray

from device_farm.episodes.records import Job
from device_farm.fleet.farm import open_farm
from device_farm.fleet.hold import Slot
from device_farm.fleet.rules import Rules
from device_farm.fleet.work import Work
from device_farm.sim.phone import VirtualPhone
from tests.kit import Scripted, task_of
from tests.processes import eventually

pytestmark = pytest.mark.usefixtures("ray_instance")


def is_idle(farm):
    return [status.state for status in farm.statuses()] == ["idle"]


def test_a_phone_that_wakes_from_a_hang_with_a_question_for_the_model_is_readmitted(tmp_path):
    task, gate = task_of("notes.create"), tmp_path / "gate"

    class SlowToShow(VirtualPhone):
        def observe(self, *, screenshot=True):
            while not gate.exists():
                time.sleep(0.01)
            return super().observe(screenshot=screenshot)

    with open_farm([Slot("slow", SlowToShow, private=True)], rules=Rules(hung_s=3)) as farm:
        assert next(farm.run([Job("g", 0, task)], Scripted(task))).ending == "environment_error"
        gate.touch()
        eventually(partial(is_idle, farm))


def test_a_dispatcher_lost_between_two_batches_costs_no_episode_and_no_phone():
    task, deadline = task_of("notes.create"), time.monotonic() + 180
    with open_farm([Slot("only", VirtualPhone, private=True)]) as farm:
        eventually(partial(is_idle, farm))
        ray.kill(farm._membership._dispatcher)
        eventually(lambda: not farm._membership.inbox.empty() and is_idle(farm))
        for episode in farm.serve([Work(Job("g", 0, task), Scripted(task))]):
            assert time.monotonic() < deadline, "the phone is leased to no episode"
            if episode:
                break
        assert (episode.ending, episode.job.attempt) == ("finished", 0)
