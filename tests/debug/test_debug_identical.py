"""`dotnet stack` prints what `aotsym stack` does, in both debuggers."""

import re

import pytest
from builds import repaired
from debug.exhibits import NEWEST, USUAL, assert_calm
from debuggers import debug
from stack.parked import NET11_ASYNC, OLDEST, Frame, assert_identical, running, variants
from tools import aotsym

kinds = pytest.mark.parametrize(
    "kind", [*USUAL, *(pytest.param(kind, marks=pytest.mark.slow) for kind in NEWEST)]
)


def frames_of(text):
    found = re.findall(r"^ +at (.*?)(?: \[[a-z ]+\])?(?: in .*?(?::(\d+))?)?$", text, re.M)
    return [Frame(name, int(line) if line else None) for name, line in found]


@variants
@kinds
def test_the_same_text_live_and_from_a_core(kind, variant, tmp_path):
    build = repaired(variant)
    with running(build, tmp_path) as parked:
        threads, core = parked.threads(), parked.gcore()
        parked.settle()
        expected = aotsym("stack", "-p", parked.pid).stdout.strip()
        parked.settle()
        with debug(kind, build, extension=True, pid=parked.pid) as d:
            assert d.dotnet("stack --all") == expected
            stacks = {}
            for thread in threads.values():
                d.ask("select_thread", thread["id"])
                stacks[thread["id"]] = frames_of(d.dotnet("stack --plumbing"))
            assert_identical(threads, stacks)
            assert_calm(d)
        assert parked.ask("ping") == "pong"

    with debug(kind, build, extension=True, core=core) as d:
        assert d.dotnet("stack --all") == aotsym("stack", build.binary, core).stdout.strip()
        assert_calm(d)


@kinds
@pytest.mark.parametrize(
    ("variant", "how", "part"),
    [(OLDEST, "unhandled", "Caused by"), (NET11_ASYNC, "awaited", "Deaths.OrderAsync in ")],
    ids=["unhandled", "awaited"],
)
def test_a_post_mortem(kind, variant, how, part, tmp_path):
    build = repaired(variant)
    with running(build, tmp_path) as parked:
        core = parked.die(how)
    report = aotsym("stack", build.binary, core).stdout.strip()
    with debug(kind, build, extension=True, core=core) as d:
        assert d.dotnet("stack --all") == report
        exception = d.dotnet("exception")
        assert part in exception and exception in report
        assert_calm(d)
