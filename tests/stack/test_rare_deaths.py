"""Deaths of tests/programs/doomed, which is also linked in the less usual ways."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from builds import PROGRAMS, Variant, repaired
from debuggers import marked_line
from stack.parked import report
from stack.puppet import wait_until
from tools import aotsym, run

NEWEST = Variant("doomed", 10)
UNUSUAL = ("StripSymbols=false", "PositionIndependentExecutable=false", "LinkerFlavor=lld")
UNUSUAL += ("CppCompilerAndLinker=clang-14", "ServerGarbageCollection=true")

variants = pytest.mark.parametrize(
    "variant",
    [
        pytest.param(Variant("doomed", 8), id="8"),
        pytest.param(NEWEST, id="10"),
        pytest.param(
            Variant("doomed", 10, properties=UNUSUAL), id="unusual", marks=pytest.mark.slow
        ),
    ],
)


def die(variant, how, folder):
    """The arguments for `aotsym stack`."""
    binary = repaired(variant).binary
    limits = ["prlimit", "--core=unlimited", f"--stack={8 << 20}"]
    run(*limits, binary, how, cwd=folder, code=None, env={"DOTNET_GCHeapHardLimit": "4000000"})
    return binary, next(folder.glob("core*"))


@variants
@pytest.mark.parametrize("how", ["BARRIER", "DISPATCH", "AFTERCALL", "THROWN"])
def test_the_line_of_a_null_reference(variant, how, tmp_path):
    first = report(*die(variant, how, tmp_path))["death"]["exception"]["frames"][0]
    assert first["name"].upper() == f"DOOMED.{how}"
    assert first["line"] == marked_line(repaired(variant).project, how)[1]


@pytest.mark.slow
@variants
def test_the_main_thread_overflows(variant, tmp_path):
    text = aotsym("stack", *die(variant, "recurse", tmp_path)).stdout
    assert text.startswith("The process died of a stack overflow")
    assert "at Doomed.Main" in text and len(text.splitlines()) < 30


@pytest.mark.slow
@variants
def test_an_async_void_method_throws(variant, tmp_path):
    death = report(*die(variant, "fire", tmp_path))["death"]
    assert (death["cause"], death["exception"]["type"]) == ("unhandledException", "Trouble<int>")
    assert death["exception"]["message"] == "x" * 16384 + "..."


@pytest.mark.slow
@variants
def test_memory_runs_out(variant, tmp_path):
    death = report(*die(variant, "memory", tmp_path))["death"]
    assert death["cause"] == "unhandledException"
    assert death["exception"]["type"] == "System.OutOfMemoryException"


@pytest.mark.slow
@variants
def test_a_crowd_at_one_lock(variant, tmp_path):
    arguments = die(variant, "crowd", tmp_path)
    document = report(*arguments)
    death = document["death"]
    assert (death["message"], death["exception"]["message"]) == ("a\ufffdb", "c\ufffdd\ufffd")
    owners = [thread["wait"]["owner"] for thread in document["threads"] if thread["wait"]]
    assert owners == [document["pid"]] * 300
    assert " and 292 more, waiting for the lock on object " in aotsym("stack", *arguments).stdout


def c_line(marker):
    lines = (PROGRAMS / "doomed" / "scale.c").read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {marker}"))


@variants
def test_a_crash_in_a_static_c_function_has_its_name_and_line(variant, tmp_path):
    arguments, project = die(variant, "linked", tmp_path), repaired(variant).project
    document = report(*arguments)
    (thread,) = (t for t in document["threads"] if t["id"] == document["death"]["thread"])
    assert [(f["name"], f["kind"], f["file"], f["line"]) for f in thread["frames"][:4]] == [
        ("read_pan", "native", f"{project}/scale.c", c_line("READPAN")),
        ("subtract_tare", "native", f"{project}/scale.c", c_line("TARE")),
        ("scale_weigh", "native", f"{project}/scale.c", c_line("WEIGH")),
        ("Doomed.Weigh", "method", f"{project}/Program.cs", marked_line(project, "CALLC")[1]),
    ]
    headline, place = aotsym("stack", *arguments).stdout.splitlines()[:2]
    assert "SIGSEGV at address 0x10" in headline
    assert place == f"    at read_pan in {project}/scale.c:{c_line('READPAN')}"
    # The name table has it too, for logs and profiles.
    named = aotsym("symbolize", repaired(variant).binary, thread["frames"][0]["offset"]).stdout
    assert "read_pan" in named


@variants
def test_a_wild_write_has_its_line(variant, tmp_path):
    text = aotsym("stack", *die(variant, "wild", tmp_path)).stdout
    line = marked_line(repaired(variant).project, "WILD")[1]
    assert "Access Violation" in text.splitlines()[0]
    assert re.search(rf"at Doomed.WriteWildly in \S+:{line}\n", text)


@variants
def test_an_overridden_message_is_the_one_that_the_runtime_printed(variant, tmp_path):
    printed = run(repaired(variant).binary, "overridden", code=None, cwd=tmp_path).stderr
    for old in tmp_path.iterdir():
        old.unlink()
    text = aotsym("stack", *die(variant, "overridden", tmp_path)).stdout
    assert re.search("Refusal: .*\n", printed)[0] in text
    assert "Caused by System.ArgumentException: too light\n" in text


def test_an_overridden_message_that_nobody_ran_is_marked(tmp_path):
    document = report(*die(NEWEST, "handling", tmp_path))
    (exception,) = (thread["exception"] for thread in document["threads"] if thread["exception"])
    assert (exception["message"], exception["messageNotRun"]) == ("as given", True)
    assert document["death"]["message"] == "x" * 1024 + "..."  # the runtime keeps no more


def test_a_process_whose_first_thread_has_ended():
    with subprocess.Popen([repaired(NEWEST).binary, "orphan"], stdin=subprocess.PIPE) as process:
        status = Path(f"/proc/{process.pid}/status")
        try:
            wait_until(lambda: "(zombie)" in status.read_text(), "the first thread ends")
            assert '"survivor"' in aotsym("stack", "-p", process.pid).stdout
            assert "  string\n" in aotsym("heap", "-p", process.pid, "--counts").stdout
        finally:
            process.kill()


@pytest.mark.parametrize("is_new", [True, False], ids=["new", "parent"])
def test_the_threads_that_come_out_of_clone(is_new, tmp_path):
    binary, core = repaired(NEWEST).binary, tmp_path / "core"
    stop = f"break *$pc if $rax {'==' if is_new else '>'} 0"
    commands = ["catch syscall clone clone3", "run orphan", "delete", stop, "continue"]
    commands += ["thread", f"gcore {core}"]
    words = [word for command in commands for word in ("-ex", command)]
    env = {"DOTNET_GCHeapHardLimit": "4000000", "MALLOC_ARENA_MAX": "1"}
    said = run("gdb", "-nx", "-batch", "--readnever", *words, binary, env=env).stdout
    stopped = int(re.search(r"Current thread is .*LWP (\d+)", said)[1])
    (thread,) = (t for t in report(binary, core)["threads"] if t["id"] == stopped)
    names = [frame["name"] for frame in thread["frames"]]
    assert thread["complete"]
    assert len(names) == 1 if is_new else "pthread_create" in names


def test_a_damaged_symbol_file_beside_a_traced_program_is_named(tmp_path):
    """A traced program has the table of names in it, and falls back on that."""
    build = repaired(NEWEST).copy_to(tmp_path)
    _, core = die(NEWEST, "linked", tmp_path)
    table = tmp_path / "table"
    run("objcopy", f"--dump-section=.aotsym.names={table}", build.debug, tmp_path / "unused")
    run("objcopy", f"--add-section=.aotsym.names={table}", build.binary)
    shutil.copy(repaired(Variant("doomed", 8)).debug, build.debug)
    cause = "doomed.dbg: belongs to another build"
    assert cause in aotsym("stack", build.binary, core).stderr
    assert cause in aotsym("symbolize", build.binary, input="at A.B() + 0x5", code=1).stderr
    assert cause in aotsym("heap", build.binary, core, code=2).stderr
