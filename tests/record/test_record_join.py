"""What `fix` makes of a build whose record is missing, stale or damaged."""

import io
import json
import os
import random
import re
import shutil

import pytest
from builds import Build, Variant, stock
from lines.judge import listing
from lines.readers import source_frames
from lines.test_lines_against_stock import true_lines
from tools import AOTSYM_SANITIZED, aotsym, run

VARIANT = Variant("lines")
HEADER_SIZE = 28


def with_record(folder, contents):
    """The build, in a folder of links, with this in place of its record."""
    build = stock(VARIANT)
    project = shutil.copytree(build.project, folder / "project", copy_function=os.symlink)
    changed = Build(VARIANT, project, build.binary)
    record = project / build.record.relative_to(build.project)
    record.unlink()
    if contents is not None:
        record.write_bytes(contents)
    return changed


def fix(build, folder):
    done = aotsym("fix", build.binary, "--rsp", build.rsp, "-o", folder / "out")
    return Build(VARIANT, build.project, folder / "out" / build.binary.name), done.stderr


def is_recorded(build):
    return json.loads(aotsym("verify", build.binary, "--format", "json").stdout)["recorded"]


def test_without_a_record_a_line_is_the_compilers_or_none(tmp_path):
    repaired, _ = fix(with_record(tmp_path, None), tmp_path)
    assert not is_recorded(repaired)
    calls = listing(stock(VARIANT))
    frames = source_frames(repaired, [call.address for call in calls.calls])
    assert {len(chain) for chain in frames.values()} == {1}
    lines = {address: chain[0][2] for address, chain in frames.items()}
    # A closure is made before a method's first row, on a line that was another method's.
    later = (call.address for own in calls.by_caller.values() for call in own[1:])
    assert [at for at in later if lines[at] not in (0, calls.places[at][2])] == []

    truth = true_lines(VARIANT)
    # The compiler's line stays on a call that the JIT moved into the next statement.
    wrong = [call for call, true in truth.items() if lines[call.address] not in {0, *true}]
    assert len(wrong) <= len(truth) / 100
    assert sum(lines[call.address] in true for call, true in truth.items()) > 0.6 * len(truth)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda _: stock(Variant()).record.read_bytes(),
            "is from another compilation than lines.o",
        ),
        (lambda record: record[: len(record) // 2], ""),
        (lambda _: b"", ""),
    ],
    ids=["stale", "cut short", "empty"],
)
def test_a_record_that_does_not_fit_is_refused_by_name(tmp_path, spoil, cause):
    build = with_record(tmp_path, spoil(stock(VARIANT).record.read_bytes()))
    repaired, messages = fix(build, tmp_path)
    (warning,) = (line for line in messages.splitlines() if "no inlined frames" in line)
    assert f"lines.aotsym-record: {cause}" in warning
    assert not is_recorded(repaired)


def stretches(record):
    """Where each IL body and each method's body lies, by docs/record.md."""
    data = io.BytesIO(record)
    data.seek(HEADER_SIZE)

    def number():
        value, shift = 0, 0
        while (byte := data.read(1)[0]) & 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift

    def skip(*fields):
        """Each is a number, a string, or a list of that many numbers for each item."""
        for field in fields:
            if field == "string":
                data.seek(record.index(0, data.tell()) + 1)
            else:
                for _ in range(1 if field == "number" else field * number()):
                    number()

    def sized():
        size = number()
        return range(data.tell(), data.seek(size, io.SEEK_CUR))

    assemblies, types, definitions, methods, ils, bodies = (number() for _ in range(6))
    skip(*["string"] * assemblies)
    for _ in range(types):
        skip(*{0: ["number", "string"], 2: ["number"]}.get(number(), []), 1)
    skip(*["number", "number", "string"] * definitions, *["number", "number", 1] * methods)
    for _ in range(ils):
        yield sized()
        skip(6)
    for _ in range(bodies):
        skip("number", "number")
        yield sized()
    assert data.tell() == len(record)


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 9))]
)
def test_damaged_bodies_do_not_crash_the_repair(tmp_path, seed):
    chance, record = random.Random(seed), bytearray(stock(VARIANT).record.read_bytes())
    for stretch in list(stretches(bytes(record))):
        if stretch and chance.random() < 0.5:
            record[chance.choice(stretch)] ^= 1 << chance.randrange(7)
    build = with_record(tmp_path, bytes(record))
    done = run(AOTSYM_SANITIZED, "fix", build.binary, "--rsp", build.rsp, "-o", tmp_path, "-v")
    assert int(re.search(r"inlined-copies +(\d+)", done.stdout)[1]) > 1000
