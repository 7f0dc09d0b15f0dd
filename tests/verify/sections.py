"""aotsym's own sections, written for the specimen from their descriptions in docs/."""

import hashlib
import json
import re
import zlib
from dataclasses import dataclass, field

from tools import run

METHOD, HANDLER, FUNCTION = 0, 1, 3
STT_COMMON = 5


def add_bytes(specimen, section, data):
    specimen.append(f'{section}, "", @progbits', "\n".join(f".byte {byte}" for byte in data))


def set_symbol_type(binary, name, kind):
    """Of a local symbol. The assembler cannot give every type to one in code."""
    listing = run("readelf", "--wide", "--sections", "--symbols", binary).stdout
    table = int(re.search(r"\.symtab +SYMTAB +\w+ (\w+)", listing)[1], 16)
    index = int(re.search(rf"(\d+): .* {name}$", listing, re.MULTILINE)[1])
    data = bytearray(binary.read_bytes())
    data[table + 24 * index + 4] = kind  # st_info
    binary.write_bytes(data)


def digest_of(text):
    return "sha256:" + hashlib.sha256(text).hexdigest()


def add_source_link(specimen, documents, files, **members):
    """A file's `text` is embedded."""
    embedded = b""
    for facts in files.values():
        if (text := facts.pop("text", None)) is not None:
            packed = zlib.compress(text, wbits=-15)
            place = {"offset": len(embedded), "size": len(packed), "inflatedSize": len(text)}
            facts["embedded"] = place
            embedded += packed
    root = {"documents": documents, "format": 1, "files": files} | members
    add_bytes(specimen, ".debug.aotsym.sourcelink", json.dumps(root).encode())
    add_bytes(specimen, ".debug.aotsym.embedded", embedded)


@dataclass
class Code:
    start: str
    end: str
    name: str
    kind: int = METHOD


def sequence(start, entries):
    """Of one block."""
    return [f".long {len(entries)}, {start}, 12", *entries]


def text_list(texts):
    offsets = [4 * (len(texts) + 2)]
    for text in texts:
        offsets.append(offsets[-1] + len(text))
    return [
        f".long {len(texts)}, {', '.join(map(str, offsets))}",
        *(f".byte {', '.join(map(str, text))}" for text in texts),
    ]


def add_parts(specimen, section, magic, parts):
    lines = [f'.ascii "{magic}"; .short 1, {len(parts)}']
    lines += [f".long .L{magic}{i + 1}-.L{magic}{i}" for i in range(len(parts))]
    for i, part in enumerate([*parts, []]):
        lines += [f".L{magic}{i}:", *part]
    specimen.append(f'{section}, "", @progbits', "\n".join(lines))


@dataclass
class NameTable:
    """As it stands, it agrees with the specimen's DWARF."""

    magic: str = "AOTN"
    file: str = "Order.cs"
    code: list = field(
        default_factory=lambda: [
            Code("Add", "Handler", "Shop.Order.Add"),
            Code("Handler", "Ping", "Shop.Order.Add", HANDLER),
            Code("Ping", ".Lmore", "Shop.Order.Ping"),
        ]
    )
    rows: list = field(
        default_factory=lambda: [
            ("Add", 10),
            (".Lbody", 11),
            (".Lback", 12),
            ("Handler", 14),
            ("Ping", 0),
        ]
    )

    def add_filler(self, specimen, is_method):
        """Lists one more function, which the DWARF does not have."""
        specimen.edit(".Lend:", ".Lend: ret; .Lfiller_end:")
        self.code.append(Code(".Lend", ".Lfiller_end", "filler", METHOD if is_method else FUNCTION))

    def add_to(self, specimen):
        code, names, lines = [], [], []
        before = Code("Add", "Add", "")
        for i, item in enumerate(self.code):
            gap = f"({item.start}-{before.end})*16+{item.kind}"
            code.append(f".uleb128 {gap}, {item.end}-{item.start}")
            names.append(f".uleb128 2, {len(before.name)}, {i}")  # one word, for the last name
            before = item
        words = text_list([item.name.encode() for item in self.code])
        parts = [[], sequence("Add", code), sequence(0, names), [], [], words]
        add_parts(specimen, ".aotsym.names", self.magic, parts)

        last_label, last_line = "Add", 0
        for label, line in self.rows:
            lines.append(f".uleb128 ({label}-{last_label})*8+{int(not line)}")
            lines[-1] += f"; .sleb128 {line - last_line}" if line else ""
            last_label, last_line = label, line or last_line
        files = text_list([self.file.encode() + b"\0"])
        add_parts(specimen, ".aotsym.lines", "AOTL", [sequence("Add", lines), files])
