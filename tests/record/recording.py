"""Runs the compilers by hand, with and without the recorder, and reads what it writes."""

import functools
import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import builds
from fuzz import tiny
from install.installing import USUAL_PACKAGES
from tools import BUILD, run

RECORDER = BUILD / "lib" / "aotsym" / "libaotsym-recorder.so"
HELPERS = BUILD / "tests" / "record"
JITS = {"x64": "libclrjit_unix_x64_x64.so", "arm64": "libclrjit_universal_arm64_x64.so"}
NETS = (8, 9, 10, 11)


@dataclass(frozen=True)
class Compilation:
    """The compiler's arguments, but for the files that it writes, which go to `folder`."""

    ilc: Path
    arguments: tuple[str, ...]
    cwd: Path
    folder: Path
    arch: str = "x64"

    @property
    def jit(self):
        return self.ilc.with_name(JITS[self.arch])

    @property
    def object(self):
        return self.folder / "app.o"

    @property
    def record(self):
        return self.folder / "app.aotsym-record"

    def command(self, *more):
        self.folder.mkdir(parents=True, exist_ok=True)
        rsp = Path(tempfile.mkstemp(".rsp", dir=self.folder)[1])
        rsp.write_text("\n".join([*self.arguments, f"-o:{self.object}", *more]))
        return [self.ilc, f"@{rsp}"]

    def run(self, *more, **options):
        return run(*self.command(*more), cwd=self.cwd, **options)

    def recorder(self, jit=None, object_file=None):
        """Lays the recorder out as the targets do, and returns the arguments that load it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        library = shutil.copy(RECORDER, self.folder / "recorder.so")
        (self.folder / "settings").write_text(f"{jit or self.jit}\n{object_file or self.object}\n")
        return [f"--jitpath:{library}", "--codegenopt:RichDebugInfo=1"]

    def bodies(self):
        lines = run(HELPERS / "print_record", self.record, self.object).stdout.splitlines()
        return [json.loads(line) for line in lines]


@functools.cache
def compiler(net):
    """The latest of that release on this machine. A restore fetches one if there is none."""
    package = USUAL_PACKAGES / "runtime.linux-x64.microsoft.dotnet.ilcompiler"
    if not any(package.glob(f"{net}.*/.nupkg.metadata")):
        project = builds.copy_sources("values", Path(tempfile.mkdtemp(dir=builds.scratch().name)))
        _, _, *arguments = builds.Variant(net=net).arguments  # a restore has no configuration
        run("dotnet", "restore", project, *arguments, "--disable-build-servers")
    releases = [done.parent for done in package.glob(f"{net}.*/.nupkg.metadata")]
    return max(releases, key=lambda folder: (len(folder.name), folder.name)) / "tools" / "ilc"


def again(build, folder):
    """The compilation of a published program, from its response file."""
    left_out = ("-o:", "--jitpath:", "--codegenopt:RichDebugInfo")
    arguments = []
    for line in build.rsp.read_text("utf-8-sig").splitlines():
        option = line.split(":")[0]
        if option in ("--mstat", "--exportsfile"):
            line = f"{option}:{folder}/app.{option[2:]}"
        arguments += [] if line.startswith(left_out) else [line]
    ilc = tiny.toolchain(build.variant)[0]
    return Compilation(ilc, tuple(arguments), build.project, folder, build.variant.arch)


@functools.cache
def sample_assembly():
    folder = tiny.assemblies()
    options = ["-optimize", "-debug:portable", f"-reference:{tiny.CORE}"]
    tiny.csc(folder, Path(__file__).with_name("Sample.cs"), "-out:sample.dll", *options)
    return folder / "sample.dll"


def of_sample(net, folder, arch="x64"):
    """The compilation of Sample.cs, which takes a fraction of a second."""
    assembly = sample_assembly()
    arguments = [str(assembly), f"-r:{assembly.with_name(tiny.CORE)}", "-g", "-O", "--noscan"]
    arguments += [
        "--nativelib",
        "--reflectiondata:none",
        "--targetos:linux",
        f"--targetarch:{arch}",
    ]
    return Compilation(compiler(net), tuple(arguments), assembly.parent, folder, arch)


@functools.cache
def sample(net, arch="x64"):
    """That compilation, once it has run with the recorder."""
    compilation = of_sample(net, Path(tempfile.mkdtemp(dir=builds.scratch().name)), arch)
    compilation.run(*compilation.recorder())
    return compilation
