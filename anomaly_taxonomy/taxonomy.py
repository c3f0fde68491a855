"""The causes of failure: 14 anomaly classes, the obstacles and the slips."""

from pathlib import Path
from typing import Literal

from device_farm.episodes.records import Advice
from device_farm.once import once
from device_farm.yaml_files import Schema, read_yaml, suggest

NORMAL = "normal"
STUCK = "REPEAT_OPERATION"
"""The one class that only an episode's history shows."""

Family = Literal["anomaly", "obstacle", "slip"]
Tactic = Literal["hand_off", "ask", "skip", "retry", "back", "wait", "dismiss"]


class _Entry(Schema):
    state: str
    response: str
    reflection: str
    """What the agent thinks in a corrected sample."""
    tactic: Tactic | None = None
    """How `respond` carries out the response. A slip has none: its right action depends on the task."""
    controls: tuple[str, ...] = ()
    """The cues of the controls that the tactic may press, best first."""
    advice: Advice | None = None
    """What a phone does after this has interrupted an episode. None if it never interrupts one."""


class Cause(_Entry):
    name: str
    family: Family


@once
def causes() -> dict[str, Cause]:
    """Every cause by name: the classes, then the obstacles, then the slips."""
    families = read_yaml(Path(__file__).with_suffix(".yaml"), dict[Family, dict[str, _Entry]])
    return {
        name: Cause(name=name, family=family, **dict(entry))
        for family, entries in families.items()
        for name, entry in entries.items()
    }


def screen_causes() -> list[str]:
    """The causes that one screen can show."""
    return [name for name, cause in causes().items() if cause.family != "slip" and name != STUCK]


def screen_cause(name: str) -> str | None:
    """The cause of that name, in any case; None for `normal`. Raises ValueError if no screen can show it."""
    known = {cause.casefold(): cause for cause in (*screen_causes(), NORMAL)}
    if (cause := known.get(name.strip().casefold())) is None:
        raise ValueError(f"{name!r} is not a cause that a screen shows; {suggest(name, [*known.values()])}")
    return None if cause == NORMAL else cause
