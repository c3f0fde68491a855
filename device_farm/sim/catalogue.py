"""The format of a virtual app, and the apps that are installed.

A reference names a value: `field.NAME` on the open page, `row.COLUMN` in the nearest table row,
`page.COLUMN` in the row that the page was opened on, `count.TABLE`, or a setting, as `global.wifi_on`.
Text takes references in braces.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from device_farm.once import once
from device_farm.yaml_files import Schema, read_yaml, suggest

LAUNCHER = "com.android.launcher3"
Namespace = Literal["global", "system", "secure"]

_KINDS = (
    "text", "item", "button", "icon", "field", "switch", "check", "radio", "image", "slider", "progress",
    "list", "apps",
)  # fmt: skip


class Effect(Schema):
    """One thing that a press does. Its parts happen in the order given here."""

    insert: str | None = None
    """A table. The new row takes `values`, and becomes the nearest row."""
    values: dict[str, str] = {}
    set: dict[str, str] = {}
    """New values, by reference."""
    delete: str | None = None
    """A table, whose rows that fit `where` go."""
    where: dict[str, str] = {}
    back: int = 0
    open: str | None = None
    """A page, which is opened on the nearest row."""
    launch: str | None = None


class Widget(Schema):
    """One part of a page. Exactly one of the keys from `text` to `apps` gives its kind and label."""

    text: str | None = None
    item: str | None = None
    button: str | None = None
    icon: str | None = None
    field: str | None = None
    switch: str | None = None
    check: str | None = None
    radio: str | None = None
    image: str | None = None
    slider: str | None = None
    progress: str | None = None
    list: str | None = None
    """A table. `each` is shown for every row that fits `where` and holds all the words of `search`."""
    apps: Literal["installed", "running"] | None = None

    id: str | None = None
    detail: str = ""
    """A second line."""
    bind: str | None = None
    """The reference that a field, switch, check box or radio button shows and sets."""
    value: str | None = None
    """What a radio button sets, if not its label."""
    password: bool = False
    when: str | None = None
    """Shown only while this reference is neither empty nor 0."""
    unless: str | None = None
    needs: tuple[str, ...] = ()
    """Disabled while any of these references is empty or 0."""
    do: tuple[Effect, ...] = ()
    """On a tap; for a field, on Enter."""
    hold: tuple[Effect, ...] = ()
    """On a long press."""

    each: "Widget | None" = None
    where: dict[str, str] = {}
    search: dict[str, str] = {}
    sort: str | None = None
    distinct: str | None = None
    empty: str | None = None
    """Shown in place of no rows."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError(f"a widget needs exactly one of {', '.join(_KINDS)}")
        if (self.list is None) != (self.each is None):
            raise ValueError("a list, and no other widget, takes `each`")
        return self

    @cached_property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind) is not None)

    @cached_property
    def label(self) -> str:
        return str(getattr(self, self.kind))


class Page(Schema):
    layout: Literal["page", "dialog", "sheet", "banner"] = "page"
    title: str = ""
    actions: tuple[Widget, ...] = ()
    """Icons beside the title."""
    body: tuple[Widget, ...] = ()
    footer: tuple[Widget, ...] = ()
    """Side by side below the body, which scrolls without them."""

    def widgets(self) -> Iterator[Widget]:
        for widget in (*self.actions, *self.body, *self.footer):
            yield from (widget, widget.each) if widget.each else (widget,)


class Table(Schema):
    uri: str
    columns: dict[str, str]
    """Each with its default."""
    rows: tuple[dict[str, str], ...] = ()
    """What a new phone holds."""


class App(Schema):
    name: str
    package: str
    activity: str
    version: int = 1
    accent: str
    locale: str | None = None
    """With one, the launcher shows the app only while that is the setting `system.system_locales`."""
    icon: bool = True
    """If false, it is not on the launcher, as most of a real phone's apps are not on its first page."""
    tables: dict[str, Table] = {}
    settings: dict[Namespace, dict[str, str]] = {}
    pages: dict[str, Page]
    """The app starts on `main`."""

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        widgets = [widget for page in self.pages.values() for widget in page.widgets()]
        effects = [effect for widget in widgets for effect in (*widget.do, *widget.hold)]
        pages = ["main", *(effect.open for effect in effects)]
        tables = [*(w.list for w in widgets), *(e.insert for e in effects), *(e.delete for e in effects)]
        for kind, used, known in (("page", pages, list(self.pages)), ("table", tables, list(self.tables))):
            for name in used:
                if name is not None and name not in known:
                    raise ValueError(f"{name!r} is not a {kind}; {suggest(name, known)}")
        return self

    @property
    def component(self) -> str:
        return f"{self.package}/{self.activity}"


@once
def apps() -> dict[str, App]:
    """By package. Every phone in the process shares them."""
    found = (read_yaml(path, App) for path in sorted((Path(__file__).parent / "apps").glob("*.yaml")))
    return {app.package: app for app in found}


@cache
def tables() -> dict[str, Table]:
    """By URI."""
    return {table.uri: table for app in apps().values() for table in app.tables.values()}
