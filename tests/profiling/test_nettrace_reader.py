"""The reader, on seeded traces of each version, whole, cut off and damaged."""

import gzip
import json
import random
import struct
import subprocess
from collections import Counter

import consumers
import pytest
import synthetic
from synthetic import MS, Trace, sized, varint
from tools import AOTSYM, AOTSYM_SANITIZED, aotsym, run

LAYOUTS = [(v, p, c) for v in (4, 5, 6) for p in (4, 8) for c in (True, False)]
NAMES = ["Main", "List<int>.Add", "Größe", "名前", "𝒳.Run", *(f"M{i}" for i in range(12))]


def random_trace(seed, layout, steps=600):
    """With the wall-clock and CPU time that it should give by stack, and the events it lost."""
    dice, trace = random.Random(seed), Trace(*layout)
    wall, cpu, last, lost, time = Counter(), Counter(), {}, 0, MS
    for _ in range(steps):
        time += dice.randrange(1, 9000) * synthetic.TICK
        thread, running = dice.randrange(1, 6), dice.random() < 0.5
        stack = tuple(dice.choices(NAMES, k=dice.randrange(1, 5)))
        if thread in last:
            since, before, was_running = last[thread]
            wall[before] += time - since
            cpu[before] += (time - since) * was_running
        trace.sample(thread, time, stack, running)
        last[thread] = time, stack, running
        if dice.random() < 0.02:
            trace.lose(thread, 3)
            lost += 3
        if dice.random() < 0.05:
            trace.throw(thread, "Oops", stack)
            trace.allocate(thread, "Blob", 1000, 10, stack)
        if dice.random() < 0.03:
            dice.choice([trace.flush, trace.sequence_point])()
    trace.sequence_point()
    return trace, wall, +cpu, lost


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_layout_gives_the_same_answers(layout, tmp_path):
    trace, wall, cpu, lost = random_trace(str(layout), layout)
    path = trace.save(tmp_path / "t")
    assert consumers.folded(path) == wall
    assert consumers.folded(path, "--profile", "cpu") == cpu
    assert consumers.report(path)["lost"] == lost

    again = tmp_path / "again.nettrace"
    aotsym("trace", "convert", path, "-o", again)
    assert consumers.report(again) == consumers.report(path)


def test_trace_event_reads_those_traces_alike(tmp_path):
    # No runtime writes uncompressed rows, and it departs from the specification in reading them.
    layouts = [layout for layout in LAYOUTS if layout[2]]
    paths = [random_trace(1, layout)[0].save(tmp_path / str(i)) for i, layout in enumerate(layouts)]
    for path, theirs in zip(paths, consumers.trace_event(*paths), strict=True):
        ours = consumers.report(path)
        assert sorted(consumers.event_counts(ours).values()) == sorted(theirs["events"].values())
        assert ours["lost"] == theirs["lost"]
        assert ours["profiles"]["exceptions"]["samples"] == theirs["exceptions"]["Oops"]


def test_a_pipe_that_trickles_is_read_like_a_file(tmp_path):
    trace, wall, _, _ = random_trace(2, (4, 8, True))
    data = trace.save(tmp_path / "t").read_bytes()
    command = [AOTSYM, "trace", "convert", "-", "--format", "folded"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as tool:
        for start in range(0, len(data), 7):
            tool.stdin.write(data[start : start + 7])
        assert consumers.parse_folded(tool.communicate()[0].decode()) == wall


@pytest.mark.parametrize("version", [4, 6])
def test_a_cut_off_trace_gives_its_whole_blocks(version, tmp_path):
    trace, *_ = random_trace(3, (version, 8, True), steps=300)
    data, cut = trace.save(tmp_path / "t").read_bytes(), tmp_path / "cut"
    ends = [end for end, _ in trace.boundaries]
    dice = random.Random(4)
    sizes = [*dice.sample(range(ends[0], len(data)), 20), *ends[-2:], ends[-1] - 1]
    for size in sizes:
        cut.write_bytes(data[:size])
        done = aotsym("trace", "report", cut, "--format", "json", code=None)
        found = json.loads(done.stdout)
        expected = max(count for end, count in trace.boundaries if end <= size)
        assert consumers.event_counts(found).total() == expected
        assert found["cutOff"] and "the trace is cut off" in done.stderr
        assert done.returncode == (0 if expected else 1)
        assert "NativeAOT" not in done.stderr

    for _ in range(2):  # it gets an end, so that other tools open it, but it stays what it is
        aotsym("trace", "convert", cut, "-o", tmp_path / "ended.nettrace")
        (tmp_path / "ended.nettrace").rename(cut)
        again = consumers.report(cut)
        assert again["cutOff"] and again["durationNs"] == found["durationNs"]
    (theirs,) = consumers.trace_event(cut)
    assert (sum(theirs["events"].values()), theirs["lost"]) == (expected + 1, found["lost"])


@pytest.mark.parametrize("version", [4, 6])
def test_a_wait_without_an_end_lasts_until_the_trace_stops(version, tmp_path):
    trace = Trace(version)
    trace.event(synthetic.RUNTIME, 81, bytes(3), time=200 * MS, stack=["Stuck"])
    trace.time = 3000 * MS
    trace.sequence_point()
    found = consumers.report(trace.save(tmp_path / "t", rundown=False), "--profile", "contention")
    assert found["durationNs"] == 3000 * MS
    assert found["profiles"]["contention"]["value"] == 2800 * MS


def damage(path, formats, rounds):
    for seed in range(rounds):
        dice = random.Random(seed)
        trace, *_ = random_trace(seed, dice.choice(LAYOUTS), steps=40)
        data = bytearray(trace.save(path).read_bytes())
        for _ in range(dice.choice([1, 2, 8])):
            data[dice.randrange(len(data))] = dice.choice([0, 0xFF, 0x80, dice.randrange(256)])
        path.write_bytes(data)
        verb = dice.choice([["report"], *(["convert", "--format", name] for name in formats)])
        done = run(AOTSYM_SANITIZED, "trace", *verb, path, "-o", "/dev/null", code=None)
        assert done.returncode in (0, 1, 2), seed
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, seed
        assert done.returncode == 0 or str(path) in done.stderr, seed


@pytest.mark.parametrize("rounds", [80, pytest.param(1500, marks=pytest.mark.slow)])
def test_damage_is_survived(rounds, tmp_path):
    damage(tmp_path / "t", ["nettrace", "speedscope", "folded", "pprof", "sentry", "html"], rounds)


def oversized():
    trace = Trace()
    trace.block("Event", b"")
    return bytes(trace.data).replace(b"Block\6\0\0\0\0", b"Block\6\xff\xff\xff\x7f")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"hello, this is only text, and long enough", "is not a nettrace file"),
        (b"\x14\0\0\0!FastSerialization.1\4\4\1\3\0\0\0", "netperf"),
        (
            b"\x14\0\0\0!FastSerialization.1\4\4\1"
            + struct.pack("<III", 10, 8, 10)
            + b"GCHeapDump",
            "is a heap dump",
        ),
        (b"Nettrace" + struct.pack("<III", 0, 7, 0), "version 7"),
        (gzip.compress(b"Nettrace"), "is compressed"),
        (bytes(Trace().data[:50]), "cut off within its header"),
        (bytes(Trace().data) + bytes(40), "at byte 102, no block begins here"),
        (oversized(), "larger than 64 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(data, message, tmp_path):
    path = tmp_path / "t"
    path.write_bytes(data)
    done = aotsym("trace", "convert", path, "-o", tmp_path / "out.html", code=2)
    assert f"{path}: " in done.stderr and message in done.stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["nettrace", "speedscope", "folded", "pprof", "sentry", "html"])
def test_a_trace_without_samples_lists_what_it_holds(name, tmp_path):
    trace = Trace()
    trace.event("Shop", 5, b"", name="OrderPlaced")
    trace.throw(1, "Oops", ["Main"])
    path = trace.save(tmp_path / "t")
    done = aotsym("trace", "convert", path, "--format", name, "-o", tmp_path / "out", code=1)
    assert "has no samples" in done.stderr and "1  Shop, id 5, OrderPlaced" in done.stderr
    assert list(tmp_path.iterdir()) == [path]
    assert consumers.folded(path, "--profile", "exceptions") == {("Main", "Oops"): 1}


def test_version_6_names_threads_and_labels_samples(tmp_path):
    trace = Trace(6)
    trace.block("Future", b"to be skipped")
    trace.introduce(9, "worker")
    label = trace.label(bytes(range(16)), bytes(range(1, 9)))
    trace.sample(9, MS, ["Main"], label=label)
    trace.sample(9, 3 * MS, ["Main"])
    trace.flush()
    trace.block("Remove", varint(trace.index_of(9)) + varint(6))
    aotsym("trace", "convert", trace.save(tmp_path / "t"), "-o", tmp_path / "p.pb.gz")
    ids = {"trace_id": bytes(range(16)).hex(), "span_id": "0102030405060708"}
    labels = {"thread_id": "9", "thread_name": "worker", **ids}
    assert consumers.pprof_samples(tmp_path / "p.pb.gz", "wall")[0] == (2 * MS, labels, ["Main"])
    assert consumers.report(tmp_path / "t")["lost"] == 4


def test_a_machine_wide_trace_keeps_its_processes_apart(tmp_path):
    trace = Trace(6)
    start = trace.address("shared")
    for process, name in [(42, b"first"), (43, b"second")]:
        trace.introduce(process, process=process)
        place = varint(start) + varint(start + 8)
        mapping = varint(1) + place + varint(0) + sized(b"/bin/" + name) + varint(0)
        trace.event("Universal.System", 3, mapping, process)
        trace.event(
            "Universal.System", 4, varint(process) + varint(1) + place + sized(b"main"), process
        )
        trace.event("Universal.Events", 77, varint(process), process, stack=["shared"], name="cpu")
    found = consumers.folded(trace.save(tmp_path / "t", rundown=False))
    assert found == {("first!main",): 42 * MS, ("second!main",): 43 * MS}


@pytest.mark.slow
def test_stacks_do_not_pile_up_without_sequence_points(tmp_path):
    trace, count = Trace(), 1 << 20
    for _ in range(12):
        trace.block("Stack", struct.pack("<II", 1, count) + bytes(4 * count))
    done = aotsym("trace", "report", trace.save(tmp_path / "t"), code=2)
    assert "without a sequence point" in done.stderr


def test_a_very_deep_stack_keeps_its_newest_frames(tmp_path):
    trace = Trace()
    for time in (MS, 2 * MS):
        trace.sample(1, time, ["Main", *["Again"] * 5000, "Leaf"])
    (stack,) = consumers.folded(trace.save(tmp_path / "t"))
    assert stack == ("[stack.too_deep]", *["Again"] * 1021, "Leaf")
