"""`aotsym fix` as a command: what it writes, what it refuses, and what a failure leaves."""

import hashlib
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import zlib

import pytest
from builds import Variant, repaired, stock
from tools import AOTSYM, AOTSYM_SANITIZED, ROOT, aotsym, digest, run


@pytest.fixture
def build(tmp_path):
    return stock(Variant()).copy_to(tmp_path / "out")


def contents(folder):
    return {file.name: digest(file) for file in folder.iterdir()}


def refusal(*arguments, **options):
    done = aotsym("fix", *arguments, code=2, **options)
    assert done.stdout == ""
    return done.stderr


def test_in_place_then_nothing_more(build):
    before = contents(build.binary.parent)
    done = aotsym("fix", build.debug, "--rsp", build.rsp)
    assert re.fullmatch(r"aotsym: repaired \S+ in [\d.]+ s \(values \d+, .*\)\n", done.stdout)
    assert done.stderr == ""
    after = contents(build.binary.parent)
    assert after["values"] == before["values"]
    assert zlib.crc32(build.debug.read_bytes()) == zlib.crc32(stock(Variant()).debug.read_bytes())
    assert after["values.dbg"] == digest(repaired(Variant()).debug)

    for inputs in (["--rsp", build.rsp], []):
        assert "already repaired" in aotsym("fix", build.binary, *inputs).stdout
    assert contents(build.binary.parent) == after


def test_equal_bytes_on_one_core_and_under_sanitizers(build):
    one_core = str(min(os.sched_getaffinity(0)))
    run("taskset", "-c", one_core, AOTSYM_SANITIZED, "fix", build.binary, "--rsp", build.rsp)
    assert digest(build.debug) == digest(repaired(Variant()).debug)


@pytest.mark.parametrize(
    "variant", [Variant(net=8, config="Debug"), Variant(arch="arm64")], ids=str
)
def test_under_sanitizers(variant, tmp_path):
    source = stock(variant)
    run(AOTSYM_SANITIZED, "fix", source.binary, "--rsp", source.rsp, "-o", tmp_path)
    assert contents(tmp_path) == contents(repaired(variant).binary.parent)


def test_a_source_file_counts_only_if_it_is_the_one_compiled(build, tmp_path):
    """The file is shared with other tests, so the PDB's checksum is changed in its place."""

    def declared_line(debug):
        entry = run("llvm-dwarfdump-19", "--name=Main", debug).stdout
        return int(re.search(r"DW_AT_decl_line\s+\((\d+)\)", entry)[1])

    source = (build.project / "Program.cs").read_bytes()
    header = declared_line(repaired(Variant()).debug)
    assert b" Main(" in source.splitlines()[header - 1]

    obj = shutil.copytree(build.project / "obj", tmp_path / "obj")
    pdb = next(obj.rglob("values.pdb"))
    pdb.write_bytes(pdb.read_bytes().replace(hashlib.sha256(source).digest(), bytes(32)))
    aotsym("fix", build.binary, "--rsp", next(obj.rglob("*.ilc.rsp")))
    assert declared_line(build.debug) > header


def test_verbose_lists_the_repairs_of_the_manual(build):
    listed = re.findall(r"^  (\S+) +\d+  \S", aotsym("fix", build.binary, "-v").stdout, re.M)
    documented = re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/repairs.md").read_text(), re.M)
    assert sorted(listed) == sorted(documented)


def test_says_in_one_line_what_is_missing(build):
    (line,) = aotsym("fix", build.binary).stderr.splitlines()
    assert "--rsp" in line


@pytest.mark.parametrize("net", [10, 11])
def test_dehydrated_data_that_does_not_fill_its_section_is_refused(net, tmp_path):
    build = stock(Variant(net=net)).copy_to(tmp_path)
    symbols = run("nm", build.debug).stdout
    stream = int(re.search(r"(?m)^(\w+) . __dehydrated_data$", symbols)[1], 16)
    with build.binary.open("r+b") as binary:  # whose offsets are its addresses there
        binary.seek(stream + 8)
        binary.write(b"\xf9\xff\xff\xff" * 8)  # each skips 16 MiB
    before = contents(tmp_path)
    assert "dehydrated data does not unpack" in refusal(build.binary)
    assert contents(tmp_path) == before


def test_more_inputs_need_the_stock_file(build, tmp_path):
    kept = tmp_path / "stock.dbg"
    aotsym("fix", build.binary, "--stock", kept)
    assert digest(kept) == digest(stock(Variant()).debug)
    assert "need the stock file" in refusal(build.binary, "--rsp", build.rsp)
    assert "--keep-unproven" in refusal(build.binary, "--keep-unproven")
    assert "the program itself" in refusal(build.binary, "--rsp", build.rsp, "--stock", build.debug)
    other = stock(Variant(net=11)).debug
    assert "another build" in refusal(build.binary, "--rsp", build.rsp, "--stock", other)

    aotsym("fix", build.binary, "--rsp", build.rsp, "--stock", kept)
    assert digest(build.debug) == digest(repaired(Variant()).debug)


def restamp(path, version):
    pattern = rb"(?<=format 1\nversion )\d\.\d\.\d"
    data, count = re.subn(pattern, version, path.read_bytes())
    assert count == 1
    path.write_bytes(data)


def test_stamps_of_other_versions(build):
    aotsym("fix", build.binary)
    restamp(build.debug, b"0.0.1")
    assert "by an older aotsym" in refusal(build.binary)
    restamp(build.debug, b"9.0.0")
    assert "already repaired" in aotsym("fix", build.binary).stdout


def test_inputs_of_another_build_are_refused(build):
    before = contents(build.binary.parent)
    assert "another build" in refusal(build.binary, "--rsp", stock(Variant(net=11)).rsp)
    assert contents(build.binary.parent) == before


def test_unusable_files(build, tmp_path):
    def named(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    source = named("plain.c", b"int main(void) { return 0; }\n")
    run("gcc", "-g", source, "-o", tmp_path / "plain")
    run("gcc", "-g", "-c", source, "-o", tmp_path / "plain.o")
    run("ar", "rc", tmp_path / "lib.a", tmp_path / "plain.o")
    run("objcopy", "--remove-section=.gnu_debuglink", build.binary, tmp_path / "bare")
    os.mkfifo(tmp_path / "pipe")
    for path, cause in [
        (tmp_path / "absent", "No such file"),
        (tmp_path, "is a folder"),
        (tmp_path / "pipe", "not a regular file"),
        (named("empty", b""), "not an ELF file; give"),
        (source, "not an ELF file; give"),
        (tmp_path / "plain", "not a NativeAOT program; give"),
        (tmp_path / "plain.o", "give the linked program"),
        (tmp_path / "lib.a", "static archive; link it"),
        (tmp_path / "bare", "no debug information; publish again"),
        (named("cut", build.binary.read_bytes()[:100000]), "truncated"),
        (named("lonely", build.binary.read_bytes()), "values.dbg is not beside it"),
        (named("orphan.dbg", build.debug.read_bytes()), "its program is not beside it"),
    ]:
        message = refusal(path)
        assert f"{path}: " in message and cause in message

    whole = build.debug.read_bytes()
    build.debug.write_bytes(whole[: len(whole) // 2])
    assert f"{build.debug}: is truncated" in refusal(build.binary)
    shutil.copy(stock(Variant(net=11)).debug, build.debug)
    assert f"{build.debug}: belongs to another build" in refusal(build.binary)


@pytest.mark.parametrize(
    "arguments", [[], ["a", "b"], ["--nonsense", "a"], ["a", "-o"], ["a", "-o", ""]], ids=str
)
def test_wrong_usage(arguments):
    assert "see `aotsym fix --help`" in refusal(*arguments)


def test_names_stay_text_in_a_terminal(tmp_path):
    assert "\\x1b[31m\\x0a" in refusal(tmp_path / "\x1b[31m\n")


def test_a_full_disk_leaves_the_old_file(build):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    before = contents(build.binary.parent)
    assert f"{build.debug}: cannot be written" in refusal(build.binary, preexec_fn=limit)
    assert contents(build.binary.parent) == before


def test_a_kill_leaves_the_old_file_or_the_new(build):
    old, new = digest(build.debug), digest(repaired(Variant(), inputs=False).debug)
    with subprocess.Popen([AOTSYM, "fix", build.binary], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and len(os.listdir(build.binary.parent)) == 2:
            pass  # until it has begun to write
        process.send_signal(signal.SIGKILL)
    assert digest(build.debug) in (old, new)
    aotsym("fix", build.binary)
    assert contents(build.binary.parent).keys() == {"values", "values.dbg"}
    assert digest(build.debug) == new


def section_spans(path):
    text = run("readelf", "--sections", "--wide", path).stdout
    found = re.findall(r"\] (\S+) +(?:PROGBITS|SYMTAB|X86_64_UNWIND) +\w+ (\w+) (\w+)", text)
    return {name: (int(start, 16), int(size, 16)) for name, start, size in found}


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(s, marks=pytest.mark.slow) for s in range(12, 120))]
)
def test_damage_gives_a_result_or_a_message(seed, build):
    run("objcopy", "--decompress-debug-sections", build.debug)
    chance = random.Random(seed)
    victims = [(build.debug, name) for name in section_spans(build.debug) if name != ".comment"]
    victims += [(build.debug, ".debug_info")] * 6
    victims += [(build.binary, name) for name in (".eh_frame", "__managedcode", ".dotnet_eh_table")]
    path, name = chance.choice(victims)
    start, size = section_spans(path)[name]
    data = bytearray(path.read_bytes())
    for _ in range(chance.choice([1, 8, 300])):
        data[start + chance.randrange(size)] = chance.choice([0, 0xFF, chance.randrange(256)])
    path.write_bytes(data)
    damaged = digest(path)

    done = run(AOTSYM_SANITIZED, "fix", build.binary, code=None, timeout=120)
    assert done.returncode in (0, 2), done.stderr
    if done.returncode == 2:
        assert str(build.binary) in done.stderr
        assert digest(path) == damaged
