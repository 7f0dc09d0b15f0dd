"""Programs that `dotnet new` writes, in Release, each published once as in builds.py."""

import functools
import re

from builds import Variant, fingerprint, publish_once
from tools import run


def move_to_net11(project):
    """The SDK writes templates for its own release. The package for OpenAPI has none for 11."""
    for file in [*project.glob("*.csproj"), project / "Program.cs"]:
        text = file.read_text().replace(">net10.0<", ">net11.0<")
        file.write_text(re.sub(r".*OpenApi.*\n", "", text))


def write(project, *words, net=10):
    run("dotnet", "new", *words, "--no-restore", "--no-update-check", "-o", project)
    if net == 11:
        move_to_net11(project)


@functools.cache
def template(name, *words, net=10, endpoints=""):
    """`endpoints` are statements for a web application, which go before it runs."""

    def lay_out(folder):
        write(folder / name, *words, net=net)
        if endpoints:
            source = folder / name / "Program.cs"
            source.write_text(source.read_text().replace("app.Run();", endpoints + "app.Run();"))

    return publish_once(Variant(name, net), fingerprint([], endpoints), lay_out)


def web(net=10):
    return template("web", "webapiaot", net=net)


def console(net=10):
    return template("small", "console", "--aot", net=net)
