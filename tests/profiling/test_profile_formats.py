"""Each format in the hands of its real consumer, and the report."""

import json
import struct
from collections import Counter

import consumers
import pytest
from synthetic import MS, RUNTIME, Trace
from tools import aotsym

HOSTILE = '</script><img src=x onerror="alert(1)"><!--\\'


@pytest.fixture
def trace(tmp_path):
    """Thread 1 runs for 80 ms, and thread 2 waits for 20."""
    trace = Trace()
    trace.name_thread(2, "<b>idle</b>")
    trace.sample(1, 10 * MS, ["Main", "Big", "List<int>.Leaf"])
    trace.sample(2, 10 * MS, [HOSTILE], running=False)
    trace.sample(2, 30 * MS, [HOSTILE], running=False)
    trace.sample(1, 50 * MS, ["Main", "Small", "List<int>.Leaf"])
    trace.sample(1, 60 * MS, ["Main", "Small"])
    trace.sample(1, 70 * MS, ["Main", "Big", "List<int>.Leaf"])
    trace.sample(1, 90 * MS, ["Main"])
    trace.throw(1, "Oops", ["Main", "Small"])
    trace.allocate(1, "int[]", 102400, 0, ["Main", "Big"])
    return trace.save(tmp_path / "<b>.nettrace")


def convert(trace, suffix, *options):
    output = trace.with_name("out" + suffix)
    aotsym("trace", "convert", trace, "-o", output, *options)
    return output


def test_the_flame_graph_zooms_searches_and_filters(trace, tmp_path):
    seen = consumers.browse("flame", convert(trace, ".html"), tmp_path / "flame.png")

    def shows(step, **widths):
        assert {name: seen[step].get(name, 0) for name in widths} == pytest.approx(widths, abs=0.01)

    shows("start", all=1, Main=0.8, Big=0.6, Small=0.2, **{HOSTILE: 0.2})
    assert seen["matched"] == "Matched: 70.00 ms, 70.0%"
    assert seen["marked"] == ["List<int>.Leaf"] * 2
    shows("zoomed", Main=1, Big=0, Small=1, **{"List<int>.Leaf": 0.5})
    assert seen["reset"] == seen["start"]
    assert seen["threads"] == ["All threads", "Thread 1: 80.00 ms", "<b>idle</b> (2): 20.00 ms"]
    shows("thread", Main=0, **{HOSTILE: 1})
    shows("exceptions", Small=1, Oops=1, Big=0)
    assert (seen["title"], seen["elements"], seen["problems"]) == ("<b>.nettrace", 0, [])


def test_speedscope_opens_it(trace):
    seen = consumers.browse("speedscope", convert(trace, ".speedscope.json"))
    assert seen["problems"] == []
    assert "Wall-clock time: Thread 1" in seen["text"]
    assert "60.00ms (75%)" in seen["text"] and "List<int>.Leaf" in seen["text"]


def speedscope_runs(path):
    document = json.loads(path.read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    return [
        [(names[stack[-1]], value) for stack, value in zip(p["samples"], p["weights"], strict=True)]
        for p in document["profiles"]
    ]


def test_speedscope_keeps_the_order(trace):
    leaf = "List<int>.Leaf"
    first, second, allocations, exceptions = speedscope_runs(convert(trace, ".speedscope.json"))
    assert first == [(leaf, 40 * MS), (leaf, 10 * MS), ("Small", 10 * MS), (leaf, 20 * MS)]
    assert (second, exceptions) == ([(HOSTILE, 20 * MS)], [("Oops", 1)])
    assert allocations == [("int[]", 161994)]


def test_a_long_timeline_is_blurred_but_keeps_its_sums_and_phases(tmp_path):
    trace, count = Trace(), 100_000
    for i in range(count + 1):
        trace.sample(1, (i + 1) * MS, [f"{'early' if i < count / 2 else 'late'}{i % 2}"])
    (runs,) = speedscope_runs(convert(trace.save(tmp_path / "t"), ".speedscope.json"))
    sums = Counter()
    for name, value in runs:
        sums[name] += value
    assert sums == dict.fromkeys(["early0", "early1", "late0", "late1"], count // 4 * MS)
    assert 1000 < len(runs) <= 1 << 15
    phases = [name[:-1] for name, _ in runs]
    assert phases == sorted(phases)


def test_pprof_reads_it(trace):
    path = convert(trace, ".pb.gz")
    assert (20 * MS, {"thread_id": "2", "thread_name": "<b>idle</b>"}, [HOSTILE]) in (
        consumers.pprof_samples(path, "wall")
    )
    running = [(v, frames) for v, _, frames in consumers.pprof_samples(path, "cpu") if v]
    assert running == [
        (60 * MS, ["List<int>.Leaf", "Big", "Main"]),
        (10 * MS, ["List<int>.Leaf", "Small", "Main"]),
        (10 * MS, ["Small", "Main"]),
    ]
    allocated = [sample for sample in consumers.pprof_samples(path, "alloc_space") if sample[0]]
    assert allocated == [(161994, {"thread_id": "1", "type": "int[]"}, ["Big", "Main"])]
    assert "Type: wall" in consumers.pprof(path, "-top")


def test_names_stay_on_their_line_and_in_their_frame(tmp_path):
    trace = Trace()
    for time in (MS, 2 * MS):
        trace.sample(1, time, ["a;b 1\nc\x1b[2J\ud800"])
    path = trace.save(tmp_path / "t")
    assert consumers.folded(path) == {("a,b 1\\x0ac\\x1b[2J\ufffd",): MS}
    assert "\x1b" not in aotsym("trace", "report", path).stdout


def test_the_report_counts_recursion_once_and_only_pauses_for_gc(tmp_path):
    trace = Trace()
    trace.sample(1, MS, ["Main", "Again", "Again"])
    trace.sample(1, 4 * MS, ["Main"])
    trace.sample(1, 5 * MS, ["Main"])
    # The sampler's suspension overlaps the first pause, and another thread ends the second.
    suspend, restart = 9, 3
    for thread, event, reason, time in [
        (2, suspend, 0, 10),
        (3, suspend, 1, 11),
        (2, restart, 0, 12),
        (3, restart, 0, 16),
        (3, suspend, 6, 20),
        (4, restart, 0, 22),
    ]:
        trace.event(RUNTIME, event, struct.pack("<I", reason), thread, time * MS)
    trace.event(RUNTIME, 1, struct.pack("<II", 1, 2))
    path = trace.save(tmp_path / "t")
    found = consumers.report(path)
    rows = [(r["name"], r["self"], r["total"]) for r in found["profiles"]["wall"]["byTotal"]]
    assert rows == [("Main", MS, 4 * MS), ("Again", 3 * MS, 3 * MS)]
    assert found["gc"] == {
        "pauses": 2,
        "pausedNs": 7 * MS,
        "longestPauseNs": 5 * MS,
        "collections": [0, 0, 1],
    }
    text = aotsym("trace", "report", path, "--profile", "wall").stdout
    assert "3.00 ms  75.0%    3.00 ms  75.0%  Again" in text and "2 pauses took 7.00 ms" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "collect     record a process"),
        ("convert t", "give --format"),
        ("convert t --format text", "--format needs nettrace"),
        ("convert t --format folded --profile cpu,wall", "holds one profile"),
        ("convert t --format html --release 1", "need --format sentry"),
        ("convert t --format sentry --profile alloc", "Sentry takes"),
        ("report missing.nettrace", "missing.nettrace: No such file"),
        ("collect", "give either -p PID or -- COMMAND"),
        ("collect --duration 00:30 -- true", "--duration needs a number of seconds"),
        ("collect --provider A:xyz -- true", "--provider needs one NAME"),
        ("collect -o missing/t.html -- true", "cannot be written"),
        ("collect -- ./missing", "./missing: cannot be run"),
        ("collect --dsn 127.0.0.1/1 -- true", "the DSN is not of the form"),
    ],
)
def test_mistakes(arguments, message, tmp_path):
    assert message in aotsym("trace", *arguments.split(), code=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_the_input_is_not_overwritten(trace):
    assert "is the input" in aotsym("trace", "report", trace, "-o", trace, code=2).stderr
