"""Chooses the next step towards a screen of a map, from the screens seen so far. It calls no model."""

from dataclasses import dataclass

from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from device_farm.actions import Target
from device_farm.episodes.records import Prefix
from flywheel.maps.records import AppMap
from flywheel.maps.replay.walk import Walk
from flywheel.maps.ways import Arrived, Broken, Goal, Restart

__all__ = ["Arrived", "Broken", "Goal", "Navigator"]


@dataclass(frozen=True)
class Navigator:
    app_map: AppMap
    detector: Detector = BUNDLED
    app: str | None = None
    """What `open_app` calls the app, if not by its package."""
    allow: tuple[str, ...] = ()
    """Labels that sound as if they did something, and only open a screen. The guard still has its say."""

    def next_step(self, goal: Goal, prefix: Prefix) -> Target | Arrived | Broken:
        """Whoever took the steps so far."""
        return self.advice(goal, prefix)[-1]

    def advice(self, goal: Goal, prefix: Prefix) -> list[Target | Arrived | Broken]:
        """The next step on each screen of the prefix, the current one last."""
        walk, advice = Walk(self, goal), []
        for at in range(len(prefix.steps) + 1):
            step = walk.look(prefix.first(at))
            assert not isinstance(step, Restart)
            advice.append(step)
            if at < len(prefix.steps) and not (
                isinstance(step, Target) and step.accepts(prefix.steps[at].action)
            ):
                walk.overruled()
        return advice
