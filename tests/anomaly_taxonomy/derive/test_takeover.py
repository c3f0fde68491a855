import threading

import pytest

from anomaly_taxonomy.assess import assess
from anomaly_taxonomy.derive.samples import from_pass
from anomaly_taxonomy.derive.settings import TakeoverSettings
from anomaly_taxonomy.derive.takeover import Takeover, was_taken_over
from anomaly_taxonomy.detect.detector import BUNDLED
from anomaly_taxonomy.stand_ins import Advised
from device_farm.actions import Action
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Prefix, Reply, Step
from device_farm.errors import PolicyError
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.task import Task
from tests.anomaly_taxonomy.derive.failures import DIALECT, Teacher, lessons
from tests.anomaly_taxonomy.detect.sketches import page
from tests.kit import Scripted, task_of
from training.agentic_settings import ReturnSettings
from training.stages.agentic.groups import Group

IDLE = "tap at 0.5 0.001"
WAIT = {"thought": "It may be loading.", "kind": "wait"}
TASK = Task(template="own", instruction="Find Ann", split="train", max_steps=20)


class Always:
    def __init__(self, said):
        self.said, self.calls = said, []

    def act(self, prefixes):
        self.calls.append(len(prefixes))
        return [Reply("learner", self.said, DIALECT.parse(self.said, prefix.screen)) for prefix in prefixes]


def actors(takeover, length, screen_at=lambda at: page("People | [Ann] | [Delete]")):
    """Who acts on a phone with no solution, whose screen by default never changes."""
    takeover.brief(job := Job("g", 0, TASK))
    steps = []
    for at in range(length):
        prefix = Prefix(TASK.instruction, tuple(steps), screen_at(at), key=job.key)
        takeover.act([prefix])  # The farm asks again after an outage.
        steps.append(Step(prefix.screen, *takeover.act([prefix])))
    return "".join("T" if step.reply.actor.startswith("takeover:") else "l" for step in steps), steps


def rescued(task, replies, **settings):
    takeover = Takeover(Scripted(task, replies), TakeoverSettings(**settings))
    return run_episode(VirtualPhone(), Job("g", 0, task), takeover, watcher=BUNDLED)


def test_a_rescued_pass_teaches_the_teachers_steps_and_none_of_the_bad_ones():
    episode = rescued(task_of("notes.create"), {1: IDLE, 2: IDLE}, after=2, steps=2)
    found = assess(episode)
    assert found.verdict.outcome == "pass" and was_taken_over(episode)
    assert [step.reply.actor for step in episode.steps[2:6]] == [
        "scripted",
        *["takeover:solution"] * 2,
        "scripted",
    ]
    kinds = {
        kind: [step for _, step, _ in lessons(episode, found.samples, kind)]
        for kind in ("passed", "takeover", "correction")
    }
    assert kinds == {"passed": [0, *range(5, len(episode.steps))], "takeover": [3, 4], "correction": [1]}
    assert {sample.kind for sample in from_pass(episode, kinds=())} == {"passed"}
    assert Group.of(None, [found], "scripted", ReturnSettings()).scored == []


def test_a_wrapped_policy_that_may_know_the_task_is_told_it():
    takeover = Takeover(Advised(), TakeoverSettings())
    episode = run_episode(VirtualPhone(), Job("g", 0, task_of("notes.create")), takeover)
    assert assess(episode).verdict.outcome == "pass"


def test_a_learner_that_does_well_is_left_alone():
    assert not was_taken_over(rescued(task_of("notes.create", cause="ad"), {}, after=1))


def test_a_wrong_page_is_left_by_rule_before_the_solution_goes_on():
    episode = rescued(task_of("settings.device_name"), {1: "tap Display"}, after=1, steps=2)
    assert [step.reply.text for step in episode.steps[2:4]] == ["go back", 'tap "About phone"']
    assert assess(episode).verdict.outcome == "pass"


def test_a_teacher_drives_for_so_many_steps_so_many_times():
    takeover = Takeover(Always(IDLE), TakeoverSettings(after=2, steps=3), teacher=Teacher(WAIT))
    who, steps = actors(takeover, 14)
    assert (who, steps[2].reply.actor) == ("llTTTllTTTllll", "takeover:teacher")


def test_with_no_model_and_no_solution_the_taxonomy_gets_a_stuck_learner_out():
    who, steps = actors(Takeover(Always(IDLE), TakeoverSettings(after=2)), 4)
    assert (who, steps[3].action) == ("lllT", Action("key", key="back"))


def down():
    raise PolicyError("down")


@pytest.mark.parametrize(
    "said", [down, WAIT | {"kind": "tap", "element": 3}, lambda: threading.Event().wait(0.2) or WAIT]
)
def test_a_teacher_that_is_down_reckless_or_late_hands_back(said):
    settings = TakeoverSettings(after=1, seconds=0.05, times=1)
    assert actors(Takeover(Always(IDLE), settings, teacher=Teacher(said)), 3)[0] == "lll"


def test_a_teacher_is_never_asked_to_pass_a_captcha():
    captcha, teacher = page("Security check | I'm not a robot | [Verify]"), Teacher(WAIT)
    _, steps = actors(
        Takeover(Always(IDLE), TakeoverSettings(after=1), teacher=teacher), 2, lambda _: captcha
    )
    assert (steps[1].action.anomaly, teacher.asked) == ("CAPTCHA_VERIFICATION", [])


def test_a_model_scores_the_steps_that_no_rule_can():
    scorer = Teacher({"helped": True}, {"helped": False}, {"helped": False}, WAIT)
    settings = TakeoverSettings(after=2, scored_by_model=True)
    takeover = Takeover(Always("tap Inner"), settings, teacher=scorer)
    assert actors(takeover, 5, lambda at: page(f"Folder {at} | [Inner]"))[0] == "lllTT"
    assert sum("help with it" in asked[0]["content"] for asked in scorer.asked) == 3


def test_the_learners_phones_stay_in_one_call_and_in_order():
    learner, screen = Always(IDLE), page("People | [Ann]")
    learner.concurrency = 7
    takeover = Takeover(learner, TakeoverSettings(after=1), teacher=Teacher(WAIT))
    jobs = [Job("g", member, TASK) for member in range(3)]
    for job in jobs:
        takeover.brief(job)
    prefixes = [Prefix(TASK.instruction, (), screen, key=job.key) for job in jobs]
    idled = (Step(screen, takeover.act(prefixes)[1]),)
    prefixes[1] = Prefix(TASK.instruction, idled, screen, key=jobs[1].key)
    assert [reply.actor for reply in takeover.act(prefixes)] == ["learner", "takeover:teacher", "learner"]
    assert (learner.calls, takeover.concurrency) == ([3, 2], 7)
