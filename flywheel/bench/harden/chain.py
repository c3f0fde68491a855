"""Joins single tasks into one."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, get_args

from device_farm.episodes.fit import Needs
from device_farm.tasks.checks import Check
from device_farm.tasks.shipping import hooks_of
from device_farm.tasks.task import Chore, Move, RiskLevel, Task
from flywheel.bench.harden.words import places, withheld, words_for

T = TypeVar("T")
_Entry = str | Chore


def steps_back(moves: Iterable[Move]) -> int:
    """The most that it takes to back out of an app after these moves, with the keyboard up."""
    return 2 + sum(move.parts[0] in ("tap", "double_tap", "long_press") for move in moves)


def joined(parts: Sequence[Task]) -> Task | None:
    """None if no phone could take it, or if its instruction gives away what a part withholds."""
    task = parts[0] if len(parts) == 1 else _chain(parts)
    if task is None or any(places(value, task.instruction) for part in parts for value in withheld(part)):
        return None
    sources = _union([part.instance, *part.sources] for part in parts)
    return task.model_copy(update={"parts": tuple(parts), "sources": sources})


def either(allowed: Iterable[dict[str, str | None]]) -> dict[str, str | None]:
    """The changes that any of them allows."""
    merged: dict[str, str | None] = {}
    for probe, pattern in (item for changes in allowed for item in changes.items()):
        other = merged.setdefault(probe, pattern)
        if other != pattern:
            merged[probe] = None if None in (other, pattern) else f"{other}|{pattern}"
    return merged


def merged_teardown(teardowns: Sequence[Sequence[_Entry]]) -> tuple[_Entry, ...]:
    return tuple(reversed(_merged_setup([entries[::-1] for entries in teardowns])))


def common_phones(parts: Sequence[Task]) -> dict[str, Any] | None:
    """The fields that choose a phone for all of them. None if there can be no such phone."""
    fields: dict[str, Any] = {"phone_tags": _union(part.phone_tags for part in parts)}
    for field in ("models", "platforms"):
        given = [names for part in parts if (names := getattr(part, field))]
        fields[field] = tuple(name for name in _union(given) if all(name in names for names in given))
        if given and not fields[field]:
            return None
    named = _union(part.accounts or () for part in parts)
    holds_all = any(part.accounts is None for part in parts)
    apps = {name: ids for part in parts for name, ids in part.apps.items()}
    if (named and holds_all) or any(apps[name] != ids for part in parts for name, ids in part.apps.items()):
        return None
    return fields | {
        "apps": apps,
        "accounts": None if holds_all else named,
        "needs": _union(part.needs for part in parts) if all(part.needs for part in parts) else (),
    }


def _chain(parts: Sequence[Task]) -> Task | None:
    if (phones := common_phones(parts)) is None:
        return None
    words, (*earlier, last) = words_for(parts[0].instruction), parts
    items = [words.item.format(number, part.instruction) for number, part in enumerate(parts, 1)]
    replies = [words.reply_for.format(n, part.reply) for n, part in enumerate(parts, 1) if part.reply]
    solution, detours = _solution(parts)
    timeouts, flips = [part.timeout_s for part in parts], [part.may_flip for part in parts]
    calling_last = sorted(parts, key=lambda part: bool(hooks_of(part)))
    try:
        return Task(
            **phones,
            template="+".join(part.template for part in parts),
            params={str(number): part.instance for number, part in enumerate(parts, 1)},
            extras={name: value for part in calling_last for name, value in part.values.items()},
            instruction="\n".join([words.all_of, *items]),
            split=last.split,
            max_steps=sum(part.max_steps for part in parts) + detours,
            steps=None if solution else sum(part.length for part in parts),
            timeout_s=sum(filter(None, timeouts)) if all(timeouts) else None,
            roams=any(part.roams for part in parts),
            tags=_union(part.tags for part in parts),
            risk=max((Needs.of(part).risk for part in parts), key=get_args(RiskLevel).index),
            # The first part's setup runs last, as it says what the first screen is.
            setup=_merged_setup([part.setup for part in reversed(parts)]),
            start=_union([c for c in p.start if p is parts[0] or not c.reads_the_screen] for p in parts),
            teardown=merged_teardown([part.teardown for part in parts]),
            probes={name: probe for part in parts for name, probe in part.probes.items()},
            checks=_union([*([_on_the_way(c) for c in part.checks] for part in earlier), last.checks]),
            milestones=_in_any_order([*map(_milestones, earlier), last.milestones]),
            vetoes=_union(part.vetoes for part in parts),
            may_change=either(part.may_change for part in parts),
            may_flip=_union(filter(None, flips)) if None not in flips else None,
            allow=_union(part.allow for part in parts),
            reply="\n".join(replies) or None,
            hand_off=last.hand_off,
            solution=solution,
        )
    except ValueError:  # Such as two patterns that each set a flag.
        return None


def _on_the_way(check: Check) -> Check:
    """Milestones alone would not do: where there are checks, they never pass an episode."""
    return check.model_copy(update={"ever": True}) if check.reads_the_screen else check


def _milestones(part: Task) -> list[Check]:
    return [*part.milestones, *(check for check in part.checks if check.reads_the_screen and not check.ever)]


def _in_any_order(routes: Iterable[Sequence[Check]]) -> tuple[Check, ...]:
    """The instruction does not say which part comes first."""
    return tuple(
        check if at else check.model_copy(update={"anew": True})
        for route in routes
        for at, check in enumerate(route)
    )


def _solution(parts: Sequence[Task]) -> tuple[tuple[Move, ...], int]:
    """And the steps that it may take to get back to the first page of an app that was used before."""
    moves: list[Move] = []
    used: dict[str, Task] = {}
    detours, front = 0, None
    for part in parts:
        opened = [part.package(move.open_app) for move in part.solution if move.open_app]
        for app in dict.fromkeys(opened):
            if app in used:
                name = next(m.open_app for m in part.solution if part.package(m.open_app or "") == app)
                moves += [*([] if app == front else [Move(open_app=name)]), Move(leave_app=name)]
                detours, front = detours + 1 + steps_back(used[app].solution), None
            used[app] = part
        moves += part.solution
        front = opened[-1] if opened else None
    return tuple(moves) if all(part.solution for part in parts) else (), detours


def _merged_setup(setups: Sequence[Sequence[_Entry]], stops: Sequence[_Entry] = ()) -> tuple[_Entry, ...]:
    """What several begin with runs once, so that a file's reset does not wipe what another part put there.

    Only its `stops` run again, where another part has left the app on a page of its own.
    """
    alike: dict[object, list[Sequence[_Entry]]] = {}
    for at, entries in enumerate(filter(None, setups)):
        alike.setdefault(at if _moves_on(entries[0]) else entries[0], []).append(entries)
    merged: list[_Entry] = []
    for group in alike.values():
        first = group[0][0]
        merged += stops if any(map(_moves_on, merged)) else ()
        again = [*stops, first] if isinstance(first, Chore) and first.stop_app else stops
        merged += group[0] if len(group) == 1 else [first, *_merged_setup([e[1:] for e in group], again)]
    return tuple(merged)


def _moves_on(entry: _Entry) -> bool:
    """Whether it leads to a page that the next entry counts on."""
    if isinstance(entry, str) or entry.android or entry.ios:
        return False
    return not (entry.stop_app or entry.call or entry.needs_shell or entry.key == "home")


def _union(lists: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items))
