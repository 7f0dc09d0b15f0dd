"""A client of the diagnostics socket, from the protocol's specification."""

import socket
import struct
import threading
import time
from typing import NamedTuple

MAGIC = b"DOTNET_IPC_V1\0"
STOP, COLLECT = 0x0201, 0x0202
PROCESS_INFO, RESUME, ENVIRONMENT, SET_VARIABLE = 0x0400, 0x0401, 0x0402, 0x0403
PROCESS_INFO_2, PROCESS_INFO_3 = 0x0404, 0x0408
BAD_ENCODING, UNKNOWN_COMMAND, BAD_MAGIC = 0x80131384, 0x80131385, 0x80131386
NOT_SUPPORTED = 0x80131515
PATIENCE = 120

GC, CONTENTION, EXCEPTIONS, ALLOCATIONS = 0x1, 0x4000, 0x8000, 0x80000000000


class Provider(NamedTuple):
    name: str
    keywords: int = 0
    level: int = 4
    arguments: str = ""
    ids: tuple[int, ...] = ()  # the only events wanted, if any; from version 5


def samples(arguments=""):
    return Provider("Microsoft-DotNETCore-SampleProfiler", arguments=arguments)


def runtime(keywords, level=4, ids=()):
    return Provider("Microsoft-Windows-DotNETRuntime", keywords, level, ids=ids)


class Refused(Exception):
    """The argument is the HRESULT."""


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
    return result


def string(text):
    units = (text + "\0").encode("utf-16-le") if text else b""
    return struct.pack("<I", len(units) // 2) + units


def read_strings(data):
    found = []
    while data:
        end = 4 + 2 * struct.unpack_from("<I", data)[0]
        found.append(data[4:end].decode("utf-16-le").removesuffix("\0"))
        data = data[end:]
    return found


def message(code, payload=b""):
    return MAGIC + struct.pack("<H", 20 + len(payload)) + struct.pack(">HH", code, 0) + payload


def collect_message(providers, version=2, megabytes=256, stacks=True, lossless=False):
    payload = struct.pack("<I", 0) * (version >= 5) + struct.pack("<II", megabytes, 1)
    payload += bytes(8 if version >= 4 else version >= 2) + bytes([stacks]) * (version >= 3)
    payload += struct.pack("<I", len(providers))
    for name, keywords, level, arguments, ids in providers:
        payload += struct.pack("<QI", keywords, level) + string(name) + string(arguments)
        if version >= 5:
            payload += struct.pack(f"<?I{len(ids)}I", bool(ids), len(ids), *ids)
    payload += struct.pack("<I", lossless) * (version >= 6)
    return message(COLLECT + version - 1, payload)


def receive(connection, size):
    data = b""
    while len(data) < size:
        part = connection.recv(size - len(data))
        assert part, "the program hung up"
        data += part
    return data


def exchange(connection, request):
    """Returns the reply's payload."""
    connection.sendall(request)
    magic, size, kind, outcome = struct.unpack("<14sHBB2x", receive(connection, 20))
    payload = receive(connection, size - 20)
    assert (magic, kind) == (MAGIC, 0xFF)
    if outcome:
        raise Refused(*struct.unpack("<I", payload))
    return payload


class Client:
    """`connect` gives a fresh connection to the program."""

    def __init__(self, connect):
        self.connect = connect

    def ask(self, code, payload=b""):
        with self.connect() as connection:
            return exchange(connection, message(code, payload))

    def environment(self):
        with self.connect() as connection:
            size, _ = struct.unpack("<IH", exchange(connection, message(ENVIRONMENT)))
            block = receive(connection, size)
        variables = read_strings(block[4:])
        assert len(variables) == struct.unpack_from("<I", block)[0]
        return dict(variable.split("=", 1) for variable in variables)

    def start(self, *providers, **options):
        """A session that is not being read yet."""
        connection = self.connect()
        try:
            identifier = exchange(connection, collect_message(providers, **options))
        except Refused:
            connection.close()
            raise
        self.ask(
            PROCESS_INFO
        )  # .NET 11 replies first, and starts the session before its next reply
        return Session(self, connection, identifier)


def dial(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(PATIENCE)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        raise
    return connection


class Session:
    def __init__(self, client, connection, identifier):
        self.client, self.connection, self.identifier = client, connection, identifier
        self.parts, self.size = [], 0
        self.take = self.parts.append  # which may be replaced before reading
        self.reader = threading.Thread(target=self.read_to_end, daemon=True)

    def read_some(self, size=1 << 16):
        part = self.connection.recv(size)
        self.size += len(part)
        self.take(part)
        return part

    def read_to_end(self):
        self.connection.settimeout(None)
        with self.connection:
            while self.read_some():
                pass

    def holds(self, *texts):
        """Whether these strings have come, one straight after the other."""
        return "".join(f"{text}\0" for text in texts).encode("utf-16-le") in b"".join(self.parts)

    def read(self):
        self.reader.start()
        return self

    def await_samples(self):
        """Returns once the stream has grown often enough to hold samples from after this call."""
        for _ in range(4):
            size = self.size
            wait_until(lambda size=size: self.size > size, "more of the trace comes")
            time.sleep(0.02)

    def stop(self):
        assert self.client.ask(STOP, self.identifier) == self.identifier
        return self.rest()

    def rest(self):
        """The whole stream, once the program has ended it."""
        self.reader.join(PATIENCE)
        assert not self.reader.is_alive()
        return b"".join(self.parts)
