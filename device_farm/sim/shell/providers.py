"""`settings`, `svc` and `content`."""

import hashlib
import sqlite3
from contextlib import closing

from device_farm.sim.catalogue import tables
from device_farm.sim.conditions import RADIOS
from device_farm.sim.shell.command import Exit, lines, options
from device_farm.sim.state import NAMESPACES, Row, factory_settings, insert
from device_farm.sim.system import System

_OPTIONS = dict.fromkeys(("--uri", "--projection", "--where", "--sort", "--bind", "--user"), 1)
_USAGE = "usage: adb shell content [subcommand] [options]\n\n[ERROR] "


def settings(system: System, args: list[str], piped: str) -> str:
    namespace = next((name for name in NAMESPACES if [name] == args[1:2]), None)
    if namespace is None:
        raise Exit(255, f"Invalid namespace '{' '.join(args[1:2])}'")
    values = system.state["settings"][namespace]
    match args:
        case ["get", "secure", "android_id"] if "android_id" not in values:
            return lines(hashlib.sha256(system.serial.encode()).hexdigest()[:16])
        case ["get", _, key]:
            return lines(values.get(key, "null"))
        case ["list", _]:
            return lines(*[f"{key}={value}" for key, value in sorted(values.items())])
        case ["put", _, key, value]:
            values[key], output = value, ""
        case ["delete", _, key]:
            output = lines(f"Deleted {int(values.pop(key, None) is not None)} rows")
        case ["reset", _, _]:
            system.state["settings"][namespace], output = factory_settings(namespace), ""
        case _:
            raise Exit(255, "Bad arguments")
    system.changed()
    return output


def svc(system: System, args: list[str], piped: str) -> str:
    match args:
        case ["wifi" | "data" as radio, "enable" | "disable" as verb]:
            others = [name for name in system.state["radios_cut"] if name != radio]
            system.state["radios_cut"] = others + [radio] * (verb == "disable")
            return settings(system, ["put", "global", RADIOS[radio], str(int(verb == "enable"))], "")
    raise Exit(
        1, "Available commands:\n    wifi     Control the Wi-Fi manager\n    data     Control mobile data"
    )


def content(system: System, args: list[str], piped: str) -> str:
    """Like the real one, it exits with 0 whatever goes wrong."""
    flags, rest = options(args, _OPTIONS)
    if rest not in (["query"], ["insert"], ["update"], ["delete"]):
        raise Exit(0, f"{_USAGE}Unsupported operation: {' '.join(rest)}")
    if "--uri" not in flags:
        raise Exit(0, f"{_USAGE}Content provider URI not specified. Did you specify --uri argument?")
    uri = flags["--uri"][-1]
    if uri not in tables():
        raise _failure(uri, f"java.lang.IllegalStateException: Could not find provider: {_authority(uri)}")
    rows = system.state["tables"][uri]
    if "--where" in flags or "--sort" in flags:
        rows = _select(uri, rows, flags.get("--where", ["1"])[-1], flags.get("--sort", ["_id"])[-1])
    if rest == ["query"]:
        return _print(uri, rows, flags.get("--projection"))
    values = dict(map(_binding, flags.get("--bind", ())))
    _require(uri, list(values), tables()[uri].columns)
    if rest == ["insert"]:
        insert(system.state, uri, values)
    elif rest == ["update"]:
        for row in rows:
            row.update(values)
    else:
        gone = {row["_id"] for row in rows}
        system.state["tables"][uri] = [row for row in system.state["tables"][uri] if row["_id"] not in gone]
    system.changed()
    return ""


def _print(uri: str, rows: list[Row], projection: list[str] | None) -> str:
    if projection:
        columns = projection[-1].split(":")
        _require(uri, columns, {"_id": "", **tables()[uri].columns})
        rows = [{column: row[column] for column in columns} for row in rows]
    printed = [f"Row: {n} {', '.join(map('='.join, row.items()))}" for n, row in enumerate(rows)]
    return lines(*printed or ["No result found."])


def _select(uri: str, rows: list[Row], where: str, order: str) -> list[Row]:
    columns = list(tables()[uri].columns)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t (_id INTEGER, {', '.join(f'[{c}] TEXT' for c in columns)})")
        cells = [[row["_id"], *(row[column] for column in columns)] for row in rows]
        try:
            database.executemany(f"INSERT INTO t VALUES (?{', ?' * len(columns)})", cells)
            found = database.execute(f"SELECT _id FROM t WHERE ({where}) ORDER BY {order}").fetchall()
        except (sqlite3.Error, UnicodeError) as error:
            raise _failure(uri, f"android.database.sqlite.SQLiteException: {error}") from error
    by_id = {int(row["_id"]): row for row in rows}
    return [by_id[number] for (number,) in found if number in by_id]


def _binding(text: str) -> tuple[str, str]:
    match text.split(":", 2):
        case [column, "b", value]:
            return column, str(int(value == "true"))
        case [column, "s" | "i" | "l" | "f" | "d", value]:
            return column, value
    raise Exit(0, f"{_USAGE}Binding not well formed: {text}")


def _require(uri: str, columns: list[str], known: dict[str, str]) -> None:
    for column in columns:
        if column not in known:
            raise _failure(uri, f"java.lang.IllegalArgumentException: Invalid column {column}")


def _authority(uri: str) -> str:
    return uri.removeprefix("content://").partition("/")[0]


def _failure(uri: str, exception: str) -> Exit:
    return Exit(0, f"Error while accessing provider:{_authority(uri)}\n{exception}")
