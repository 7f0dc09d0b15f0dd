"""The rows of clr/facts.def, and symbol files in which some of them are renamed."""

import contextlib
import mmap
import re
from typing import NamedTuple

from tools import ROOT, run

MEMBERS = ("FIELD", "STATIC", "ENUMERATOR")
TABLE = (ROOT / "clr" / "facts.def").read_text()


class Fact(NamedTuple):
    id: str
    kind: str
    owner: str
    feature: str
    spellings: list[str]

    @property
    def words(self):
        """The part of each spelling that is a string of its own in the symbol file."""
        return {re.split(r"\.|::", spelling)[-1] for spelling in self.spellings}

    @property
    def is_required(self):
        return self.kind != "NAME" and not self.kind.endswith("_IF_USED")


def read_table():
    rows = re.findall(r"^CLR_FACT\((\w+), (\w+), (\w+), (\w+),([^)]*)\)", TABLE, re.M)
    return {r[0]: Fact(*r[:4], "".join(re.findall(r'"(.*?)"', r[4])).split("|")) for r in rows}


FACTS = read_table()
REPLACEMENTS = dict(re.findall(r"^CLR_REPLACED\((\w+), (\w+)\)", TABLE, re.M))


def required_for(*features):
    return [fact for fact in FACTS.values() if fact.is_required and fact.feature in features]


class Symbols:
    """A copy of a program whose symbol file is not compressed."""

    def __init__(self, build, folder):
        self.build = build.copy_to(folder)
        self.binary, self.path = self.build.binary, self.build.debug
        run("objcopy", "--decompress-debug-sections", build.debug, self.path)
        headers = run("readelf", "-SW", self.path).stdout
        rows = re.findall(r" \.(?:debug_str|strtab) +\w+ +\w+ (\w+) (\w+)", headers)
        self.tables = [(int(start, 16), int(start, 16) + int(size, 16)) for start, size in rows]

    def linked(self):
        """The build, with the CRC that gdb checks brought up to date."""
        link = ["--remove-section=.gnu_debuglink", f"--add-gnu-debuglink={self.path}"]
        run("objcopy", *link, self.binary)
        return self.build

    @contextlib.contextmanager
    def without(self, *facts):
        """Changes each name's first letter, since the linker lets a name share another's end."""
        with self.path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
            changed = {}
            for word in {word for fact in facts for word in fact.words}:
                text = word.replace("<>", "<") if word.find("<") > 0 else word + "\0"
                for start, end in self.tables:
                    while (start := data.find(text.encode(), start + 1, end)) > 0:
                        changed[start] = data[start]
            for place in changed:
                data[place] = ord("Z")
            try:
                yield
            finally:
                for place, byte in changed.items():
                    data[place] = byte


def names(text, fact):
    """Whether a message names the fact, or one that the same edit renames."""
    named = " ".join(re.findall(r"the symbols lack the runtime's (.*?), so .* unknown", text))
    return any(re.search(rf"{re.escape(word)}\b", named) for word in fact.words)
