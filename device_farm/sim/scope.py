"""Reads and sets the references in an app's pages."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from device_farm.sim.catalogue import App, Widget
from device_farm.sim.state import Frame, Place, Row, State

_REFERENCE = re.compile(r"\{(\w+\.\w+)\}")
_DIGITS = re.compile(r"\d+")


class Scope(NamedTuple):
    """Where a widget stands: on a page, and perhaps in a row."""

    state: State
    app: App
    frame: Frame
    row: Place | None

    def get(self, reference: str) -> str:
        source, _, name = reference.partition(".")
        if source == "count":
            return str(len(self.state["tables"][self.app.tables[name].uri]))
        if reference == "app.name":
            return self.app.name
        return self._holder(source).get(name, "")

    def set(self, reference: str, value: str) -> None:
        source, _, name = reference.partition(".")
        self._holder(source)[name] = value

    def is_on(self, reference: str) -> bool:
        return self.get(reference) not in ("", "0")

    def fill(self, text: str) -> str:
        return _REFERENCE.sub(lambda found: self.get(found[1]), text) if "{" in text else text

    def shows(self, widget: Widget) -> bool:
        if widget.when and not self.is_on(widget.when):
            return False
        return not (widget.unless and self.is_on(widget.unless))

    def select(self, uri: str, where: Mapping[str, str]) -> list[Row]:
        rows = self.state["tables"][uri]
        for column, text in where.items():
            wanted = self.fill(text)
            rows = [row for row in rows if row[column] == wanted]
        return rows

    def listed(self, widget: Widget) -> list["Scope"]:
        """A scope for each row that a list shows."""
        uri = self.app.tables[widget.label].uri
        rows = self.select(uri, widget.where)
        for column, query in widget.search.items():
            words = self.fill(query).casefold().split()
            rows = [row for row in rows if all(word in row[column].casefold() for word in words)]
        if distinct := widget.distinct:
            rows = list({row[distinct]: row for row in rows}.values())
        if sort := widget.sort:
            rows = sorted(rows, key=lambda row: _natural(row[sort]))
        return [Scope(self.state, self.app, self.frame, [uri, row["_id"]]) for row in rows]

    def _holder(self, source: str) -> dict[str, str]:
        if source == "field":
            return self.frame["fields"]
        if source not in ("row", "page"):
            return self.state["settings"][source]
        if place := self.row if source == "row" else self.frame["row"]:
            for row in self.state["tables"][place[0]]:
                if row["_id"] == place[1]:
                    return row
        return {}  # The row was deleted under the page.


def _natural(text: str) -> str:
    """A key that puts 9:30 before 10:00."""
    return _DIGITS.sub(lambda found: found[0].zfill(8), text.casefold())
