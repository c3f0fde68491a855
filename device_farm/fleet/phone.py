"""A phone as the dispatcher knows it: who may use it, how it is, and when to look at it again."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from device_farm.device import DeviceInfo, Health
from device_farm.episodes.fit import Needs, account_key, accounts_of
from device_farm.fleet.hold import Slot
from device_farm.fleet.messages import Member, Memory, News, PhoneStatus, Report, State, Trouble
from device_farm.fleet.rules import Rules

_STATES: dict[Trouble, State] = {
    "phone": "quarantined",
    "hung": "quarantined",
    "teardown": "quarantined",
    "task": "quarantined",
    "locked": "needs_person",
    "battery": "charging",
    "heat": "hot",
    "host": "connecting",
}
_TASK_FAULTS_FORGIVEN = 2
"""A failed setup is more often the task's fault than the phone's."""
_LONGEST_BACK_OFF_S = 300
_LONGEST_LOOK_AWAY_S = 30
"""For a phone that is only locked, flat or hot."""
_MOST_DOUBLINGS = 4


@dataclass(frozen=True)
class Lease:
    number: int
    phone: "Phone"
    slot: Slot
    host: str
    began: float
    accounts: tuple[str, ...]
    member: Member | None = None
    """None for a probe."""
    apps: tuple[str, ...] = ()
    by_hand: bool = False
    """The member is a person."""


def unfit(health: Health, rules: Rules, was: State | None = None) -> tuple[Trouble, str] | None:
    """Why a phone should start no episode. One that `was` out for a reason must be well clear of it."""
    floor = rules.min_battery + (0.1 if was == "charging" else 0)
    ceiling = rules.max_temperature_c - (2 if was == "hot" else 0)
    if health.battery is not None and health.battery < floor:
        return "battery", f"its battery is at {health.battery:.0%}"
    if health.temperature_c is not None and health.temperature_c > ceiling:
        return "heat", f"it is at {health.temperature_c:.0f} °C"
    if health.hot:
        return "heat", "its system is throttling"
    # A lock bars no other phone, since a task's setup may be what lifts it.
    if was == "needs_person" and (health.locked or not health.awake):
        return "locked", f"it is {'locked' if health.awake else 'asleep'}; wake and unlock it"
    return None


class Phone:
    def __init__(self, slot: Slot, rules: Rules, memory: Memory) -> None:
        self.id, self.slot, self.rules, self.memory = slot.id, slot, rules, memory
        self.info: DeviceInfo | None = slot.info
        self.owners: frozenset[str] = frozenset()
        """The commands that brought it."""
        self.lent = self.paused = False
        self.machine = self.host = ""
        self.kind: object = None
        """Equal for phones that `suits` cannot tell apart."""
        self.lease: Lease | None = None
        self.wanted_by: Member | None = None
        """The person who has it, or has it next."""
        self.out: State | None = "connecting"
        """Why it must pass a probe before it works."""
        self.reason = ""
        self.probe_at = 0.0
        # Until a probe finds it clean, it may owe a teardown from before this dispatcher, in any account.
        held = (*slot.labels.accounts, *(slot.info.accounts if slot.info else ()))
        self.owed_accounts: tuple[str, ...] = tuple(dict.fromkeys(map(account_key, held)))
        """Those that the teardown that it is owed may use."""
        self.episodes, self.busy_s, self.present_s = 0, 0.0, 0.0
        self.faults: Counter[str] = Counter()
        self._health: Health | None = None
        self._strikes = 0
        self._challenges: Counter[str] = Counter()

    @property
    def fit_for_work(self) -> bool:
        return bool(self.host) and not (self.out or self.paused or self.memory.waits_for)

    @property
    def ready(self) -> bool:
        return self.fit_for_work and self.lease is None and self.wanted_by is None

    @property
    def all_accounts(self) -> tuple[str, ...]:
        listed = accounts_of(self.info, self.slot.labels) if self.info else self.slot.labels.accounts
        return tuple(dict.fromkeys((*map(account_key, listed), *self.owed_accounts)))

    def classify(self) -> None:
        """Call it when `info`, `slot`, `owners` or `lent` has changed."""
        if info := self.info:
            made = (info.platform, info.driver, info.model, info.networked, frozenset(info.apps))
            self.kind = (made, self.slot.labels.tags, self.slot.labels.max_risk, self.owners, self.lent)

    def serves(self, member: Member) -> bool:
        return member.takes(self.slot.labels) and (self.lent or member.id in self.owners)

    def suits(self, member: Member, needs: Needs) -> bool:
        return (
            self.info is not None and self.serves(member) and not needs.lacking(self.info, self.slot.labels)
        )

    def accounts_for(self, needs: Needs) -> tuple[str, ...] | None:
        accounts = needs.accounts_on(self.info, self.slot.labels) if self.info else None
        return None if accounts is None else (*map(account_key, accounts), *self.owed_accounts)

    def fits(self, member: Member, needs: Needs) -> bool:
        return self.suits(member, needs) and self.accounts_for(needs) is not None

    def cools_for(self, apps: Iterable[str], now: float) -> str | None:
        return next((app for app in apps if self.memory.cooling.get(app, 0) > now), None)

    def resume(self, at: float) -> None:
        """A person has seen to it."""
        self.memory, self.probe_at, self._strikes = Memory(resumed=at), 0, 0

    def look_again(self, state: State, reason: str = "") -> None:
        self.out, self.reason, self.probe_at = state, reason, 0

    def end_lease(self, report: Report, now: float) -> list[News]:
        lease, self.lease = self.lease, None
        assert lease is not None
        self._health = report.health or self._health
        if lease.member is None:
            return self._probed(lease, report, now)
        if lease.by_hand:
            # They may have unlocked it, or signed in to another account.
            self.wanted_by, self.owed_accounts = None, lease.accounts if report.dirty else ()
            self.look_again(self.out or "connecting", report.detail or self.reason)
            return []
        self.rules = lease.member.rules
        self.busy_s += now - lease.began
        self.episodes += report.played
        if report.played:
            self.owed_accounts = tuple(dict.fromkeys(lease.accounts)) if report.dirty else ()
        news = self._alerted(lease, report, now)
        if report.trouble not in (None, "stopped"):
            self.faults[str(report.trouble)] += 1
        if report.trouble in _STATES:
            return news + self._set_back(report.trouble, report.detail, now)
        if report.played and not report.trouble:
            self._strikes = 0
        return news

    def _probed(self, lease: Lease, report: Report, now: float) -> list[News]:
        if report.info:
            self.info = report.info
            self.classify()
        if not report.trouble and not report.dirty:
            self.owed_accounts = ()
        if (lease.slot, lease.host) != (self.slot, self.host):
            return []
        trouble = (report.trouble, report.detail) if report.trouble else None
        if trouble := trouble or (unfit(report.health, self.rules, self.out) if report.health else None):
            self.faults.update([trouble[0]] if self.out == "connecting" else [])
            return self._set_back(*trouble, now)
        was, self.out, self.reason = self.out, None, ""
        return [] if was in ("connecting", "offline") else [News(f"{self.slot.name} is back at work.")]

    def _set_back(self, trouble: Trouble, detail: str, now: float) -> list[News]:
        self._strikes += 1
        if trouble == "task" and self._strikes <= _TASK_FAULTS_FORGIVEN:
            return []
        state, was = _STATES[trouble], self.out
        longest = _LONGEST_BACK_OFF_S if state == "quarantined" else _LONGEST_LOOK_AWAY_S
        self.probe_at = now + min(2 ** min(self._strikes - 1, 16), longest)
        if not self.host:
            return []
        self.out, self.reason = state, detail
        if state in (was, "connecting"):
            return []
        return [News(self.excuse((), now), "person" if state == "needs_person" else None, self.slot.name)]

    def _alerted(self, lease: Lease, report: Report, now: float) -> list[News]:
        apps = (report.app,) if report.app in lease.apps else lease.apps
        if (alert := report.alert) is None:
            for app in apps if report.played and not report.trouble else ():
                self._challenges.pop(app, None)
            return []
        self.faults[alert.cause] += 1
        # A private phone has no person and no account, and the next setup starts it afresh.
        if self.slot.private or alert.advice == "go_on":
            return []
        if alert.advice == "wait_for_person":
            cure = f"see to it, then run `flywheel devices resume {self.slot.name}`"
            self.memory = replace(self.memory, waits_for=f"{alert.cause} in {', '.join(apps)}; {cure}")
            return [News(self.excuse((), now), "person", self.slot.name)]
        cooling = {app: until for app, until in self.memory.cooling.items() if until > now}
        for app in apps:
            cooling[app] = now + self.rules.cool_down_s * 2 ** min(self._challenges[app], _MOST_DOUBLINGS)
            self._challenges[app] += 1
        self.memory = replace(self.memory, cooling=cooling)
        return [News(f"{self.excuse(apps, now)}, after {alert.cause}.")]

    def state(self) -> tuple[State, str]:
        if self.lease and self.lease.member:
            return "busy", "it pauses after this episode" if self.paused and not self.lease.by_hand else ""
        if self.paused:
            return "paused", ""
        if self.memory.waits_for:
            return "needs_person", self.memory.waits_for
        return self.out or "idle", self.reason

    def excuse(self, apps: Iterable[str], now: float) -> str:
        """Why it takes no task in these apps."""
        if self.fit_for_work and (app := self.cools_for(apps, now)):
            until = time.strftime("%H:%M", time.localtime(self.memory.cooling[app]))
            return f"{self.slot.name} leaves {app} alone until {until}"
        state, reason = self.state()
        how = "waits for a person" if state == "needs_person" else f"is {state}"
        return f"{self.slot.name} {how}{reason and ': '}{reason}"

    def status(self, now: float, *, brief: bool = False) -> PhoneStatus:
        lease = self.lease if self.lease and self.lease.member else None
        return PhoneStatus(
            self.id,
            self.slot.name,
            self.machine,
            replace(self.info, apps={}) if brief and self.info else self.info,
            self.slot.labels,
            *self.state(),
            holder=lease.member.title if lease and lease.member else "",
            episodes=self.episodes,
            busy_s=min(
                self.present_s, self.busy_s + (now - lease.began if lease and not lease.by_hand else 0)
            ),
            present_s=self.present_s,
            faults=dict(self.faults),
            health=self._health,
            memory=self.memory,
            lent=self.lent,
            in_hand=bool(lease and lease.by_hand),
        )
