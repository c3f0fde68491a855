"""Captures an Android phone's screen, through uiautomator2's server or with plain adb."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from device_farm.drivers import android_output as output
from device_farm.drivers.adb_link import AdbLink
from device_farm.drivers.android_tree import is_bars_alone, read_tree
from device_farm.drivers.images import check_image
from device_farm.drivers.uiautomator import CallFailed, Uiautomator
from device_farm.errors import DeviceError
from device_farm.screen import UNASKED, Screen

Picture = tuple[bytes, tuple[int, int]] | str
"""A file and its size, or the reason why there is none."""


class Capture:
    """With `fast`, it reads from `server`. Without, it does so only while another program runs that."""

    def __init__(self, link: AdbLink, server: Uiautomator, *, fast: bool) -> None:
        self.fast = fast
        self._link, self._server = link, server
        self._beside = ThreadPoolExecutor(1, "screenshot")
        self._screencap = "screencap -p"

    def look(self, natural: tuple[int, int], *, screenshot: bool) -> Screen:
        """One capture. It has a screenshot if the tree shows nothing, or if one is wanted and `fast`."""
        early = self._beside.submit(self._picture) if screenshot and self.fast else None
        try:
            dump = self._dump()
            screen = replace(read_tree(dump), size=natural[::-1] if output.is_sideways(dump) else natural)
            if is_bars_alone(screen):
                raise ValueError("it holds only the system's bars, as between two windows")
        except (ValueError, CallFailed) as error:
            screen = Screen(natural, missing=f"no UI tree: {error}")
        if early:
            return _with(screen, early.result())
        readable = any(e.package == screen.app and (e.text or e.description) for e in screen.elements or ())
        return screen if readable else _with(screen, self._picture())

    def finish(self, screen: Screen, *, screenshot: bool) -> Screen:
        """Complete the look that was kept. Raises DeviceError if it shows nothing."""
        if screen.screenshot is None and not screen.missing:
            if not screenshot:
                return replace(screen, missing=UNASKED)
            screen = _with(screen, self._picture())
        serial = self._link.serial
        if screen.screenshot is None and output.is_awake(self._link.read(output.WAKEFULNESS)) is False:
            raise DeviceError(f"{serial} is asleep. Wake it, and turn on Developer options > Stay awake.")
        if screen.elements is not None:
            return screen
        if screen.screenshot is None:
            raise DeviceError(
                f"{serial} shows nothing that can be read ({screen.missing}). Unlock it, and stop any other "
                "tool that uses UiAutomator."
            )
        app = output.foreground(self._link.read("dumpsys window"))
        return replace(screen, app=app or output.foreground(self._link.read("dumpsys activity activities")))

    def _dump(self) -> bytes:
        dump = self._dump_once()
        # Between two windows there is no tree. A screen that never rests is not worth 10 s more.
        return dump if b"</hierarchy>" in dump or b"idle state" in dump else self._dump_once()

    def _dump_once(self) -> bytes:
        if self.fast:
            return self._server.tree()
        # Not to a file: one that timed out can be written late, and be taken for the next screen.
        dump = self._link.capture("uiautomator dump /dev/tty")
        # Android lets one program at a time read the tree.
        return self._server.tree() if b"<hierarchy" not in dump and self._server.is_running() else dump

    def _picture(self) -> Picture:
        try:
            if self.fast and (jpeg := self._server.screenshot()):
                return jpeg, check_image(jpeg)
            return self.screencap()
        except (ValueError, CallFailed) as error:
            return str(error)

    def screencap(self) -> tuple[bytes, tuple[int, int]]:
        """Of the panel that is lit. Raises ValueError if there is none."""
        printed = self._link.capture(self._screencap)
        try:
            return output.screenshot(printed)
        except ValueError:
            if b"Multiple displays" in printed[:200] or "-d" in self._screencap:
                for display in output.displays(self._link.read("dumpsys SurfaceFlinger --display-id")):
                    self._screencap = f"screencap -p -d {display}"
                    try:
                        return output.screenshot(self._link.capture(self._screencap))
                    except ValueError:
                        continue
            raise


def _with(screen: Screen, picture: Picture) -> Screen:
    if isinstance(picture, str):
        return replace(screen, missing="; ".join(filter(None, [screen.missing, f"no screenshot: {picture}"])))
    data, (width, height) = picture
    # Without a tree, only the screenshot tells which way up the phone is.
    turned = screen.elements is None and (width > height) != (screen.size[0] > screen.size[1])
    return replace(screen, screenshot=data, size=screen.size[::-1] if turned else screen.size)
