"""The folders in which the manual's commands are run.

The manual speaks of `out/app`, its `core`, and process 4711. Here `app` is one of the programs that
other tests publish. Every server is on loopback, and is the proxy for all other hosts."""

import contextlib
import json
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

from builds import Build, repaired
from heap import leaky
from profiling import relay
from source.serving import Server
from stack import parked
from stack.puppet import Puppet
from tools import BUILD, CACHE, aotsym, run, short_folder
from tracing import traced

BASE, ADDRESS = 0x55D0C0A00000, "0x55d0c0aba373"  # in the examples of `symbolize`


@dataclass
class Stage:
    folder: Path
    build: Build
    env: dict
    replacements: dict = field(default_factory=dict)  # by pattern
    prelude: str = ""
    launcher: tuple = ()

    def adapted(self, line):
        for pattern, text in {
            r"(?<![\w-])app\b": self.build.binary.name,
            **self.replacements,
        }.items():
            line = re.sub(pattern, str(text), line)
        return line

    def script_line(self, line, typed):
        """A debugger gets what is typed as a script, and fails at the first line that does."""
        line = self.adapted(line)
        if not re.search(r"^(aotsym )?(gdb|lldb)\b", line):
            return line
        script = self.folder / f"typed-{len(list(self.folder.glob('typed-*')))}"
        script.write_text("".join(f"{self.adapted(each)}\n" for each in typed))
        quoted = shlex.quote(str(script))
        line = re.sub(r"^(aotsym )?gdb\b", rf"\g<0> -nx -batch -x {quoted}", line)
        return re.sub(r"^(aotsym )?lldb\b", rf"\g<0> -x -b -s {quoted}", line)

    def run(self, commands):
        """Returns what they print. The first that fails ends the test."""
        lines = [self.prelude, "set -x", *(self.script_line(*command) for command in commands)]
        shell = [*self.launcher, "bash", "-e", "-o", "pipefail", "-c", "\n".join(lines)]
        return run(*shell, cwd=self.folder, env=self.env).stdout


def path_with_tools():
    return {"PATH": f"{BUILD}/bin:{os.environ['PATH']}:{CACHE}/dotnet-tools"}


@contextlib.contextmanager
def published(build, folder):
    """The program in `out`, with its `obj`."""
    (folder / "obj").symlink_to(build.project / "obj")
    with Server() as server:
        env = server.environment(folder) | path_with_tools() | {"URL": server.url}
        env |= {"no_proxy": "127.0.0.1,localhost", "TMPDIR": str(folder)}
        yield Stage(folder, build.copy_to(folder / "out"), env), server


def crash(stage):
    """Leaves a core and a log."""
    with parked.running(stage.build, stage.folder) as dying:
        log = [line for trace in dying.traces.values() for line in trace]
        dying.die("unhandled").rename(stage.folder / "core")
    (stage.folder / stage.adapted("app.log")).write_text("".join(f"   {line}\n" for line in log))
    listing = run("llvm-nm-19", stage.build.debug).stdout
    method = int(re.search(r"^(\w+) . Parked.Deaths.Checkout$", listing, re.M)[1], 16)
    stage.replacements |= {ADDRESS: hex(BASE + method), r"\bShop\.Order\b": "Parked.Account"}


@contextlib.contextmanager
def incident(folder):
    with published(repaired(parked.NEWEST), folder) as (stage, _):
        crash(stage)
        with parked.running(stage.build) as process:
            stage.replacements[r"\b4711\b"] = process.pid
            yield stage


@contextlib.contextmanager
def leak(folder):
    with (
        published(repaired(leaky.NEWEST), folder) as (stage, _),
        leaky.running(leaky.MAIN) as process,
    ):
        (folder / "core").symlink_to(leaky.littered(leaky.MAIN).path)
        process.settle()
        stage.replacements[r"\b4711\b"] = process.pid
        yield stage


@contextlib.contextmanager
def checkout(folder):
    """The program's own source files are on the server."""
    build = repaired(parked.NEWEST)
    with published(build, folder) as (stage, server):
        server.files |= {f"/{file.name}": file.read_bytes() for file in build.project.glob("*.cs")}
        links = {"documents": {f"{build.project}/*": f"{server.url}/*"}}
        (folder / "links.json").write_text(json.dumps(links))
        aotsym("sourcelink", "inject", stage.build.debug, "--map", folder / "links.json")
        assemblies = re.findall(r"^-r:(.*/System\.Linq\.dll)$", build.rsp.read_text(), re.M)
        (folder / "references.txt").write_text(assemblies[0] + "\n")
        stage.env |= {"GITHUB_TOKEN": "none", "AZURE_PAT": "none"}
        yield stage


@contextlib.contextmanager
def busy(folder):
    """Traces are cut to a fraction of the time that the manual asks for."""
    build = traced.traced(traced.variant(8, "standalone"))
    with (
        published(build, folder) as (stage, _),
        relay.server() as sentry,
        short_folder() as sockets,
        Puppet.started(stage.build, env={"TMPDIR": str(sockets)}) as process,
    ):
        assert process.line() == "ready"
        process.tell("spin 3600000")
        stage.env |= {"SENTRY_DSN": sentry.dsn, "TMPDIR": str(sockets)}
        stage.replacements |= {
            r"\b4711\b": process.pid,
            r"--duration \d+:\S+": "--duration 00:00:01",
            r"--duration \d+(?![\d:])": "--duration 0.5",
            r"trace collect .* -- out/\w+": r"\g<0> <<<'spin 500'",
        }
        stage.run([("aotsym trace collect -p 4711 --duration 1 --profile cpu,wall", [])])
        yield stage


@contextlib.contextmanager
def own_network(folder):
    """debuginfod listens on every address, so it gets a network that has only loopback. It ends
    with the shell, which is the first process of its namespace."""
    raise_loopback = (
        "import fcntl, socket, struct; "
        "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))"  # SIOCSIFFLAGS
    )
    with published(repaired(parked.NEWEST), folder) as (stage, _):
        crash(stage)
        (folder / "deployed").mkdir()
        run("cp", stage.build.binary, folder / "deployed")
        stage.launcher = (
            "unshare",
            "--map-root-user",
            "--net",
            "--pid",
            "--kill-child",
            "--mount-proc",
        )
        stage.prelude = shlex.join([sys.executable, "-c", raise_loopback])
        stage.replacements[r"symbols\.example\.com"] = "127.0.0.1"
        yield stage


# By page; `incident` serves the others.
STAGES = {
    "leaks.md": leak,
    "source.md": checkout,
    "verify.md": checkout,
    "tracing.md": busy,
    "profiling.md": busy,
    "sentry.md": busy,
    "debuginfod.md": own_network,
}
