"""No false alarm on DWARF from other producers."""

import itertools
from pathlib import Path

import pytest
from natives import compile_native
from tools import AOTSYM, run
from verdicts import findings, report


def assert_clean(binary):
    document = report(binary, "--deep", "--fail-on", "warning")
    assert document["findings"] == []
    assert not document["managed"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("language", ["c", "cpp"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_ordinary_program(compiler, language, version, level, tmp_path):
    assert_clean(compile_native(tmp_path, compiler, language, version, level))


COLLECTED = "-ffunction-sections -Wl,--gc-sections"
COMMON = [
    ("gcc", "c", "-O2 -g3 -gz -flto"),
    ("gcc", "c", "-O2 -gdwarf-2 -no-pie"),
    ("gcc", "c", "-O2 -gdwarf-5 -gdwarf64"),
    ("gcc", "c", "-O2 -g -shared -fPIC -fno-asynchronous-unwind-tables"),
    ("gcc", "cpp", f"-O1 -gdwarf-4 -fdebug-types-section {COLLECTED}"),
    ("clang", "c", "-O2 -g --target=aarch64-linux-gnu"),
    ("clang", "cpp", f"-O1 -g -fdebug-types-section -gdwarf-aranges -fuse-ld=lld-14 {COLLECTED}"),
]
WIDER = [
    pytest.param(compiler, "cpp", " ".join(options), marks=pytest.mark.slow)
    for compiler, *options in itertools.product(
        ["gcc", "clang"],
        ["-O0", "-O3", "-Os"],
        ["-gdwarf-4", "-gdwarf-5"],
        ["-fuse-ld=gold", COLLECTED],
    )
]


@pytest.mark.parametrize(("compiler", "language", "options"), COMMON + WIDER)
def test_other_options(compiler, language, options, tmp_path):
    assert_clean(compile_native(tmp_path, compiler, language, *options.split()))


def test_aotsym_itself():
    assert_clean(AOTSYM)


def test_dropped_code_counts_when_it_reaches_live_code(tmp_path):
    for size, expected in ((16, set()), (100_000, {"dead-code"})):
        source = tmp_path / "dropped.c"
        source.write_text(f'void unused(void) {{ asm(".skip {size}"); }} int main(void) {{}}')
        run("gcc", "-g", *COLLECTED.split(), source, "-o", tmp_path / "dropped")
        assert set(findings(tmp_path / "dropped")) == expected


@pytest.fixture(scope="module")
def dibuilder(tmp_path_factory):
    program = tmp_path_factory.mktemp("dibuilder") / "dibuilder"
    flags = run("llvm-config-19", "--cflags", "--ldflags", "--libs").stdout.split()
    run("gcc", "-Wall", "-Werror", Path(__file__).with_name("dibuilder.c"), *flags, "-o", program)

    def build(folder, arch="x86_64", version=5, level=2, struct_bits=128):
        run(program, f"{arch}-linux-gnu", version, level, struct_bits, folder / "made.o")
        run(f"{arch}-linux-gnu-ld", folder / "made.o", "-o", folder / "made")
        return folder / "made"

    return build


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_dibuilder(dibuilder, arch, version, level, tmp_path):
    assert_clean(dibuilder(tmp_path, arch, version, level))


def test_a_lie_told_through_dibuilder_is_found(dibuilder, tmp_path):
    program = dibuilder(tmp_path, struct_bits=96)
    run("llvm-dwarfdump-19", "--verify", program)
    (finding,) = findings(program).values()
    assert finding["rule"] == "member-outside-type"
    assert [example["subject"] for example in finding["examples"]] == ["made.Span.to"]
