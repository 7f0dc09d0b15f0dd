"""Programs that are published with AotSymTracing=true: from outside, and from within."""

import re
import subprocess
import threading
import uuid

import consumers
import pytest
import recordings
import relay
from recordings import line_of
from tools import AOTSYM, SANITIZED, aotsym, run, short_folder

OTHERS = [
    (11, "feed"),
    (10, "feed"),
    (9, "standalone"),
    (9, "feed"),
    (8, "standalone"),
    (8, "feed"),
]
BUILDS = [
    (11, "standalone"),
    (10, "standalone"),
    *(pytest.param(b, marks=pytest.mark.slow) for b in OTHERS),
]
PROGRAM = "Profiled.Program."
STARVED = SANITIZED / "tests" / "profiling" / "starved_profiler"
ROUNDS = 600  # which give about a thousand CPU samples
SMALL_NURSERY = {"DOTNET_GCgen0size": "1000000"}  # by default it goes by the processor's cache


@pytest.fixture(scope="module", params=BUILDS, ids=lambda build: f"net{build[0]}-{build[1]}")
def program(request):
    return recordings.with_agent(*request.param)


@pytest.fixture(scope="module")
def trace(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("agent") / "t.nettrace"
    options = ["--profile", recordings.ALL_PROFILES, "-o", path]
    aotsym("trace", "collect", *options, "--", program, "work", ROUNDS, env=SMALL_NURSERY)
    return path


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def top_stack(profile):
    return [(frame["name"], frame["line"]) for frame in profile["byStack"][0]["frames"]]


def test_the_report_finds_what_the_program_does(trace):
    found = consumers.report(trace)
    cpu, wall, alloc = (found["profiles"][name] for name in ("cpu", "wall", "alloc"))
    assert (cpu["bySelf"][0]["name"], cpu["bySelf"][0]["line"]) == (
        PROGRAM + "Spin",
        line_of("spins"),
    )
    totals = {row["name"]: row["total"] for row in cpu["byTotal"]}
    assert 2 < totals[PROGRAM + "Hot"] / totals[PROGRAM + "Cool"] < 4.6  # the truth is three
    assert totals.get(PROGRAM + "Sleep", 0) < 0.02 * cpu["value"]
    slept = next(row["total"] for row in wall["byTotal"] if row["name"] == PROGRAM + "Sleep")
    assert 0.9 * found["durationNs"] < slept <= 1.01 * found["durationNs"]

    assert alloc["byType"][0]["type"] == "Crumb[]"
    assert alloc["byType"][0]["value"] == pytest.approx(ROUNDS * 1000 * 824, rel=0.15)
    # The compiler may give the loop's line to its whole body.
    assert top_stack(alloc)[0] in [(PROGRAM + "Litter", line_of("litters") - up) for up in (0, 1)]
    exceptions = found["profiles"]["exceptions"]
    assert exceptions["byType"] == [
        {"type": "Profiled.SpoiledException", "value": ROUNDS, "samples": ROUNDS}
    ]
    assert top_stack(exceptions)[0] == (PROGRAM + "Fail", line_of("throws"))
    assert [name for name, _ in top_stack(exceptions)[1:]] == [PROGRAM + "Work", PROGRAM + "Main"]
    assert PROGRAM + "Contend" in dict(top_stack(found["profiles"]["contention"]))
    assert found["gc"]["pauses"] >= found["gc"]["collections"][0] > 0


def test_plumbing_is_folded_unless_asked_for(trace):
    usual, all_frames = consumers.folded(trace), consumers.folded(trace, "--plumbing")
    assert usual.total() == pytest.approx(all_frames.total())
    assert {name for stack in usual for name in stack} < {
        name for stack in all_frames for name in stack
    }


def test_pprof_has_lines_threads_and_the_build_id(program, trace, tmp_path):
    path = tmp_path / "p.pb.gz"
    aotsym("trace", "convert", trace, "-o", path)
    top = consumers.pprof(path, "-top", "-lines", "-sample_index=cpu", "-nodecount=1")
    assert f"Build ID: {build_id(program)}" in top and f"Program.cs:{line_of('spins')}" in top
    asleep = [s for s in consumers.pprof_samples(path, "wall") if PROGRAM + "Sleep" in s[2]]
    assert {labels["thread_name"] for _, labels, _ in asleep} == {"sleeper"}


NAP = [PROGRAM + method for method in ("Snore", "DozeOff", "LieDown", "Nap")]


def has_nap(frames):
    """`frames` are names, newest first."""
    return any(list(frames[i : i + len(NAP)]) == NAP for i in range(len(frames)))


def pprof_locations(path):
    """The method and line of each frame of each location."""
    listed = consumers.pprof(path, "-raw").split("Locations\n")[1].split("Mappings\n")[0]
    return [
        [(name, int(line)) for name, line in re.findall(r"(\S+) \S*:(\d+)(?::0)? s=", location)]
        for location in re.split(r"(?m)^ *\d+: ", listed)
    ]


def test_every_format_has_inlined_frames_and_tail_calls(program, tmp_path):
    trace, path = tmp_path / "t.nettrace", tmp_path / "p.pb.gz"
    aotsym("trace", "collect", "--profile=wall", "-o", trace, "--", program, "nap")
    lines = [line_of(mark) for mark in ("snores", "dozes off", "lies down", "naps")]
    rows = consumers.report(trace)["profiles"]["wall"]["byTotal"]
    assert set(zip(NAP, lines, strict=True)) <= {(row["name"], row["line"]) for row in rows}
    assert any(has_nap(stack[::-1]) for stack in consumers.folded(trace))

    aotsym("trace", "convert", trace, "-o", path)
    assert list(zip(NAP[2:], lines[2:], strict=True)) in pprof_locations(path)
    assert any(has_nap(frames) for _, _, frames in consumers.pprof_samples(path, "wall"))
    (chunk,) = relay.chunks(aotsym("trace", "convert", trace, "--format", "sentry").stdout.encode())
    assert any(has_nap(frames) for _, frames in relay.timeline(chunk))
    for name in ("speedscope", "html"):
        written = aotsym("trace", "convert", trace, "--format", name).stdout
        assert all(method in written for method in NAP)


def check_image(payload, program):
    (image,) = payload["debug_meta"]["images"]
    assert image["debug_id"] == str(uuid.UUID(bytes_le=bytes.fromhex(build_id(program))[:16]))
    names = [thread["name"] for thread in payload["profile"]["thread_metadata"].values()]
    assert not [name for name in names if "aotsym" in name or "EventPipe" in name]


def test_sentry_has_lines_threads_and_the_apps_own_frames(program, trace):
    (chunk,) = relay.chunks(aotsym("trace", "convert", trace, "--format", "sentry").stdout.encode())
    check_image(chunk, program)
    frames = relay.frames_by_name([chunk])
    spin = frames[PROGRAM + "Spin"]
    assert (spin["in_app"], spin["module"]) == (True, "profiled")
    assert spin["filename"] == "Program.cs" and spin["lineno"] > 0
    assert {f["in_app"] for n, f in frames.items() if str(n).startswith("System.Threading")} == {
        False
    }
    assert {"name": "sleeper"} in chunk["profile"]["thread_metadata"].values()


def test_sentry_counts_as_many_samples_of_waiting_as_of_running(program, tmp_path):
    path = tmp_path / "t.envelope"
    slept = int(aotsym("trace", "collect", "-o", path, "--", program, "doze").stdout)
    (chunk,) = relay.chunks(path.read_bytes())
    dozing = [frames for _, frames in relay.timeline(chunk) if PROGRAM + "Doze" in frames]
    asleep = [frames for frames in dozing if any("Sleep" in str(name) for name in frames)]
    assert 100 * len(asleep) / len(dozing) == pytest.approx(slept, abs=6)


def test_a_trace_without_samples_lasts_as_long_as_the_program(program, tmp_path):
    path = tmp_path / "t.nettrace"
    aotsym("trace", "collect", "--profile=exceptions", "-o", path, "--", program, "doze", code=None)
    assert consumers.report(path, code=1)["durationNs"] > 1_800_000_000  # what it sleeps


def test_a_stalled_server_costs_chunks_and_holds_nothing_up(program):
    released = threading.Event()
    with (
        relay.server(lambda: (released.wait(), (200, {}))[1]) as server,
        recordings.running(program, "work") as target,
    ):
        options = ["-p", str(target.pid), "--dsn", server.dsn, "--chunk", "0.1", "-o", "-"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([AOTSYM, "trace", "collect", *options], **pipes) as tool:
            try:
                written = b"".join(tool.stdout.readline() for _ in range(1 + 2 * 12))
            finally:
                released.set()
                tool.terminate()
            said = tool.communicate()[1].decode()
    assert len(relay.chunks(written)) == 12
    assert int(re.search(r"(\d+) dropped from a full queue", said)[1]) >= 1
    assert tool.returncode == 0


@pytest.mark.slow
def test_a_trace_that_cannot_be_stopped_is_cut_off(program):
    with (
        short_folder() as folder,
        recordings.running(program, "work", env={"TMPDIR": str(folder)}) as target,
    ):
        command = [
            AOTSYM,
            "trace",
            "collect",
            "-p",
            str(target.pid),
            "-o",
            "-",
            "--format=nettrace",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as tool:
            try:
                assert tool.stdout.read(1)
                next(folder.glob("dotnet-diagnostic-*")).unlink()
                tool.terminate()
                assert b"the trace is cut off" in tool.communicate(timeout=120)[1]
            finally:
                tool.kill()


@pytest.fixture(scope="module")
def itself(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("itself")
    return folder, dict(map(str.split, run(program, "itself", folder).stdout.splitlines()))


def methods_of(samples):
    return {name.removeprefix("Profiled.Itself.") for _, _, frames in samples for name in frames}


@pytest.mark.parametrize(("name", "other"), [("first", "Second"), ("second", "First")])
def test_a_narrowed_profile_follows_its_activity_alone(itself, name, other):
    folder, facts = itself
    samples = consumers.pprof_samples(folder / f"{name}.pb.gz", "wall")
    assert {name.title(), "InChild"} <= methods_of(samples) and other not in methods_of(samples)
    assert "Request" in " ".join(methods_of(samples))
    assert {labels["trace_id"] for _, labels, _ in samples} == {facts[f"{name}_trace"]}
    for method, span in [(name.title(), "span"), ("InChild", "child")]:
        spans = {s[1]["span_id"] for s in samples if f"Profiled.Itself.{method}" in s[2]}
        assert spans == {facts[f"{name}_{span}"]}

    event, _ = relay.transaction((folder / f"{name}.transaction").read_bytes())
    assert event["contexts"]["trace"]["span_id"] == facts[f"{name}_span"]
    assert event["contexts"]["trace"]["trace_id"] == facts[f"{name}_trace"]


def test_overlapping_profiles_each_get_their_samples(program, itself):
    folder, facts = itself
    for name, kind in [("whole", "wall"), ("cpu", "cpu")]:
        samples = consumers.pprof_samples(folder / f"{name}.pb.gz", kind)
        assert {"First", "Second", "InChild"} <= methods_of(samples)
        traces = {s[1].get("trace_id") for s in samples if "Profiled.Itself.First" in s[2]}
        assert traces == {facts["first_trace"]}

        chunks = relay.chunks((folder / f"{name}.envelope").read_bytes())
        assert {(c["profiler_id"], c["release"]) for c in chunks} == {(facts[f"{name}_id"], "1.0")}
        check_image(chunks[0], program)
        frames = relay.frames_by_name(chunks)
        assert [frames[PROGRAM + method]["in_app"] for method in ("Hot", "Spin")] == [True, False]


def test_a_programs_own_profile_has_its_inlined_frames_and_tail_calls(itself):
    folder, _ = itself
    samples = consumers.pprof_samples(folder / "whole.pb.gz", "wall")
    assert any(has_nap(frames) for _, _, frames in samples)
    chunks = relay.chunks((folder / "whole.envelope").read_bytes())
    assert any(has_nap(frames) for chunk in chunks for _, frames in relay.timeline(chunk))


def test_limits(itself):
    folder, facts = itself
    assert "Duration: 200ms" in consumers.pprof(folder / "brief.pb.gz", "-top")
    assert int(facts["brief_samples"]) < int(facts["whole_samples"])
    assert facts["written_on_a_small_stack"] == "True"
    assert facts["refused"] == str(1100 - 1024)
    assert facts["refused_is_empty"] == facts["disposed_is_empty"] == "True"


def test_the_in_process_profiler_survives_running_out_of_memory():
    assert "samples kept" in run(STARVED).stdout


@pytest.mark.slow
def test_profiles_that_are_never_disposed_take_only_so_much_memory():
    run(STARVED, "shared")
