"""`fix`, `verify`, `stack` and the debuggers on programs that are built from real packages."""

import contextlib
import re

import pytest
from debuggers import debug, marked_line
from fix.checks import assert_well_formed
from packaged import (
    ALL,
    CALC,
    CALC_RELEASE,
    CLI,
    RPC,
    SCRIPT,
    SIGNAL,
    STORE,
    WORKER,
    environment,
    published,
    repaired,
)
from stack import parked
from stack.puppet import Puppet
from tools import AOTSYM_SANITIZED, aotsym, digest, run
from verify import verdicts

CALC_VALUES = {"setting.Name": '"sum"', "scale": "10", "total": "30", "terms.head._value": "1.5"}
CALC_STACK = [
    "Calc.Program.combine",
    "Calc.Program.parser.lambda_37_1.Invoke",
    "FParsec.CharParsers.run<double>",
    "Calc.Program.main",
]

# What holds at the line that ends in CALLBACK.
VALUES = {
    CLI: {"city": '"Tromsø"', "days": "3", "format": "Wide"},
    STORE: {"item": '"kettle"', "count": "3", "price": "19.5", "net": "58.5", "this.rate": "0.25"},
    WORKER: {"count": "4", "entry.Level": "Warning", 'entry._properties["Attempts"].Value': "3"},
    RPC: {"order.item_": '"anvil"', "order.weights_.array[1]": "2.5", "count": "4", "each": "4"},
    SCRIPT: {"label": '"fib"', "number": "55", "arguments[1]._value": "55"},
    SIGNAL: {"recording.Samples[8]": "12", 'recording.Marks["start"]': "2", "norm": "13"},
    CALC: CALC_VALUES | {"count": "3"},
    CALC_RELEASE: CALC_VALUES,
}
# Some of the frames from there down.
STACKS = {
    CLI: [
        "Cli.Program.Report",
        "Spectre.Console.Status.StartAsync<int>.MoveNext",
        "Cli.Program.Main.lambda_0.MoveNext",
        "System.CommandLine.ParseResult.Invoke",
    ],
    STORE: [
        "Store.Tax.Gross",
        "sqlite3_step",
        "Microsoft.Data.Sqlite.SqliteDataReader.NextResult",
        "Dapper.Command<TArgs>.QueryBuffered<TRow>",
    ],
    WORKER: [
        "Worker.Alarm.Emit",
        "Serilog.Core.Logger.Write(LogEvent)",
        "Worker.Courier.LogLate",
        "Worker.Courier.DeliverAsync.MoveNext",
    ],
    RPC: [
        "Rpc.DepotService.Weigh",
        "Rpc.DepotService.Reserve.MoveNext",
        "Microsoft.AspNetCore.Routing.EndpointMiddleware.Invoke",
    ],
    SCRIPT: [
        "Script.Program.Report",
        "Jint.Runtime.Interpreter.Statements.JintTryStatement.ExecuteInternal",
        "Jint.Native.Array.ArrayPrototype.Map",
    ],
    SIGNAL: ["Signal.Program.Share", "Signal.Program.Main"],
    CALC: CALC_STACK,
    CALC_RELEASE: CALC_STACK,
}


def each(variants):
    """Parametrizes a test by `variant`. All but one in C# and one in F# are slow."""
    marks = {CLI: [], CALC_RELEASE: []}
    cases = [pytest.param(v, id=str(v), marks=marks.get(v, pytest.mark.slow)) for v in variants]
    return pytest.mark.parametrize("variant", cases)


def assert_among(wanted, names):
    rest = iter(names)
    assert [name for name in wanted if name not in rest] == [], names


@contextlib.contextmanager
def waiting(variant):
    """The id of the program's process, once it waits in its callback."""
    with Puppet.started(repaired(variant), env=environment(variant)) as program:
        while program.line() != "ready":
            pass
        yield program.pid


@each(ALL)
def test_the_repair_is_sound_and_names_every_method(variant):
    build = repaired(variant)
    assert not verdicts.report(published(variant).binary)["passed"]
    document = verdicts.report(build.binary, "--deep", "--fail-on", "warning")
    assert [item for item in document["findings"] if item["failed"]] == []
    assemblies = document["coverage"]["assemblies"]
    assert len(assemblies) > 5
    assert [item["name"] for item in assemblies if item["withName"] != item["methods"]] == []
    assert_well_formed(build.debug)


@pytest.mark.slow
@each(ALL)
def test_the_same_bytes_under_sanitizers(variant, tmp_path):
    build = published(variant)
    run(AOTSYM_SANITIZED, "fix", build.binary, "--rsp", build.rsp, "-o", tmp_path)
    assert digest(tmp_path / build.debug.name) == digest(repaired(variant).debug)


@each(ALL)
@pytest.mark.parametrize("kind", ["gdb", "lldb"])
def test_values_and_callers_in_a_debugger(kind, variant):
    with debug(kind, repaired(variant), env=environment(variant), extension=True) as d:
        d.run_to("CALLBACK")
        assert_among(STACKS[variant], d.names(80))
        assert {path: d.dotnet(f"print {path}") for path in VALUES[variant]} == VALUES[variant]


@each([variant for variant in ALL if variant.arch == "x64"])
def test_the_stacks_of_the_process(variant):
    with waiting(variant) as pid:
        threads = parked.report("-p", pid)["threads"]
    assert all(thread["complete"] for thread in threads)
    callback = STACKS[variant][0]
    (frames,) = (t["frames"] for t in threads if callback in [f["name"] for f in t["frames"]])
    assert_among(STACKS[variant], [frame["name"] for frame in frames])
    line = next(frame["line"] for frame in frames if frame["name"] == callback)
    assert line == marked_line(published(variant).project, "CALLBACK")[1]


def test_the_awaits_of_fsharp_tasks():
    with waiting(CALC_RELEASE) as pid:
        text = aotsym("heap", "-p", pid, "--async").stdout
    project = published(CALC_RELEASE).project
    found = re.findall(r"^  Calc\.Program\.(\w+)\.lambda_\d+ at \S+\.fs:(\d+)", text, re.M)
    places = {"double": "INNER", "announce": "OUTER", "race": "RACE"}
    assert found == [(name, str(marked_line(project, mark)[1])) for name, mark in places.items()]
