"""When the build gives the compiler the recorder. The compiler itself is not run here."""

import shutil

import builds
import pytest
from builds import RECORD_TARGETS
from install.installing import AWKWARD, SPACED, our_lines
from recording import RECORDER, sample
from tools import run

WITHOUT = "aotsym: the compiler runs without the recorder, so inlined methods will have no frames: "
OWN_JIT = '<ItemGroup><IlcArg Include="--jitpath:mine.so" /></ItemGroup>'
LATE = f'<Target Name="Late" BeforeTargets="WriteIlcRspFileForCompilation">{OWN_JIT}</Target>'


class Project:
    """A project whose object file and record are left from an earlier build."""

    def __init__(self, folder):
        self.path = builds.copy_sources("lines", folder / SPACED)
        self.native = self.path / "obj" / "Release" / "net10.0" / "linux-x64" / "native"
        self.object, self.record = (self.native / f"lines.{end}" for end in ("o", "aotsym-record"))
        run("dotnet", "restore", self.path, "-r", "linux-x64", "--disable-build-servers")

    def prepare(self, *properties, later="", has_record=True, code=0):
        """Returns what aotsym says, and the arguments that name a JIT."""
        self.native.mkdir(parents=True, exist_ok=True)
        self.object.touch()
        shutil.copy(sample(10).record, self.record)
        if not has_record:
            self.record.unlink()
        targets = self.path / "last.targets"
        targets.write_text(f'<Project><Import Project="{RECORD_TARGETS}" />{later}</Project>')
        usual = [
            "Configuration=Release",
            "RuntimeIdentifier=linux-x64",
            "IlcGenerateMstatFile=true",
        ]
        usual += ["SelfContained=true", f"CustomAfterDirectoryBuildTargets={targets}"]
        options = [
            "-t:ResolveReferences;SetupProperties;WriteIlcRspFileForCompilation",
            "--disable-build-servers",
        ]
        options += [f"-p:{setting}" for setting in (*usual, *properties)]
        log = run("dotnet", "msbuild", self.path, *options, code=code).stdout
        rsp = self.native / "lines.ilc.rsp"
        arguments = rsp.read_text().splitlines() if code == 0 else []
        return our_lines(log), [line for line in arguments if line.startswith("--jitpath")]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("record"))


def test_the_compiler_runs_again_only_if_the_record_is_gone(project, tmp_path):
    (tmp_path / AWKWARD).mkdir()
    elsewhere = f"_AotSymRecorder={shutil.copy(RECORDER, tmp_path / AWKWARD)}"
    said, (argument,) = project.prepare(elsewhere)
    assert said == [] and (project.path / argument.removeprefix("--jitpath:")).is_file()
    assert project.object.exists() and project.record.exists()
    assert project.prepare(has_record=False) == ([], [argument]) and not project.object.exists()


@pytest.mark.parametrize(
    "setting", ["AotSymRecord=false", pytest.param("Optimize=false", marks=pytest.mark.slow)]
)
def test_a_build_without_it_says_nothing_and_keeps_no_record(setting, project):
    assert project.prepare(setting) == ([], []) and not project.record.exists()


@pytest.mark.parametrize("later", [OWN_JIT, LATE], ids=["item", "target"])
def test_a_projects_own_jit_wins(later, project):
    said, arguments = project.prepare(later=later)
    assert said == [WITHOUT + "the project passes its own --jitpath"]
    assert arguments == ["--jitpath:mine.so"] and not project.record.exists()


def test_a_library_that_does_not_load_is_left_out(project, tmp_path):
    foreign = tmp_path / "foreign.so"
    foreign.write_bytes(RECORDER.read_bytes().replace(b"GLIBC_2.14", b"GLIBC_9.14"))
    (line,), arguments = project.prepare(f"_AotSymRecorder={foreign}")
    assert line.startswith(WITHOUT) and "GLIBC_9.14" in line
    assert arguments == [] and not project.record.exists()


@pytest.mark.slow
def test_an_unknown_value_is_an_error(project):
    said, _ = project.prepare("AotSymRecord=maybe", code=1)
    assert "error AOTSYM002: AotSymRecord is 'maybe'" in said[0]
