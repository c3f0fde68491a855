"""Served phones that note all that they receive, and that can be unplugged, hung and rebooted."""

import asyncio
import random
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from benchmarks.faults_audit import Heard, Mark
from benchmarks.faults_tasks import MARKED
from device_farm.drivers.android_output import properties
from device_farm.sim import adbd
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.ports import HOST
from device_farm.sim.private_adb import spare_ports
from device_farm.sim.quirks import Hangup
from device_farm.sim.services import PhoneServices
from device_farm.sim.system import System
from device_farm.sim.timing import Profile

HANG_S = 11
AWAY_S = 2
"""Unplugged, or rebooting."""
_BOOT_ID = "/proc/sys/kernel/random/boot_id"


class Strike(NamedTuple):
    fault: str
    episodes: tuple[tuple[str, int], ...]
    """The phone and the number of each that was under way."""


class Shelf:
    """The phones, and the faults that wait for one of them to be in the middle of an episode."""

    def __init__(self, count: int) -> None:
        self.heard: list[Heard] = []
        self.strikes: list[Strike] = []
        self.armed: list[str] = []
        self.loop = asyncio.new_event_loop()
        self._lock, self._random = threading.Lock(), random.Random(0)
        first = spare_ports(count)
        self.phones = [Phone(self, first + index) for index in range(count)]

    def take(self, fault: str, chance: float) -> bool:
        """The chance spreads a fault over the moments of an episode."""
        with self._lock:
            if taken := fault in self.armed and self._random.random() < chance:
                self.armed.remove(fault)
            return taken

    def strike(self, fault: str, phones: "list[Phone]", *, fatal: bool = True) -> None:
        under_way = [(phone.serial, number) for phone in phones if (number := phone.playing) is not None]
        self.strikes.append(Strike(fault, tuple(under_way)))
        for phone in phones if fatal else ():
            phone.playing = None

    @contextmanager
    def served(self) -> Iterator[None]:
        async def close() -> None:
            for task in (tasks := asyncio.all_tasks() - {asyncio.current_task()}):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for phone in self.phones:
                phone.unplug()

        for phone in self.phones:
            self.loop.run_until_complete(phone.plug_in())
        (thread := threading.Thread(target=self.loop.run_forever, name="adbd", daemon=True)).start()
        try:
            yield
        finally:
            asyncio.run_coroutine_threadsafe(close(), self.loop).result()
            self.loop.call_soon_threadsafe(self.loop.stop)
            thread.join()


class Phone(VirtualPhone):
    def __init__(self, shelf: Shelf, port: int) -> None:
        super().__init__(f"SIM{port}", real_time=True)
        self.system = _System(self)
        self.address, self._port, self._shelf = f"{HOST}:{port}", port, shelf
        self.playing: int | None = None
        """The number of the episode under way, until its teardown or a fault."""
        self.greeted = 0.0
        """When a driver last asked who it is."""
        self._services = _Services(self, self._requested)
        self._banner = adbd.banner(properties(self.shell("getprop")[1]))
        self._listener: asyncio.Server | None = None
        self._cables: set[asyncio.StreamWriter] = set()
        self._start_afresh()

    def run(self, command: str) -> tuple[int, bytes]:
        if marked := MARKED.match(command):
            what, number = marked[1], int(marked[2])
            self.playing = number if what == "begin" else self.playing
            self.hear(Heard(time.monotonic(), self.serial, what, number))  # type: ignore[arg-type]
            self.playing = None if what == "end" else self.playing
        elif command == "getprop":
            self.greeted = time.monotonic()
        return super().run(command)

    def hear(self, heard: Heard) -> None:
        """A hung phone carries out what it had received once it wakes."""
        self._shelf.heard.append(heard)
        if self._struck_by("hang", 0.2):
            with self.system.display.timing.turn:
                time.sleep(HANG_S)

    def tapped(self) -> None:
        if self._struck_by("lost_answer", 0.3):
            raise Hangup

    def reboot_now(self) -> None:
        """From another thread than the shelf's. It returns once the phone is back."""
        asyncio.run_coroutine_threadsafe(self._go_away(reboot=True), self._shelf.loop).result()

    async def plug_in(self) -> None:
        self._listener = await asyncio.start_server(self._accept, HOST, self._port)

    def unplug(self) -> None:
        if self._listener:
            self._listener.close()
        for cable in list(self._cables):
            cable.transport.abort()

    def _struck_by(self, fault: str, chance: float) -> bool:
        if struck := self.playing is not None and self._shelf.take(fault, chance):
            self._shelf.strike(fault, [self])
        return struck

    def _requested(self) -> None:
        if (reboot := self._struck_by("reboot", 0.1)) or self._struck_by("unplug", 0.1):
            self._absence = self._shelf.loop.create_task(self._go_away(reboot=reboot))
            raise ConnectionResetError

    async def _go_away(self, *, reboot: bool) -> None:
        self.unplug()
        if reboot:
            self._shelf.heard.append(Heard(time.monotonic(), self.serial, "reboot"))
        await asyncio.sleep(AWAY_S)
        if reboot:
            await asyncio.to_thread(self._start_afresh)
        await self.plug_in()

    def _start_afresh(self) -> None:
        with self.system.display.timing.turn:
            for package in list(self.system.state["stacks"]):
                self.system.stop(package)
            self.system.clipboard = None
            self.system.state["files"][_BOOT_ID] = f"{uuid.uuid4()}\n"

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._cables.add(writer)
        with suppress(asyncio.CancelledError):
            await adbd.Connection(reader, writer, self._services, self._banner).serve()
        self._cables.discard(writer)


class _System(System):
    """Every tap and text comes here, whether by `input` or by uiautomator2."""

    def __init__(self, phone: Phone) -> None:
        super().__init__(phone.serial, phone.size, True, Profile())
        self._phone = phone

    def touch(self, x: float, y: float, *, long: bool = False) -> None:
        self._hear((round(x), round(y)))
        super().touch(x, y, long=long)
        self._phone.tapped()

    def type(self, text: str) -> None:
        self._hear(text)
        super().type(text)

    def _hear(self, mark: Mark) -> None:
        self._phone.hear(Heard(time.monotonic(), self.serial, "input", mark=mark))


class _Services(PhoneServices):
    def __init__(self, phone: Phone, requested: Callable[[], None]) -> None:
        super().__init__(phone)
        self._requested = requested

    def find(self, destination: str) -> adbd.Service | None:
        self._requested()
        return super().find(destination)
