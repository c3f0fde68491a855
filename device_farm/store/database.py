"""The workspace's SQLite database. Each package brings its own tables, as numbered migrations."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from device_farm.errors import InputError

Migration = Sequence[str]
"""Statements that take a package's tables from one version to the next. Never edit a released one."""


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._connection = sqlite3.connect(path, timeout=60, isolation_level=None)
            self._connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path}: {error}; choose another --workspace, or restore the file") from error
        self.run("PRAGMA synchronous = NORMAL")
        self.run("PRAGMA foreign_keys = ON")
        self.run("CREATE TABLE IF NOT EXISTS versions (tables TEXT PRIMARY KEY, version INTEGER NOT NULL)")

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(statement, values)

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.run(statement, *values).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def migrate(self, tables: str, migrations: Sequence[Migration]) -> None:
        with self.transaction():
            version = self.value("SELECT version FROM versions WHERE tables = ?", tables) or 0
            if version > len(migrations):
                raise InputError(f"{self._path} was written by a newer release; upgrade phone-flywheel")
            for migration in migrations[version:]:
                for statement in migration:
                    self.run(statement)
            self.run("INSERT OR REPLACE INTO versions VALUES (?, ?)", tables, len(migrations))

    def close(self) -> None:
        self._connection.close()


def under(column: str) -> str:
    """SQL for "this key is `?1` or lies below it", in a form that uses the column's index."""
    return f"({column} = ?1 OR ({column} > ?1 || '/' AND {column} < ?1 || '0'))"
