"""`echo`, `cat`, `rm`, `grep` and `toybox md5sum`."""

import getopt
import hashlib
import re

from device_farm.sim.shell.command import Exit, lines
from device_farm.sim.system import System

_BASIC = re.compile(r"\\.|[+?|(){}]")


def echo(system: System, args: list[str], piped: str) -> str:
    return " ".join(args[1:]) if args[:1] == ["-n"] else lines(" ".join(args))


def cat(system: System, args: list[str], piped: str) -> str:
    return _read(system, "cat", args) if args else piped


def rm(system: System, args: list[str], piped: str) -> str:
    flags, paths = _flags("rm", args, "rf")
    missing = [path for path in paths if system.state["files"].pop(path, None) is None]
    if missing and ("-f", "") not in flags:
        raise Exit(1, f"rm: {missing[0]}: No such file or directory")
    return ""


def toybox(system: System, args: list[str], piped: str) -> str:
    if args[:1] != ["md5sum"] or len(args) != 2:
        raise Exit(127, f"toybox: Unknown command {' '.join(args[:1])}")
    data = _read(system, "md5sum", args[1:]).encode(errors="surrogateescape")
    return lines(f"{hashlib.md5(data).hexdigest()}  {args[1]}")


def grep(system: System, args: list[str], piped: str) -> str:
    pairs, rest = _flags("grep", args, "EFivcqm:e:")
    flags = dict(pairs)
    patterns = [value for flag, value in pairs if flag == "-e"]
    if not patterns and not rest:
        raise Exit(2, "grep: no REGEX")
    patterns = patterns or [rest.pop(0)]
    if "-F" in flags:
        patterns = [re.escape(pattern) for pattern in patterns]
    elif "-E" not in flags:
        patterns = [_BASIC.sub(_extended, pattern) for pattern in patterns]
    try:
        search = re.compile("|".join(patterns), re.IGNORECASE if "-i" in flags else 0).search
        most = int(flags["-m"]) if "-m" in flags else None
    except (re.error, ValueError) as error:
        raise Exit(2, f"grep: {error}") from error
    text = _read(system, "grep", rest) if rest else piped
    found = [line for line in text.splitlines() if (search(line) is None) == ("-v" in flags)][:most]
    output = "" if "-q" in flags else lines(str(len(found))) if "-c" in flags else lines(*found)
    if not found:
        raise Exit(1, output=output)
    return output


def _extended(found: re.Match[str]) -> str:
    """In a basic pattern, a backslash gives these signs their meaning instead of taking it away."""
    text = found[0]
    return f"\\{text}" if len(text) == 1 else text[1] if text[1] in "+?|(){}" else text


def _flags(command: str, args: list[str], known: str) -> tuple[list[tuple[str, str]], list[str]]:
    try:
        return getopt.gnu_getopt(args, known)
    except getopt.GetoptError as error:
        raise Exit(2, f"{command}: Unknown option '{error.opt}' (see \"{command} --help\")") from error


def _read(system: System, command: str, paths: list[str]) -> str:
    try:
        return "".join(system.state["files"][path] for path in paths)
    except KeyError as error:
        raise Exit(1, f"{command}: {error.args[0]}: No such file or directory") from error
