"""Deaths of tests/programs/doomed, which is also linked in the less usual ways."""

import pytest
from builds import Variant, repaired
from debuggers import marked_line
from stack.parked import report
from tools import aotsym, run

UNUSUAL = ("StripSymbols=false", "PositionIndependentExecutable=false", "LinkerFlavor=lld")
UNUSUAL += ("CppCompilerAndLinker=clang-14", "ServerGarbageCollection=true")
VARIANTS = [Variant("doomed", 8), Variant("doomed", 10, properties=UNUSUAL)]

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("variant", VARIANTS, ids=["8", "10"])]


def die(variant, how, folder):
    """The arguments for `aotsym stack`."""
    binary = repaired(variant).binary
    limits = ["prlimit", "--core=unlimited", f"--stack={8 << 20}"]
    run(*limits, binary, how, cwd=folder, code=None, env={"DOTNET_GCHeapHardLimit": "4000000"})
    return binary, next(folder.glob("core*"))


@pytest.mark.parametrize("how", ["BARRIER", "DISPATCH", "AFTERCALL", "THROWN"])
def test_the_line_of_a_null_reference(variant, how, tmp_path):
    first = report(*die(variant, how, tmp_path))["death"]["exception"]["frames"][0]
    assert first["name"].upper() == f"DOOMED.{how}"
    assert first["line"] == marked_line(repaired(variant).project, how)[1]


def test_the_main_thread_overflows(variant, tmp_path):
    text = aotsym("stack", *die(variant, "recurse", tmp_path)).stdout
    assert text.startswith("The process died of a stack overflow")
    assert "at Doomed.Main" in text and len(text.splitlines()) < 30


def test_an_async_void_method_throws(variant, tmp_path):
    death = report(*die(variant, "fire", tmp_path))["death"]
    assert (death["cause"], death["exception"]["type"]) == ("unhandledException", "Trouble<int>")
    assert death["exception"]["message"] == "x" * 16384 + "..."


def test_memory_runs_out(variant, tmp_path):
    death = report(*die(variant, "memory", tmp_path))["death"]
    assert death["cause"] == "unhandledException"
    assert death["exception"]["type"] == "System.OutOfMemoryException"


def test_a_crowd_at_one_lock(variant, tmp_path):
    arguments = die(variant, "crowd", tmp_path)
    document = report(*arguments)
    death = document["death"]
    assert (death["message"], death["exception"]["message"]) == ("a\ufffdb", "c\ufffdd\ufffd")
    owners = [thread["wait"]["owner"] for thread in document["threads"] if thread["wait"]]
    assert owners == [document["pid"]] * 300
    assert " and 292 more, waiting for the lock on object " in aotsym("stack", *arguments).stdout
