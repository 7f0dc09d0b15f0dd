"""Cores that are truncated, damaged, or far from the files of their process."""

import gzip
import json
import random
import shutil
import struct
from pathlib import Path

import pytest
from builds import Variant, repaired
from debuggers import debug
from stack.parked import NEWEST, OLDEST, PLACES, managed_frames, named_threads, report, running
from tools import AOTSYM_SANITIZED, ROOT, aotsym, run

PT_LOAD, PT_NOTE = 1, 4


def segments(core, kind):
    """The offset, address and size of each that has contents."""
    with core.open("rb") as file:
        start, count = struct.unpack("<32xQ16xH", file.read(58))
        file.seek(start)
        headers = struct.iter_unpack("<I4xQQ8xQ16x", file.read(56 * count))
    return [tuple(rest) for type, *rest in headers if type == kind and rest[-1]]


def cut(core, size, path):
    with core.open("rb") as file:
        path.write_bytes(file.read(size))
    return path


def stacks(document):
    return {thread["id"]: managed_frames(thread) for thread in document["threads"]}


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    """The program's binary, a core by gcore, and one by the kernel after an unhandled exception."""
    with running(repaired(NEWEST), tmp_path_factory.mktemp("cores")) as parked:
        return parked.build.binary, parked.gcore(), parked.die("unhandled")


def test_a_truncated_core_gives_what_is_there_and_nothing_else(dumped, tmp_path):
    binary, _, core = dumped
    whole = report(binary, core)
    loads = segments(core, PT_LOAD)
    whole_stacks, death_causes, whole_counts = stacks(whole), set(), set()
    for offset, _, size in loads[1::7] + loads[-3:]:
        part = cut(core, offset + size // 2, tmp_path / "part")
        done = aotsym("stack", binary, part, "--format", "json")
        document = json.loads(done.stdout)
        assert f"part is truncated: it has {offset + size // 2} of " in done.stderr
        assert "truncated" in document["warnings"][0]
        assert stacks(document).keys() == whole_stacks.keys()
        for thread in document["threads"]:
            frames, expected = managed_frames(thread), whole_stacks[thread["id"]]
            assert frames == (expected if thread["complete"] else expected[: len(frames)])
        death_causes.add(document["death"]["cause"])
        whole_counts.add(sum(thread["complete"] for thread in document["threads"]))
    assert "unhandledException" in death_causes
    assert len(whole_counts) > 4 and max(whole_counts) >= len(PLACES)
    assert (
        "--- the rest cannot be read ---"
        in aotsym("stack", binary, cut(core, loads[9][0], part)).stdout
    )


def test_a_core_without_its_registers_has_the_stacks_of_blocked_threads(dumped, tmp_path):
    """gcore writes the notes last."""
    binary, core, _ = dumped
    ((notes, _, _),) = segments(core, PT_NOTE)
    document = report(binary, cut(core, notes, tmp_path / "part"))
    assert "lacks the registers" in document["warnings"][0]
    threads, whole = named_threads(document), named_threads(report(binary, core))
    assert threads.keys() == PLACES.keys()
    for name, thread in threads.items():
        assert managed_frames(thread) == managed_frames(whole[name])
        assert thread["wait"] == whole[name]["wait"]
        assert thread["frames"][0]["afterGap"]
        assert not any("afterGap" in frame for frame in whole[name]["frames"])


def test_a_core_from_a_container(tmp_path):
    libc = next(
        line.split()[2]
        for line in run("ldd", repaired(NEWEST).binary).stdout.splitlines()
        if "libc.so" in line
    )
    home, root = tmp_path / "srv", tmp_path / "image"
    build = repaired(NEWEST).copy_to(home)
    (home / "lib").mkdir()
    shutil.copy(libc, home / "lib")
    with running(build, tmp_path, {"LD_LIBRARY_PATH": str(home / "lib")}) as parked:
        core = parked.abort()
    whole = report(build.binary, core)
    moved = root / home.relative_to("/")
    moved.parent.mkdir(parents=True)
    home.rename(moved)

    assert report(moved / "parked", core, "--sysroot", root) == whole
    assert report(repaired(NEWEST).debug, core, "--sysroot", root) == whole

    def assert_gets_by(problem, *options):
        document = report(moved / "parked", core, *options)
        (warning,) = document["warnings"]
        assert f"lib/libc.so.6 {problem}" in warning and "--sysroot" in warning
        for name, thread in named_threads(document).items():
            frames, expected = managed_frames(thread), stacks(whole)[thread["id"]]
            if name == "callback":
                assert frames[-1].name == "Parked.Places.Compare" and not thread["complete"]
            else:
                assert frames == expected and thread["complete"]

    assert_gets_by("was not found")
    shutil.copy(Path(libc).with_name("libm.so.6"), moved / "lib/libc.so.6")
    assert_gets_by("is another build", "--sysroot", root)


def test_a_core_without_the_headers_of_its_files(tmp_path):
    with running(repaired(NEWEST), tmp_path) as parked:
        live = parked.threads()
        Path(f"/proc/{parked.pid}/coredump_filter").write_text("0x3")
        document = report(parked.build.binary, parked.abort())
    assert any("libc.so.6 could not be checked" in warning for warning in document["warnings"])
    assert all(stacks(document)[t["id"]] == managed_frames(t) for t in live.values())


def test_a_library_under_a_native_host(tmp_path):
    build, host = repaired(Variant("library", net=9)), tmp_path / "host"
    run("g++", "-g", *(ROOT / "tests/fix/host").glob("*.cpp"), build.binary, "-o", host)
    with debug("gdb", build, host) as d:
        d.run_to_method("main")
        d.run_to_method("Exports.Spread")
        d.command(f"gcore {tmp_path / 'core'}")
    for program in (host, build.binary):
        document = report(program, tmp_path / "core")
        assert (document["program"], document["death"]) == (str(build.binary), None)
        (thread,) = (t for t in document["threads"] if t["id"] == document["pid"])
        shown = [frame["name"] for frame in thread["frames"] if not frame["plumbing"]]
        assert (shown[:2], shown[-1]) == (["Meter.Exports.Spread", "Meter.Exports.Export"], "main")
        assert thread["state"] == "running"
        (main,) = (frame for frame in thread["frames"] if frame["name"] == "main")
        with open(main["file"]) as source:
            assert "tally.add(measure(" in source.readlines()[main["line"] - 1]


def test_the_wrong_files_are_refused(dumped, tmp_path):
    binary, _, core = dumped

    def refusal(program, contents):
        if isinstance(contents, bytes):
            (tmp_path / "file").write_bytes(contents)
        done = aotsym(
            "stack", program, tmp_path / "file" if isinstance(contents, bytes) else contents, code=2
        )
        assert done.stdout == ""
        return done.stderr

    start = core.read_bytes()[:1000]
    assert "is not the build that the core's process ran" in refusal(repaired(OLDEST).binary, core)
    assert "give the program first" in refusal(core, binary)
    assert "nothing: No such file" in refusal(binary, tmp_path / "nothing")
    assert "nothing: No such file" in refusal(tmp_path / "nothing", core)
    assert "file: is empty" in refusal(binary, b"")
    assert "file: is not an ELF core" in refusal(binary, b"Segmentation fault (core dumped)\r\n")
    assert "unpack it with `gzip -d`" in refusal(binary, gzip.compress(start))
    assert "truncated within its header" in refusal(binary, start[:20])
    assert "truncated within its table" in refusal(binary, start)


def test_the_symbols_alone_are_not_enough(tmp_path):
    build = repaired(NEWEST).copy_to(tmp_path / "app")
    with running(build, tmp_path) as parked:
        core = parked.abort()
    build.binary.unlink()
    assert "its binary is needed too" in aotsym("stack", build.debug, core, code=2).stderr


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(s, marks=pytest.mark.slow) for s in range(2, 12))]
)
def test_a_damaged_core_does_no_harm(dumped, tmp_path, seed):
    """Overwrites words that are not zero, with garbage or with each other, which makes cycles."""
    binary, _, core = dumped
    chance = random.Random(seed)
    words = memoryview(bytearray(core.read_bytes())).cast("Q")
    used = [
        i
        for page in range(0, len(words), 512)
        if any(words[page : page + 512].tobytes().strip(b"\0"))
        for i in range(page, min(page + 512, len(words)))
        if words[i]
    ]
    headers = [i for i in used if 8 <= i < segments(core, PT_LOAD)[0][0] // 8]
    for count, among in [(20, headers), (200, used), (1000, used), (5000, used)]:
        chosen = {i: words[i] for i in chance.sample(among, count)}
        for i in chosen:
            near = words[used[chance.randrange(len(used))]]
            words[i] = chance.choice([near, near, words[i] ^ 1 << chance.randrange(64), 2**64 - 1])
        (tmp_path / "core").write_bytes(words)
        for format in ("text", "json"):
            done = run(
                AOTSYM_SANITIZED, "stack", binary, tmp_path / "core", "--format", format, code=None
            )
            assert done.returncode in (0, 1, 2) and "Sanitizer" not in done.stderr, done.stderr
            assert "runtime error" not in done.stderr, done.stderr
        for i, word in chosen.items():
            words[i] = word
