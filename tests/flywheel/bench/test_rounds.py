"""Quotas, and how one round leads to the next. Admission and the trials are stood in for."""

from collections import Counter, namedtuple
from dataclasses import replace

import pytest

from device_farm.tasks.files import load_templates
from flywheel.bench.admission import Admission
from flywheel.bench.axes import cell_of
from flywheel.bench.drafting import draft
from flywheel.bench.evolve import is_mastery, learn, mastered, spanning
from flywheel.bench.harden.hardener import Hardener
from flywheel.bench.quotas import apportion, tally, toward_weak_cells
from flywheel.bench.rounds import instances_in
from flywheel.bench.settings import BenchSettings
from flywheel.bench.trials import Trial

Supply = namedtuple("Supply", "hardener held_back")


@pytest.fixture(scope="module")
def supply():
    templates = load_templates(["builtin"])
    return Supply(Hardener(templates), {t.id for t in templates if "advanced" in t.spec.tags})


class Gate:
    def __init__(self, refuses=lambda task: False):
        self.refuses, self.tried = refuses, []

    def __call__(self, tasks):
        self.tried += tasks
        return [Admission(task, not self.refuses(task), "doing nothing passes it") for task in tasks]


@pytest.fixture(scope="module")
def first(supply):
    return draft("b", [], None, *supply, BenchSettings(size=50), Gate())


def tasks_of(round_):
    return [entry.task for entry in round_.entries]


def trials_of(round_, passes, count=4):
    return [
        Trial("m", entry.id, passes(entry.task), axes=cell_of(entry.task)._asdict(), round=round_.number)
        for entry in round_.entries
        for _ in range(count)
    ]


def test_a_round_meets_vbenchs_shares_on_all_three_axes_at_once(first):
    counts = tally(tasks_of(first))
    assert counts["complexity"] == {"short": 12, "medium": 30, "long": 8}
    assert counts["interaction"] == {"plain": 30, "clarify": 7, "risky": 7, "anomaly": 6}
    assert (len(counts["scenario"]), set(counts["scenario"].values()), first.shortfalls) == (8, {6, 7}, ())
    assert len(instances_in(tasks_of(first))) == sum(len(task.sources) or 1 for task in tasks_of(first))


def test_a_quota_that_cannot_be_filled_is_named_and_the_others_hold(supply):
    settings = BenchSettings(size=10, quotas={"scenario": {"notes": 4, "banking": 1}})
    few = [
        t for t in supply.hardener.supply.templates.values() if t.id.startswith(("notes.", "messages.send"))
    ]
    round_ = draft("b", [], None, Hardener(few), (), settings, Gate())
    assert round_.shortfalls == ("scenario banking has 0 of 2 tasks",) and len(round_.entries) == 10


def test_a_refused_task_is_replaced_and_hardly_any_is_tried_in_vain(supply, first):
    template = Counter(task.template for task in tasks_of(first)).most_common(1)[0][0]
    gate = Gate(lambda task: task.template == template)
    round_ = draft("b", [], None, *supply, BenchSettings(size=50), gate)
    assert template not in {task.template for task in tasks_of(round_)}
    assert tally(tasks_of(round_)) == round_.quotas
    assert 50 <= sum(task.template != template for task in gate.tried) <= 52


def test_when_everything_is_refused_it_gives_up_soon_and_says_why(supply):
    round_ = draft("b", [], None, *supply, BenchSettings(size=5), gate := Gate(lambda task: True))
    assert not round_.entries and "doing nothing passes it" in round_.shortfalls[-1]
    assert len(gate.tried) <= 15


def test_mastered_tasks_retire_for_harder_ones_and_quota_moves_to_the_weak_cell(supply, first):
    settings, gate = BenchSettings(size=50), Gate()
    trials = trials_of(first, lambda task: cell_of(task).complexity != "long")
    second = draft("b", [first], learn([first], trials, settings, supply.held_back), *supply, settings, gate)
    old, new = ({entry.id: entry for entry in round_.entries} for round_ in (first, second))
    failed = {trial.task for trial in trials if not trial.passed}
    anchors = {name for name, entry in new.items() if entry.anchor}
    assert len(anchors) == 10 and anchors <= old.keys() and anchors & failed and anchors - failed
    assert set(second.retired) == old.keys() - failed - anchors == old.keys() - new.keys()
    assert second.quotas["complexity"]["long"] == 12 and tally(tasks_of(second)) == second.quotas
    assert second.difficulty > first.difficulty + 2 and second.hash != first.hash
    assert len(gate.tried) == len(second.retired)


def test_a_round_far_short_of_its_size_is_not_all_anchors(supply, first):
    small = replace(first, entries=first.entries[:5])
    lessons = learn([small], trials_of(small, lambda task: True), BenchSettings(size=30), supply.held_back)
    assert len(lessons.anchors) == 1


def test_too_few_trials_retire_nothing(supply, first):
    lessons = learn(
        [first], trials_of(first, lambda task: True, count=3), BenchSettings(size=50), supply.held_back
    )
    assert lessons.mastered == set()


@pytest.mark.parametrize(
    ("passes", "trials", "expected"),
    [(3, 3, False), (4, 4, True), (5, 6, False), (6, 7, True), (0, 0, False)],
)
def test_mastery_is_the_exact_lower_bound(passes, trials, expected):
    assert is_mastery(passes, trials, BenchSettings(size=50)) == expected


def test_weaker_policies_passes_count_but_never_outweigh_the_bests_failure():
    results = {("best", "a"): [1, 1], ("old", "a"): [1, 1], ("best", "b"): [0], ("old", "b"): [1] * 20}
    results |= {("best", "c"): [1] * 4, ("old", "c"): [0] * 4, ("old", "d"): [1] * 4}
    trials = [Trial(model, task, bool(one)) for (model, task), some in results.items() for one in some]
    assert mastered(trials, "best", BenchSettings(size=50)) == {"a", "c"}


def test_anchors_span_the_difficulties():
    assert spanning({f"t{n}": -n for n in range(9)}, 3) == {"t1", "t4", "t7"}


def test_a_quota_moves_no_further_than_its_limit():
    trials = [Trial("m", "t", name != "a", axes={"x": name}) for name in "abc" * 100]
    moved = toward_weak_cells({"x": {"a": 10, "b": 40, "c": 50}}, trials, 0.5)["x"]
    assert apportion(moved, 100) == {"a": 15, "b": 38, "c": 47} and sum(moved.values()) == pytest.approx(100)


def test_a_wording_that_keeps_being_refused_is_soon_drawn_no_more(supply, first):
    settings, trials = BenchSettings(size=50), trials_of(first, lambda task: True)
    gate = Gate(lambda task: any(plan.unseen and plan.cause == "system_overlay" for plan in task.plans))
    second = draft("b", [first], learn([first], trials, settings, supply.held_back), *supply, settings, gate)
    assert any(map(gate.refuses, gate.tried))
    assert len(gate.tried) <= 52 and tally(tasks_of(second)) == second.quotas
