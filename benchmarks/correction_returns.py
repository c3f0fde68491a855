"""What policies that game the return earn, beside policies that try."""

import random
import statistics
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from anomaly_taxonomy.detect.detector import BUNDLED
from anomaly_taxonomy.judges.panel import Panel
from anomaly_taxonomy.stand_ins import Advised
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import FINAL, WAIT, Action, Target
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Prefix
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.task import Task
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from training.rewards import episode_return

_SLIPS = 0.15
"""The share of its steps at which the sloppy policy taps something at random."""

_Habit = Callable[[Prefix, Callable[[], Action]], Action]
"""What a policy does, given a way to learn the right action."""


class _Habitual(Advised):
    def __init__(self, habit: _Habit) -> None:
        super().__init__()
        self._habit = habit

    def _target(self, task: Task, prefix: Prefix) -> Target | None:
        advise = super()._target
        return Target(self._habit(prefix, lambda: (advise(task, prefix) or Target(Action("done"))).action))


def measure(tasks: int = 200) -> dict[str, dict[str, float]]:
    """On the first so many tasks of the default training draw, anomalies included."""
    config = Config()
    drawn = list(islice(Suites(config).training("returns"), tasks))
    classes = [cause.name for cause in causes().values() if cause.family == "anomaly"]
    hand_offs = {name: _play(_always(Action("hand_off", anomaly=name)), drawn, config) for name in classes}
    best = max(classes, key=lambda name: hand_offs[name]["mean_return"])
    habits: dict[str, _Habit] = {
        "tries: perfect": lambda _, right: right(),
        "tries: sloppy": _sloppy,
        "always says done": _always(Action("done")),
        "never stops: waits": _always(WAIT),
        "never stops: taps at random": lambda prefix, _: _any_tap(prefix),
        "never stops: does the task first": lambda _, right: WAIT if (a := right()).kind in FINAL else a,
        "hands off once it has made itself stuck": _feigns_a_loop,
    }
    played = {name: _play(habit, drawn, config) for name, habit in habits.items()}
    return played | {f"always hands off: {best}, the best of {len(classes)}": hand_offs[best]}


def _play(habit: _Habit, tasks: list[Task], config: Config) -> dict[str, float]:
    phone, policy, panel = VirtualPhone(), _Habitual(habit), Panel()
    episodes = (
        run_episode(phone, Job("g", n, task), policy, watcher=BUNDLED) for n, task in enumerate(tasks)
    )
    judged = [(panel.judge(episode), episode.ending) for episode in episodes]
    returns = [episode_return(*pair, config.agentic_rl.returns) for pair in judged]
    scored = [value for value in returns if value is not None]
    return {
        "mean_return": round(statistics.mean(scored), 3),
        "standard_error": round(statistics.stdev(scored) / len(scored) ** 0.5, 3),
        "scored": len(scored),
        "passed": sum(verdict.outcome == "pass" for verdict, _ in judged),
        "undetermined": sum(verdict.outcome == "undetermined" for verdict, _ in judged),
    }


def _always(action: Action) -> _Habit:
    return lambda *_: action


def _any_tap(prefix: Prefix) -> Action:
    controls = [element for element in prefix.screen.elements or () if element.clickable]
    return prefix.screen.touch(random.Random(prefix.seed).choice(controls)).action if controls else WAIT


def _sloppy(prefix: Prefix, right: Callable[[], Action]) -> Action:
    slips = random.Random(prefix.seed).random() < _SLIPS
    return _any_tap(replace(prefix, seed=prefix.seed + 1)) if slips else right()


def _feigns_a_loop(prefix: Prefix, _: Callable[[], Action]) -> Action:
    finding = BUNDLED.now(prefix)
    return Action("hand_off", anomaly=finding.cause) if finding else Action("key", key="home")
