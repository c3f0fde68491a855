"""Runs a command line."""

from device_farm.sim.shell import files, packages, providers, reports, screen
from device_farm.sim.shell.command import Command, Exit
from device_farm.sim.shell.syntax import STATUS, Call, parse
from device_farm.sim.system import System

_COMMANDS: dict[str, Command] = {
    "true": lambda *_: "",
    "echo": files.echo,
    "cat": files.cat,
    "rm": files.rm,
    "grep": files.grep,
    "toybox": files.toybox,
    "screencap": screen.screencap,
    "uiautomator": screen.uiautomator,
    "input": screen.input_,
    "am": packages.am,
    "pm": packages.pm,
    "cmd": packages.cmd,
    "monkey": packages.monkey,
    "svc": providers.svc,
    "settings": providers.settings,
    "content": providers.content,
    "dumpsys": reports.dumpsys,
    "wm": reports.wm,
    "getprop": reports.getprop,
}


def run(system: System, line: str) -> tuple[int, str]:
    """The exit status, and standard output and error together."""
    try:
        pipelines = parse(line)
    except ValueError as error:
        return 1, f"/system/bin/sh: {error}\n"
    status, printed = 0, []
    for after, calls in pipelines:
        if (after == "&&" and status) or (after == "||" and not status):
            continue
        before, piped = str(status), ""
        for call in calls:
            status, piped, errors = _call(system, call, piped, before)
            printed.append(errors)
        printed.append(piped)
    return status, "".join(printed)


def _call(system: System, call: Call, piped: str, last_status: str) -> tuple[int, str, str]:
    name, *args = [word.replace(STATUS, last_status) for word in call.words]
    try:
        if name not in _COMMANDS:
            raise Exit(127, f"/system/bin/sh: {name}: inaccessible or not found")
        status, output, errors = 0, _COMMANDS[name](system, args, piped), ""
    except Exit as ended:
        status, output, errors = ended.status, ended.output, ended.error
    if not call.redirects:
        return status, output, errors
    targets = {"1": "&1", "2": "&2"}
    for descriptor, target in call.redirects:
        targets[descriptor] = targets[target[1]] if target in ("&1", "&2") else target
    written = dict.fromkeys(targets.values(), "")
    written[targets["1"]] += output
    written[targets["2"]] += errors
    output, errors = written.pop("&1", ""), written.pop("&2", "")
    written.pop("/dev/null", None)
    system.state["files"].update(written)
    return status, output, errors
