"""Stored episodes: compressed JSON in the database, which names their screenshots."""

import json
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from device_farm.actions import Action
from device_farm.episodes.records import Episode, Step
from device_farm.screen import Screen
from device_farm.store.database import Database, under
from device_farm.store.disk import require_room
from device_farm.store.screenshots import Screenshots
from device_farm.store.words import indexed, word_index

PRUNED = "its screenshot was pruned or deleted"
"""In `Screen.missing`."""

MIGRATIONS = [
    [
        """CREATE TABLE episodes (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, template TEXT NOT NULL,
            instruction TEXT NOT NULL, split TEXT NOT NULL, device TEXT NOT NULL, actor TEXT NOT NULL,
            ending TEXT NOT NULL, steps INTEGER NOT NULL, seconds REAL NOT NULL,
            prompt_tokens INTEGER NOT NULL, reply_tokens INTEGER NOT NULL, cost REAL NOT NULL,
            stored_at REAL NOT NULL, app TEXT NOT NULL)""",
        """CREATE TABLE episode_records (
            key TEXT PRIMARY KEY REFERENCES episodes (key),
            screenshots TEXT NOT NULL, record BLOB NOT NULL)""",
        word_index("episode_words"),
        # What each filter can be set to. Unlike an index, it seldom has to be written.
        "CREATE TABLE episode_facets (facet TEXT, value TEXT, PRIMARY KEY (facet, value)) WITHOUT ROWID",
    ]
]
_RECORD, _STEP, _SCREEN = TypeAdapter(Episode), TypeAdapter(Step), TypeAdapter(Screen)


class Episodes:
    """A `scope` is the start of some keys, up to a slash, such as `run/turn-1/collect`."""

    def __init__(self, database: Database, screenshots: Path) -> None:
        self._database, self.screenshots = database, Screenshots(screenshots)

    def add(self, episode: Episode) -> None:
        """Call it inside a transaction. A key can be stored only once."""
        record = zlib.compress(_RECORD.dump_json(without_screenshots(episode), exclude_defaults=True), 1)
        require_room(self._database.path, len(record))
        task, replies = episode.task, [step.reply for step in episode.steps]
        run, actor, app = self._database.run, replies[0].actor if replies else "", _main_app(episode)
        row = run(
            "INSERT INTO episodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(episode.key, task.template, task.instruction, task.split, episode.device),
            *(actor, episode.ending, len(replies), episode.seconds),
            *(*usage(episode), time.time(), app),
        ).lastrowid
        run("INSERT INTO episode_words (rowid, words) VALUES (?, ?)", row, indexed(_texts(episode)))
        run(
            "INSERT OR IGNORE INTO episode_facets "
            "VALUES ('scope', ?), ('template', ?), ('device', ?), ('policy', ?), ('app', ?)",
            *(episode.key.partition("/")[0], task.template, episode.device, actor, app),
        )
        names = self.screenshots.add([screen.screenshot for screen in episode.screens])
        run("INSERT INTO episode_records VALUES (?, ?, ?)", episode.key, json.dumps(names), record)

    def get(self, key: str, *, screenshots: bool = False) -> Episode | None:
        row = self._database.run(
            "SELECT screenshots, record FROM episode_records WHERE key = ?", key
        ).fetchone()
        if row is None:
            return None
        names, episode = json.loads(row[0]), _RECORD.validate_json(zlib.decompress(row[1]))
        if not any(names):
            return episode
        screens = zip(episode.screens, names, strict=True)
        return _with_screens(episode, [self._restored(screen, name, screenshots) for screen, name in screens])

    def moment(self, key: str, at: int) -> tuple[Screen | None, Action | None]:
        """One screen, without its screenshot, and what was done on it. Far quicker than `get`."""
        record = self._database.value("SELECT record FROM episode_records WHERE key = ?", key)
        step, last = self._database.run(
            "SELECT json_extract(?1, ?2), json_extract(?1, '$.last_screen')",
            *(zlib.decompress(record).decode(), f"$.steps[{at}]"),
        ).fetchone()
        if step is None:
            return last and _SCREEN.validate_json(last), None
        taken = _STEP.validate_json(step)
        return taken.screen, taken.action

    def facet(self, name: str) -> list[str]:
        """Every `scope` (to its first slash), `template`, `device`, `policy` or `app` that is stored."""
        rows = self._database.run("SELECT value FROM episode_facets WHERE facet = ? AND value != ''", name)
        return sorted(value for (value,) in rows)

    def screenshot_names(self, key: str) -> list[str | None]:
        """One for each step, and one for the last screen; None where none was taken."""
        names = self._database.value("SELECT screenshots FROM episode_records WHERE key = ?", key)
        return list(json.loads(names))

    def screenshot_paths(self, key: str) -> list[Path | None]:
        """Likewise, and None where one was pruned."""
        paths = [self.screenshots.path(name) if name else None for name in self.screenshot_names(key)]
        return [path if path and path.exists() else None for path in paths]

    def keys(self, scope: str) -> list[str]:
        return [key for (key,) in self._database.run(f"SELECT key FROM episodes WHERE {under('key')}", scope)]

    def steps(self, scope: str) -> int:
        return int(self._total("steps", scope))

    def seconds(self, scope: str) -> float:
        """Of phone time, from each setup to its teardown, with spoiled attempts."""
        return self._total("seconds", scope)

    def tokens(self, scope: str) -> tuple[int, int]:
        """Of prompts, and of replies."""
        return int(self._total("prompt_tokens", scope)), int(self._total("reply_tokens", scope))

    def cost(self, scope: str) -> float:
        return self._total("cost", scope)

    def _total(self, column: str, scope: str) -> float:
        return float(
            self._database.value(f"SELECT total({column}) FROM episodes WHERE {under('key')}", scope)
        )

    def _restored(self, screen: Screen, name: str | None, load: bool) -> Screen:
        if name is None:
            return screen
        path = self.screenshots.path(name)
        try:
            path.stat()
            return replace(screen, screenshot=path.read_bytes()) if load else screen
        except FileNotFoundError:
            return replace(screen, missing="; ".join(filter(None, (screen.missing, PRUNED))))


def usage(episode: Episode) -> tuple[int, int, float]:
    """Its prompts' tokens, its replies' tokens, and their cost."""
    replies = [step.reply for step in episode.steps]
    return (
        sum(reply.prompt_tokens for reply in replies),
        sum(reply.reply_tokens for reply in replies),
        sum(reply.cost for reply in replies),
    )


def pruned_screens(episode: Episode) -> int:
    """How many screens of a stored episode have lost their screenshots."""
    return sum(screen.missing.endswith(PRUNED) for screen in episode.screens)


def without_screenshots(episode: Episode) -> Episode:
    screens = episode.screens
    if not any(screen.screenshot for screen in screens):
        return episode
    return _with_screens(episode, [replace(screen, screenshot=None) for screen in screens])


def _main_app(episode: Episode) -> str:
    """The one that was in front most often; of several, the last."""
    seen = Counter(screen.app for screen in reversed(episode.screens) if screen.app)
    return max(seen, key=seen.__getitem__, default="")


def _texts(episode: Episode) -> list[str]:
    """What a search finds it by."""
    elements = [element for screen in episode.screens for element in screen.elements or ()]
    shown = {e.text for e in elements} | {e.description for e in elements} | {e.hint for e in elements}
    return [episode.task.instruction, *shown, *{screen.ocr for screen in episode.screens if screen.ocr}]


def _with_screens(episode: Episode, screens: Sequence[Screen]) -> Episode:
    steps = tuple(replace(step, screen=screen) for step, screen in zip(episode.steps, screens, strict=False))
    return replace(episode, steps=steps, last_screen=episode.last_screen and screens[-1])
