"""The verifier builds against libdwarf 2, and then gives the same answers."""

import shutil

import pytest
from builds import Variant, stock
from natives import compile_native
from specimen import Specimen
from test_verify_rules import CASES
from tools import AOTSYM, CACHE, ROOT, run
from verdicts import findings


@pytest.fixture(scope="module")
def other_aotsym(tmp_path_factory):
    build = tmp_path_factory.mktemp("libdwarf2")
    env = {"PKG_CONFIG_PATH": str(CACHE / "conda" / "libdwarf" / "lib" / "pkgconfig")}
    run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug", env=env)
    run("cmake", "--build", build, "--target", "verify-worker")
    assert "libdwarf.so.2" in run("ldd", build / "libexec" / "aotsym" / "verify-worker").stdout
    (build / "bin").mkdir(exist_ok=True)
    return shutil.copy(AOTSYM, build / "bin")


def test_rules(other_aotsym, tmp_path):
    for rule, change in (case.values for case in CASES):
        for bad in (True, False):
            specimen = Specimen()
            change(specimen, bad)
            found = findings(specimen.build(tmp_path), "--deep", tool=other_aotsym)
            assert rule in found if bad else found == {}, change.__name__


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_false_alarm(other_aotsym, compiler, version, tmp_path):
    program = compile_native(tmp_path, compiler, "c", "-O2", version)
    assert findings(program, "--deep", tool=other_aotsym) == {}


@pytest.mark.parametrize("arch", ["x64", "arm64"])
def test_stock_program(other_aotsym, arch):
    program = stock(Variant(arch=arch)).binary
    assert findings(program, "--deep", tool=other_aotsym) == findings(program, "--deep")
