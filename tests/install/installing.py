"""The packages, and projects and tools that are installed from them outside the checkout."""

import fcntl
import functools
import hashlib
import os
import re
import shutil
from pathlib import Path

from builds import NET11_TARGETS, Variant, copy_sources, scratch
from tools import BUILD, ROOT, run

AWKWARD = "it's $HOME (ü) `x`"  # a folder's name
SPACED = "my projects ü"  # as much of that as the SDK's own steps bear
USUAL_PACKAGES = Path(os.environ.get("NUGET_PACKAGES", Path.home() / ".nuget" / "packages"))
PACKAGING = ROOT / "build" / "packaging"  # where scripts/package works
REPAIRED = r"aotsym: repaired \S+\.dbg in [\d.]+ s \(.*\)"


@functools.cache
def feed(whole=False):
    """A folder with both packages. Unless `whole`, they hold the tested build, for x64."""
    sources = [ROOT / "scripts" / "package", *(ROOT / "packaging").iterdir()]
    sources += [
        path for top in ("bin", "lib", "libexec", "share") for path in BUILD.glob(f"{top}/**/*")
    ]
    sources = [path for path in sorted(sources) if path.is_file() and path.suffix != ".pyc"]
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()

    folder = PACKAGING / "feeds" / ("whole" if whole else "x64")
    folder.parent.mkdir(parents=True, exist_ok=True)
    done = folder / "fingerprint"
    with open(folder.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != wanted:
            shutil.rmtree(folder, ignore_errors=True)
            options = [] if whole else ["--from", BUILD]
            run(ROOT / "scripts" / "package", "-o", folder, *options, timeout=3600)
            done.write_text(wanted)
    return folder


@functools.cache
def installed_tool():
    folder = Path(scratch().name) / AWKWARD
    run("dotnet", "tool", "install", "AotSym.Tool", "--tool-path", folder, "--source", feed())
    return folder / "aotsym"


def other_packages():
    """A folder of links to the user's packages, but for AotSym: NuGet would prefer that to ours."""
    folder = Path(scratch().name) / "other-packages"
    folder.mkdir(exist_ok=True)
    for package in USUAL_PACKAGES.iterdir():
        link = folder / package.name
        if package.name != "aotsym" and not link.is_symlink():
            link.symlink_to(package)
    return folder


def our_lines(output):
    return [line.strip() for line in output.splitlines() if re.search("aotsym:|AOTSYM", line)]


def assert_repaired(symbols):
    run("llvm-dwarfdump-19", "--verify", symbols)
    assert " Depot.Stock.Program.Main\n" in run("llvm-nm-19", symbols).stdout


class Project:
    """A copy of a test program. AotSym is unpacked in `folder`, not among the user's packages."""

    def __init__(self, folder, variant=None):
        self.variant = variant or Variant()
        self.path = copy_sources(self.variant.program, folder)
        self.out = self.path.with_name(f"{self.path.name} out")
        self.symbols = self.out / f"{self.variant.program}.dbg"
        self.packages = folder / "packages"
        self.env = {"Net": str(self.variant.net), "MSBUILDDISABLENODEREUSE": "1"}
        if self.variant.net == 11:  # for the commands that take no properties
            self.env["CustomBeforeDirectoryBuildTargets"] = str(NET11_TARGETS)

    def reference(self, source):
        """Adds the package, or moves to the newest in `source`."""
        if "NUGET_PACKAGES" not in self.env:  # the compiler is then shared with the other tests
            run("dotnet", "restore", self.path, "-r", f"linux-{self.variant.arch}", env=self.env)
        self.env["NUGET_PACKAGES"] = str(self.packages)
        self.env["NUGET_FALLBACK_PACKAGES"] = str(other_packages())
        self.env["RestoreSources"] = str(source)
        run("dotnet", "add", "package", "AotSym", "--source", source, cwd=self.path, env=self.env)
        return self

    def publish(self, *options, command=("dotnet",), code=0):
        """Returns the lines that aotsym adds to the log."""
        arguments = [self.path, *self.variant.arguments, "-o", self.out, "--disable-build-servers"]
        return our_lines(
            run(*command, "publish", *arguments, *options, env=self.env, code=code).stdout
        )

    def intermediate(self, suffix):
        (found,) = self.path.glob(f"*/**/native/{self.variant.program}{suffix}")
        return found
