"""Takes a phone along a map."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from anomaly_taxonomy.detect.layers import is_mute
from device_farm.actions import Action, Target
from device_farm.device import Device
from device_farm.episodes.records import Prefix, Reply, Step
from device_farm.errors import ActionRefused
from flywheel.maps.replay.navigator import Navigator
from flywheel.maps.replay.walk import Walk
from flywheel.maps.ways import Broken, Edge, Goal, Restart

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trip:
    steps: tuple[str, ...]
    broken: tuple[Broken, ...]
    """The edges that could not be taken, even if another way led there."""
    stopped: Broken | None
    """None if it arrived."""


def replay(
    device: Device,
    navigator: Navigator,
    goal: Goal,
    *,
    through: Edge | None = None,
    broken: Iterable[Broken] = (),
) -> Trip:
    """The `broken` edges are not tried. A DeviceError ends it at once, as an input's fate is then unknown."""
    walk, steps = Walk(navigator, goal, may_restart=True, through=through), list[Step]()
    walk.broken |= {found.edge: found for found in broken if found.edge}
    while True:
        screen = device.observe(screenshot=False)
        screen = device.observe() if is_mute(screen) else screen
        step = walk.look(Prefix("", tuple(steps), screen))
        if not isinstance(step, Target | Restart):
            done = tuple(step.reply.text for step in steps)
            return Trip(done, tuple(walk.broken.values()), step if isinstance(step, Broken) else None)
        log.info("%s", walk.doing)
        action = step.action if isinstance(step, Target) else None
        steps.append(Step(screen, Reply("map", walk.doing, action)))
        try:
            device.act(action) if action else restart(device, navigator.app_map.package)
        except ActionRefused as refusal:
            log.info("%s", refusal)


def restart(device: Device, package: str) -> None:
    device.stop_app(package)
    device.act(Action("open_app", app=package))
