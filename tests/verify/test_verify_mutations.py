"""Damages good files in many seeded ways, and compares the verdict with llvm-dwarfdump's."""

import random
import re
import struct
import subprocess
from collections import Counter

import pytest
from builds import Variant, repaired
from natives import compile_native
from specimen import Specimen
from tools import AOTSYM_SANITIZED, run

JUDGES = ["llvm-dwarfdump-19", "llvm-dwarfdump-22"]


def sections_of(image, prefixes):
    """The file offsets of the bytes of some sections, by name."""
    (table,) = struct.unpack_from("<Q", image, 0x28)
    count, names_index = struct.unpack_from("<HH", image, 0x3C)
    headers = [struct.unpack_from("<I20xQQ", image, table + 64 * i) for i in range(count)]
    names = image[headers[names_index][1] :]
    sections = {
        names[name : names.index(0, name)].decode(): range(offset, offset + size)
        for name, offset, size in headers
    }
    return {name: span for name, span in sections.items() if name.startswith(prefixes) and span}


def mutate(image, sections, generator):
    """Returns the damaged bytes, and words for what was done."""
    names = sorted(sections)
    weights = [{".debug_info": 8, ".debug_abbrev": 3, ".debug_line": 3}.get(n, 1) for n in names]
    (name,) = generator.choices(names, weights)
    span = sections[name]
    at = generator.choice(span[:24] if generator.random() < 0.1 else span)  # headers matter most
    patch = generator.choice(
        [
            bytes([image[at] ^ 1 << generator.randrange(8)]),
            bytes([(image[at] + generator.choice([-1, 1])) % 256]),
            generator.randbytes(1),
            generator.randbytes(4),
            bytes(generator.choice([1, 4, 16])),
            b"\xff" * generator.choice([1, 4, 16]),
        ]
    )[: span.stop - at]
    damaged = image[:at] + patch + image[at + len(patch) :]
    return damaged, f"{name}+{at - span.start:#x} = {patch.hex()}"


def llvm_rejects(judge, path):
    """A judge that crashes or hangs has not rejected anything."""
    try:
        return run(judge, "--verify", "--quiet", path, code=None, timeout=5).returncode == 1
    except subprocess.TimeoutExpired:
        return False


def our_verdict(path):
    """The exit code. A crash inside libdwarf is tolerated, if it ends in exit code 2."""
    env = {"ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1"}
    arguments = ["verify", path, "--deep", "--allow", "debuglink-mismatch"]
    done = run(AOTSYM_SANITIZED, *arguments, code=None, timeout=120, env=env)
    assert done.returncode in (0, 1, 2), done.stderr
    assert "runtime error" not in done.stderr, done.stderr
    frames = re.findall(r"^ +#\d+ .*", done.stderr, re.MULTILINE)
    first = next(
        (frame for frame in frames if not re.search(r"libsanitizer|libc\.so|sysdeps", frame)), None
    )
    assert first is None or "libdwarf" in first, done.stderr
    return done.returncode


def check_mutants(path, seed, count):
    image = path.read_bytes()
    sections = sections_of(image, ".debug_")
    judges = [judge for judge in JUDGES if not llvm_rejects(judge, path)]
    assert judges and our_verdict(path) == 0

    generator = random.Random(seed)
    outcomes, missed = Counter(), []
    for _ in range(count):
        damaged, what = mutate(image, sections, generator)
        path.write_bytes(damaged)
        passed = our_verdict(path) == 0
        outcomes[passed] += 1
        if passed:
            missed += [f"{what} ({judge})" for judge in judges if llvm_rejects(judge, path)]
    path.write_bytes(image)
    assert not missed
    # Some damage is harmless, so a verifier that rejected everything would be wrong too.
    assert min(outcomes[True], outcomes[False]) > count // 20, outcomes


GOOD_FILES = {
    "managed": lambda folder: Specimen().build(folder),
    "clang-4": lambda folder: compile_native(folder, "clang", "c", "-O2", "-gdwarf-4"),
    "clang-5": lambda folder: compile_native(
        folder, "clang", "c", "-O2", "-gdwarf-5", "-fuse-ld=lld-14", "-ffunction-sections"
    ),
    "gcc-5": lambda folder: compile_native(folder, "gcc", "c", "-O0", "-gdwarf-5"),
}


@pytest.mark.parametrize("name", GOOD_FILES)
def test_whatever_llvm_rejects_we_reject(name, tmp_path):
    check_mutants(GOOD_FILES[name](tmp_path), seed=1, count=100)


@pytest.mark.slow
@pytest.mark.parametrize("name", GOOD_FILES)
def test_many_more_mutants(name, tmp_path):
    check_mutants(GOOD_FILES[name](tmp_path), seed=2, count=1000)


@pytest.mark.slow
def test_mutants_of_a_repaired_program(tmp_path):
    build = repaired(Variant()).copy_to(tmp_path)
    run("objcopy", "--decompress-debug-sections", build.debug)
    check_mutants(build.debug, seed=3, count=60)


def test_damage_outside_the_dwarf_crashes_nothing(tmp_path):
    path = Specimen().build(tmp_path)
    image = path.read_bytes()
    sections = sections_of(image, (".symtab", ".strtab", ".eh_frame", ".rodata", "__managedcode"))
    generator = random.Random(4)
    verdicts = set()
    for _ in range(100):
        path.write_bytes(mutate(image, sections, generator)[0])
        verdicts.add(our_verdict(path))
    assert verdicts >= {0, 1}
