"""Programs that `dotnet new` writes, published once and kept like those of builds.py."""

import functools

from builds import Variant, fingerprint, publish_once
from tools import run


@functools.cache
def web():
    """The `webapiaot` template in Release. Treat it as read-only."""

    def lay_out(folder):
        run("dotnet", "new", "webapiaot", "--no-restore", "--no-update-check", "-o", folder / "web")

    return publish_once(Variant("web"), fingerprint([]), lay_out)
