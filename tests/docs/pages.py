"""Reads the manual: its blocks of code, its headings and its links.

A block in `sh` or `console` is run by the tests, unless the line before it is one of these:

    <!-- run by tests/FOLDER/FILE.py::TEST -->
    <!-- not run: REASON -->
"""

import re
from dataclasses import dataclass
from pathlib import Path

from tools import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^(?:<!-- (.*?) -->\n)?```(\w*)\n((?:.*\n)*?)```$", re.M)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    mark: str | None
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    @property
    def is_commands(self):
        return self.language in ("sh", "console")

    @property
    def commands(self):
        """Each shell command, with what is then typed into the debugger that it starts."""
        text = self.text.replace("\\\n", "")
        if self.language == "sh":
            return [(line, []) for line in text.splitlines() if line.strip() and line[0] != "#"]
        found = []
        for prompt, line in re.findall(r"^(\$|\(gdb\)|\(lldb\)) (.*?)(?: +# .*)?$", text, re.M):
            if prompt == "$":
                found.append((line, []))
            else:
                found[-1][1].append(line)
        return found

    @property
    def output(self):
        return [
            line for line in self.text.splitlines() if not re.match(r"\$ |\((gdb|lldb)\) ", line)
        ]


def blocks(page):
    text = page.read_text()
    return [
        Block(page, text.count("\n", 0, found.start(3)), *found.groups())
        for found in FENCED.finditer(text)
    ]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
