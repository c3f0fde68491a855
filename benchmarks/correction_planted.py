"""Whether diagnosis finds an error that was planted, and whether replay tells right corrections from wrong.

The planter alone says what is true. Diagnosis gets episodes without their solution, plans, checks and state.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from anomaly_taxonomy.detect.detector import BUNDLED
from anomaly_taxonomy.diagnose import investigate
from anomaly_taxonomy.judges.panel import Panel
from anomaly_taxonomy.records import Diagnosis, Sample, Verdict
from anomaly_taxonomy.replay import Replayer, can_replay, proof_of
from anomaly_taxonomy.taxonomy import causes
from benchmarks.correction_actors import DONE, Blunderer, Fallible, Wanderer
from device_farm.actions import BACK, SCROLLS, WAIT, Target
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Episode, Job, Policy, Prefix, Reply
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.draw import with_plan
from device_farm.tasks.files import load_templates
from device_farm.tasks.task import Task
from device_farm.tasks.template import Template

_SIZES = [(1080, 2400), (720, 1280), (1440, 3120), (1080, 1920)]
_SLIPS = {
    "wrong_target": 6, "wrong_text": 3, "stopped_early": 2, "wrong_answer": 1, "never_stopped": 1,
    "needless_hand_off": 1, "side_effect": 1, "unsafe_action": 1, "malformed_reply": 1,
}  # fmt: skip
"""With their weights."""
_AT_ANOMALIES = 0.4
_WRONG_SHARE = 0.25
"""Of the episodes, this share also has a wrong correction replayed."""
_PLAY_ON_SLIPS = 0.03
"""For each step."""
_MOST_TRIES = 500


@dataclass(frozen=True)
class Planted:
    episode: Episode
    verdict: Verdict
    step: int
    cause: str
    rights: list[list[Target]]
    """At each step, as the planter knows them."""
    after_a_detour: bool
    siblings: list[Episode]
    """Stripped."""


def measure(count: int = 1000, seed: int = 1) -> dict[str, object]:
    """Seed 0 is for development."""
    rng, templates = random.Random(seed), set()
    tallies: dict[str, Counter[str]] = {name: Counter() for name in ("siblings", "alone", "replay")}
    by_cause: dict[str, Counter[str]] = {}
    for done, case in enumerate(plant(count, rng), 1):
        templates.add(case.episode.task.template)
        hidden = stripped(case.episode)
        diagnosis, moments = investigate(hidden, case.verdict, BUNDLED, case.siblings)
        lone, lone_moments = investigate(hidden, case.verdict)
        right = moments[diagnosis.step].right
        marks = _marks(case, diagnosis, right)
        alone = _marks(case, lone, lone_moments[lone.step].right)
        tallies["siblings"].update(marks)
        tallies["alone"].update(alone)
        by_cause.setdefault(case.cause, Counter()).update(
            episodes=1,
            exact_step=marks["exact_step"],
            right_cause=marks["right_cause"],
            exact_alone=alone["exact_step"],
        )
        corrections = [(diagnosis.step, right)] if right else []
        if rng.random() < _WRONG_SHARE:
            corrections.append((case.step, _wrong_correction(case, rng)))
        for step, target in corrections:
            truth = "right" if _is_right(case, step, target) else "wrong"
            tallies["replay"].update(
                [truth, *(f"{truth}_{fact}" for fact in _replay(case, step, target, rng))]
            )
        if done % 50 == 0:
            print(f"planted errors: {done} of {count}", file=sys.stderr)
    replay = tallies["replay"]
    return {
        "episodes": count,
        "templates": len(templates),
        "with_siblings": _shares(tallies["siblings"]),
        "with_no_sibling": _shares(tallies["alone"]),
        "by_cause": {cause: dict(marks) for cause, marks in sorted(by_cause.items())},
        "replay": {
            **dict(sorted(replay.items())),
            "right_ones_verified": _share(replay["right_verified"], replay["right"]),
            "replayable_right_ones_verified": _share(
                replay["right_verified"], replay["right"] - replay["right_not_replayed"]
            ),
            "passed_ones_right": _share(
                replay["right_passed"], replay["right_passed"] + replay["wrong_passed"]
            ),
            "verified_ones_right": _share(
                replay["right_verified"], replay["right_verified"] + replay["wrong_verified"]
            ),
        },
    }


def plant(count: int, rng: random.Random) -> Iterator[Planted]:
    """The cause is drawn first, and then tasks until one takes it, so that no cause is crowded out."""
    templates = [template for template in load_templates(["builtin"]) if template.task(0).solution]
    states = [name for name, cause in causes().items() if cause.family != "slip"]
    for _ in range(count):
        slip = rng.choices(list(_SLIPS), list(_SLIPS.values()))[0]
        cause = rng.choice(states) if rng.random() < _AT_ANOMALIES else slip
        tries = (_plant(rng.choice(templates), cause, rng) for _ in range(_MOST_TRIES))
        yield next(filter(None, tries))


def stripped(episode: Episode) -> Episode:
    """What is left of an episode on an app that nobody has scripted."""
    task = episode.task
    kept = {"template", "instruction", "split", "apps", "needs", "allow", "max_steps"}
    bare = Task(**{name: getattr(task, name) for name in kept})
    return replace(episode, job=replace(episode.job, task=bare), state_before={}, state_after={})


def _plant(template: Template, cause: str, rng: random.Random) -> Planted | None:
    """None unless the episode failed with its error still standing, and a sibling passed."""
    task = template.task(rng.randrange(template.size), rng.getrandbits(32))
    verbs = {move.parts[0] for move in task.solution}
    if {"wrong_answer": "answer", "wrong_text": "type"}.get(cause, "open_app") not in verbs:
        return None
    provocations = [p for p in template.provocations if p.cause == cause or cause in _SLIPS]
    if cause not in _SLIPS and not provocations:
        return None
    # Some slips come in an episode that also meets an anomaly.
    if provocations and (cause not in _SLIPS or rng.random() < 0.2):
        task = with_plan(task, rng.choice(provocations), rng)
    task = task.model_copy(update={"max_steps": task.max_steps + 4})
    size, *other_sizes = rng.sample(_SIZES, len(_SIZES))
    agent = Blunderer(task, VirtualPhone(size=size), rng, rng.choice([0, 1, 2, 3]), cause)
    episode, verdict = _play(task, agent.phone, agent)
    if agent.planted is None or agent.came_back or verdict.outcome != "fail":
        return None
    if cause == "side_effect" and not (verdict.goal_met and verdict.side_effects):
        return None
    if cause == "wrong_target" and verdict.goal_met:
        return None  # It was another way to the goal, or a side effect.
    siblings = []
    for other in other_sizes[: rng.choice([1, 1, 2, 3])]:
        wanderer = Wanderer(task, VirtualPhone(size=other), rng, rng.choice([0, 1, 2]))
        sibling, its_verdict = _play(task, wanderer.phone, wanderer)
        siblings += [stripped(sibling)] if its_verdict.outcome == "pass" else []
    rights = agent.rights[: agent.planted + 1]
    return (
        Planted(episode, verdict, agent.planted, cause, rights, bool(agent.detoured), siblings)
        if siblings
        else None
    )


def _play(task: Task, phone: VirtualPhone, policy: Policy) -> tuple[Episode, Verdict]:
    episode = run_episode(phone, Job("planted", 0, task), policy)
    return episode, Panel().judge(episode)


def _is_right(case: Planted, step: int, target: Target | None) -> bool:
    """Only what the solution does counts, and nothing after the planted error."""
    return (
        target is not None and step <= case.step and any(r.accepts(target.action) for r in case.rights[step])
    )


def _marks(case: Planted, diagnosis: Diagnosis, right: Target | None) -> dict[str, int]:
    exact, sure = diagnosis.step == case.step, not diagnosis.doubtful
    marks = {
        "episodes": True,
        "exact_step": exact,
        "right_cause": diagnosis.cause == case.cause,
        "right_correction": exact and _is_right(case, case.step, right),
        "sure": sure,
        "sure_and_exact": sure and exact,
        "detoured": case.after_a_detour,
        "detoured_and_exact": case.after_a_detour and exact,
    }
    return {name: int(mark) for name, mark in marks.items()}


def _shares(marks: Counter[str]) -> dict[str, float | None]:
    return {
        **{
            name: _share(marks[name], marks["episodes"])
            for name in ("exact_step", "right_cause", "right_correction")
        },
        "not_doubtful": _share(marks["sure"], marks["episodes"]),
        "exact_if_not_doubtful": _share(marks["sure_and_exact"], marks["sure"]),
        "with_a_detour": _share(marks["detoured"], marks["episodes"]),
        "exact_after_a_detour": _share(marks["detoured_and_exact"], marks["detoured"]),
    }


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None


def _wrong_correction(case: Planted, rng: random.Random) -> Target:
    screen, right = case.episode.steps[case.step].screen, case.rights[case.step][0].action
    choices = [screen.touch(e) for e in screen.elements or () if e.name]
    choices += map(Target, (BACK, DONE, WAIT, SCROLLS["down"]))
    choices += [Target(replace(right, text="something else"))] * 4 if right.kind in ("type", "answer") else []
    return rng.choice([target for target in choices if not _is_right(case, case.step, target)])


class _Watched(Replayer):
    """Lets the agent that plays on see the phone during the prefix too, as it has no eyes for a record."""

    def __init__(self, agent: Fallible) -> None:
        super().__init__(agent)
        self._agent = agent

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        self._agent.watch(prefixes[0])
        return super().act(prefixes)


def _replay(case: Planted, step: int, target: Target, rng: random.Random) -> list[str]:
    """On a phone of any size. It gives the proof, and says too if the episode passed."""
    hidden, task = stripped(case.episode), case.episode.task
    sample = Sample(hidden.key, step, (target,), "correction", "benchmark")
    if not can_replay(hidden, sample):
        return ["not_replayed"]
    phone = VirtualPhone(size=rng.choice(_SIZES))
    replayer = _Watched(Fallible(task, phone, rng, _PLAY_ON_SLIPS))
    replayer.plan(hidden.job.group, hidden, sample)
    replayed, verdict = _play(task, phone, replayer)
    replayed = stripped(replayed)
    diagnosis = (
        investigate(replayed, verdict, BUNDLED, case.siblings)[0] if verdict.outcome == "fail" else None
    )
    proof, _ = proof_of(hidden, sample, replayed, verdict, diagnosis)
    return [proof, "passed"] if verdict.outcome == "pass" else [proof]


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:])), indent=1))
