import json
import re

import pytest

from anomaly_taxonomy.chat import Completion
from anomaly_taxonomy.teacher import right_action
from tests.anomaly_taxonomy.corrections.scripts import FORM, RIGHT, action_of, diagnosed, played

LOST = "open_app Notes; tap Groceries; done"
WHERE = {"reason": "It opened an old note.", "action": 2, "cause": "wrong_target", "sure": True}


class Teacher:
    """Gives its answers in turn. It looks up an element's number by its name."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    def complete(self, messages, **_):
        brief, shown = (message["content"] for message in messages)
        self.asked.append(shown)
        answer = {"thought": "I need a new note.", **self.answers.pop(0)}
        if isinstance(name := answer.get("element"), str):
            answer["element"] = int(re.search(rf'(\d+)\. "{name}"', shown)[1])
        return Completion(json.dumps(answer | {"seal": re.search(r'"seal": "(\w+)"', brief)[1]}), True)


def test_it_is_not_asked_when_a_sibling_knows():
    teacher = Teacher()
    assert (diagnosed(LOST, RIGHT, teacher=teacher)[0].source, teacher.asked) == ("sibling", [])


def test_it_finds_the_step_and_corrects_it_without_hindsight():
    teacher = Teacher(WHERE, {"kind": "tap", "element": "New note"})
    diagnosis, moment = diagnosed(LOST, teacher=teacher)
    assert (diagnosis.step, diagnosis.source, diagnosis.doubtful) == (1, "model", False)
    assert (moment.source, moment.reflection) == ("teacher", "I need a new note.")
    assert moment.right.accepts(action_of("tap New note", moment.screen))
    assert ["Rice" in shown for shown in teacher.asked] == [True, False]


@pytest.mark.parametrize(
    "answers",
    [
        [WHERE | {"action": 4}],
        [WHERE | {"action": 0}],
        [WHERE | {"cause": "bad luck"}],
        [WHERE, {"kind": "tap", "element": "Groceries"}],
        [WHERE, {"kind": "tap", "element": 99}],
        [WHERE, {"kind": "tap", "x": 0.5, "y": 0.6}],
        [WHERE, {"kind": "type", "text": "with no field to take it"}],
        [WHERE, {"kind": "hand_off", "anomaly": "TIRED"}],
        [WHERE, {"kind": "key"}],
        [WHERE, {"kind": "open_app", "app": "Shop"}],
    ],
)
def test_an_answer_that_the_episode_does_not_bear_out_goes_to_a_person(answers):
    diagnosis, moment = diagnosed(LOST, teacher=Teacher(*answers))
    assert (diagnosis.doubtful, moment.right) == (True, None)


def test_it_may_not_press_what_the_guard_would_stop_or_what_is_disabled():
    note, delete = played(LOST).prefix(2), {"kind": "tap", "element": "Delete"}
    assert right_action(Teacher(delete), note) is None
    assert right_action(Teacher(delete), note, ["delete"])
    assert (
        right_action(Teacher({"kind": "tap", "element": "Save"}), played(f"{FORM}; done").prefix(2)) is None
    )
