"""Writes nettrace 4 and 6 from their specifications, for what no runtime here will write."""

import struct
from dataclasses import dataclass

SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown"
START = 1_700_000_000  # in Unix seconds: 2023-11-14 22:13:20
MS = 1_000_000
TICK = 100  # nanoseconds


def varint(value):
    low, rest = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + varint(rest) if rest else bytes([low])


def utf16(text):
    return text.encode("utf-16-le", "surrogatepass") + b"\0\0"


def utf8(text):
    return varint(len(text.encode())) + text.encode()


def sized(data):
    return struct.pack("<H", len(data)) + data


@dataclass
class Row:
    type: int
    sequence: int
    thread: int
    stack: int
    ticks: int
    label: int
    payload: bytes


class Trace:
    """Times are nanoseconds, and stacks are lists of method names from the oldest."""

    def __init__(self, version=4, pointer=8, compressed=True):
        self.version, self.pointer, self.compressed = version, pointer, compressed
        self.types, self.methods, self.stacks, self.sequences = {}, {}, {}, {}
        self.rows, self.labels, self.time = [], 0, 0
        self.boundaries = []  # (where a block ends, the events up to there)
        self.count = 0
        header = struct.pack("<8HQQI", 2023, 11, 2, 14, 22, 13, 20, 0, 5000, 10**9 // TICK, pointer)
        if version == 6:
            self.data = bytearray(b"Nettrace" + struct.pack("<III", 0, 6, 1))
            self.block("Trace", header + struct.pack("<I", 1) + utf8("ProcessId") + utf8("42"))
        else:
            self.data = bytearray(b"Nettrace\x14\0\0\0!FastSerialization.1")
            self.block("Trace", header + struct.pack("<III", 42, 2, MS))

    def block(self, name, content):
        if self.version == 6:
            kinds = [
                "End",
                "Trace",
                "Event",
                "Metadata",
                "SP",
                "Stack",
                "Thread",
                "Remove",
                "Label",
                "Future",
            ]
            self.data += struct.pack("<I", kinds.index(name) << 24 | len(content)) + content
        else:
            label, version = (b"Trace", 4) if name == "Trace" else (f"{name}Block".encode(), 2)
            self.data += (
                b"\5\5\1" + struct.pack("<III", version, version, len(label)) + label + b"\6"
            )
            if name != "Trace":
                self.data += struct.pack("<I", len(content))
                self.data += bytes(-len(self.data) % 4)
            self.data += content + b"\6"
        self.boundaries.append((len(self.data), self.count))

    def row_block(self, name, rows):
        content = struct.pack("<HHQQ", 20, self.compressed, rows[0].ticks, rows[-1].ticks)
        last = Row(0, 0, 0, 0, 0, 0, b"")
        for row in rows:
            content += self.packed(row, last) if self.compressed else self.plain(row)
            last = row
        self.count += len(rows) if name == "Event" else 0
        self.block(name, content)

    def plain(self, row):
        fields = (row.type | 1 << 31, row.sequence, row.thread, row.thread, 0, row.stack, row.ticks)
        body = struct.pack("<IIQQIIQ", *fields)
        body += struct.pack("<I", row.label) if self.version == 6 else bytes(32)
        body += struct.pack("<I", len(row.payload)) + row.payload
        body += bytes(-len(body) % 4 if self.version != 6 else 0)
        return struct.pack("<I", len(body)) + body

    def packed(self, row, last):
        skipped = (row.sequence - last.sequence - (row.type != 0)) % 2**32
        fields = [
            (1, row.type != last.type, varint(row.type)),
            (2, skipped or row.thread != last.thread, varint(skipped) + varint(row.thread) + b"\0"),
            (4, row.thread != last.thread, varint(row.thread)),
            (8, row.stack != last.stack, varint(row.stack)),
            (64, True, varint((row.ticks - last.ticks) % 2**64)),
            (16, row.label != last.label, varint(row.label)),
            (128, len(row.payload) != len(last.payload), varint(len(row.payload))),
        ]
        flags = sum(bit for bit, present, _ in fields if present)
        return (
            bytes([flags]) + b"".join(data for _, present, data in fields if present) + row.payload
        )

    def flush(self):
        if self.rows:
            self.row_block("Event", self.rows)
        self.rows = []

    def type_of(self, provider, event, name):
        if (provider, event) not in self.types:
            number = self.types[provider, event] = len(self.types) + 1
            if self.version == 6:
                row = varint(number) + utf8(provider) + varint(event) + utf8(name)
                self.block("Metadata", b"\0\0" + sized(row + b"\0\0" + sized(b"\x09\x01")))
            else:
                row = struct.pack("<I", number) + utf16(provider) + struct.pack("<I", event)
                row += utf16(name) + struct.pack("<QIII", 0, 1, 4, 0)
                row += struct.pack("<IBB", 1, 1, 0) if self.version == 5 else b""  # an opcode
                self.row_block("Metadata", [Row(0, 0, 0, 0, 0, 0, row)])
        return self.types[provider, event]

    def address(self, method):
        return self.methods.setdefault(method, 0x10000 + 0x100 * len(self.methods))

    def word(self, value):
        return value.to_bytes(self.pointer, "little")

    def stack_of(self, methods):
        if methods and tuple(methods) not in self.stacks:
            number = self.stacks[tuple(methods)] = len(self.stacks) + 1
            frames = b"".join(self.word(self.address(method) + 8) for method in reversed(methods))
            self.block("Stack", struct.pack("<III", number, 1, len(frames)) + frames)
        return self.stacks.get(tuple(methods), 0)

    def index_of(self, thread):
        return thread + 1000 if self.version == 6 else thread

    def introduce(self, thread, name=None, process=42):
        self.sequences[thread] = 0
        if self.version == 6:
            row = varint(self.index_of(thread)) + b"\2" + varint(process) + b"\3" + varint(thread)
            self.block("Thread", sized(row + (b"\1" + utf8(name) if name else b"")))

    def label(self, trace_id, span_id):
        self.labels += 1
        labels = b"\5" + utf8("key") + utf8("value") + b"\3" + trace_id + b"\x84" + span_id[::-1]
        self.block("Label", struct.pack("<II", self.labels, 1) + labels)
        return self.labels

    def event(self, provider, event, payload, thread=1, time=None, stack=(), name="", label=0):
        self.time = self.time if time is None else time
        if thread not in self.sequences:
            self.introduce(thread)
        self.sequences[thread] += 1
        ids = self.sequences[thread], self.index_of(thread), self.stack_of(stack)
        ticks = 5000 + self.time // TICK
        self.rows.append(Row(self.type_of(provider, event, name), *ids, ticks, label, payload))
        if len(self.rows) == 200:
            self.flush()

    def lose(self, thread, count):
        self.sequences[thread] += count

    def sequence_point(self):
        self.flush()
        content = struct.pack("<Q", 5000 + self.time // TICK) + bytes(4 if self.version == 6 else 0)
        content += struct.pack("<I", len(self.sequences))
        for thread, sequence in self.sequences.items():
            old = struct.pack("<QI", thread, sequence)
            content += (
                varint(self.index_of(thread)) + varint(sequence) if self.version == 6 else old
            )
        self.block("SP", content)
        self.stacks, self.labels = {}, 0

    def sample(self, thread, time, stack, running=True, label=0):
        self.event(SAMPLER, 0, struct.pack("<I", 1 + running), thread, time, stack, label=label)

    def weighted_sample(self, thread, time, stack, clock, weight):
        """As aotsym's agent writes them."""
        payload = struct.pack("<IIQ", 2, {"wall": 1, "cpu": 2}[clock], weight)
        self.event(SAMPLER, 0, payload, thread, time, stack)

    def throw(self, thread, type_name, stack):
        payload = utf16(type_name) + utf16("message") + self.word(0) + bytes(8)
        self.event(RUNTIME, 80, payload, thread, stack=stack)

    def allocate(self, thread, type_name, size, offset, stack):
        payload = bytes(6) + self.word(1) + utf16(type_name) + self.word(2)
        self.event(RUNTIME, 303, payload + struct.pack("<QQ", size, offset), thread, stack=stack)

    def name_thread(self, thread, name):
        self.event("AotSym", 3, struct.pack("<Q", thread) + utf16(name), name="ThreadName")

    def save(self, path, rundown=True):
        """Methods belong to no module, so their names are shown as they are."""
        for name, start in self.methods.items() if rundown else ():
            fields = struct.pack("<QQQIII", start, 7, start, 0x100, 0, 8)
            self.event(RUNDOWN, 144, fields + utf16("") + utf16(name) + utf16("") + b"\0\0")
        self.flush()
        path.write_bytes(self.data + (bytes(4) if self.version == 6 else b"\1"))
        return path
