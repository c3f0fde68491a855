"""Writes task templates from a map: reach a page, set a switch, read a value."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from anomaly_taxonomy.derive.words import Language, language_of
from device_farm.once import once
from device_farm.tasks.placeholders import escaped
from device_farm.yaml_files import Schema, read_yaml
from flywheel.maps.records import AppMap, MapElement
from flywheel.maps.tasks.places import Place, Places

Entry = dict[str, Any]

_STARTS = 4
"""Pages to start on, beside the launcher and the first page."""
_SPARE_STEPS = 6


class _Wordings(Schema):
    quoted: str
    states: dict[str, str]
    reach: tuple[str, ...]
    switch: tuple[str, ...]
    read: tuple[str, ...]
    first_page: str
    first_path: str


def task_file(app_map: AppMap) -> Entry:
    """What the YAML holds. Pages that are built alike, and lie side by side, share their templates."""
    return _Writer(app_map).file()


class _Writer:
    def __init__(self, app_map: AppMap) -> None:
        self._map, self._places = app_map, Places(app_map)
        self._app, self._first = escaped(app_map.app), self._places.all[0]
        self._words = _wordings()[language_of(" ".join(e.label for s in app_map.screens for e in s.elements))]
        # Going back from another page takes a title that says when to stop.
        self._starts_inside = bool(self._first.title) and self._places.marks(self._first) == []
        self._pools: dict[str, list[Entry]] = {}
        self._ids: set[str] = set()

    def file(self) -> Entry:
        alike: dict[object, list[Place]] = {}
        for place in self._places.all:
            alike.setdefault(self._build(place), []).append(place)
        made = (template for places in alike.values() for template in self._templates(places))
        templates = [{key: value for key, value in one.items() if value not in ({}, 1)} for one in made]
        return {
            "apps": {self._map.app: self._map.package},
            "needs": [self._app],
            "platforms": [self._map.platform],
            "setup": [{"stop_app": self._app}, {"key": "home"}],
            "teardown": [{"stop_app": self._app}],
            "templates": templates,
            "pools": self._pools,
        }

    def _build(self, place: Place) -> object:
        """Equal for pages whose tasks differ only in the row that is tapped last, which is their title."""
        if not place.path or place.title != place.path[-1].label:
            return place.screen.id
        own = [[e.label for e in of(place)] for of in (self._places.switches, self._places.values)]
        return repr(
            (
                place.path[:-1],
                own,
                self._places.marks(place),
                place.is_content,
                any(own) or len(place.path) > 1 or place.screen.id,
            )
        )

    def _templates(self, places: Sequence[Place]) -> Iterator[Entry]:
        place = places[0]
        title = "{row}" if places[1:] else escaped(place.title)
        under = {"under": title} if title else {}
        if place.path and (marks := self._places.marks(place)) is not None:
            checks = [{"screen": title, "title": True}] * bool(title) + [
                {"screen": escaped(m)} for m in marks
            ]
            yield self._template("reach", places, [], checks=[{"app": self._app}, *checks])
        if switches := self._places.switches(place):
            template = self._template("switch", places, switches, [{"tap": "{name}"}])
            there, switch = self._way(places), {"switch": "{name}", **under}
            template["params"]["turn"] = self._turns()
            yield template | {
                "setup": [*there, switch | {"to": "{turn.from}"}, {"stop_app": self._app}, *_START],
                "checks": [{"screen": "{name}", "checked": "{turn.to}", **under}],
                "may_flip": [{"screen": "{name}", **under}],
                "teardown": [{"stop_app": self._app}, *there, switch | {"to": "before"}],
            }
        if values := self._places.values(place):
            yield self._template(
                "read", places, values, [{"read": "{name}"}], checks=[{"reads": "{name}", **under}]
            )

    def _template(
        self,
        kind: str,
        places: Sequence[Place],
        elements: Sequence[MapElement],
        last: Sequence[Entry] = (),
        checks: Sequence[Entry] = (),
    ) -> Entry:
        place = places[0]
        opening, *taps = self._way(places)
        back = [{"back_to": escaped(self._first.title)}] * self._starts_inside
        solution = [opening, *back, *taps, *last]
        scrolls = max(sum(e.scrolls for e in p.path) for p in places) + max(
            (e.scrolls for e in elements), default=0
        )
        params = {"row": [p.title for p in places] if places[1:] else [], "name": [e.label for e in elements]}
        # A phone that lacks the row fails in the setup, and so is not scored.
        there = [opening, *taps, {"stop_app": self._app}] * place.is_content
        return {
            "id": self._id(kind, places),
            "instruction": [self._say(wording, places) for wording in getattr(self._words, kind)],
            "tags": [kind, *["content"] * place.is_content],
            "params": {name: values for name, values in params.items() if values},
            # Else one lone switch would get as much practice as all the rows of a list.
            "weight": len(places) * max(1, len(elements)) * (2 if kind == "switch" else 1),
            "extras": {"start": self._starts(place)},
            "setup": [*there, *_START],
            "checks": list(checks),
            "may_flip": [],
            "solution": solution,
            "max_steps": len(solution) + 2 * scrolls + _SPARE_STEPS,
        }

    def _way(self, places: Sequence[Place]) -> list[Entry]:
        labels = _with_row([escaped(element.label) for element in places[0].path], places)
        return [{"open_app": self._app}, *({"tap": label} for label in labels)]

    def _say(self, wording: str, places: Sequence[Place]) -> str:
        quoted, words = self._words.quoted.format, self._words
        names = _with_row([escaped(name) for name in places[0].names], places)
        path = quoted(" > ".join(names))
        page = quoted(names[-1]) if all(map(self._places.has_own_name, places)) else path
        if not names:
            path, page = words.first_path, words.first_page
        return wording.format(app=self._app, path=path, page=page, name=quoted("{name}"), state="{turn.word}")

    def _turns(self) -> str:
        ways = (("on", "off"), ("off", "on"))
        self._pools["turns"] = [{"word": self._words.states[to], "from": was, "to": to} for to, was in ways]
        return "turns"

    def _starts(self, place: Place) -> str:
        """The name of a pool: the launcher, the first page, and pages that are not on the way."""
        branch = place.path[:1]
        name = f"away_from_{_slug(branch[0].label)}" if branch else "anywhere"
        others = [
            [element.label for element in other.path]
            for other in self._places.all
            if 0 < len(other.path) <= 2 and other.backs_out and not other.is_content
            if _slug(other.path[0].label) not in [_slug(element.label) for element in branch]
            if not any(element.scrolls for element in other.path) and not other.screen.floats
        ]
        chosen = [[], *random.Random(name).sample(others, min(_STARTS, len(others)))] * self._starts_inside
        self._pools[name] = [
            {"app": "", "first": "", "then": ""},
            *({"app": self._map.app, "first": [*taps, ""][0], "then": [*taps, "", ""][1]} for taps in chosen),
        ]
        return name

    def _id(self, kind: str, places: Sequence[Place]) -> str:
        """From the labels, as a new crawl may number the screens otherwise, and the splits go by the id."""
        names = (*places[0].names[:-1], "any") if places[1:] else places[0].names
        base = name = ".".join([*map(_slug, (self._map.app, *names)), kind])
        while name in self._ids:
            name = f"{base}-{len(self._ids)}"
        self._ids.add(name)
        return name


_START = ({"open_app": "{start.app}"}, {"tap": "{start.first}"}, {"tap": "{start.then}"})


def _with_row(labels: list[str], places: Sequence[Place]) -> list[str]:
    return [*labels[:-1], "{row}"] if places[1:] else labels


def _slug(label: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", label.casefold())) or "page"


@once
def _wordings() -> dict[Language, _Wordings]:
    return read_yaml(Path(__file__).with_name("wordings.yaml"), dict[Language, _Wordings])
