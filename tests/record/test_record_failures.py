"""Whatever goes wrong costs the record, and nothing else."""

import json
import os
import re
import shutil
import uuid
from dataclasses import replace

import pytest
from recording import HELPERS, RECORDER, of_sample, sample, sample_assembly
from tools import ROOT, digest, run


@pytest.fixture
def compilation(tmp_path):
    return of_sample(10, tmp_path)


def assert_only_the_record_is_lost(compilation):
    assert digest(compilation.object) == digest(sample(10).object)
    assert not list(compilation.folder.glob("*.aotsym-record*"))


@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.slow)])
def test_no_memory(step, compilation):
    arguments = [*compilation.recorder(), "--parallelism:1"]
    for number in range(1, 1000, step):
        failing = {"LD_PRELOAD": f"{HELPERS}/libfailing_malloc.so"}
        done = compilation.run(*arguments, env=failing | {"FAILING_ALLOCATION": str(number)})
        if "an allocation failed" not in done.stdout:
            break
        assert_only_the_record_is_lost(compilation)
    assert number > 20 and compilation.bodies()


def test_a_full_disk(compilation):
    arguments = compilation.recorder()
    compilation.record.write_text("from an earlier build")
    compilation.record.with_suffix(".aotsym-record.new").symlink_to("/dev/full")
    compilation.run(*arguments)
    assert_only_the_record_is_lost(compilation)


def test_an_object_file_that_was_not_written_gets_no_record(compilation):
    older = shutil.copy(sample(10).object, compilation.folder / "older.o")
    compilation.run(*compilation.recorder(object_file=older))
    assert_only_the_record_is_lost(compilation)


def test_a_record_is_not_taken_for_another_object_files(tmp_path):
    changed = bytearray(sample(10).object.read_bytes())
    changed[len(changed) // 2] ^= 1
    (tmp_path / "app.o").write_bytes(changed)
    run(HELPERS / "print_record", sample(10).record, tmp_path / "app.o", code=1)


def test_an_exception_passes_through(compilation):
    """The compiler throws one through the JIT for a method that is missing. This core library
    cannot make a body that throws in its place, so the compilation fails."""
    damaged = compilation.folder / "sample.dll"
    damaged.write_bytes(sample_assembly().read_bytes().replace(b"GetHashCode", b"GetHashMode"))
    compilation = replace(compilation, arguments=(str(damaged), *compilation.arguments[1:]))
    plain = compilation.run("--parallelism:1", code=None)
    done = compilation.run(*compilation.recorder(), "--parallelism:1", code=plain.returncode)
    assert (done.stdout, done.stderr) == (plain.stdout, plain.stderr)
    assert "CorInfoImpl" in done.stderr and not compilation.record.exists()


def test_threads_leave_no_trace(compilation):
    compilation.run(*compilation.recorder(), "--parallelism:4")
    assert sorted(map(json.dumps, compilation.bodies())) == sorted(
        map(json.dumps, sample(10).bodies())
    )


def check(compilation):
    environment = {"LD_PRELOAD": "./recorder.so", "AOTSYM_RECORDER_CHECK": str(compilation.record)}
    return run(compilation.ilc, "--version", cwd=compilation.folder, env=environment).stdout


def test_the_check_refuses_a_jit_that_is_not_in_the_table(compilation):
    table = (ROOT / "jit-recorder" / "library" / "interface.c").read_text()
    guid = uuid.UUID(re.search(r'"([\w-]{36})", /\* .NET 10 ', table)[1])
    newer = compilation.folder / "newer.so"
    newer.write_bytes(compilation.jit.read_bytes().replace(guid.bytes_le, bytes(16)))
    compilation.recorder(jit=newer)
    assert f"does not know this compiler's JIT ({uuid.UUID(int=0)})" in check(compilation)
    newer.unlink()
    assert "newer.so: cannot open" in check(compilation)


def test_the_check_removes_a_record_of_another_version(compilation):
    compilation.recorder()
    shutil.copy(sample(10).record, compilation.record)
    assert check(compilation) == "ready\n" and compilation.record.exists()
    with compilation.record.open("r+b") as file:
        os.pwrite(file.fileno(), b"\xff", 8)
    assert check(compilation) == "ready\n" and not compilation.record.exists()


def test_the_library_needs_only_an_old_glibc():
    said = run("readelf", "--dynamic", "--dyn-syms", "--wide", RECORDER).stdout
    assert set(re.findall(r"NEEDED.*\[(.*)\]", said)) == {
        "libc.so.6",
        "libdl.so.2",
        "libpthread.so.0",
    }
    assert max(map(int, re.findall(r"@GLIBC_2\.(\d+)", said))) <= 17
