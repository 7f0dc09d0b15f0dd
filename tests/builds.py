"""Publishes the programs under tests/programs, each variant once, and keeps the results.

A result is reused until its sources or the SDK change. Treat it as read-only: `copy_to` gives
files that a test may change.
"""

import contextlib
import fcntl
import functools
import hashlib
import re
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tools import BUILD, CACHE, ROOT, aotsym, run

PROGRAMS = ROOT / "tests" / "programs"
NET11_TARGETS = PROGRAMS / "net11.targets"
RUNTIME_ASYNC = "RuntimeAsync=true"  # a property, for .NET 11
RECORD_TARGETS = BUILD / "share" / "aotsym" / "AotSym.Record.targets"
RECORD_PATTERN = "obj/**/native/*.aotsym-record"
UNUSED_EDITION_SECONDS = 24 * 60 * 60


def framework_options(net):
    """Those that make `dotnet` build a test program for this .NET."""
    taught = [f"-p:CustomBeforeDirectoryBuildTargets={NET11_TARGETS}"] if net == 11 else []
    return [f"-p:Net={net}", *taught]


@dataclass(frozen=True)
class Variant:
    program: str = "values"
    net: int = 10
    config: str = "Release"
    arch: str = "x64"
    properties: tuple[str, ...] = ()  # each NAME=VALUE

    def __str__(self):
        return "-".join([self.program, f"net{self.net}", self.config, self.arch, *self.properties])

    @property
    def arguments(self):
        options = [*framework_options(self.net), *(f"-p:{item}" for item in self.properties)]
        return ["-c", self.config, "-r", f"linux-{self.arch}", *options]

    @property
    def is_recorded(self):
        return self.config == "Release" and "PublishAot=false" not in self.properties

    def binary_in(self, folder):
        """The program or library that a publish left there. Since .NET 11 a library is libNAME."""
        patterns = ["{}", "{}.so", "{}.a", "lib{}.so", "lib{}.a"]
        files = (folder / pattern.format(self.program) for pattern in patterns)
        return next(file for file in files if file.exists())


@dataclass(frozen=True)
class Build:
    variant: Variant
    project: Path  # the folder with the sources and obj/
    binary: Path

    @property
    def debug(self):
        """The symbol file, which is the binary itself when that is unstripped."""
        split = self.binary.with_name(self.binary.name + ".dbg")
        return split if split.exists() else self.binary

    @property
    def rsp(self):
        return next(self.project.glob("obj/**/native/*.ilc.rsp"))

    @property
    def record(self):
        return next(self.project.glob(RECORD_PATTERN))

    def copy_to(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for file in {self.binary, self.debug}:
            shutil.copy2(file, folder)
        return Build(self.variant, self.project, folder / self.binary.name)


def copy_sources(program, folder):
    """Lays a program's sources out under `folder`, and returns its project folder."""
    shutil.copytree(PROGRAMS / program, folder / program)
    copy_shared_files(folder)
    return folder / program


def copy_shared_files(folder):
    for shared in PROGRAMS.glob("Directory.Build.*"):
        shutil.copy(shared, folder)


@functools.cache
def sdk_version():
    return run("dotnet", "--version").stdout


@functools.cache
def record_version():
    header = (ROOT / "jit-recorder" / "format.h").read_text()
    return re.search(r"RECORD_VERSION = \d+", header)[0]


def fingerprint(sources, *texts):
    digest = hashlib.sha256("".join([sdk_version(), *texts]).encode())
    for source in sorted([*PROGRAMS.glob("Directory.Build.*"), *sources]):
        if source.is_file():
            digest.update(source.read_bytes())
    return digest.hexdigest()


@contextlib.contextmanager
def cache_folder(kind, variant, sources):
    """The folder that keeps a variant, locked. Its name has the fingerprint of the sources, so
    checkouts that differ can share the cache. Other editions go once nobody uses them."""
    name = re.sub(r"[^\w-]", "_", str(variant))
    if variant.net == 11:
        sources = fingerprint([NET11_TARGETS], sources)
    folder = CACHE / kind / f"{name}.{sources[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for other in folder.parent.glob(f"{name}.*.lock"):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - other.stat().st_mtime > UNUSED_EDITION_SECONDS:
                    other.unlink()
                    shutil.rmtree(other.with_suffix(""))
        yield folder


def publish_once(variant, wanted, lay_out):
    """A plain `dotnet publish` with the .mstat and the recorder, unless one with the fingerprint
    `wanted` is kept. `lay_out` writes the project into a folder, under the program's name."""
    if variant.is_recorded:
        wanted = fingerprint([], wanted, record_version())
    with cache_folder("programs", variant, wanted) as folder:
        project, done = folder / variant.program, folder / "fingerprint"
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            lay_out(folder)
            options = ["-p:IlcGenerateMstatFile=true", "-p:NuGetAudit=false"]
            options += ["--disable-build-servers", "-o", folder / "out"]
            if variant.is_recorded:
                options.append(f"-p:CustomAfterDirectoryBuildTargets={RECORD_TARGETS}")
            log = run("dotnet", "publish", project, *variant.arguments, *options).stdout
            assert not variant.is_recorded or any(project.glob(RECORD_PATTERN)), log
            done.write_text(wanted)
    return Build(variant, project, variant.binary_in(folder / "out"))


@functools.cache
def stock(variant):
    wanted = fingerprint((PROGRAMS / variant.program).rglob("*"))
    return publish_once(variant, wanted, lambda folder: copy_sources(variant.program, folder))


@functools.cache
def fixed(build, *options, inputs=True):
    """A build after `aotsym fix`, given the build's inputs or the two files alone."""
    folder = Path(tempfile.mkdtemp(prefix="repaired-", dir=scratch().name))
    aotsym("fix", build.binary, "-o", folder, *options, *(["--rsp", build.rsp] if inputs else []))
    return Build(build.variant, build.project, folder / build.binary.name)


def repaired(variant, *options, inputs=True):
    return fixed(stock(variant), *options, inputs=inputs)


@functools.cache
def scratch():
    return tempfile.TemporaryDirectory(prefix="aotsym-tests-")
