"""Programs that `dotnet new` writes, in Release, each published once as in builds.py."""

import functools
import re

from builds import Variant, fingerprint, publish_once
from tools import run


def edit(project, pattern, replacement):
    for file in [*project.glob("*.csproj"), project / "Program.cs"]:
        file.write_text(re.sub(pattern, replacement, file.read_text()))


def drop_openapi(project):
    edit(project, r".*OpenApi.*\n", "")


def write(project, *words, net=10):
    run("dotnet", "new", *words, "--no-restore", "--no-update-check", "-o", project)
    if net == 11:  # the SDK writes templates for its own release, and OpenAPI has no package for 11
        edit(project, r">net10\.0<", ">net11.0<")
        drop_openapi(project)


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


@functools.cache
def web_without_openapi():
    """For .NET 10, the same program as `web(11)`."""

    def lay_out(folder):
        write(folder / "bare", "webapiaot")
        drop_openapi(folder / "bare")

    return publish_once(Variant("bare"), fingerprint([]), lay_out)


def console(net=10):
    return template("small", "console", "--aot", net=net)
