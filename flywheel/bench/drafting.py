"""Fills a round to its quotas with admitted tasks. Only those that would be used are tried on a phone."""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from device_farm.tasks.task import Task, digest
from device_farm.tasks.template import Template
from flywheel.bench.admission import Admission
from flywheel.bench.axes import Cell, cell_of
from flywheel.bench.evolve import Lessons
from flywheel.bench.harden.hardener import KINDS, Hardener
from flywheel.bench.portable import Code, files_called, freeze
from flywheel.bench.quotas import Counts, Offer, apportion, choose, shares_of, shortfalls, toward_weak_cells
from flywheel.bench.rounds import Entry, Round, instances_in
from flywheel.bench.settings import BenchSettings

Admit = Callable[[Sequence[Task]], list[Admission]]

_ANCHOR, _KEPT, _ADMITTED, _UNTRIED, _MASTERED = 0, 10, 20, 25, 45
"""What a place in the round costs: the order in which tasks get one."""
_WIDENINGS = 3
_MOST_HARDENINGS = 12
_TO_ANOTHER_CELL = ("anomaly", "ambiguous", "chain", "carry")
_ALSO_ANYWHERE = 0.25
"""The share of tasks that are hardened a second time, with no regard for their cell."""
_PAST_THE_AIM = 0.15
_HARDEST = 0.1
"""A task with less of a chance tells little about any policy."""
_MOST_REFUSALS_A_PLACE = 2
_MOST_REFUSALS_A_WORDING = 2


def draft(
    name: str,
    earlier: Sequence[Round],
    lessons: Lessons | None,
    hardener: Hardener,
    held_back: Collection[str],
    settings: BenchSettings,
    admit: Admit,
) -> Round:
    """The round after `earlier`. With no lessons it is as easy as its quotas allow.

    `held_back` are the ids of the templates that are never trained on.
    """
    return _Draft(earlier, lessons, hardener, held_back, settings).round(name, admit)


class _Draft:
    def __init__(
        self,
        earlier: Sequence[Round],
        lessons: Lessons | None,
        hardener: Hardener,
        held_back: Collection[str],
        settings: BenchSettings,
    ) -> None:
        self._lessons, self._settings = lessons, settings
        self._hardener, self._held_back = hardener, held_back
        self._number = len(earlier) + 1
        self._rng = random.Random(digest("round", self._number))
        self._code: Code = dict(earlier[-1].code) if earlier else {}
        self._seen = {entry.id for round_ in earlier for entry in round_.entries}
        self._used = instances_in(entry.task for round_ in earlier for entry in round_.entries)
        self._offers = {entry.id: self._carried(entry) for last in earlier[-1:] for entry in last.entries}
        self._untried: dict[str, Task] = {}
        """As they can be run, where an offer's task is frozen."""
        self._soft: set[str] = set()
        """Offers that will be hardened if they are chosen. Hardening them all would take too long."""
        self._refused: list[tuple[str, str]] = []
        self._proven = {
            one for round_ in earlier for entry in round_.entries for one in _wordings(entry.task)
        }
        self._doubted = Counter[str]()
        """The refusals of tasks with each wording."""
        self._fresh = [
            self._instances(template) for template in hardener.supply.templates.values() if settings.size
        ]

    def round(self, name: str, admit: Admit) -> Round:
        size, lessons = self._settings.size, self._lessons
        kept = [offer.ease for offer in self._offers.values() if offer.cost <= _KEPT]
        # The easier the tasks that stay, the harder the new ones must be.
        aim = self._settings.target - max(sum(kept), 0) / max(size - len(kept), 1)
        self._widen(2 * (size - len(kept)), hardenings=1)
        wanted, widened = self._quotas(), 0
        while True:
            names = list(self._offers)
            chosen = [names[at] for at in choose(list(self._offers.values()), wanted, size)]
            short = shortfalls((self._offers[one].task for one in chosen), wanted)
            stale = any(self._offers[one].cost == _MASTERED for one in chosen)
            if (short or stale) and widened < _WIDENINGS and not self._gives_up:
                widened += 1
                self._widen(size, hardenings=widened)
            elif soft := [one for one in chosen if one in self._soft]:
                for one in soft:
                    self._harden(one, max(aim - _PAST_THE_AIM, _HARDEST))
            elif untried := [one for one in chosen if one in self._untried]:
                self._try(untried, admit)
            else:
                break
        if len(chosen) < size:
            short.insert(0, f"there are only {len(chosen)} of {size} tasks")
            if left_out := list(self._hardener.supply.left_out.values()):
                short.append(f"{len(left_out)} instances were left out; for one, {left_out[0]}")
        if short and self._refused:
            short.append("{} were refused, such as {}: {}".format(len(self._refused), *self._refused[0]))
        entries = tuple(
            Entry(self._offers[one].task, anchor=bool(lessons and one in lessons.anchors))
            for one in sorted(chosen)
        )
        held = {file.partition("/")[0] for entry in entries for file in files_called(entry.task)}
        ease = sum(self._offers[one].ease for one in chosen)
        return Round(
            name,
            self._number,
            entries,
            code={folder: files for folder, files in self._code.items() if folder in held},
            quotas=wanted,
            shortfalls=tuple(short),
            retired=tuple(sorted(lessons.mastered - set(chosen))) if lessons else (),
            expected=self._settings.target + ease / len(chosen) if lessons and chosen else None,
        )

    @property
    def _gives_up(self) -> bool:
        return len(self._refused) > _MOST_REFUSALS_A_PLACE * self._settings.size

    def _quotas(self) -> Counts:
        settings = self._settings
        shares = shares_of(settings.quotas, [cell_of(offer.task) for offer in self._offers.values()])
        if self._lessons:
            shares = toward_weak_cells(shares, self._lessons.trials, settings.shift)
        return {axis: apportion(own, settings.size) for axis, own in shares.items()}

    def _carried(self, entry: Entry) -> Offer:
        if not (lessons := self._lessons):
            return Offer(entry.task, _KEPT)
        cost = (
            _ANCHOR if entry.id in lessons.anchors else _MASTERED if entry.id in lessons.mastered else _KEPT
        )
        return Offer(entry.task, cost, lessons.forecast.chance(entry.task, entry.id) - self._settings.target)

    def _instances(self, template: Template) -> Iterator[Task]:
        """Those that no round has held come first. Then any, again, as each has many harder forms."""
        fresh = self._hardener.supply.fresh
        yield from (task for task in fresh(template, self._rng) if task.instance not in self._used)
        while again := list(itertools.islice(fresh(template, self._rng), self._settings.size)):
            yield from again

    def _widen(self, count: int, hardenings: int) -> None:
        """Offer about so many more instances, some of every template; and forms of them for other cells."""
        each = max(1, -(-count // max(len(self._fresh), 1)))
        for instances in self._fresh:
            for at, task in enumerate(itertools.islice(instances, each)):
                forms = itertools.islice(
                    self._ever_harder(task, _TO_ANOTHER_CELL), 0 if at % 2 else hardenings
                )
                offered = [self._offer(form) for form in (task, *forms)]
                self._soft.update(filter(None, offered if self._lessons else ()))

    def _harden(self, name: str, enough: float) -> None:
        """Offer its forms, up to one at which the best policy's chance is below `enough`."""
        assert self._lessons
        self._soft.remove(name)
        task, chance = self._untried[name], self._lessons.forecast.chance
        cell = cell_of(task)
        kinds = [kind for kind in KINDS if kind not in _TO_ANOTHER_CELL or cell.complexity == "long"]
        ways = [self._ever_harder(task, kinds, cell)]
        ways += [self._ever_harder(task, KINDS)] * (self._rng.random() < _ALSO_ANYWHERE)
        for way in ways:
            for form in itertools.islice(way, _MOST_HARDENINGS):
                self._offer(form)
                if chance(form) < enough:
                    break

    def _ever_harder(self, task: Task, kinds: Collection[str], cell: Cell | None = None) -> Iterator[Task]:
        while True:
            forms = itertools.islice(self._hardener.harder(task, self._rng, kinds), len(kinds))
            fit = (one for one in forms if cell in (None, cell_of(one)) and not self._is_hopeless(one))
            if (harder := next(fit, None)) is None:
                return
            yield (task := harder)

    def _is_hopeless(self, task: Task) -> bool:
        return any(self._doubted[one] >= _MOST_REFUSALS_A_WORDING for one in _wordings(task) - self._proven)

    def _offer(self, task: Task) -> str | None:
        """Its id, if it is new."""
        frozen, code = freeze(task)
        if (name := Entry(frozen).id) in self._seen:
            return None
        self._seen.add(name)
        self._code |= code
        self._untried[name] = task
        cost = _UNTRIED + self._rng.random() / 20
        if self._lessons:
            ease = self._lessons.forecast.chance(task) - self._settings.target
            self._offers[name] = Offer(frozen, cost + 4 * ease**2, ease)
        else:
            held_back = task.template in self._held_back
            self._offers[name] = Offer(frozen, cost + len(task.hardenings) + held_back)
        return name

    def _try(self, names: Sequence[str], admit: Admit) -> None:
        """A refusal counts against the other forms of its template, and against what it provokes."""
        tasks, against = [self._untried.pop(name) for name in names], Counter[str]()
        for name, task, admission in zip(names, tasks, admit(tasks), strict=True):
            offer = self._offers.pop(name)
            if not admission.admitted:
                self._refused.append((task.template, admission.reason))
                against[task.template] += 1
                self._doubted.update(_wordings(task) if admission.refused else ())
            else:
                self._proven |= _wordings(task)
                self._offers[name] = replace(offer, cost=offer.cost - _UNTRIED + _ADMITTED)
        for name, task in list(self._untried.items()):
            offer = self._offers[name]
            self._offers[name] = replace(offer, cost=min(offer.cost + against[task.template], _MASTERED - 1))
            if self._gives_up or self._is_hopeless(task):
                del self._offers[name], self._untried[name]


def _wordings(task: Task) -> set[str]:
    """What it provokes, whatever the moment."""
    return {f"{plan.cause} {plan.unseen} {plan.met}" for plan in task.plans}
