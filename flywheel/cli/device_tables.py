"""How `flywheel devices` shows phones."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from flywheel.cli.output import percent, print_json, print_table, printable, table

if TYPE_CHECKING:
    from device_farm.fleet.messages import PhoneStatus
    from device_farm.store.devices import Registration
    from flywheel.workspace import Workspace

_REFRESH_S = 2


def show(workspace: "Workspace", statuses: "list[PhoneStatus]", json: bool) -> None:
    from flywheel.devices.phones import NONE_REGISTERED

    registered = workspace.devices.known()
    phones = [
        (registration_fields(registered[s.id]) if s.id in registered else _lent_fields(s)) | _state_fields(s)
        for s in statuses
    ]
    if json:
        print_json(phones)
    elif not phones:
        print(f"{NONE_REGISTERED}.")
    else:
        header, rows = _activity(statuses)
        print_inventory(known := [phone for phone in phones if "model" in phone])
        if header != ["address", "state"] or len(known) < len(phones):
            print()
            print_table(header, rows)


def watch(states: "Callable[[], list[PhoneStatus]]") -> None:
    """On a terminal it redraws; into a pipe it prints a table at each change."""
    with suppress(KeyboardInterrupt), Live(console=Console(), auto_refresh=False) as live:
        shown = None
        while True:
            statuses = states()
            header, rows = _activity(statuses)
            if sys.stdout.isatty():
                live.update(table(header, rows, Text(_summary(statuses))), refresh=True)
            elif rows != shown:
                print(f"{time.strftime('%H:%M:%S')}  {_summary(statuses)}")
                print_table(header, rows)
                sys.stdout.flush()
            shown = rows
            time.sleep(_REFRESH_S)


def registration_fields(phone: "Registration") -> dict[str, Any]:
    return {
        "address": phone.address,
        **asdict(phone.info),
        "accounts": phone.accounts,
        "tags": phone.tags,
        "max_risk": phone.max_risk,
        "adb_server": phone.route.adb_server,
        "paused": phone.paused,
    }


def print_inventory(phones: Sequence[dict[str, Any]]) -> None:
    rows = [
        {
            "address": phone["address"] + (f"@{phone['adb_server']}" if phone["adb_server"] else ""),
            "model": phone["model"],
            "system": f"{'iOS' if phone['platform'] == 'ios' else 'Android'} {phone['system']}",
            "size": "{}x{}".format(*phone["size"]),
            "locale": phone["locale"],
            "driver": phone["driver"],
            "apps": len(phone["apps"]),
            "accounts": ", ".join(phone["accounts"]),
            "tags": ", ".join(phone["tags"]),
            "max risk": phone["max_risk"] != "high" and phone["max_risk"],
            "state": phone.get("state", "paused" if phone["paused"] else "").replace("_", " a "),
        }
        for phone in phones
    ]
    print_table(*_filled(rows))


def _lent_fields(status: "PhoneStatus") -> dict[str, Any]:
    info, labels = status.info, status.labels
    return {
        "address": status.name,
        **(asdict(info) if info else {"hardware_id": status.id}),
        "accounts": tuple(dict.fromkeys((*(info.accounts if info else ()), *labels.accounts))),
        "tags": labels.tags,
        "max_risk": labels.max_risk,
        "adb_server": None,
        "paused": status.state == "paused",
    }


def _state_fields(status: "PhoneStatus") -> dict[str, Any]:
    return {
        "machine": status.machine,
        "state": status.state,
        "reason": status.reason,
        "holder": status.holder or None,
        "episodes": status.episodes,
        "busy_share": status.busy_share,
        "faults": status.faults,
        "cooling": _cooling(status),
        "health": status.health,
    }


def _cooling(status: "PhoneStatus") -> dict[str, float]:
    return {app: until for app, until in status.memory.cooling.items() if until > time.time()}


def _activity(statuses: "Sequence[PhoneStatus]") -> tuple[list[str], list[list[object]]]:
    """Those that need someone come first, since a terminal may not hold all."""
    from flywheel.devices.phone_states import URGENT

    machines = len({status.machine for status in statuses} - {""}) > 1
    order = list(URGENT)
    rows = [
        {
            "address": status.name,
            "machine": machines and status.machine,
            "state": status.state.replace("_", " a "),
            "holder": status.holder,
            "busy": status.busy_share is not None and percent(status.busy_share),
            "episodes": status.episodes,
            "faults": ", ".join(f"{cause} {count}" for cause, count in status.faults.items()),
            "note": "; ".join(filter(None, [status.reason, *map(_leaves, _cooling(status).items())])),
        }
        for status in sorted(statuses, key=lambda s: order.index(s.state) if s.state in order else len(order))
    ]
    return _filled(rows)


def _leaves(cooling: tuple[str, float]) -> str:
    return f"cools down for {cooling[0]} until {time.strftime('%H:%M', time.localtime(cooling[1]))}"


def _summary(statuses: "Sequence[PhoneStatus]") -> str:
    states = [status.state.replace("_", " a ") for status in statuses]
    return printable(", ".join(f"{states.count(s)} {s}" for s in dict.fromkeys(states)) or "no phones")


def _filled(rows: Sequence[dict[str, Any]]) -> tuple[list[str], list[list[object]]]:
    """Without the columns that are empty."""
    columns = [title for title in (rows[0] if rows else ()) if any(row[title] for row in rows)]
    return columns, [[row[title] or None for title in columns] for row in rows]
