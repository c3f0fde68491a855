"""What a served phone offers over adb: a shell, file transfer, and uiautomator2's server on its port."""

import asyncio
import re
import stat
import struct
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import TypeVar

from device_farm.sim import u2_server
from device_farm.sim.adbd import Service, Stream
from device_farm.sim.phone import VirtualPhone

Run = Callable[[str], tuple[int, bytes]]
"""Runs a command line, and gives its exit status and output."""
T = TypeVar("T")

_PACKET = struct.Struct("<BI")
_STDOUT, _EXIT = 1, 3
_PACKET_BYTES = 32 * 1024
_SYNC = struct.Struct("<4sI")
_FOLDERS = ("/data/local/tmp", "/sdcard")
_LAUNCH = re.compile(rf"CLASSPATH=(\S+) app_process / {re.escape(u2_server.MAIN)}(?: -p (\d+))?")


class ShellServices:
    """`shell:`, `shell,v2:` and `exec:`."""

    def __init__(self, run: Run) -> None:
        self.run = run
        # Threads of its own, so that no phone waits for another's.
        self.workers = ThreadPoolExecutor(4)

    @property
    def authorized(self) -> bool:
        return True

    def find(self, destination: str) -> Service | None:
        service, _, line = destination.partition(":")
        name, *options = service.split(",")
        return partial(self._shell, line, "v2" in options) if name in ("shell", "exec") and line else None

    async def _shell(self, line: str, framed: bool, stream: Stream) -> None:
        status, output = await self._in_thread(partial(self.run, line))
        await stream.write(_frame(output, status) if framed else output)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.workers.submit(work))


class PhoneServices(ShellServices):
    """Also `sync:`, and `tcp:` to uiautomator2's server once that has been pushed and started."""

    def __init__(self, phone: VirtualPhone) -> None:
        super().__init__(phone.run)
        self._system = phone.system

    @property
    def authorized(self) -> bool:
        return "unauthorized" not in self._system.quirks

    def find(self, destination: str) -> Service | None:
        if "frozen" in self._system.quirks:
            return _silence
        if destination == "sync:":
            return self._sync
        if self._system.u2_port and destination == f"tcp:{self._system.u2_port}":
            return self._http
        return super().find(destination)

    async def _shell(self, line: str, framed: bool, stream: Stream) -> None:
        if not (launch := _LAUNCH.fullmatch(line)):
            await super()._shell(line, framed, stream)
            return
        system, said = self._system, b"[server] INFO: [UiAutomator2Server] Starting Server\n"
        if launch[1] not in system.state["files"] or "no-uiautomator2" in system.quirks:
            await stream.write(_frame(b"Aborted \n", 134) if framed else b"Aborted \n")
        elif system.u2_port:
            said += b"java.lang.IllegalStateException: UiAutomationService already registered!\n"
            await stream.write(_frame(said, 1) if framed else said)
        else:
            system.u2_port = int(launch[2] or 9008)
            try:
                await stream.write(_frame(said) if framed else said)
                await _silence(stream)
            finally:
                system.u2_port = None  # it dies with its shell

    async def _http(self, stream: Stream) -> None:
        head = (await stream.incoming.readuntil(b"\r\n\r\n")).decode("latin-1")
        length = re.search(r"(?im)^content-length: *(\d+)", head)
        body = await stream.incoming.readexactly(int(length[1]) if length else 0)
        status, body = await self._in_thread(partial(u2_server.respond, self._system, head.split()[1], body))
        kind = "application/json" if body.startswith(b"{") else "text/plain"
        head = f"Content-Type: {kind}\r\nConnection: close\r\nContent-Length: {len(body)}"
        await stream.write(f"HTTP/1.1 {status}\r\n{head}\r\n\r\n".encode() + body)

    async def _sync(self, stream: Stream) -> None:
        """The first version of the protocol in adb's `SYNC.TXT`."""
        read = stream.incoming.readexactly
        while True:
            verb, length = _SYNC.unpack(await read(_SYNC.size))
            path, files = (await read(length)).decode(errors="replace"), self._system.state["files"]
            held = files[path].encode(errors="surrogateescape") if path in files else None
            if verb == b"STAT":
                folder = stat.S_IFDIR | 0o771 if path.rstrip("/") in _FOLDERS else 0
                mode = folder if held is None else stat.S_IFREG | 0o644
                await stream.write(
                    verb + struct.pack("<3I", mode, len(held or b""), mode and int(time.time()))
                )
            elif verb == b"SEND":
                data = bytearray()
                while (chunk := _SYNC.unpack(await read(_SYNC.size)))[0] == b"DATA":
                    data += await read(chunk[1])
                files[path.rpartition(",")[0]] = _as_text(bytes(data))
                await stream.write(_SYNC.pack(b"OKAY", 0))
            elif verb == b"RECV" and held is not None:
                chunks = b"".join(_SYNC.pack(b"DATA", len(part)) + part for part in _split(held))
                await stream.write(chunks + _SYNC.pack(b"DONE", 0))
            elif verb == b"QUIT":
                return
            else:
                reason = b"open failed: No such file or directory" if verb == b"RECV" else b"unknown command"
                await stream.write(_SYNC.pack(b"FAIL", len(reason)) + reason)
                return


async def _silence(stream: Stream) -> None:
    await asyncio.Event().wait()


@lru_cache(2)
def _as_text(data: bytes) -> str:
    """Phones that were sent the same file share one copy."""
    return data.decode(errors="surrogateescape")


def _split(data: bytes) -> list[bytes]:
    return [data[at : at + _PACKET_BYTES] for at in range(0, len(data), _PACKET_BYTES)]


def _frame(output: bytes, status: int | None = None) -> bytes:
    """Output, and an exit status, as the packets of the shell protocol."""
    packets = [(_STDOUT, chunk) for chunk in _split(output)]
    if status is not None:
        packets.append((_EXIT, bytes([status & 0xFF])))
    return b"".join(_PACKET.pack(kind, len(chunk)) + chunk for kind, chunk in packets)
