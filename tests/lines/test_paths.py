"""Where the JIT makes one piece of code of several paths, nothing passes for a path not taken."""

import re

import pytest
from builds import Variant, repaired
from debuggers import debug, marked_line
from tools import aotsym, run

BUILDS = pytest.mark.parametrize("variant", [Variant("lines"), Variant("lines", 8)], ids=str)

# For each statement, a code that does not run it.
NOT_RUN = {"FIRST CASE": 4, "PICKED": 4, "SMALL": 4, "LARGE": 4, "TWIN": 4, "OTHER TWIN": 3}


def stops(kind, build, code, markers):
    """The markers on whose lines the program stops."""
    places = {marked_line(build.project, marker): marker for marker in markers}
    with debug(kind, build, arguments=[str(code)]) as d:
        for place in places:
            assert d.ask("break_at_line", *place)
        found = []
        while d.ask("resume"):
            line = d.frames(1)[0]["line"]
            found.append(places.get(("Paths.cs", line), line))
        return found


@BUILDS
@pytest.mark.parametrize("kind", ["gdb", "lldb"])
@pytest.mark.parametrize("code", [3, 4])
def test_a_statement_that_does_not_run_draws_no_stop(variant, kind, code):
    markers = [marker for marker, other in NOT_RUN.items() if other == code]
    assert stops(kind, repaired(variant), code, [*markers, "ALWAYS"]) == ["ALWAYS"]


@BUILDS
@pytest.mark.parametrize(("code", "other"), [(-1, "Night"), (-2, "Day")])
def test_folded_instances_show_no_frame_of_another(variant, code, other):
    build = repaired(variant)
    log = run(build.binary, code).stdout
    shown = aotsym("symbolize", build.binary, input=log).stdout
    assert re.search(rf"Split.*Paths.cs:line {marked_line(build.project, 'SPLIT')[1]}", shown)
    assert other not in shown
