"""`aotsym publish` and its MSBuild targets, from an installation that was moved."""

import re
import shutil

import checks
import pytest
from builds import Variant, copy_sources
from test_fix_command import restamp
from tools import BUILD, ROOT, aotsym, digest, run

AWKWARD = "it's $HOME (ü) `x`"  # a folder's name


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / AWKWARD) / "bin" / "aotsym"


def publisher(tool, variant, folder):
    project = copy_sources(variant.program, folder)

    def publish(*options, code=0):
        arguments = [project, *variant.arguments, "-o", folder / "out", "--disable-build-servers"]
        return run(tool, "publish", *arguments, *options, code=code).stdout

    return project, publish


def our_lines(output):
    return [line.strip() for line in output.splitlines() if re.search("aotsym:|AOTSYM", line)]


@pytest.mark.parametrize(
    "variant",
    [Variant(net=8), *(pytest.param(Variant(net=n), marks=pytest.mark.slow) for n in (9, 10))],
    ids=str,
)
def test_publish_again_and_after_an_upgrade(variant, installed, tmp_path):
    project, publish = publisher(installed, variant, tmp_path / "my projects ü")
    published = project.parent / "out" / "values.dbg"
    (line,) = our_lines(publish("-p:AotSymVerify=error"))
    assert re.fullmatch(r"aotsym: repaired \S+values\.dbg in [\d.]+ s \(.*\)", line)
    assert sorted(file.name for file in published.parent.iterdir()) == ["values", "values.dbg"]
    checks.assert_well_formed(published)
    assert " Depot.Stock.Program.Main\n" in run("llvm-nm-19", published).stdout
    first = digest(published)

    (line,) = our_lines(publish())
    assert "already repaired" in line

    (linked,) = project.glob("bin/**/native/values.dbg")
    restamp(linked, b"0.0.1")
    (line,) = our_lines(publish())
    assert line.startswith("aotsym: repaired")
    assert digest(published) == first

    (kept,) = project.glob("obj/**/native/values.stock.dbg")
    shutil.copy(kept, linked)
    unrepaired = ["-p:AotSymFix=false", "-p:IlcGenerateMstatFile=true"]
    assert our_lines(publish(*unrepaired)) == []
    assert digest(published) == digest(kept)
    assert re.search(
        r"values\.dbg : error AOTSYM", publish(*unrepaired, "-p:AotSymVerify=error", code=1)
    )
    assert "set it to warn, error or off" in publish("-p:AotSymVerify=yes", code=1)


def test_a_failure_is_a_warning_that_leaves_the_stock_files(installed, tmp_path):
    variant = Variant("library", properties=("NativeLib=Static",))
    _, publish = publisher(installed, variant, tmp_path)
    (line,) = our_lines(publish())
    assert "warning AOTSYM001" in line and "static archive" in line
    assert (tmp_path / "out" / "library.a").read_bytes().startswith(b"!<arch>")


def test_a_property_that_would_switch_the_step_off_is_refused():
    done = aotsym("publish", "-p:CustomAfterDirectoryBuildTargets=mine.targets", code=2)
    assert "in the environment instead" in done.stderr


def test_without_dotnet():
    assert "install the .NET SDK" in aotsym("publish", code=2, env={"PATH": ""}).stderr


def test_the_demo_prints_what_the_readme_shows():
    before, after = run(ROOT / "scripts" / "demo").stdout.split("--- Before")[1].split("--- After")
    rows = re.findall(
        r"^\| `(.+?)` \| `(.+?)` \| `(.+?)` \|$", (ROOT / "README.md").read_text(), re.M
    )
    assert len(rows) >= 4
    for _, wrong, right in rows:
        assert wrong in before and right in after
    assert re.search(r"--verify: [1-9]\d{4} errors", before)
    assert "--verify: 0 errors" in after
