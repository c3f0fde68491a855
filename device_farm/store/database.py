"""The workspace's SQLite database. Each package brings its own tables, as numbered migrations."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from device_farm.errors import InputError
from device_farm.store import disk
from device_farm.versions import NEWER

Migrations = Mapping[str, Sequence[Sequence[str]]]
"""For each package's tables, the statements that lead to each version. Never edit a released one."""

_PATIENCE_S = 60
_CURES = {
    sqlite3.SQLITE_FULL: disk.MAKE_ROOM,
    sqlite3.SQLITE_IOERR: disk.MEND_DISK,
    sqlite3.SQLITE_READONLY: disk.ALLOW_WRITING,
    sqlite3.SQLITE_BUSY: "Wait for the program that is writing to it, or stop it",
}


class Database:
    """A write that the disk refuses raises StoreError. Reading needs no room, and waits for no writer."""

    def __init__(self, path: Path, migrations: Migrations) -> None:
        """Raises InputError, and changes nothing, if any of its tables are from a newer release."""
        self.path, self._migrations = path, migrations
        try:
            self._look_first()
            self._open()
        except sqlite3.DatabaseError as error:
            self._blame_the_disk(error)
            raise InputError(f"{path}: {error}; choose another --workspace, or restore the file") from error
        self.run("PRAGMA synchronous = NORMAL")
        self.run("PRAGMA foreign_keys = ON")
        self._migrate()

    def _look_first(self) -> None:
        """A connection that may write would, on closing, fold a killed command's log into the file."""
        if Path(f"{self.path}-wal").exists():
            uri = f"{self.path.absolute().as_uri()}?mode=ro"
            with suppress(sqlite3.OperationalError), closing(sqlite3.connect(uri, uri=True)) as reader:
                self._outdated(reader)

    def _open(self, locking: str = "NORMAL") -> None:
        self._connection = sqlite3.connect(self.path, timeout=_PATIENCE_S, isolation_level=None)
        try:
            self._connection.execute(f"PRAGMA locking_mode = {locking}")
            self._outdated(self._connection)
            self._connection.execute("PRAGMA journal_mode = WAL")
        except InputError:
            self._connection.close()
            raise
        except sqlite3.DatabaseError as error:
            self._connection.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_IOERR_SHMSIZE:
                raise
            # A full disk has no room for the file through which commands share the database.
            # One command alone needs none, and can then prune.
            self._open("EXCLUSIVE")

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._connection.execute(statement, values)
        except sqlite3.OperationalError as error:
            self._blame_the_disk(error)
            raise

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.run(statement, *values).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self, *, flushed: bool = False) -> Iterator[None]:
        """No other command writes during it. A power cut can undo the last few, unless they are `flushed`."""
        if flushed:
            self.run("PRAGMA synchronous = FULL")
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()
            if flushed:
                self.run("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        self._connection.close()

    def _migrate(self) -> None:
        if not self._outdated(self._connection):
            return
        with self.transaction():
            self.run(
                "CREATE TABLE IF NOT EXISTS versions (tables TEXT PRIMARY KEY, version INTEGER NOT NULL)"
            )
            for tables, version in self._outdated(self._connection).items():
                for migration in self._migrations[tables][version:]:
                    for statement in migration:
                        self.run(statement)
                self.run(
                    "INSERT OR REPLACE INTO versions VALUES (?, ?)", tables, len(self._migrations[tables])
                )

    def _outdated(self, connection: sqlite3.Connection) -> dict[str, int]:
        """The versions of the tables that are behind ours. Raises InputError if any are ahead, or unknown."""
        begun = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'versions'").fetchall()
        found = dict(connection.execute("SELECT tables, version FROM versions")) if begun else {}
        if any(version > len(self._migrations.get(tables, ())) for tables, version in found.items()):
            raise InputError(f"{self.path} {NEWER}")
        found = dict.fromkeys(self._migrations, 0) | found
        return {tables: at for tables, at in found.items() if at < len(self._migrations[tables])}

    def _blame_the_disk(self, error: sqlite3.DatabaseError) -> None:
        """Raises StoreError, unless the fault is the statement's own."""
        if cure := _CURES.get(error.sqlite_errorcode & 0xFF):
            disk.require_room(self.path)  # SQLite reports some full disks as I/O errors.
            raise disk.cannot_write(self.path, str(error), cure) from error


def under(column: str) -> str:
    """SQL for "this key is `?1` or lies below it", in a form that uses the column's index."""
    return f"({column} = ?1 OR ({column} > ?1 || '/' AND {column} < ?1 || '0'))"
