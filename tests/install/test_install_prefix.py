"""`aotsym publish`, from an installation that was moved, and from the checkout."""

import re
import signal

import pytest
from builds import Variant
from installing import AWKWARD, REPAIRED, SPACED, Project, assert_repaired
from tools import BUILD, ROOT, aotsym, run


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return [(folder / "first").rename(folder / AWKWARD) / "bin" / "aotsym"]


def test_publish(moved, tmp_path):
    project = Project(tmp_path / SPACED, Variant(net=8))
    (line,) = project.publish("-p:AotSymVerify=error", command=moved)
    assert re.fullmatch(REPAIRED, line) and project.intermediate(".aotsym-record")
    assert_repaired(project.symbols)


def test_a_failure_is_a_warning_that_leaves_the_stock_files(moved, tmp_path):
    project = Project(tmp_path, Variant("library", properties=("NativeLib=Static",)))
    for _ in range(2):  # also when the link is up to date
        (line,) = project.publish(command=moved)
        assert "warning AOTSYM001" in line and "static archive" in line
    assert (project.out / "library.a").read_bytes().startswith(b"!<arch>")


def test_a_property_that_would_switch_the_step_off_is_refused():
    done = aotsym("publish", "-p:CustomAfterDirectoryBuildTargets=mine.targets", code=2)
    assert "in the environment instead" in done.stderr


def test_without_dotnet():
    assert "install the .NET SDK" in aotsym("publish", code=2, env={"PATH": ""}).stderr


def test_dotnet_does_not_inherit_an_ignored_signal(tmp_path):
    (tmp_path / "dotnet").write_text("#!/bin/sh\nexec /bin/grep SigIgn /proc/self/status\n")
    (tmp_path / "dotnet").chmod(0o755)
    ignored = int(aotsym("publish", env={"PATH": str(tmp_path)}).stdout.split()[1], 16)
    assert not ignored & 1 << (signal.SIGXFSZ - 1)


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
