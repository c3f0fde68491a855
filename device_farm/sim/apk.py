"""Reads an APK's package name and version from its compiled manifest (`ResourceTypes.h` in Android)."""

import io
import struct
import zipfile

_STRING_POOL, _START_ELEMENT, _UTF8 = 0x0001, 0x0102, 0x100


def identify(apk: bytes) -> tuple[str, int]:
    """Raises ValueError if it is not an APK."""
    try:
        xml, at = zipfile.ZipFile(io.BytesIO(apk)).read("AndroidManifest.xml"), 8
        strings: list[str] = []
        while True:
            kind, header, size = struct.unpack_from("<HHI", xml, at)
            if kind == _STRING_POOL:
                strings = _strings(xml[at : at + size], header)
            elif kind == _START_ELEMENT:
                start, step, count = struct.unpack_from("<3H", xml, at + header + 8)
                places = (at + header + start + step * n for n in range(count))
                attributes = [struct.unpack_from("<4xI8xI", xml, place) for place in places]
                values = {strings[name]: value for name, value in attributes}
                return strings[values["package"]], values.get("versionCode", 0)
            at += max(size, 8)
    except (zipfile.BadZipFile, LookupError, struct.error) as error:
        raise ValueError("not an APK") from error


def _strings(pool: bytes, header: int) -> list[str]:
    """Right for strings of under 128 bytes, which names are."""
    count, _, flags, start = struct.unpack_from("<4I", pool, 8)
    places = [start + offset for offset in struct.unpack_from(f"<{count}I", pool, header)]
    if flags & _UTF8:
        return [pool[at + 2 : at + 2 + pool[at + 1]].decode(errors="replace") for at in places]
    return [pool[at + 2 : at + 2 + 2 * pool[at]].decode("utf-16-le", errors="replace") for at in places]
