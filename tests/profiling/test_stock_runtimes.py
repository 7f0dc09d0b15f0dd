"""Fresh traces of CoreCLR and of stock NativeAOT, beside dotnet-trace and TraceEvent."""

import os
import pty
import re
import select
import shutil
import signal
import socket
import subprocess
from collections import Counter

import consumers
import pytest
import recordings
import relay
from recordings import line_of
from synthetic import RUNTIME
from tools import AOTSYM, aotsym, run, short_folder


def collect(output, *arguments, **options):
    return aotsym("trace", "collect", "-o", output, *arguments, **options)


@pytest.fixture(scope="module")
def coreclr_trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("coreclr") / "t.nettrace"
    return recordings.record_with_dotnet_trace(path, recordings.coreclr(), "work", "60")


@pytest.fixture(scope="module")
def stock_trace(tmp_path_factory):
    """Of a program that is no longer where it ran."""
    folder = tmp_path_factory.mktemp("stock")
    program = shutil.copy(recordings.stock(), folder)
    recordings.record_with_dotnet_trace(folder / "t.nettrace", program, "work", "60")
    os.unlink(program)
    return folder / "t.nettrace"


def assert_same_times(ours, theirs):
    for stack in {*ours, *theirs}:
        assert ours[stack] == pytest.approx(theirs[stack], rel=0.002, abs=20_000), stack


def respelled(stacks, spell):
    found = Counter()
    for stack, value in stacks.items():
        found[tuple(map(spell, stack))] += value
    return found


def test_coreclr_times_equal_dotnet_traces(coreclr_trace):
    def spell(name):
        return re.sub(r"^0x[0-9a-f]+$", "?!?", name).replace(".il!", "!")

    ours = respelled(consumers.folded(coreclr_trace), spell)
    assert consumers.inclusive(ours, "profiled!Profiled.Program.Hot()") > 0
    assert_same_times(ours, respelled(consumers.dotnet_trace_stacks(coreclr_trace), spell))


def test_events_equal_trace_events(coreclr_trace, stock_trace):
    traces = coreclr_trace, stock_trace
    for trace, theirs in zip(traces, consumers.trace_event(*traces), strict=True):
        ours = consumers.report(trace)
        profiles = ours["profiles"]
        assert sorted(consumers.event_counts(ours).values()) == sorted(theirs["events"].values())
        assert {r["type"]: r["value"] for r in profiles["exceptions"]["byType"]} == theirs[
            "exceptions"
        ]
        assert profiles["alloc"]["samples"] == sum(theirs["allocations"].values())
        assert profiles["contention"]["value"] == pytest.approx(theirs["contention"], abs=1)
        assert sum(ours["gc"]["collections"]) == theirs["events"].get(f"{RUNTIME}/1", 0)


def test_a_stock_trace_gets_names_and_lines_from_its_program(stock_trace):
    assert "no names" in aotsym("trace", "report", stock_trace).stderr
    profiles = consumers.report(stock_trace, "--program", recordings.stock())["profiles"]
    methods = {row["name"]: row for row in profiles["wall"]["byTotal"]}
    assert not [name for name in methods if name.startswith("0x")]
    spin = methods["Profiled.Program.Spin"]
    assert (spin["module"], spin["line"]) == ("profiled", line_of("spins"))
    assert spin["file"].endswith("/Program.cs")
    assert "only at safe points" in profiles["wall"]["bias"]
    assert profiles["alloc"]["byType"][0]["type"] == "Crumb[]"
    assert profiles["exceptions"]["byType"][0]["value"] == 60


def test_symbols_of_another_build_are_refused(stock_trace, tmp_path):
    program = recordings.stock()
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1])
    other = tmp_path / "other.dbg"
    symbols = program.with_name("profiled.dbg").read_bytes()
    other.write_bytes(symbols.replace(build_id, build_id[::-1]))
    done = aotsym(
        "trace", "convert", stock_trace, "--program", other, "-o", tmp_path / "f.html", code=2
    )
    assert "belongs to another build" in done.stderr and not (tmp_path / "f.html").exists()


def test_the_trace_is_written_again_with_names_for_other_tools(stock_trace, tmp_path):
    named, program = tmp_path / "named.nettrace", ["--program", recordings.stock()]
    aotsym("trace", "convert", stock_trace, "-o", named, *program)
    whole = consumers.folded(stock_trace, "--plumbing", *program)
    assert consumers.folded(named, "--plumbing", *program) == whole
    expected = consumers.folded(named, "--plumbing")  # the trace itself names physical frames
    assert expected.total() == whole.total()
    for stack in expected:
        assert any(all(name in frames for name in stack) for frames in map(iter, whole)), stack

    theirs = consumers.dotnet_trace_stacks(named)
    assert any("profiled!Profiled.Program.Spin" in stack for stack in theirs)
    assert_same_times(expected, respelled(theirs, lambda name: name.split("!", 1)[1].lstrip(".")))
    before, after = consumers.trace_event(stock_trace, named)
    assert set(before["allocations"]) == {"NULL"} and after["allocations"]["Crumb[]"] > 100
    assert after["lost"] == before["lost"]


def count_within_intervals(program, trace):
    lines = collect(trace, "--profile", "alloc", "--", program, "allocate").stdout.splitlines()
    rows = consumers.report(trace)["profiles"]["alloc"]["byType"]
    by_digits = {tuple(re.findall(r"\bD\d\b", r["type"])): r for r in rows if "Cell" in r["type"]}
    pairs = [(int(size), by_digits[a, b]) for a, b, size in map(str.split, lines)]
    assert len(pairs) == 100
    truth, estimate = sum(size for size, _ in pairs), sum(row["value"] for _, row in pairs)
    assert estimate == pytest.approx(truth, rel=0.08)  # six standard deviations
    assert all(row["high"] - row["low"] < size for size, row in pairs)
    return sum(row["low"] <= size <= row["high"] for size, row in pairs)


def test_true_allocations_lie_within_their_intervals(tmp_path):
    # At 95%, fewer than 175 of 200 would happen once in 100,000 runs.
    programs = recordings.stock(), recordings.coreclr()
    assert sum(count_within_intervals(p, tmp_path / "t.nettrace") for p in programs) >= 175


def test_attaching_finds_the_socket_and_the_symbols(tmp_path):
    output = tmp_path / "t.folded"
    with (
        short_folder() as elsewhere,
        recordings.running(recordings.stock(), "work", env={"TMPDIR": str(elsewhere)}) as target,
    ):
        decoy = socket.socket(socket.AF_UNIX)  # as of a namesake in another container, and newer
        decoy.bind(f"{elsewhere}/dotnet-diagnostic-{target.pid}-1-socket")
        decoy.listen()
        said = collect(output, "-p", target.pid, "--duration", 1.5).stderr
    decoy.close()
    assert "this is wall-clock time" in said and "AotSymTracing=true" in said
    assert consumers.inclusive(consumers.parse_folded(output.read_text()), "Program.Sleep") > 0


def test_ctrl_c_ends_the_trace_and_then_the_command(tmp_path):
    output = tmp_path / "t.folded"
    ours, theirs = pty.openpty()
    command = [AOTSYM, "trace", "collect", "-o", output, "--", recordings.coreclr(), "work"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, **pipes, env=env, start_new_session=True) as tool:
        try:
            assert tool.stdout.readline() == b"ready\n"
            shown = b""
            while not re.search(rb" \d{3,} samples; Ctrl-C stops", shown):
                assert select.select([ours], [], [], 120)[0]
                shown += os.read(ours, 4096)
        finally:
            os.killpg(tool.pid, signal.SIGINT)
        assert tool.wait(120) == 0
        assert tool.stdout.read() == b""  # which the command would hold open
    os.close(ours)
    os.close(theirs)
    assert "Profiled.Program.Main" in output.read_text()


def test_a_later_process_of_the_command_is_not_held_up(tmp_path):
    script = '"$0" work 20 && "$0" work 1 && "$0" unknown'
    done = collect(tmp_path / "t.folded", "--", "sh", "-c", script, recordings.stock())
    assert done.stdout == "ready\n" * 2 and "sh exited with 7" in done.stderr


def test_extra_providers_are_recorded(tmp_path):
    extra = [
        "--provider",
        f"{RUNTIME}:0x8000:4",
        "--provider",
        "Microsoft-Windows-DotNETRuntimePrivate",
    ]
    collect(tmp_path / "t.nettrace", *extra, "--", recordings.coreclr(), "work", "9")
    found = consumers.report(tmp_path / "t.nettrace")
    assert found["profiles"]["exceptions"]["value"] == 9
    assert any(row["provider"].endswith("Private") for row in found["events"])


def test_a_temporary_folder_too_long_for_a_socket_is_named_as_the_cause(tmp_path):
    folder = tmp_path / ("x" * 100)
    folder.mkdir()
    with recordings.running(recordings.stock(), "work", env={"TMPDIR": str(folder)}) as target:
        said = collect(tmp_path / "t.html", "-p", target.pid, code=2).stderr
    assert f"Its TMPDIR has {len(bytes(folder))} bytes" in said


def test_a_target_without_diagnostics_is_told_what_to_set(tmp_path):
    off, output = {"DOTNET_EnableDiagnostics": "0"}, tmp_path / "t.html"
    with recordings.running(recordings.stock(), "work", env=off) as target:
        assert (
            "runs with DOTNET_EnableDiagnostics=0"
            in collect(output, "-p", target.pid, code=2).stderr
        )
    assert "AotSymTracing=true" in collect(output, "-p", os.getpid(), code=2).stderr
    done = collect(output, "--", recordings.stock(), "work", "1", env=off, code=2)
    assert "AotSymTracing=true" in done.stderr and not output.exists()


@pytest.mark.slow
@pytest.mark.parametrize("net", [8, 9])
def test_a_runtime_without_a_sampler_is_told_what_to_set(net, tmp_path):
    done = collect(tmp_path / "t.html", "--", recordings.stock(net), "work", "20", code=1)
    assert "has no cpu samples" in done.stderr and "AotSymTracing=true" in done.stderr


@pytest.mark.parametrize("runtime", [recordings.coreclr, recordings.stock])
def test_chunks_have_names_while_the_trace_goes_on(runtime):
    with relay.server() as server, recordings.running(runtime(), "work") as target:
        command = [AOTSYM, "trace", "collect", "-p", str(target.pid), "--dsn", server.dsn]
        with subprocess.Popen([*command, "--chunk", "0.5"]) as tool:
            try:
                (chunk,) = relay.chunks(server.requests.get(timeout=120)[2])
            finally:
                tool.terminate()
        assert tool.returncode == 0
    assert any("Profiled.Program.Main" in str(name) for name in relay.frames_by_name([chunk]))


@pytest.mark.slow
def test_a_chunk_that_ends_with_the_trace_has_names_too(tmp_path):
    output = tmp_path / "t.envelope"
    with recordings.running(recordings.coreclr(), "work") as target:
        collect(output, "-p", target.pid, "--duration", 2, "--chunk", 1.97)
    first = relay.chunks(output.read_bytes())[0]
    assert any("Profiled.Program.Main" in str(name) for name in relay.frames_by_name([first]))


def test_stray_characters_after_the_programs_path_are_passed_over(stock_trace):
    shorter = stock_trace.with_name("profil")
    shorter.symlink_to(f"{recordings.stock()}.dbg")
    try:
        assert consumers.inclusive(consumers.folded(stock_trace), "Profiled.Program.Main") > 0
    finally:
        shorter.unlink()
