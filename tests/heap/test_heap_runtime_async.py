"""Runtime async, which .NET 11's class library has in any program, alone and mixed with state
machines. The chains that look the same on every release are in test_heap_async.py."""

import re
import socket
import subprocess

import pytest
from builds import RUNTIME_ASYNC, Variant, fixed, repaired
from debug.exhibits import USUAL, assert_calm, cases
from debuggers import QEMU_CPU, SYSROOT, debug
from heap.leaky import (
    NET11,
    NET11_ASYNC,
    QUICK,
    SLOW,
    Setup,
    chains,
    line_of,
    routes,
    rows,
    running,
    tangled,
    types,
    without_folders,
)
from stack.parked import report
from stack.puppet import wait_until
from templates import template
from tools import aotsym

QUICK_11, SLOW_11 = ([s for s in group if s.variant.net == 11] for group in (QUICK, SLOW))
setups = pytest.mark.parametrize(
    "setup", [*QUICK_11, *(pytest.param(s, marks=pytest.mark.slow) for s in SLOW_11)], ids=str
)
LIBRARY = ["StreamReader.ReadBufferAsync", "StreamReader.ReadToEndAsyncInternal"]


def call(method, comment, ending=""):
    return f"Leaky.Tangles.{method} at {line_of(comment, 'Tangles.cs')}{ending}"


def simplified(lines):
    """Of the library, only the methods that are async in its source are kept, by name alone."""
    names = (
        re.sub(r"^System\.IO\.(\w+\.\w+).* at \S+:\d+$", r"\1", line.strip()) for line in lines
    )
    return [name for name in names if name in LIBRARY or not name.startswith("StreamReader.")]


def expected_chains(setup):
    def run(method, comment):
        """The box of a state machine does not say where it runs."""
        if setup.has_runtime_async:
            return call(method, comment, ", running")
        return f"Leaky.Tangles.{method}, running"

    stuck = call("Source.ReadAsync", "source-wait", ", awaiting System.Threading.Tasks.Task<int>")
    return [
        [stuck, *LIBRARY, call("ReadStuckAsync", "read-stuck")],
        [run("Source.ReadAsync", "source-run"), *LIBRARY, call("ReadBusyAsync", "read-busy")],
        [run("WakerAsync", "waker"), call("AwaitWakerAsync", "await-waker")],
        [run("WokenAsync", "woken"), call("AwaitWokenAsync", "await-woken")],
    ]


def assert_tangles(setup, text):
    found = [simplified(lines) for _, lines in chains(text) if "Tangles" in "".join(lines)]
    assert sorted(found) == sorted(expected_chains(setup))


@setups
def test_chains_pass_through_the_library_and_through_running_methods(setup):
    assert_tangles(setup, tangled(setup).heap("--async", "--top", "all"))


def test_a_process_has_the_same_chains():
    with running(NET11_ASYNC) as leaky:
        leaky.ask("tangle")
        assert_tangles(NET11_ASYNC, leaky.heap("--async", "--top", "all"))


@pytest.mark.slow
@pytest.mark.parametrize("properties", [(), (RUNTIME_ASYNC,)], ids=str)
def test_chains_on_arm64(properties, tmp_path):
    setup = Setup(Variant("leaky", 11, arch="arm64", properties=properties), False)
    qemu = ["qemu-aarch64", *QEMU_CPU.split(), "-L", SYSROOT]
    with running(setup, {"DOTNET_GCHeapHardLimit": "0x4000000"}, qemu, folder=tmp_path) as leaky:
        leaky.ask("tangle")
        core = leaky.crash()
    assert_tangles(setup, core.heap("--sysroot", SYSROOT, "--async", "--top", "all"))


THREADS = {
    # It has not yet had to wait, so its caller is on the stack.
    "fresh": [
        call("FresherAsync", "fresher", ", running"),
        call("FreshAsync", "fresh", ", running"),
    ],
    "reader": [
        call("Source.ReadAsync", "source-run", ", running"),
        *LIBRARY,
        call("ReadBusyAsync", "read-busy"),
    ],
    # The method that woke it is on the stack too, but does not await it.
    "nested": [call("WokenAsync", "woken", ", running"), call("AwaitWokenAsync", "await-woken")],
    "ReadLine": ["This thread is not running an async method."],
}


@pytest.mark.parametrize(
    "case", cases(*([(kind, s) for s in group for kind in USUAL] for group in (QUICK_11, SLOW_11)))
)
def test_a_debugger_shows_who_awaits_a_thread(case):
    kind, setup = case
    core = tangled(setup)
    document = report(*core)
    ids = {t["name"]: t["id"] for t in document["threads"]} | {"ReadLine": document["pid"]}
    with debug(kind, repaired(setup.variant), extension=True, core=core.path) as d:
        for name, expected in THREADS.items():
            d.ask("select_thread", ids[name])
            assert simplified(without_folders(d.dotnet("async")).splitlines()) == expected
        listed = d.dotnet("heap --type ReadBufferAsync.<continuation>")
        shown = d.dotnet("object " + re.search(r"^0x\w+", listed, re.M)[0])
        assert shown.startswith("<continuation> at ") and "Next = <continuation>" in shown
        assert_calm(d)


def test_a_continuation_is_named_by_its_method(tmp_path):
    core = tangled(NET11_ASYNC)
    found = types(core.heap("--top", "all", "--save", tmp_path / "saved.json"))
    alive = {name: row.alive for name, row in found.items()}
    assert alive["Leaky.Hangs.LoadAsync.<continuation>"] == 7
    assert alive["Leaky.Hangs.HandleAsync.<continuation>"] == 9  # at two awaits
    assert alive["Leaky.Hangs.UseCachedAsync.<continuation>"] == 5
    assert "<continuation>" not in found
    assert '"Leaky.Hangs.LoadAsync.<continuation>"' in (tmp_path / "saved.json").read_text()
    counted = rows(core.heap("--counts", "--top", "all"), columns=2)
    assert counted["Leaky.Hangs.LoadAsync.<continuation>"][0] == 7

    (route, *_) = routes(core.heap("--why", "LoadAsync.<continuation>"))
    assert route[-2:] == [
        "Leaky.Hangs.QueryAsync.<continuation>  .Next",
        "Leaky.Hangs.LoadAsync.<continuation>",
    ]
    assert "Hangs.LoadAsync.<continuation>: 7 alive" in core.heap("--type", "<continuation>")


def test_the_librarys_continuations_are_named_in_any_program():
    found = types(tangled(NET11).heap("--top", "all"))
    assert found["System.IO.StreamReader.ReadToEndAsyncInternal.<continuation>"].alive == 2


HANGING = """\
var never = new TaskCompletionSource<int>();
app.Use(async (context, next) =>
{
    await next(context); // middleware
    Console.WriteLine("answered");
});
app.MapGet("/hang", async () =>
{
    int number = await never.Task; // handler
    return $"{number}";
});
"""


@pytest.mark.slow
def test_a_hung_request_of_the_web_template_from_its_handler_to_kestrel():
    build = fixed(template("hanging", "webapiaot", net=11, endpoints=HANGING))
    source = (build.project / "Program.cs").read_text().splitlines()
    lines = {text.rpartition("// ")[2]: number for number, text in enumerate(source, 1)}
    found = []

    def is_hung():
        text = aotsym("heap", "-p", server.pid, "--async", code=None).stdout
        found[:] = next(
            (c for _, c in chains(text) if f"Program.cs:{lines['handler']}" in c[0]), []
        )
        return found and "KestrelConnection" in found[-1]

    command = [build.binary, "--urls", "http://127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=build.project) as server:
        try:
            listening = next(line for line in server.stdout if "listening on" in line)
            with socket.create_connection(("127.0.0.1", int(listening.split(":")[-1]))) as client:
                client.sendall(b"GET /hang HTTP/1.1\r\nHost: localhost\r\n\r\n")
                wait_until(is_hung, "the request's chain reaches Kestrel")
        finally:
            server.kill()
    links = [
        rf"Program\.cs:{lines['handler']}, awaiting System\.Threading\.Tasks\.Task<int>",
        r"RequestHandler.* at GeneratedRouteBuilderExtensions\.g\.cs:\d+",
        rf"Program\.cs:{lines['middleware']}\n",
        r"HttpProtocol\.ProcessRequests<",
        r"HttpConnection\.ProcessRequestsAsync",
        r"KestrelConnection<T>\.ExecuteAsync",
    ]
    assert re.search(".*".join(links), "\n".join(found), re.S), found
