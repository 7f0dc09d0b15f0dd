"""The other ways in which a NativeAOT program comes to be linked."""

import re
from pathlib import Path

import checks
import pytest
from builds import Build, Variant, fixed, repaired, stock
from debuggers import debug
from test_values import ARGUMENTS, assert_values
from tools import aotsym, run

HOST = sorted(Path(__file__).with_name("host").glob("*.cpp"))
LLD = ("LinkerFlavor=lld", "CppCompilerAndLinker=clang-14")
UNUSUAL = ("StripSymbols=false", "IlcDwarfVersion=5", "CompressSymbols=false", *LLD)
LIBRARY = Variant("library", net=9)
SPREAD = {"reading": {"Low": 10, "High": 40}, "scale": 1.5}

slow = pytest.mark.slow


@pytest.mark.parametrize(
    "variant",
    [
        Variant(properties=UNUSUAL),
        Variant(properties=("StripSymbols=false",)),
        pytest.param(Variant(net=8, properties=UNUSUAL), marks=slow),
        pytest.param(Variant(net=9, properties=UNUSUAL), marks=slow),
        pytest.param(Variant(net=11, properties=UNUSUAL), marks=slow),
        pytest.param(Variant(net=11, properties=("IlcDehydrate=false",)), marks=slow),
        pytest.param(Variant(properties=LLD), marks=slow),
        pytest.param(Variant(net=9, properties=("IlcFoldIdenticalMethodBodies=true",)), marks=slow),
    ],
    ids=str,
)
def test_build_settings(variant):
    before, after = stock(variant), repaired(variant)
    checks.assert_well_formed(after.debug)
    checks.assert_native_code_is_intact(before.debug, after.debug)
    assert loaded_bytes(after.binary) == loaded_bytes(before.binary)
    assert run(after.binary).stdout == run(before.binary).stdout
    aotsym("verify", "--deep", after.binary)
    for kind in ("gdb", "lldb"):
        with debug(kind, after) as d:
            for method, arguments in ARGUMENTS.items():
                d.run_to_method(f"Program.{method}")
                assert_values(d, arguments)
            d.run_to("CATCH")
            assert_values(d, {"start": 20, "doubled": 41})


def loaded_bytes(path):
    """Each segment, apart from the ELF header, which says where the section table is."""
    data, segments = path.read_bytes(), run("readelf", "--segments", "--wide", path).stdout
    places = re.findall(r"LOAD +(\w+) \w+ \w+ (\w+)", segments)
    assert places
    return [hash(data[max(int(at, 0), 64) : int(at, 0) + int(size, 0)]) for at, size in places]


@pytest.mark.parametrize("kind", ["gdb", "lldb"])
@pytest.mark.parametrize(
    "variant", [LIBRARY, pytest.param(Variant("library", net=11), marks=slow)], ids=str
)
def test_shared_library(kind, variant, tmp_path):
    build = repaired(variant)
    checks.assert_well_formed(build.debug)
    run(
        "g++",
        "-g",
        *HOST,
        build.binary,
        f"-Wl,-rpath,{build.binary.parent}",
        "-o",
        tmp_path / "host",
    )
    with debug(kind, build, tmp_path / "host") as d:
        d.run_to_method("main")
        d.run_to_method("Exports.Spread")
        assert_values(d, SPREAD)
        assert "main" in d.names()


def link_into_host(compiler, options, output):
    """The library's object after the host's own, so that the managed unit is not the first."""
    build = stock(LIBRARY)
    sdk = Path(re.search(r"-r:(.*)/System\.Private\.CoreLib\.dll", build.rsp.read_text())[1])
    archives = ["Runtime.WorkstationGC", "Runtime.VxsortDisabled", "eventpipe-disabled"]
    archives += ["standalonegc-disabled"]
    inputs = [build.rsp.with_name("library.o"), sdk / "libbootstrapperdll.o"]
    inputs += [sdk / f"lib{name}.a" for name in archives]
    inputs += [sdk.with_name("framework") / "libSystem.Native.a"]
    sections = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
    run(compiler, "-O2", *options, *sections, *HOST, *inputs, "-o", output)
    return Build(LIBRARY, build.project, output)


@pytest.mark.parametrize(
    ("compiler", "options"),
    [
        ("g++", ["-g3", "-gdwarf-5"]),
        ("g++", ["-gdwarf-4", "-fdebug-types-section"]),
        ("clang++-14", ["-gdwarf-4"]),
        pytest.param("g++", ["-gdwarf-5", "-fdebug-types-section"], marks=slow),
        pytest.param("g++", ["-gdwarf-3"], marks=slow),
        pytest.param("g++", ["-g", "-flto"], marks=slow),
        pytest.param(
            "clang++-14", ["-gdwarf-5", "-fuse-ld=lld", "-Wl,-z,nostart-stop-gc"], marks=slow
        ),
    ],
    ids=str,
)
def test_linked_into_a_native_program(compiler, options, tmp_path):
    before = link_into_host(compiler, options, tmp_path / "host")
    after = fixed(before)
    if compiler == "g++":
        checks.assert_well_formed_but_for_gcc_expressions(after.debug)
    else:
        checks.assert_well_formed(after.debug)
    aotsym("verify", after.binary)
    checks.assert_native_code_is_intact(before.debug, after.debug)
    dead = run("llvm-dwarfdump-19", "--name=never_called", "--name=never_read", after.debug).stdout
    assert not re.search("DW_AT_low_pc|DW_AT_location", dead)

    with debug("gdb", after) as d:
        d.run_to_method("Exports.Spread")
        assert_values(d, SPREAD)
        assert "40" in d.printed("Meter::Exports::unit")
        inlined = [name.split("(")[0] for name in d.names()].index("widened")
        assert d.value("base", level=inlined) == 10
        if compiler == "g++":  # which locates this pointer by a reference to another entry
            assert d.value("*margin", level=inlined) == 30
        assert d.value("margin", level=inlined + 1) == 30
