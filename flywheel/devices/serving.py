"""Serves virtual phones of both platforms."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from device_farm.device import Platform
from device_farm.errors import InputError
from device_farm.sim.ios.quirks import IOS_QUIRKS
from device_farm.sim.ios.serve import serve_ios
from device_farm.sim.quirks import ANDROID_QUIRKS
from device_farm.sim.serve import serve_android
from device_farm.yaml_files import suggest


class Quirk(NamedTuple):
    platform: Platform
    name: str
    effect: str


def list_quirks() -> list[Quirk]:
    android = [Quirk("android", *quirk) for quirk in ANDROID_QUIRKS.items()]
    return android + [Quirk("ios", *quirk) for quirk in IOS_QUIRKS.items()]


@contextmanager
def serve_phones(
    *, android: int = 0, ios: int = 0, port: int, profile: str = "instant", quirks: Collection[str] = ()
) -> Iterator[dict[Platform, list[str]]]:
    """The addresses of phones on the ports from `port` up. Each shows those quirks that its platform has."""
    counts = {"android": android, "ios": ios}
    if min(android, ios) < 0 or android + ios == 0:
        raise InputError(f"Cannot serve {android} Android phones and {ios} iPhones; ask for one or more")
    for name in quirks:
        platforms = [quirk.platform for quirk in list_quirks() if quirk.name == name]
        if not platforms:
            known = [quirk.name for quirk in list_quirks() if counts[quirk.platform]]
            raise InputError(f"There is no quirk {name!r}; {suggest(name, known)}")
        if not any(counts[platform] for platform in platforms):
            raise InputError(f"No phone that is served has the quirk {name}; add --{platforms[0]} 1")
    served: dict[Platform, list[str]] = {"android": [], "ios": []}
    with ExitStack() as stack:
        if android:
            own = [name for name in quirks if name in ANDROID_QUIRKS]
            served["android"] = stack.enter_context(serve_android(android, port, profile=profile, quirks=own))
        if ios:
            own = [name for name in quirks if name in IOS_QUIRKS]
            served["ios"] = stack.enter_context(serve_ios(ios, port + android, profile=profile, quirks=own))
        yield served
