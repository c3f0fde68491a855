"""`dumpsys`, `wm` and `getprop`."""

from device_farm.sim.catalogue import apps
from device_farm.sim.shell.command import Exit, lines
from device_farm.sim.system import BATTERY, LOCALE, MAKER, MODEL, RELEASE, SDK, TEMPERATURE_C, System

_BATTERY = f"""\
Current Battery Service state:
  AC powered: false
  USB powered: true
  Wireless powered: false
  status: 2
  health: 2
  present: true
  level: {BATTERY * 100:.0f}
  scale: 100
  voltage: 4100
  temperature: {TEMPERATURE_C * 10:.0f}
  technology: Li-ion
"""


def dumpsys(system: System, args: list[str], piped: str) -> str:
    match args:
        case ["window", *_]:
            size = "{}x{}".format(*system.size)
            return lines(
                "WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)",
                "  Display: mDisplayId=0 (organized)",
                f"    init={size} {_density(system)}dpi cur={size} app={size}",
                f"  mCurrentFocus=Window{{5d1c2e7 u0 {_top(system)}}}",
                f"  mFocusedApp=ActivityRecord{{8a40b19 u0 {_top(system)} t12}}",
                "    mRotation=0 mDeferredRotationPauseCount=0",
            )
        case ["activity", *_]:
            return lines(
                "ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)",
                "Display #0 (activities from top to bottom):",
                f"    topResumedActivity=ActivityRecord{{8a40b19 u0 {_top(system)} t12}}",
            )
        case ["power"]:
            return lines("POWER MANAGER (dumpsys power)", "", "Power Manager State:", "  mWakefulness=Awake")
        case ["battery"]:
            return _BATTERY
        case ["package", package] if package in apps():
            return lines(
                "Packages:",
                f"  Package [{package}] (3f7b6d0):",
                f"    versionCode={apps()[package].version} minSdk=26 targetSdk={SDK}",
                f"    versionName={apps()[package].version_name}",
            )
        case ["package", package]:
            return lines(f"Unable to find package: {package}")
        case ["interruptions"]:
            system.interruption()
            line = "cause={cause} variant={variant} stage={stage} response={response}"
            return lines(*map(line.format_map, system.state["interruptions"]))
    raise Exit(0, f"Can't find service: {' '.join(args[:1])}")


def wm(system: System, args: list[str], piped: str) -> str:
    if args == ["size"]:
        return lines("Physical size: {}x{}".format(*system.natural_size))
    if args == ["density"]:
        return lines(f"Physical density: {_density(system)}")
    raise Exit(255, f"Unknown command: {' '.join(args)}")


def getprop(system: System, args: list[str], piped: str) -> str:
    properties = {
        "persist.sys.locale": LOCALE,
        "ro.boot.serialno": system.serial,
        "ro.build.version.release": RELEASE,
        "ro.build.version.sdk": SDK,
        "ro.product.brand": MAKER,
        "ro.product.cpu.abi": "arm64-v8a",
        "ro.product.device": "virtual",
        "ro.product.locale": LOCALE,
        "ro.product.manufacturer": MAKER,
        "ro.product.model": MODEL,
        "ro.product.name": "virtual",
        "ro.serialno": system.serial,
        "sys.boot_completed": "1",
    }
    if args:
        return lines(properties.get(args[0], "".join(args[1:2])))
    return lines(*(f"[{name}]: [{value}]" for name, value in properties.items()))


def _density(system: System) -> int:
    return round(system.window().dp * 160)


def _top(system: System) -> str:
    package = system.window().package
    return system.app.component if package == system.app.package else f"{package}/.ui.MainActivity"
