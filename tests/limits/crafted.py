"""Writes small files that ask for much."""

import struct
import zlib

from capped import MIB
from tools import run

SHF_COMPRESSED = 0x800


def deflated_zeros(mebibytes):
    """Raw deflate data. After a full flush the same input gives the same bytes, so one will do."""
    deflater = zlib.compressobj(9, wbits=-15)
    block = deflater.compress(bytes(MIB)) + deflater.flush(zlib.Z_FULL_FLUSH)
    return block * mebibytes + deflater.flush()


def compressed_zeros(mebibytes):
    """The contents of an ELF section with SHF_COMPRESSED."""
    adler = struct.pack(">HH", mebibytes * MIB % 65521, 1)
    header = struct.pack("<IIQQ", 1, 0, mebibytes * MIB, 1)
    return header + b"\x78\xda" + deflated_zeros(mebibytes) + adler


def add_section(path, name, contents, flags=0, copies=1):
    """Each copy is one more header for the same bytes."""
    data = bytearray(path.read_bytes())
    table, count, names_index = struct.unpack_from("<Q12xHH", data, 40)
    headers = data[table : table + 64 * count]
    start, size = struct.unpack_from("<QQ", headers, 64 * names_index + 24)
    names = data[start : start + size] + name.encode() + b"\0"
    struct.pack_into("<QQ", headers, 64 * names_index + 24, len(data), len(names))
    data += names
    data += bytes(-len(data) % 8)
    header = struct.pack("<IIQQQQIIQQ", size, 1, flags, 0, len(data), len(contents), 0, 0, 1, 0)
    data += contents + bytes(-len(contents) % 8)
    struct.pack_into("<Q", data, 40, len(data))
    struct.pack_into("<H", data, 60, count + copies)
    path.write_bytes(data + headers + header * copies)
    return path


PROGRAM = """
.section __managedcode, "ax"
.globl _start
_start: ret

.section .debug_abbrev
.uleb128 1, 0x11, 1, 0x25, 0x08, 0x10, 0x17, 0, 0  # a unit: producer, line table
.uleb128 2, 0x39, 1, 0, 0                          # a namespace
.uleb128 3, 0x0f, 0, 0x49, 0x13, 0, 0              # a pointer type: its target
.uleb128 4, 0x3b, 0, 0, 0                          # void
.byte 0

.macro unit producer
0: .long 9f - 0b - 4
.short 4
.long 0
.byte 8, 1
.asciz "\\producer"
.long 0
.endm

.section .debug_info
.rept {libraries}
unit NetRuntime
.rept {pointers}
.byte 3
.long . + 4 - 0b
.endr
.byte 4, 0
9:
.endr
unit cc
.fill {namespaces}, 1, 2
.fill {namespaces} + 1, 1, 0
9:

.section .debug_line
.long 9f - . - 4
.short 4
.long 9f - . - 4
.byte 1, 1, 1, -5, 14, 1, 0, 0
9:
"""


def program(folder, pointers=0, namespaces=0, libraries=1):
    """The least that passes for NativeAOT output. Its managed unit has a pointer to a pointer and
    so on, and its native unit has a namespace in a namespace and so on."""
    source = PROGRAM.format(pointers=pointers, namespaces=namespaces, libraries=libraries)
    run("gcc", "-nostdlib", "-static", "-x", "assembler", "-", "-o", folder / "app", input=source)
    return folder / "app"


def compressed_number(value):
    return bytes([value]) if value < 0x80 else struct.pack(">I", 0xC0000000 | value)


class PortablePdb:
    """Its heaps have wide indexes, and it has fewer than 2,048 documents if it embeds any."""

    EMBEDDED_SOURCE = bytes.fromhex("1b578a0e26696e46b4ad8ab04611f5fe")
    SOURCE_LINK = bytes.fromhex("560511cc91a0384d9fec25ab9a351a6a")

    def __init__(self):
        self.blobs, self.documents, self.custom = bytearray(1), [], []
        links = self.blob(b'{"documents": {"/linked/*": "https://host.invalid/*"}}')
        self.custom.append((1 << 5 | 7, 2, links))

    def blob(self, data):
        self.blobs += compressed_number(len(data)) + data
        return len(self.blobs) - len(data) - len(compressed_number(len(data)))

    def name(self, parts):
        return self.blob(b"/" + b"".join(map(compressed_number, [0, *parts])))

    def document(self, name, embedded=None):
        self.documents.append(struct.pack("<I12x", name))
        if embedded:
            self.custom.append((len(self.documents) << 5 | 22, 1, embedded))

    def save(self, path):
        custom = struct.Struct("<HII" if len(self.documents) < 2048 else "<III")
        tables = struct.pack("<6xBxQQ", 7, 1 << 0x30 | 1 << 0x37, 0)
        tables += struct.pack("<II", len(self.documents), len(self.custom))
        tables += b"".join([*self.documents, *(custom.pack(*row) for row in self.custom)])
        guids = self.EMBEDDED_SOURCE + self.SOURCE_LINK
        streams = {b"#Pdb": bytes(32), b"#GUID": guids, b"#Blob": self.blobs, b"#~": tables}
        data, position = b"BSJB" + struct.pack("<14xH", len(streams)), 100
        for name, contents in streams.items():
            data += struct.pack("<II", position, len(contents)) + name + bytes(4 - len(name) % 4)
            position += len(contents)
        path.write_bytes(data.ljust(100, b"\0") + b"".join(streams.values()))
        return path
