"""What a person who holds a phone asks of its host, and what they are shown."""

from dataclasses import dataclass, field

from device_farm.actions import Action
from device_farm.episodes.records import Episode, Job
from device_farm.screen import Screen


@dataclass(frozen=True)
class Input:
    """What a person does: an action, or else Backspace."""

    action: Action | None = field(default=None, repr=False)
    erase: int = 0
    secret: bool | None = None
    """What they say of the text. If they say nothing, it is secret on a screen with no tree."""


@dataclass(frozen=True)
class Begin:
    """Set a task up, and record what the person does."""

    job: Job
    code: dict[str, bytes] = field(default_factory=dict)
    restarts_apps: bool = False
    """The task has no setup yet, so each app is restarted when it is first opened."""


@dataclass(frozen=True)
class End:
    action: Action | None
    """The recording's last; None discards it."""


Errand = Input | Begin | End | None
"""None only looks."""


@dataclass(frozen=True)
class Sight:
    """The answer to an errand."""

    screen: Screen | None
    problem: str = ""
    secret: bool = False
    """Typed text would go to a password field."""
    blind: bool = False
    """The screen has no tree."""
    steps: tuple[str, ...] | None = None
    """Those recorded so far, in words; None unless a recording is going."""
    episode: Episode | None = None
    """The recording that has just ended."""
    left_out: bool = False
    """It lacks steps that could have told a password."""
