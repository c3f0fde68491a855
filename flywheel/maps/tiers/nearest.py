"""Finds the screen from which a model has least left to do, by the words that a request shares with it."""

from collections.abc import Sequence
from functools import lru_cache

from flywheel.maps.records import MapElement
from flywheel.maps.tiers.parts import Place
from flywheel.maps.tiers.phrases import Found, Words

_SYNONYM = 0.75
_ENOUGH = 1.0
"""As much as one whole label of one word."""


def nearest(words: Words, places: Sequence[Place]) -> tuple[Place, ...]:
    """The best fit. Of equals, a record's first; else only as far as they share the way, if at all."""
    asks = words.ask
    scores = {place: _score(words, place, asks) for place in places}
    if (most := max(scores.values(), default=0)) < _ENOUGH:
        return ()
    tied = [place for place, score in scores.items() if score == most]
    best = [place for place in tied if not any(outer in tied for outer in place.way[:-1])]
    groups = [p for p in best if p.record], [p for p in best if not p.record]
    if len({place.app_map.package for place in best}) > 1:
        return ()
    found = [_shared(group) for group in groups if group]
    if found[-1].record and 0 in words.say("new"):
        # A row that is not there may be the thing to make.
        holder = found[-1].record.parent
        found += [
            p for p in places if p.parent is holder and not p.record and 0 in Words(p.names[0]).say("new")
        ][:1]
    return tuple(dict.fromkeys(found))


def _shared(places: Sequence[Place]) -> Place:
    return next(one for one in reversed(places[0].way) if all(one in place.way for place in places))


def _score(words: Words, place: Place, asks: bool) -> float:
    """Each word counts once. A row that leads on counts for the screen behind it, unless it is to be read."""
    weights: dict[int, float] = {}

    def weigh(label: str, *, makes: bool = False) -> None:
        for at, weight in _matches(words, label, makes).items():
            weights[at] = max(weight, weights.get(at, 0))

    for one in place.way:
        for name in one.names:
            weigh(name, makes=one is place and not asks)
    mapped = place.app_map.by_id
    own = [
        e
        for e in place.screen.elements
        if e.fixed and (e.kind != "field" if asks else e.leads_to not in mapped)
    ]
    for element in sorted(own, key=_is_common):
        if weights or not _is_common(element):
            for name in (element.label, *element.aliases):
                weigh(name, makes=element.kind == "button" and not asks)
    return round(sum(weights.values()), 3)


def _is_common(element: MapElement) -> bool:
    """Fields and choices have such common words that they only add to other evidence."""
    return element.kind in ("field", "choice")


def _matches(words: Words, label: str, makes: bool) -> dict[int, float]:
    """The request's words in the label, if they are half of it. Each weighs the share that they are."""
    if whole := words.each([label]):
        return dict.fromkeys(whole[0] - words.say("filler") or whole[0], 1.0)
    theirs, making = _telling(label)
    found = {at[0]: 1.0 for stem in theirs if (at := [i for i, s in enumerate(words.stems) if s == stem])}
    count = len(found)
    if makes and found and making and set(making).isdisjoint(words.stems) and (new := words.say("new")):
        found[min(new)], count = _SYNONYM, count + len(making)
    share = count / len(theirs) if theirs else 0
    return {at: weight * share for at, weight in found.items()} if share >= 0.5 else {}


@lru_cache(50_000)
def _telling(label: str) -> tuple[list[str], list[str]]:
    """Its words but for fillers, and those of them that speak of making a thing."""
    words = Words(label)

    def stems(found: Found) -> list[str]:
        return [words.stems[at] for at in sorted(found - words.say("filler"))]

    return stems(words.all), stems(words.say("new"))
