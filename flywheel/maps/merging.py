"""Joins two sets of changes to one map."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from flywheel.maps.records import AppMap

_KEYS = {"screens": "id", "elements": "label"}


def merge(base: AppMap | None, ours: AppMap, theirs: AppMap | None) -> AppMap:
    """Both began from `base`. Where both changed one value, ours holds; a change outlives a removal."""
    if theirs is None or theirs == base:
        return ours
    return AppMap.model_validate(
        _fields(base.model_dump() if base else {}, ours.model_dump(), theirs.model_dump())
    )


def _fields(base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    merged = {}
    for name, our in ours.items():
        was, their = base.get(name), theirs[name]
        if name in _KEYS:
            merged[name] = _items(*(_keyed(items or (), _KEYS[name]) for items in (was, our, their)))
        elif name == "aliases":
            merged[name] = [
                a for a in dict.fromkeys(our + their) if a not in (was or ()) or (a in our and a in their)
            ]
        else:
            merged[name] = their if (our == was if base else our in (None, "")) else our
    return merged


def _items(base: dict[Hashable, Any], ours: dict[Hashable, Any], theirs: dict[Hashable, Any]) -> list[Any]:
    merged = []
    for key, item in (ours | theirs).items():
        if key in ours and key in theirs:
            merged.append(_fields(base.get(key, {}), ours[key], item))
        elif item != base.get(key):
            merged.append(item)
    return merged


def _keyed(items: Sequence[dict[str, Any]], key: str) -> dict[Hashable, Any]:
    """Two rows may have one label, so they are numbered."""
    seen: Counter[str] = Counter()
    keyed: dict[Hashable, Any] = {}
    for item in items:
        seen[item[key]] += 1
        keyed[item[key], seen[item[key]]] = item
    return keyed
