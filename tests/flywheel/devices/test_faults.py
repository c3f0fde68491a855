"""The fault benchmark's short form on two real Ray nodes, and that each of its counters can rise."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from anomaly_taxonomy.endpoint import Endpoint
from benchmarks.faults_audit import Evidence, Heard, Record, Said, audit
from benchmarks.faults_model import Model, mark_of
from benchmarks.faults_phones import Shelf
from benchmarks.faults_tasks import kind_of, task_of
from device_farm.drivers.android import AndroidPhone
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from training.dialects.elements import ElementsDialect
from training.policies.served import ServedPolicy

WRITE, DELETE, SEND, ANOTHER_SEND = 0, 1, 3, 8
SPOILED = "environment_error"


@pytest.mark.timeout(900)
def test_no_fault_loses_repeats_or_scores_an_episode():
    # It starts adb servers of its own, so it needs the program that the other tests are kept from.
    environment = {name: value for name, value in os.environ.items() if name != "ADBUTILS_ADB_PATH"}
    command = [sys.executable, "-m", "benchmarks", "faults", "--short", "--json"]
    ran = subprocess.run(
        command, cwd=Path(__file__).parents[3], env=environment, stdout=subprocess.PIPE, check=True
    )
    figures = json.loads(ran.stdout)
    assert (figures["stopped"], figures["violations"]) == (None, [])
    assert [figures[name] for name in ("lost", "duplicated", "repeated_actions", "faults_scored")] == [0] * 4
    assert figures["passed"] + sum(figures["ended_as_environment_errors"].values()) == figures["requested"]
    assert figures["passed"] > figures["requested"] / 2
    assert 0 < figures["passed_on_the_joined_node"] < figures["passed"]
    assert [fault for fault, tally in figures["faults"].items() if not tally["struck"]] == []


class Story:
    """Evidence, written an episode at a time."""

    def __init__(self):
        self.heard, self.said, self.records = [], {}, []

    def hear(self, phone, what, number=None, mark=None):
        self.heard.append(Heard(len(self.heard), phone, what, number, mark))

    def tap(self, phone, number, step):
        self.said[mark := (len(self.said), 0)] = Said(number, step)
        self.hear(phone, "input", mark=mark)
        return mark

    def play(self, phone, number, *, attempt=0, outcome="pass", midway=lambda: None, ends=True, **record):
        self.hear(phone, "begin", number)
        marks = [self.tap(phone, number, 0)]
        midway()
        marks += [self.tap(phone, number, step) for step in range(1, len(task_of(number).solution))]
        self.hear(phone, "read", number)
        if ends:
            self.hear(phone, "end", number)
        self.records.append(Record(number, attempt, phone, outcome, tuple(marks), **record))

    def broken(self, requested=0, returned=(0,)):
        evidence = Evidence(requested, self.heard, self.said, self.records, returned, {"a": "t", "b": "t"})
        return {name: len(found) for name, found in audit(evidence).items() if found}


@pytest.fixture
def story():
    return Story()


def test_retries_late_teardowns_and_turns_with_an_account_break_no_promise(story):
    assert list(map(kind_of, (WRITE, DELETE, SEND, ANOTHER_SEND))) == ["write", "delete", "send", "send"]
    story.play("a", WRITE, outcome=SPOILED, midway=lambda: story.hear("a", "reboot"), ends=False)
    story.play("b", WRITE, attempt=1)
    story.hear("a", "end", WRITE)
    story.play("a", SEND, midway=lambda: story.play("b", DELETE, outcome=SPOILED, irreversible=True))
    story.play("b", ANOTHER_SEND)
    assert story.broken(requested=2, returned=[0, 1]) == {}


def test_an_episode_with_no_last_attempt_is_lost(story):
    story.play("a", WRITE, outcome=SPOILED)
    assert story.broken(requested=2) == {"lost": 2}


def test_an_episode_that_was_played_and_not_stored_or_not_returned_is_lost(story):
    story.play("a", WRITE)
    assert story.broken(requested=1, returned=[]) == {"lost": 1}
    story.records.clear()
    story.play("b", WRITE)
    assert story.broken(requested=1) == {"lost": 1}


def test_an_episode_returned_or_stored_twice_is_duplicated(story):
    story.play("a", WRITE)
    assert story.broken(returned=[0, 0]) == {"duplicated": 1}
    story.play("b", WRITE, attempt=1)
    assert story.broken() == {"duplicated": 1}


def test_a_step_answered_and_sent_twice_is_a_repeated_action(story):
    story.play("a", WRITE, outcome=SPOILED, midway=lambda: story.tap("a", WRITE, 0))
    assert story.broken() == {"repeated_actions": 1}


def test_a_retry_that_sends_again_is_a_repeated_action(story):
    story.play("a", SEND, outcome=SPOILED)
    story.play("b", SEND, attempt=1)
    assert story.broken() == {"repeated_actions": 1}


@pytest.mark.parametrize("record", [{"outcome": "fail"}, {"outcome": SPOILED, "samples": 1}])
def test_a_failure_or_a_spoiled_episodes_sample_is_a_fault_scored(story, record):
    story.play("a", WRITE, **record)
    assert story.broken() == {"faults_scored": 1}


def test_a_pass_across_a_reboot_is_a_fault_scored(story):
    story.play("a", WRITE, midway=lambda: story.hear("a", "reboot"))
    assert story.broken() == {"faults_scored": 1}


def test_an_earlier_holders_input_or_teardown_shows_two_holders(story):
    story.play("a", DELETE, outcome=SPOILED)
    story.play("a", WRITE, midway=lambda: (story.tap("a", DELETE, 1), story.hear("a", "end", DELETE)))
    assert story.broken() == {"two_holders": 2}


def test_a_setup_on_a_dirty_phone_shows_a_skipped_teardown(story):
    story.play("a", WRITE, ends=False)
    story.play("a", DELETE)
    assert story.broken() == {"skipped_teardowns": 1}


def test_two_phones_in_one_account_at_once_are_counted(story):
    story.play("a", SEND, midway=lambda: story.play("b", ANOTHER_SEND, ends=False))
    assert story.broken() == {"shared_accounts": 1}


@pytest.fixture(params=["uiautomator2", "adb"])
def play(request, adb_server):
    """Plays one episode on one of the benchmark's phones, and gives it with the evidence."""

    def play(task, driver=AndroidPhone, armed=()):
        shelf = Shelf(1)
        model, [phone] = Model(shelf), shelf.phones
        shelf.take = lambda fault, chance: fault in armed and not shelf.strikes
        with shelf.served(), model.served() as url:
            endpoint = Endpoint(url=url, model="right")
            policy = ServedPolicy(endpoint, ElementsDialect(), "right", temperature=0, max_tokens=32)
            with closing(driver(phone.address, driver=request.param)) as device:
                episode = run_episode(device, Job("g", 0, task), policy)
            adb_server.disconnect(phone.address)
        return episode, Evidence(0, shelf.heard, model.said, [], [], {})

    return play


def test_a_phone_notices_a_driver_that_sends_each_input_twice(play):
    class Stuttering(AndroidPhone):
        def act(self, action):
            super().act(action)
            super().act(action)

    episode, evidence = play(task_of(WRITE).model_copy(update={"max_steps": 1}), Stuttering)
    mark = mark_of(episode.steps[0].action)
    assert audit(evidence)["repeated_actions"] == [f"the input {mark} came 2 times"]


def test_a_reboot_while_the_model_thinks_is_an_environment_error(play):
    episode, _ = play(task_of(WRITE), armed=["reboot_between_steps"])
    assert (episode.ending, "restarted" in episode.detail) == (SPOILED, True)
