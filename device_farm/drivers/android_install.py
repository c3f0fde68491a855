"""Puts an APK on an Android phone."""

import re
import zipfile
from pathlib import Path

from device_farm.drivers.adb_link import PUSH_FAILED, AdbLink
from device_farm.drivers.android_output import gist
from device_farm.errors import DeviceError, InputError

TIMEOUT_S = 300.0

_STAGED_APK = "/data/local/tmp/flywheel-install.apk"
_CURES = {
    "USER_RESTRICTED": "Turn on Developer options > Install via USB, and accept the prompt on the phone.",
    "VERSION_DOWNGRADE": "The phone has a newer version; uninstall that first, which deletes its data.",
    "UPDATE_INCOMPATIBLE": "The app on it has another signature; uninstall that, which deletes its data.",
    "INSUFFICIENT_STORAGE": "Free some space on the phone.",
}


def install(link: AdbLink, apk: Path) -> None:
    """Install or update an app, and keep its data. adbutils' `install` uninstalls it on a conflict."""
    if not zipfile.is_zipfile(apk):
        raise InputError(f"{apk} is not an APK file; check the path, and that it was copied whole")
    try:
        link.device.sync.push(Path(apk), _STAGED_APK, mode=0o644, check=True)
    except PUSH_FAILED as error:
        raise DeviceError(
            f"{link.serial} did not take {apk} ({error}). Check its cable and its free space."
        ) from error
    said = link.run(f"pm install -r -t {_STAGED_APK}; rm -f {_STAGED_APK}", TIMEOUT_S)[1]
    if not re.search(r"^Success", said, re.MULTILINE):
        cure = next((cure for cue, cure in _CURES.items() if cue in said), "Check the APK.")
        raise DeviceError(f"{link.serial} refused {apk}: {gist(said) or 'no output'}. {cure}")
