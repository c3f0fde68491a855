"""Puts virtual phones on loopback ports, where an adb server takes them for network phones."""

import asyncio
import errno
import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

from device_farm.drivers.android_output import properties
from device_farm.errors import InputError
from device_farm.sim import adbd
from device_farm.sim.phone import VirtualPhone

HOST = "127.0.0.1"
MAX_PHONES = 1000

Run = Callable[[str], tuple[int, bytes]]


@contextmanager
def serve_android(count: int, port: int) -> Iterator[list[str]]:
    """Serve `count` phones on the ports from `port` up, in the background, and give their addresses."""
    if not 1 <= count <= MAX_PHONES:
        raise InputError(f"cannot serve {count} phones; ask for 1 to {MAX_PHONES}")
    ports = range(port, port + count)
    if outside := [number for number in ports if not 1 <= number <= 65535]:
        raise InputError(f"port {outside[0]} is out of range; each phone needs a port from 1 to 65535")
    phones = [VirtualPhone(f"SIM{number:05}", real_time=True) for number in ports]
    with serve_shells([phone.run for phone in phones], port) as addresses:
        yield addresses


@contextmanager
def serve_shells(shells: Sequence[Run], port: int) -> Iterator[list[str]]:
    """Serve one phone for each function that answers command lines."""
    with ExitStack() as stack:
        listeners = [stack.enter_context(_listen(port + index)) for index in range(len(shells))]
        phones = [_Phone(listener, run) for listener, run in zip(listeners, shells, strict=True)]
        stop: Future[None] = Future()
        thread = threading.Thread(target=asyncio.run, args=[_serve(phones, stop)], name="adbd", daemon=True)
        thread.start()
        try:
            yield [f"{HOST}:{listener.getsockname()[1]}" for listener in listeners]
        finally:
            stop.set_result(None)
            thread.join()


class _Phone:
    def __init__(self, listener: socket.socket, run: Run) -> None:
        self.listener = listener
        # A thread each: a phone's commands run in order, and no phone waits for another's.
        self.worker = ThreadPoolExecutor(1)
        self._run = run
        self._banner = adbd.banner(properties(run("getprop")[1].decode()))

    async def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Left alone, a small message waits 40 ms for the one before it to be acknowledged.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(asyncio.CancelledError):  # asyncio logs a cancelled handler as a failure
            await adbd.Connection(reader, writer, self._shell, self._banner).serve()

    async def _shell(self, line: str) -> tuple[int, bytes]:
        return await asyncio.wrap_future(self.worker.submit(self._run, line))


async def _serve(phones: list[_Phone], stop: Future[None]) -> None:
    servers = [await asyncio.start_server(phone.accept, sock=phone.listener) for phone in phones]
    await asyncio.wrap_future(stop)
    for server, phone in zip(servers, phones, strict=True):
        server.close()
        phone.worker.shutdown(wait=False)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cure = "raise `ulimit -n`" if error.errno == errno.EMFILE else "choose another port"
        raise InputError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; {cure}") from error
