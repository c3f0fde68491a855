"""The loopback ports on which virtual phones listen."""

import errno
import os
import socket

from device_farm.errors import InputError

HOST = "127.0.0.1"
MAX_PHONES = 1000


def ports_for(count: int, port: int) -> range:
    if not 1 <= count <= MAX_PHONES:
        raise InputError(f"cannot serve {count} phones; ask for 1 to {MAX_PHONES}")
    ports = range(port, port + count)
    if outside := [number for number in ports if not 1 <= number <= 65535]:
        raise InputError(f"port {outside[0]} is out of range; each phone needs a port from 1 to 65535")
    return ports


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cure = "raise `ulimit -n`" if error.errno == errno.EMFILE else "choose another port"
        raise InputError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; {cure}") from error
