"""Programs that `dotnet new` writes, in Release, each published once as in builds.py."""

import functools

from builds import Variant, fingerprint, publish_once
from tools import run


@functools.cache
def template(name, *words):
    def lay_out(folder):
        run("dotnet", "new", *words, "--no-restore", "--no-update-check", "-o", folder / name)

    return publish_once(Variant(name), fingerprint([]), lay_out)


def web():
    return template("web", "webapiaot")


def console():
    return template("small", "console", "--aot")
