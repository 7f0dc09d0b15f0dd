"""Programs that `dotnet new` writes, published once and kept like those of builds.py."""

import fcntl
import functools
import shutil

from builds import Build, Variant, sdk_version
from tools import CACHE, run


@functools.cache
def web():
    """The `webapiaot` template in Release, with its .mstat turned on. Treat it as read-only."""
    variant = Variant("web")
    folder = CACHE / "templates" / str(variant)
    folder.parent.mkdir(parents=True, exist_ok=True)
    project, done = folder / "web", folder / "fingerprint"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != sdk_version():
            shutil.rmtree(folder, ignore_errors=True)
            run("dotnet", "new", "webapiaot", "--no-restore", "--no-update-check", "-o", project)
            options = ["-p:IlcGenerateMstatFile=true", "-p:NuGetAudit=false"]
            options += ["--disable-build-servers", "-o", folder / "out"]
            run("dotnet", "publish", project, *variant.arguments, *options)
            done.write_text(sdk_version())
    return Build(variant, project, folder / "out" / "web")
