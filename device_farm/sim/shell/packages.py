"""`am`, `pm`, `cmd` and `monkey`."""

from device_farm.sim import apk, conditions, interruptions
from device_farm.sim.catalogue import LAUNCHER, apps
from device_farm.sim.shell.command import Exit, lines, options, thrown
from device_farm.sim.state import factory_rows
from device_farm.sim.system import System

INTERRUPT, DISARM = "com.example.virtualphone.INTERRUPT", "com.example.virtualphone.DISARM"

_INTENT = {"-W": 0, "-S": 0, "--brief": 0, "-a": 1, "-c": 1, "-f": 1, "-n": 1, "--user": 1}
_EXTRAS = {"--es": 2, "--ei": 2, "--ez": 2}


def am(system: System, args: list[str], piped: str) -> str:
    match args:
        case ["start" | "start-activity", *rest]:
            return _start(system, options(rest, _INTENT | _EXTRAS)[0])
        case ["force-stop", package]:
            system.stop(package)
            return ""
        case ["broadcast", *rest]:
            return _broadcast(system, options(rest, _INTENT | _EXTRAS)[0])
    raise Exit(255, f"Unknown command: {' '.join(args[:1])}")


def pm(system: System, args: list[str], piped: str) -> str:
    match args:
        case ["list", "packages", *rest]:
            return _list(system, *options(rest, {"--show-versioncode": 0, "-3": 0, "--user": 1}))
        case ["path", package]:
            if package not in apps():
                raise Exit(1)
            app = apps()[package]
            folder = f"/system/app/{app.name}" if _is_system(package) else f"/data/app/{package}-1"
            return lines(f"package:{folder}/base.apk")
        case ["clear", package]:
            if package not in apps():
                raise Exit(1, "Failed")
            system.state["tables"] |= {t.uri: factory_rows(t) for t in apps()[package].tables.values()}
            system.stop(package)
            return lines("Success")
        case ["grant" | "revoke" as verb, package, permission]:
            return _permit(system, verb, package, permission)
        case ["install", *rest, path]:
            return _install(system, path, replace_newer="-d" in rest)
        case ["resolve-activity", *rest]:
            flags, names = options(rest, _INTENT)
            found = apps().get(names[0] if names else LAUNCHER if _asks_for_home(flags) else "")
            match = "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=true"
            return lines(match, found.component) if found else lines("No activity found")
    raise Exit(255, f"Unknown command: {' '.join(args[:1])}")


def cmd(system: System, args: list[str], piped: str) -> str:
    match args:
        case ["package", *rest]:
            return pm(system, rest, piped)
        case ["activity", *rest]:
            return am(system, rest, piped)
    raise Exit(20, f"cmd: Can't find service: {' '.join(args[:1])}")


def monkey(system: System, args: list[str], piped: str) -> str:
    package = options(args, {"-p": 1, "-c": 1})[0].get("-p", [""])[-1]
    if package not in apps():
        raise Exit(252, "** No activities found to run, monkey aborted.")
    if "silent-monkey" not in system.quirks:
        system.launch(package)
    return lines("Events injected: 1")


def versions(system: System) -> dict[str, int]:
    return {package: app.version for package, app in apps().items()} | system.state["installed"]


def _permit(system: System, verb: str, package: str, permission: str) -> str:
    if package not in apps():
        raise thrown(verb, f"IllegalArgumentException: Unknown package: {package}")
    if permission not in conditions.PROMPTS:
        raise thrown(verb, f"SecurityException: Package {package} has not requested permission {permission}")
    revoked = system.state["revoked"].pop(package, {})
    revoked.pop(permission, None)
    if verb == "revoke":
        revoked[permission] = False
        system.stop(package)  # Android kills an app that loses a permission.
    if revoked:
        system.state["revoked"][package] = revoked
    return ""


def _install(system: System, path: str, *, replace_newer: bool) -> str:
    if path not in system.state["files"]:
        raise Exit(255, f"Error: Unable to open file: {path}")
    try:
        package, version = apk.identify(system.state["files"][path].encode(errors="surrogateescape"))
    except ValueError as error:
        raise Exit(1, f"Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse {path}]") from error
    if version < versions(system).get(package, 0) and not replace_newer:
        raise Exit(1, "Failure [INSTALL_FAILED_VERSION_DOWNGRADE]")
    system.state["installed"][package] = version
    system.stop(package)
    return lines("Success")


def _is_system(package: str) -> bool:
    return package.startswith("com.android.")


def _asks_for_home(flags: dict[str, list[str]]) -> bool:
    return "android.intent.category.HOME" in flags.get("-c", ())


def _list(system: System, flags: dict[str, list[str]], filters: list[str]) -> str:
    if "secure-folder" in system.quirks and "--user" not in flags:
        raise thrown("list", "SecurityException: Shell does not have permission to access user 150")
    return lines(
        *(
            f"package:{package}" + (f" versionCode:{version}" if "--show-versioncode" in flags else "")
            for package, version in versions(system).items()
            if all(part in package for part in filters) and not ("-3" in flags and _is_system(package))
        )
    )


def _start(system: System, flags: dict[str, list[str]]) -> str:
    if "-n" not in flags and not _asks_for_home(flags):
        raise Exit(1, "Error: Activity not started, unable to resolve Intent")
    component = flags.get("-n", [apps()[LAUNCHER].component])[-1]
    package, _, activity = component.partition("/")
    starting, app = lines(f"Starting: Intent {{ cmp={component} }}"), apps().get(package)
    if app is None or activity.removeprefix(package) != app.activity:
        raise Exit(1, f"Error type 3\nError: Activity class {{{component}}} does not exist.", starting)
    if "-S" in flags:
        system.stop(package)
    launch = "HOT" if package in system.state["stacks"] else "COLD"
    with system.display.input():
        system.launch(package)
    if "-W" not in flags:
        return starting
    timing = ("TotalTime: 0", "WaitTime: 0", "Complete")
    return starting + lines("Status: ok", f"LaunchState: {launch}", f"Activity: {app.component}", *timing)


def _broadcast(system: System, flags: dict[str, list[str]]) -> str:
    action = flags.get("-a", [""])[-1]
    words = [word for flag in _EXTRAS for word in flags.get(flag, ())]
    extras = dict(zip(words[::2], words[1::2], strict=True))
    if action == DISARM:
        system.state["interruptions"].clear()
    elif action == INTERRUPT:
        try:
            cause, variant, after = (
                extras.get("cause", ""),
                extras.get("variant", ""),
                extras.get("after", "0"),
            )
            lasting = extras.get("lasting") == "true"
            interruptions.arm(system.state, cause, variant, max(0, int(after)), lasting=lasting)
        except ValueError as error:
            raise Exit(255, f"java.lang.IllegalArgumentException: {error}") from error
    intent = f"act={action} flg=0x400000" + (" (has extras)" if extras else "")
    return lines(f"Broadcasting: Intent {{ {intent} }}", "Broadcast completed: result=0")
