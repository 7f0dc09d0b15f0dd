"""A symbol file's entries and line rows, as llvm-dwarfdump reads them."""

import re
from dataclasses import dataclass, field

from tools import run

ENTRY = re.compile(r"^0x([0-9a-f]+):( +)(DW_TAG_\w+)\n((?: .*\n)*)", re.M)
ATTRIBUTE = re.compile(r"DW_AT_(\w+)\t\((.*?)\)\n(?= *DW_AT_|$)", re.S)
ROW = re.compile(r"^0x(\w{16}) +(\d+) +(\d+) +(\d+) +\d+ +\d+ +\d+ (.*)$", re.M)


@dataclass(eq=False)
class Entry:
    offset: int
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def text(self, name):
        """The string in an attribute, which for a reference is the name of what it refers to."""
        found = re.search(r'"(.*)"', self.attributes.get(name, ""), re.S)
        return found[1] if found else None

    def number(self, name):
        return int(self.attributes[name].split()[0], 0) if name in self.attributes else None

    @property
    def start(self):
        """The address of a function or label, or None."""
        if "ranges" in self.attributes and self.tag == "subprogram":
            return int(re.search(r"\[(0x\w+)", self.attributes["ranges"])[1], 0)
        return self.number("low_pc")

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def is_managed(self):
        return (self.text("producer") or "").startswith("NetRuntime")


def units(path):
    roots, open_entries = [], []
    text = run("llvm-dwarfdump-19", "--debug-info", "--debug-types", path, code=None).stdout
    for offset, indent, tag, attributes in ENTRY.findall(text):
        entry = Entry(int(offset, 16), tag[7:], dict(ATTRIBUTE.findall(attributes)))
        del open_entries[len(indent) // 2 :]
        (open_entries[-1].children if open_entries else roots).append(entry)
        open_entries.append(entry)
    return roots


def sequences(path):
    """For each line table by offset, its sequences as lists of (address, file, line, column)."""
    tables = {}
    text = run("llvm-dwarfdump-19", "--debug-line", path).stdout
    for table in text.split("debug_line[")[1:]:
        names = dict(re.findall(r'file_names\[ *(\d+)\]:\n +name: "(?:.*/)?(.*)"', table))
        found, rows = tables.setdefault(int(table[:10], 16), []), []
        for address, line, column, file, flags in ROW.findall(table):
            if "end_sequence" in flags:
                found.append(rows)
                rows = []
            else:
                rows.append((int(address, 16), names.get(file), int(line), int(column)))
    return tables


def code_bounds(path):
    """The lowest and the highest address of code."""
    text = run("readelf", "--sections", "--wide", path).stdout
    found = re.findall(r" (\w{16}) \w+ (\w+) \w+ +AX ", text)
    return min(int(a, 16) for a, _ in found), max(int(a, 16) + int(n, 16) for a, n in found)
