"""Stored episodes: compressed JSON in the database, and screenshots as files named by their hash."""

import hashlib
import json
import time
import zlib
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from device_farm.episodes.records import Episode
from device_farm.screen import Screen
from device_farm.store.atomic import write_file
from device_farm.store.database import Database, under

_MIGRATIONS = [
    [
        """CREATE TABLE episodes (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, template TEXT NOT NULL,
            instruction TEXT NOT NULL, split TEXT NOT NULL, device TEXT NOT NULL, actor TEXT NOT NULL,
            ending TEXT NOT NULL, steps INTEGER NOT NULL, stored_at REAL NOT NULL)""",
        """CREATE TABLE episode_records (
            key TEXT PRIMARY KEY REFERENCES episodes (key),
            screenshots TEXT NOT NULL, record BLOB NOT NULL)""",
    ]
]
_RECORD = TypeAdapter(Episode)


class Episodes:
    def __init__(self, database: Database, screenshots: Path) -> None:
        database.migrate("episodes", _MIGRATIONS)
        self._database, self._screenshots = database, screenshots

    def add(self, episode: Episode) -> None:
        """Call it inside a transaction. A key can be stored only once."""
        screens = _screens(episode)
        names = [self._keep(screen.screenshot) if screen.screenshot else None for screen in screens]
        task, actor = episode.task, episode.steps[0].reply.actor if episode.steps else ""
        self._database.run(
            "INSERT INTO episodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(episode.key, task.template, task.instruction, task.split, episode.device, actor),
            *(episode.ending, len(episode.steps), time.time()),
        )
        record = zlib.compress(_RECORD.dump_json(without_screenshots(episode), exclude_defaults=True), 1)
        self._database.run(
            "INSERT INTO episode_records VALUES (?, ?, ?)", episode.key, json.dumps(names), record
        )

    def get(self, key: str, *, screenshots: bool = False) -> Episode | None:
        record = self._database.value("SELECT record FROM episode_records WHERE key = ?", key)
        if record is None:
            return None
        episode = _RECORD.validate_json(zlib.decompress(record))
        if not screenshots:
            return episode
        return _with_screenshots(
            episode, [path.read_bytes() if path else None for path in self.screenshot_paths(key)]
        )

    def screenshot_paths(self, key: str) -> list[Path | None]:
        """One for each step, and one for the last screen."""
        names = json.loads(self._database.value("SELECT screenshots FROM episode_records WHERE key = ?", key))
        return [name and self._path(name) for name in names]

    def keys(self, scope: str) -> list[str]:
        """The keys under a scope such as `run/turn-1/collect`."""
        return [key for (key,) in self._database.run(f"SELECT key FROM episodes WHERE {under('key')}", scope)]

    def steps(self, scope: str) -> int:
        return int(self._database.value(f"SELECT total(steps) FROM episodes WHERE {under('key')}", scope))

    def _keep(self, image: bytes) -> str:
        name = hashlib.sha256(image).hexdigest() + (".png" if image.startswith(b"\x89PNG") else ".jpg")
        if not self._path(name).exists():
            write_file(self._path(name), image)
        return name

    def _path(self, name: str) -> Path:
        return self._screenshots / name[:2] / name


def without_screenshots(episode: Episode) -> Episode:
    screens = _screens(episode)
    return (
        _with_screenshots(episode, [None] * len(screens)) if any(s.screenshot for s in screens) else episode
    )


def _screens(episode: Episode) -> list[Screen]:
    return [step.screen for step in episode.steps] + ([episode.last_screen] if episode.last_screen else [])


def _with_screenshots(episode: Episode, images: list[bytes | None]) -> Episode:
    screens = [
        replace(screen, screenshot=image) for screen, image in zip(_screens(episode), images, strict=True)
    ]
    steps = tuple(replace(step, screen=screen) for step, screen in zip(episode.steps, screens, strict=False))
    return replace(episode, steps=steps, last_screen=episode.last_screen and screens[-1])
