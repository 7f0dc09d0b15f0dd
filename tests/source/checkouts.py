"""Lays out tests/programs/linked: an app and a library in two git repositories, a library in none,
and a package."""

import contextlib
import json
import os
import shutil
import uuid
from pathlib import Path

from builds import PROGRAMS, copy_shared_files, framework_options
from tools import run

SOURCES = PROGRAMS / "linked"
SUMS = "Sums #1 ü.cs"
PASSWORD = "hunter2-in-the-map"
QUIET = ["--disable-build-servers", "-p:NuGetAudit=false"]


def commit(checkout, files):
    """Makes a repository of `checkout`, and adds what a host would serve of it to `files`."""

    def git(*arguments):
        env = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"}
        identity = ["-c", "user.name=test", "-c", "user.email=test@git.invalid"]
        return run("git", "-C", checkout, *identity, *arguments, env=env).stdout.strip()

    git("init")
    (checkout / ".gitignore").write_text("obj/\n*.Local.cs\n")
    git("remote", "add", "origin", f"https://git.invalid/team/{checkout.name}.git")
    git("add", ".")
    git("commit", "-m", "Start")
    prefix = f"/team/{checkout.name}/{git('rev-parse', 'HEAD')}"
    for name in git("ls-files", "-z").strip("\0").split("\0"):
        files[f"{prefix}/{name}"] = (checkout / name).read_bytes()


@contextlib.contextmanager
def laid_out(folder, net, server):
    """Gives the arguments that publish the app. The package's PDB is left in `folder`."""
    shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
    copy_shared_files(folder)
    commit(folder / "app", server.files)
    commit(folder / "lib", server.files)
    sums = folder / "lib" / SUMS  # as git checks it out on Windows
    sums.write_bytes(sums.read_bytes().replace(b"\n", b"\r\n"))

    package = folder / "package"
    links = {"C:\\work\\vendor\\*": f"http://me:{PASSWORD}@{server.host}/vendor/*"}
    (package / "links.json").write_text(json.dumps({"documents": links}))
    (package / "paths.rsp").write_text(f'/pathmap:"{package}=C:\\work\\vendor"\n')
    server.files["/vendor/Rates.cs"] = (package / "Rates.cs").read_bytes()
    version = f"1.0.0-run{uuid.uuid4().hex}"  # NuGet would keep the first of equal versions
    options = [*framework_options(net), f"-p:VendorVersion={version}", *QUIET]
    run("dotnet", "pack", package, "-o", folder / "feed", *options)
    shutil.copy(next(package.glob("bin/**/Vendor.pdb")), folder)
    try:
        yield [folder / "app", "-o", folder / "out", f"-p:Server={server.url}", *options]
    finally:
        shutil.rmtree(unpacked(version), ignore_errors=True)


def unpacked(version):
    packages = os.environ.get("NUGET_PACKAGES", Path.home() / ".nuget" / "packages")
    return Path(packages) / "aotsym.tests.vendor" / version


def pdb_id_position(pdb):
    """A portable PDB's id starts its #Pdb stream."""
    header = pdb.index(b"#Pdb\0")
    return int.from_bytes(pdb[header - 8 : header - 4], "little")


def symbol_key(pdb, name):
    start = pdb_id_position(pdb)
    return f"{name}/{uuid.UUID(bytes_le=pdb[start : start + 16]).hex}FFFFFFFF/{name}"
