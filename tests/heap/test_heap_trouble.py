"""A busy process, a stop in a collection, and cores that are cut short or damaged."""

import contextlib
import os
import pty
import random
import re
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from builds import Variant, repaired
from debuggers import debug
from heap.leaky import MAIN, Core, littered, parts, routes, rows, running, setups, types
from tools import AOTSYM, AOTSYM_SANITIZED, run


@setups
def test_a_process_that_collects_all_the_time_is_read_between_collections(setup):
    with running(setup) as leaky:
        leaky.ask("churn 2")
        for _ in range(8):
            text = leaky.heap("--top", "all", code=None)
            found = types(text)
            assert "garbage collection" not in text
            assert [found[f"Leaky.{name}"].alive for name in ("Order", "Link")] == [1234, 100_000]
        assert leaky.ask("subscribe 1") == "done"


def test_a_process_in_another_pid_namespace_keeps_its_stack_roots():
    with running(MAIN, launcher=["unshare", "--map-root-user", "--pid", "--kill-child"]) as leaky:
        leaky.pid = int(Path(f"/proc/{leaky.pid}/task/{leaky.pid}/children").read_text())
        ((root, _),) = routes(leaky.heap("--why", "ByStack"))
        thread = re.match(r"stack of thread (\d+) .* in Leaky.Holders.Park", root)[1]
        assert Path(f"/proc/{leaky.pid}/task/{thread}").exists()


def into_collection(leaky, setup):
    """The gdb commands that start a collection, and stop in it while objects are marked."""
    function = f"{'SVR' if setup.is_server else 'WKS'}::gc_heap::plan_phase(int)"
    send = f"shell echo collect > /proc/{leaky.pid}/fd/0"
    return ["handle SIG34 nostop noprint", f"break '{function}'", send, "continue"]


@setups
def test_a_core_from_the_middle_of_a_collection_says_so(setup, tmp_path):
    with running(setup) as leaky:
        core = leaky.gcore(tmp_path / "core", *into_collection(leaky, setup))
    text = core.heap("--top", "all", code=1)
    core.path.unlink()
    assert text.startswith("Incomplete: the program stopped in the middle of a garbage collection")
    assert types(text)["Leaky.Order"].alive == 1234


def test_a_process_in_a_collection_is_waited_for_with_progress():
    with running(MAIN) as leaky:
        # Sent to the process, the signal could wait for another thread while this one finishes.
        stop = f"ctypes.CDLL(None).tgkill(*gdb.selected_thread().ptid[:2], {signal.SIGSTOP:d})"
        leaky.gdb(*into_collection(leaky, MAIN), f"python import ctypes; {stop}")
        screen, terminal = pty.openpty()
        command = [AOTSYM, "heap", "-p", str(leaky.pid)]
        streams = {"stdout": subprocess.PIPE, "stderr": terminal, "text": True}
        with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **streams) as heap:
            os.close(terminal)
            shown = os.read(screen, 1000)
            leaky.process.send_signal(signal.SIGCONT)
            text = heap.communicate(timeout=120)[0]
        os.close(screen)
        assert shown.startswith(b"\raotsym: waiting for a collection to end")
        assert heap.returncode == 0 and types(text)["Leaky.Link"].alive == 100_000
        assert run(*command).stderr == ""


@setups
def test_types_without_csharp_names_are_no_damage(setup):
    core = littered(setup)
    whole = core.heap("--top", "all")
    plain = core._replace(program=repaired(setup.variant, inputs=False).binary)
    text = plain.heap("--top", "all")
    assert parts(text) == parts(whole)
    (built,) = (
        row for name, row in types(whole).items() if re.fullmatch(r"Leaky.Wrapper<[\w.]+>", name)
    )
    assert types(text)["leaky_Leaky_Wrapper_1<...>"] == built


# Leaves room for the last packets, which lldb keeps, but neither for the heap nor for its graph.
CONFINING = """
import resource
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (100 << 20), resource.RLIM_INFINITY))
"""


@pytest.mark.parametrize("kind", ["gdb", "lldb"])
def test_a_debugger_outlives_a_heap_that_is_too_large_for_its_memory(kind):
    with running(MAIN, env={"DOTNET_GCHeapHardLimit": "0x40000000"}) as leaky:
        leaky.ask("fill 4000000")
        leaky.settle()
        with debug(
            kind, leaky.build, extension=True, pid=leaky.pid, env={"MALLOC_ARENA_MAX": "1"}
        ) as d:
            d.dotnet("threads")
            d.command(f"{'python' if d.is_gdb else 'script'} exec({CONFINING!r})")
            assert d.dotnet("heap").startswith("error: memory ran out")
            assert rows(d.dotnet("heap --counts"), 2)["Leaky.Bulk.Branch"][0] == 2_000_000
            assert d.is_gdb or "false" in d.command(
                "settings show target.process.disable-memory-cache"
            )


# Does to the debugger's child what the kernel does when a container's memory is used up.
KILLING = """
import os, pathlib, signal
from aotsym_gdb.host import GdbHost
def read(host, address, size, read=GdbHost.read):
    for child in pathlib.Path("/proc/thread-self/children").read_text().split():
        print("score", pathlib.Path(f"/proc/{child}/oom_score_adj").read_text())
        os.kill(int(child), signal.SIGKILL)
    return read(host, address, size)
GdbHost.read = read
try:
    gdb.execute("dotnet heap")
except gdb.error as error:
    print(error)
GdbHost.read = read.__defaults__[0]
"""


def test_the_kernel_is_told_to_kill_the_report_and_not_the_debugger():
    core = littered(MAIN)
    with debug("gdb", repaired(MAIN.variant), extension=True, core=core.path) as d:
        d.dotnet("threads")
        said = d.command(f"python exec({KILLING!r})")
        assert "score 1000" in said and "memory ran out" in said
        assert types(d.dotnet("heap"))["Leaky.Link"].alive == 100_000


HOSTING = """
import ctypes, sys
for path in sys.argv[1:]:
    ctypes.CDLL(path).meter_spread(1, 2)
print(flush=True)
sys.stdin.read()
"""


def test_the_heap_of_a_second_library_is_said_to_be_left_out(tmp_path):
    build = repaired(Variant("library", net=9))
    paths = [build.binary, build.copy_to(tmp_path).binary]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOSTING, *paths], **pipes) as host:
        host.stdout.readline()
        warning = run(AOTSYM, "heap", "-p", host.pid).stderr
    assert "has one of its own" in warning and all(str(path) in warning for path in paths)


def segments(core):
    """The address, offset and size of each piece of memory in a core."""
    with open(core, "rb") as file:
        table, count = struct.unpack("<32xQ16xH6x", file.read(64))
        file.seek(table)
        headers = [struct.unpack("<I4xQQ8xQ16x", file.read(56)) for _ in range(count)]
    return [(address, offset, size) for kind, offset, address, size in headers if kind == 1]


def offset_of(core, address):
    return next(o + address - a for a, o, size in segments(core) if 0 <= address - a < size)


def addresses(core, name):
    return sorted(
        int(a, 16) for a in re.findall(r"^0x\w+", core.heap("--type", name, "--top", "all"), re.M)
    )


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    core = littered(MAIN)
    path = tmp_path_factory.mktemp("damaged") / "core"
    run("cp", "--sparse=always", core.path, path)
    yield Core(core.program, path)
    shutil.rmtree(path.parent)


@contextlib.contextmanager
def changed(core, changes):
    """Overwrites memory in a core for a while. `changes` are bytes by address."""
    with open(core.path, "r+b", buffering=0) as file:
        places = {offset_of(core.path, address): data for address, data in changes.items()}
        before = {
            place: os.pread(file.fileno(), len(data), place) for place, data in places.items()
        }
        for place, data in places.items():
            os.pwrite(file.fileno(), data, place)
        try:
            yield
        finally:
            for place, data in before.items():
                os.pwrite(file.fileno(), data, place)


@pytest.mark.parametrize("filler", [b"\0", b"\x55"])
def test_damage_costs_only_the_objects_that_it_hits(copy, filler):
    orders = addresses(copy, "Order")
    first = next(a for i, a in enumerate(orders[100:], 100) if orders[i + 11] - a == 11 * 48)
    with changed(copy, {first: filler * 480}):
        text = copy.heap("--top", "all", code=1)
        why = copy.heap("--why", "Subscriber", code=1)
    assert "480 bytes of the heap are damaged" in text and f"in 1 place from {first:#x}" in text
    assert "no object is at the end of 10 references" in text
    assert types(text)["Leaky.Order"].alive == 1224 and types(text)["Leaky.Link"].alive == 100_000
    assert routes(why)[0][0] == "static Leaky.Ticker.Ticked"


def test_a_length_beyond_the_region_is_damage(copy):
    (slots,) = addresses(copy, "Slot[]")
    with changed(copy, {slots + 8: struct.pack("<I", 2_000_000_000)}):
        text = copy.heap("--top", "all", code=1)
    assert f"from {slots:#x}" in text and "Slot[]" not in types(text)


@pytest.mark.parametrize("limit", [1 << 46, 2**64 - 1])
def test_an_allocation_context_beyond_its_region_is_damage(copy, limit):
    thread = "$thread = g_pTheRuntimeInstance->m_pThreadStore->m_ThreadList.m_pHead"
    script = copy.path.with_name("contexts.gdb")
    script.write_text(
        f"set {thread}\nwhile $thread\n"
        "x/2gx &$thread->m_eeAllocContext.m_rgbAllocContextBuffer\n"
        "set $thread = $thread->m_pNext\nend\n"
    )
    listing = run("gdb", "-nx", "-batch", "-x", script, *copy).stdout
    contexts = [
        [int(n, 16) for n in row]
        for row in re.findall(r"^(0x\w+):\s+(\w+)\s+(\w+)$", listing, re.M)
    ]
    place, start, _ = min((row for row in contexts if row[1]), key=lambda row: row[1])
    with changed(copy, {place + 8: struct.pack("<Q", limit)}):
        text = copy.heap("--top", "all", code=1)
    assert f"from {start:#x}" in text
    assert types(text) == types(copy.heap("--top", "all"))


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(n, marks=pytest.mark.slow) for n in range(6, 40))]
)
def test_random_damage_is_survived(copy, seed, tmp_path):
    """It hits words that are in use: objects, the runtime's records, and stacks."""
    chance, changes = random.Random(seed), {}
    with open(copy.path, "rb") as file:
        for address, offset, size in segments(copy.path):
            start = chance.choice([0, max(size - (1 << 18), 0), chance.randrange(size + 1) & ~7])
            data = os.pread(file.fileno(), min(size - start, 1 << 18), offset + start)
            words = [(i, w) for i, (w,) in enumerate(struct.iter_unpack("<Q", data)) if w]
            for index, word in chance.sample(words, len(words) // chance.choice([30, 300, 3000])):
                new = chance.choice([0, word ^ 1 << chance.randrange(64), chance.choice(words)[1]])
                changes[address + start + 8 * index] = struct.pack("<Q", new)
    with changed(copy, changes):
        for words in (["--why", "object[]"], ["--async", "--gcdump", tmp_path / "dump"]):
            done = run(AOTSYM_SANITIZED, "heap", *copy, *words, code=None, timeout=120)
            assert done.returncode in (0, 1, 2), done.stderr
            assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr


def test_a_truncated_core_gives_what_is_there(tmp_path):
    """The kernel's, because gdb puts the threads at the end of its cores."""
    with running(MAIN, folder=tmp_path) as leaky:
        core = leaky.crash()
    whole = core.heap("--top", "all")
    assert types(whole)["Leaky.Link"].alive == 100_000

    # The collector's records lie under the heap, and so earlier in the file.
    os.truncate(core.path, offset_of(core.path, addresses(core, "Link")[60_000]))
    done = run(AOTSYM_SANITIZED, "heap", *core, "--top", "all", code=1)
    links = types(done.stdout)["Leaky.Link"]
    assert links.alive + links.garbage == 60_000
    assert re.search(r"Incomplete: [\d,]+ bytes of the heap cannot be read", done.stdout)
    assert "list of threads" in done.stdout and "truncated" in done.stderr
    assert parts(done.stdout)["frozen"] == parts(whole)["frozen"]
