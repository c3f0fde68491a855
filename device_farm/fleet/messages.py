"""What commands, the dispatcher and hosts tell each other.

A command asks the dispatcher for phones, and is granted leases. With a lease it starts an episode on the
phone's host, answers its questions, and gets the episode. The host reports to the dispatcher how the lease
ended. Any message may arrive twice, so each carries a number that shows a repeat.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from device_farm.device import DeviceInfo, Health
from device_farm.episodes.fit import Labels, Needs
from device_farm.episodes.records import Alert, Episode, Job, Prefix, Reply, Watcher
from device_farm.fleet.hold import Slot
from device_farm.fleet.rules import Rules
from device_farm.screen import Screen

Trouble = Literal[
    "phone", "hung", "teardown", "task", "locked", "battery", "heat", "host", "model", "stopped"
]  # fmt: skip
"""`task` is a failed setup or probe on a phone that answers well; `stopped` is a holder that has gone."""
State = Literal[
    "connecting", "idle", "busy", "paused", "quarantined", "charging", "hot", "needs_person", "offline"
]  # fmt: skip

TICK_S = 0.5

T = TypeVar("T")


@dataclass(frozen=True)
class Memory:
    """What a phone takes from one farm to the next."""

    waits_for: str = ""
    """What a person must see to."""
    cooling: dict[str, float] = field(default_factory=dict)
    """Until when it leaves each app alone, as Unix time."""
    resumed: float = 0.0
    """When a person last resumed it, which clears the other two."""


@dataclass(frozen=True)
class PhoneStatus:
    id: str
    name: str
    machine: str
    info: DeviceInfo | None
    labels: Labels
    state: State
    reason: str = ""
    holder: str = ""
    episodes: int = 0
    busy_s: float = 0.0
    present_s: float = 0.0
    faults: dict[str, int] = field(default_factory=dict)
    health: Health | None = None
    memory: Memory = field(default_factory=Memory)
    lent: bool = False
    """A host that has joined offers it to every command."""
    in_hand: bool = False
    """Its holder is a person."""

    @property
    def busy_share(self) -> float | None:
        """Of its time on the farm."""
        return self.busy_s / self.present_s if self.present_s else None


@dataclass(frozen=True)
class Roster:
    """The phones that a command brings, and what its workspace says of those and others, by their ids."""

    slots: tuple[Slot, ...] = ()
    paused: frozenset[str] = frozenset()
    memories: dict[str, Memory] = field(default_factory=dict)


@dataclass(frozen=True)
class Member:
    """A command that has joined the farm."""

    id: str
    title: str
    node: str
    machine: str
    environment: dict[str, str]
    """What its phones' host needs of it."""
    rules: Rules
    tags: tuple[str, ...] = ()
    """If given, it takes only phones with one of these."""
    lends: bool = False
    """Other commands may use its phones without having registered them."""

    def takes(self, labels: Labels) -> bool:
        return not self.tags or not set(self.tags).isdisjoint(labels.tags)


@dataclass(frozen=True)
class Request:
    ticket: int
    needs: Needs
    place: int
    """In the line. A retry keeps the place of its first attempt."""
    avoid: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Grant:
    ticket: int
    lease: int
    phone: str
    info: DeviceInfo
    """Without its apps."""
    host: str
    node: str


@dataclass(frozen=True)
class HostMet:
    """It comes before a command's first grant on that host. Ray keeps books on each copy of a handle."""

    host: str
    actor: Any
    machine: str


@dataclass(frozen=True)
class HostLost:
    host: str
    detail: str


@dataclass(frozen=True)
class News:
    """For the user. An `alarm` is news that should not wait for the morning."""

    text: str
    alarm: Literal["brake", "person"] | None = None
    subject: str = ""


@dataclass(frozen=True)
class Outlook:
    """It is made anew at each of the dispatcher's ticks."""

    at: float = 0.0
    idle: int = 0
    """Phones that it might have had, had it asked for other work."""
    phones: int = 0
    stuck: str = ""
    """Why none of a command's requests can be met, if that is not because the phones are at work."""


@dataclass(frozen=True)
class Probe:
    lease: int
    slot: Slot
    rules: Rules
    clear_up: bool
    """The lease covers the accounts that a teardown would use."""
    capture: bool


@dataclass(frozen=True)
class Start:
    lease: int
    phone: str
    job: Job
    by_solution: bool
    watcher: Watcher | None
    screenshots: bool
    rules: Rules
    code: dict[str, bytes]
    """The task's Python files, for a host on another machine."""


@dataclass(frozen=True)
class Question:
    lease: int
    step: int
    prefix: Prefix
    """To spare the wire it holds only its last step; the command has the others."""


@dataclass(frozen=True)
class Answer:
    lease: int
    step: int
    reply: Reply | str
    """Or why the model gave none."""


@dataclass(frozen=True)
class Wait:
    """Why a person does not have the phone that they asked for."""

    why: str
    hopeless: bool = False


@dataclass(frozen=True)
class Glimpse:
    at: float
    screen: Screen


@dataclass(frozen=True)
class Report:
    """How a lease ended."""

    lease: int
    trouble: Trouble | None = None
    detail: str = ""
    played: bool = False
    alert: Alert | None = None
    app: str = ""
    """In front at the end."""
    dirty: bool = False
    info: DeviceInfo | None = None
    health: Health | None = None


@dataclass(frozen=True)
class Ended:
    report: Report
    episode: Episode | None
    """None if the phone was not ready, or hung."""

    @property
    def lease(self) -> int:
        return self.report.lease


Event = Question | Ended | Exception
"""From a host. An exception is a bug, which would otherwise die unseen with its thread."""


class Mailbox(Generic[T]):
    """Keeps each message until its reader has said that it has it."""

    def __init__(self) -> None:
        self.unread: deque[T] = deque()
        self._dropped = 0

    def acknowledge(self, seen: int) -> None:
        while self._dropped < seen and self.unread:
            self.unread.popleft()
            self._dropped += 1
