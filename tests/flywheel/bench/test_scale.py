"""One scale for policies and rounds."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.evolution_coverage import World, coverage
from flywheel.bench import rasch
from flywheel.bench.scale import fit_scale
from flywheel.bench.trials import Trial


def sit(rng, model, ability, tasks, number=1):
    return [Trial(model, t, bool(rng.random() < expit(ability - b)), round=number) for t, b in tasks.items()]


def drawn(rng, name, level, count):
    return {f"{name}{n}": rng.normal(level, 1.5) for n in range(count)}


def holds(estimate, truth):
    return estimate.low < truth < estimate.high


def test_two_policies_do_not_stretch_the_scale():
    rng = np.random.default_rng(0)
    tasks = drawn(rng, "t", 0, 3000)
    scale = fit_scale(sit(rng, "weak", -0.5, tasks) + sit(rng, "strong", 1, tasks))
    assert scale.ability["strong"].value - scale.ability["weak"].value == pytest.approx(1.5, abs=0.2)
    assert 0.92 < np.mean([holds(scale.difficulty[task], truth) for task, truth in tasks.items()]) < 0.98


def test_the_same_success_on_a_harder_round_is_more_ability_and_few_anchors_say_less():
    def later(anchors):
        rng = np.random.default_rng(1)
        first = drawn(rng, "a", 0, 200)
        second = drawn(rng, "b", 3, 200) | dict(list(first.items())[:anchors])
        return fit_scale(sit(rng, "old", 0, first) + sit(rng, "new", 3, second, 2)).ability["new"]

    well, barely = later(150), later(5)
    assert holds(well, 3) and well.low > 1
    assert barely.high - barely.low > 1.5 * (well.high - well.low)


def test_perfect_and_zero_scores_are_finite():
    scale = fit_scale(Trial(model, str(n), model == "all") for model in ("all", "none") for n in range(30))
    assert -10 < scale.ability["none"].low < scale.ability["none"].high < 0 < scale.ability["all"].low
    assert scale.ability["all"].high < 10 and scale.ability["all"].value - scale.difficulty["0"].value > 3
    assert fit_scale([Trial("m", "t", None)]).ability == {}


def test_policies_that_share_no_task_are_not_linked():
    scale = fit_scale(Trial(model, f"{model}{n}", n % 2 == 0) for model in "ab" for n in range(50))
    assert scale.islands == [["a"], ["b"]]
    assert scale.ability["b"].high - scale.ability["b"].low > 10


def test_identical_repeats_count_once_and_independent_ones_count_more():
    rng = np.random.default_rng(2)
    tasks = drawn(rng, "t", 0, 100)
    first, *more = (sit(rng, "a", 0, tasks) + sit(rng, "b", 1, tasks) for _ in range(5))
    once, same, fresh = (fit_scale(t).ability["b"] for t in (first, first * 5, sum(more, first)))
    assert astuple(same) == pytest.approx(astuple(once), abs=1e-3)
    assert fresh.high - fresh.low < 0.85 * (once.high - once.low)


@pytest.mark.parametrize("repeats_itself", [False, True])
def test_keeping_only_failed_tasks_is_not_drift(repeats_itself):
    rng = np.random.default_rng(3)
    tasks = drawn(rng, "t", 0, 400)
    first = sit(rng, "m", 0, tasks)
    failed = {trial.task: tasks[trial.task] for trial in first if not trial.passed}
    second = sit(rng, "m", -99 if repeats_itself else 0, failed, 2)
    others = sit(rng, "other", 0.5, tasks) + sit(rng, "third", -0.5, tasks)
    assert [drift.significant for drift in fit_scale(first + second + others).drift("m")] == [False]


def test_a_policy_that_changed_drifts():
    rng = np.random.default_rng(4)
    tasks = drawn(rng, "t", 0, 150)
    trials = [t for n, ability in enumerate([0, 0, -1.5], 1) for t in sit(rng, "m", ability, tasks, n)]
    same, worse = fit_scale(trials).drift("m")
    assert (same.significant, worse.significant, worse.round) == (False, True, 3) and holds(
        worse.change, -1.5
    )
    assert worse.p_holm == pytest.approx(2 * worse.p)


def test_the_information_is_the_likelihoods_curvature():
    rng = np.random.default_rng(5)
    taker, task = np.divmod(np.arange(60), 20)
    answers = rasch.Answers(taker, task, rng.integers(2, size=60) * 1.0, np.ones(60), np.zeros(20, int))
    (block,), at = rasch._blocks(answers, 3, 5), rng.normal(0, 0.5, 5)
    steps = np.eye(5) * 1e-3

    def height(step):
        return rasch._Posterior(block, at + step).log_likelihood

    bends = [[height(a + b) - height(a - b) - height(b - a) + height(-a - b) for a in steps] for b in steps]
    information = block.local.T @ rasch._Posterior(block, at).information() @ block.local
    assert information == pytest.approx(np.array(bends) / -4e-6, abs=1e-3)


def test_intervals_cover_known_abilities_in_an_evolving_benchmark():
    found = coverage(World(), policies=50)
    assert found["coverage"] >= 0.86 and found["mean_width"] < 1.6


def test_changed_results_of_a_policy_that_repeats_itself_stay_on_the_scale():
    first = [Trial("m", str(n), n < 50, round=1) for n in range(100)] * 5
    (drift,) = fit_scale(first + [Trial("m", str(n), n < 44, round=2) for n in range(100)]).drift("m")
    assert -10 < drift.change.value < 0
