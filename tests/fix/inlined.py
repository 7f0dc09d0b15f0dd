"""The builds of tests/programs/inlined, and the frames that its source says a stack must have."""

import pytest
from builds import Variant
from debuggers import marked_line

USUAL = Variant("inlined")
OTHERS = [*(Variant("inlined", net) for net in (8, 9, 11)), Variant("inlined", arch="arm64")]

sessions = pytest.mark.parametrize(
    ("kind", "variant"),
    [
        *((kind, USUAL) for kind in ("gdb", "gdb18", "lldb", "lldb21")),
        *(pytest.param(k, v, marks=pytest.mark.slow) for v in OTHERS for k in ("gdb", "lldb")),
    ],
    ids=str,
)


def frames(d, *places):
    """Each place is a method and the marker of a line."""
    return [(f"Shop.{name}", marked_line(d.build.project, marker)[1]) for name, marker in places]


def stack(d, first=0):
    """As far as Main, which is left out."""
    found = [(frame["name"], frame["line"]) for frame in d.frames()]
    return found[first : [name for name, _ in found].index("Shop.Program.Main")]
