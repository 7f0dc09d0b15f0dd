"""The limits of docs/limits.md on what is read as it comes: logs and traces."""

import struct

import pytest
from builds import Variant, repaired
from capped import MIB, capped, refusal
from synthetic import MS, SAMPLER, Trace, varint


def symbolize(text, **options):
    return capped("symbolize", repaired(Variant("stepped")).binary, input=text, **options)


def test_a_line_of_a_log():
    done = symbolize("x" * 64 * MIB, mebibytes=768, code=1)
    assert len(done.stdout) == 64 * MIB
    assert (
        "line 2 is longer than the limit of 64 MiB"
        in symbolize("\n" + "x" * 65 * MIB, mebibytes=192, code=2).stderr
    )


@pytest.mark.parametrize(
    ("start", "piece", "end"),
    [
        ("", "\\", ""),
        ("", "0x", ""),
        ("", ") + 0x1", ""),
        ("", "Exception", ""),
        ("", "at ", "!<BaseAddress>+0x1"),
        ("at A(", "(", ") + 0x1"),
        ("at Logs.Add(", "a,", ") + 0x1"),
        ("at Logs.Add(", "a.", ") + 0x1"),
        ("", "at A.B() + 0x1 ", ""),
    ],
)
def test_a_long_line_takes_linear_time(start, piece, end):
    line = start + piece * (MIB // len(piece)) + end
    done = symbolize(line, code=None)
    assert done.returncode in (0, 1) and done.stdout.startswith(line)


def test_a_block_of_a_trace(tmp_path):
    trace, path = Trace(), tmp_path / "t"
    trace.block("Future", bytes(64 * MIB))
    for time in (MS, 2 * MS):
        trace.sample(1, time, ["Main"])
    assert "Main" in capped("trace", "report", trace.save(path), mebibytes=192).stdout
    path.write_bytes(trace.data.replace(b"FutureBlock\6\0", b"FutureBlock\6\1"))  # a byte more
    assert "a block is larger than 64 MiB" in refusal("trace", "report", path, mebibytes=32)


def test_a_stack_of_a_million_frames_in_every_sample(tmp_path):
    trace = Trace()
    trace.stacks["Again",] = 1
    trace.block(
        "Stack", struct.pack("<III", 1, 1, 8 * MIB) + trace.word(trace.address("Again") + 8) * MIB
    )
    for step in range(20_000):
        trace.sample(1, step * MS, ["Again"])
    path = trace.save(tmp_path / "t")
    folded = capped("trace", "convert", path, "--format", "folded").stdout
    assert folded.startswith("[stack.too_deep];") and folded.count("Again") == 1022
    capped("trace", "convert", path, "-o", tmp_path / "again.nettrace")


def test_a_trace_takes_no_more_memory_for_being_long(tmp_path):
    trace = Trace()
    trace.sample(1, MS, ["Main"])
    trace.flush()
    first = bytes([1 | 4 | 8 | 128]) + varint(trace.type_of(SAMPLER, 0, "")) + b"\1\1\1\4\2\0\0\0"
    rows = struct.pack("<HHQQ", 20, 1, 0, 0) + first + b"\0\1\2\0\0\0" * 100_000
    for _ in range(40):
        trace.block("Event", rows)
    done = capped("trace", "report", trace.save(tmp_path / "t"), "--format", "json", mebibytes=24)
    assert '"samples": 4000041' in done.stdout
