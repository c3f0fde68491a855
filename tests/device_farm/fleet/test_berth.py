from dataclasses import replace

import pytest

from anomaly_taxonomy.detect.detector import Detector
from device_farm.episodes.records import Job, Reply
from device_farm.fleet.berth import Berth, Tenancy
from device_farm.fleet.hold import Hold, Slot
from device_farm.fleet.messages import Answer, Probe, Start
from device_farm.fleet.rules import Rules
from device_farm.tasks.checks import Check
from device_farm.tasks.files import load_templates
from device_farm.tasks.shipping import Shipper, files_of
from tests.kit import FaultyPhone, Scripted, task_of


def berth_of(phone):
    berth = Berth()
    probe = Probe(1, Slot("usb", lambda: phone), Rules(), clear_up=True, capture=False)
    assert berth.probe(Tenancy(1, None, Rules(), lambda: True), probe).trouble is None
    return berth


def play(berth, task=None, *, in_touch=lambda: True, code=None):
    task = task or task_of("notes.create")
    start = Start(2, "usb", Job("g", 0, task), False, Detector(), False, Rules(), code or {})
    return berth.play(Tenancy(2, "run", Rules(), in_touch), start, Scripted(task))


def test_an_expired_lease_cannot_act_even_to_tear_down():
    berth = berth_of(phone := FaultyPhone(good=99))
    task = task_of("notes.create").model_copy(update={"teardown": ("echo tidy",)})
    ended = play(berth, task, in_touch=lambda: len(phone.actions) < 2)
    assert (ended.episode.ending, ended.report.trouble, ended.report.dirty) == (
        "environment_error",
        "host",
        True,
    )
    assert (len(phone.actions), "echo tidy" in phone.commands) == (2, False)
    phone.commands.clear()
    assert play(berth).episode.ending == "finished"
    assert phone.commands[0] == "echo tidy"


def test_a_late_or_repeated_lease_is_turned_away():
    berth = Berth()
    assert [berth.admit(lease) for lease in (5, 5, 3, 6)] == [True, False, False, True]


def test_a_repeated_answer_is_not_acted_on():
    tenancy = Tenancy(1, "run", Rules(), lambda: True)
    for step, text in ((0, "first"), (0, "first"), (1, "second")):
        tenancy.answers.put(Answer(1, step, Reply("model", text, None)))
    assert [tenancy.answer_to(step).text for step in (0, 1)] == ["first", "second"]


@pytest.mark.parametrize(
    ("health", "trouble"), [({"battery": 0.1}, "battery"), ({"temperature_c": 44}, "heat")]
)
def test_a_phone_that_is_not_ready_is_not_touched_and_costs_no_attempt(health, trouble):
    berth = berth_of(phone := FaultyPhone())
    unwell = replace(phone.health(), **health)
    phone.health = lambda: unwell
    ended = play(berth)
    assert (ended.episode, ended.report.trouble, ended.report.played) == (None, trouble, False)
    assert phone.actions == phone.commands == []


def test_a_fault_is_put_down_to_the_phone_the_task_or_the_lock():
    broken = task_of("notes.create").model_copy(update={"setup": ("cat /nothing",)})
    assert play(berth_of(FaultyPhone("a"))).report.trouble == "phone"
    assert play(berth_of(FaultyPhone("b", 99)), broken).report.trouble == "task"
    (locked := FaultyPhone("c", 99)).lock()
    assert play(berth_of(locked), broken.model_copy(update={"setup": ()})).report.trouble == "locked"


def test_an_idle_phone_is_let_go_and_taken_up_again():
    berth = berth_of(phone := FaultyPhone(good=99))
    berth.rest(0)
    Hold(Slot("usb", lambda: phone)).release()
    assert play(berth).episode.ending == "finished"


def test_a_tasks_python_runs_on_a_host_that_has_no_copy(tmp_path):
    files = {
        "tasks.yaml": "templates: [{id: a, instruction: A, checks: {call: 'hooks.py:holds'}}]",
        "hooks.py": "import shipped_neighbour\ndef holds(*_):\n    return shipped_neighbour.YES\n",
        "shipped_neighbour.py": "import os\nYES = True\n",
        "secrets.py": "KEY = 1\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    [task] = [template.task(0) for template in load_templates([tmp_path / "tasks.yaml"])]
    code = files_of(task)
    assert sorted(code) == [str(tmp_path / name) for name in ("hooks.py", "shipped_neighbour.py")]
    for name in files:
        (tmp_path / name).unlink()
    episode = play(berth_of(FaultyPhone(good=99)), task, code=code).episode
    assert list(episode.state_after.values()) == ["true"]


def test_two_tasks_of_one_template_are_each_sent_their_own_python(tmp_path):
    shipper = Shipper()
    for file in (tmp_path / "plain.py", tmp_path / "harder.py"):
        file.write_text("def holds(*_): return True")
        task = task_of("notes.create").model_copy(update={"checks": (Check(call=f"{file}:holds"),)})
        assert list(shipper.files_of(task)) == [str(file)]
