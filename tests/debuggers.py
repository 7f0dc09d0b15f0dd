"""Drives a real gdb or lldb, plain or with the extension. arm64 programs run under qemu-user.

with debug("gdb", build) as d:
    d.run_to("OBJECTS")
    assert d.value("crate.Serial") == 31
"""

import contextlib
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from tools import AOTSYM, CACHE, ENVIRONMENT

INSIDE = Path(__file__).with_name("inside_debugger.py")
SYSROOT = "/usr/aarch64-linux-gnu"
QEMU_CPU = "-cpu neoverse-n1"  # with SVE, lldb does not find the floating-point registers
PROGRAMS = {
    "gdb": "gdb",
    "lldb": "lldb-19",
    "gdb18": CACHE / "conda/gdb/bin/gdb",
    "lldb21": CACHE / "conda/lldb/bin/lldb",
}


def marked_line(project, marker):
    """The file and number of the source line that ends in `// MARKER`."""
    for source in sorted(project.glob("*.[cf]s")):
        for number, text in enumerate(source.read_text("utf-8").splitlines(), 1):
            if text.endswith(f"// {marker}"):
                return source.name, number
    raise LookupError(marker)


class Debugger:
    def __init__(self, kind, build, channel, log):
        self.is_gdb = kind.startswith("gdb")
        self.build, self.channel, self.log = build, channel, log

    def ask(self, *request):
        print(json.dumps(request), file=self.channel, flush=True)
        reply = self.channel.readline()
        assert reply, f"the debugger ended during {request}:\n{self.log.read_text()[-3000:]}"
        return json.loads(reply)

    def run_until(self, *request):
        assert self.ask(*request), f"no breakpoint for {request}"
        assert self.ask("resume"), f"the program never reached {request}"
        self.ask("clear_breakpoints")

    def run_to(self, marker):
        self.run_until("break_at_line", *marked_line(self.build.project, marker))

    def run_to_method(self, name):
        self.run_until("break_at_name", name)

    def run_to_entry(self, symbol):
        self.run_until("break_at_entry", symbol)

    def command(self, text):
        return self.ask("command", text)

    def dotnet(self, text):
        """A command of the extension. A refusal starts with "error: " in both debuggers."""
        answer = self.command(f"dotnet {text}")  # gdb 13 is older than some processors' registers
        return re.sub(r"(?m)^warning: .*reg-xstate.*\n", "", answer).strip("\n")

    def printed(self, expression):
        """A variable as the user sees it, on one line."""
        verb = "print" if self.is_gdb else "frame variable"
        return " ".join(self.command(f"{verb} {expression}").split())

    def value(self, expression, level=0):
        """A number, an enumerator's name, a dict for a struct, or ABSENT."""
        return self.ask("value", expression, level)

    def values(self, *expressions, level=0):
        return self.ask("values", expressions, level)

    def frames(self, count=40):
        return self.ask("frames", count)

    def names(self, count=40):
        return [frame["name"] for frame in self.frames(count)]


def emulated_gdb(stack, folder, program, arguments):
    path = folder / "gdb.socket"
    command = ["qemu-aarch64", *QEMU_CPU.split(), "-L", SYSROOT, "-g", path, program, *arguments]
    qemu = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    stack.callback(qemu.kill)
    while not path.exists() and qemu.poll() is None:
        time.sleep(0.02)
    return ["gdb-multiarch", "-ex", f"set sysroot {SYSROOT}", "-ex", f"target remote {path}"]


def command_line(stack, folder, kind, build, program, arguments, options):
    is_emulated = build.variant.arch == "arm64"
    if kind.startswith("gdb"):
        start = emulated_gdb(stack, folder, program, arguments) if is_emulated else [PROGRAMS[kind]]
        quiet = ["-nx", "-batch", "-iex", "set auto-load off"]
        rest = ["--args", program, *arguments] if arguments else [program]
        return [*start, *quiet, *options, "-x", INSIDE, *rest]
    settings = []
    if is_emulated:
        plugin = "settings set -- platform.plugin.qemu-user"
        settings = [
            f"{plugin}.architecture aarch64",
            f"{plugin}.emulator-args {QEMU_CPU} -L {SYSROOT}",
            f"platform select qemu-user --sysroot {SYSROOT}",
        ]
    before = [word for setting in settings for word in ("-O", setting)]
    after = ["-o", f"command script import {INSIDE}", "--", program, *arguments]
    return [PROGRAMS[kind], "-x", "-b", *before, *options, *after]


def through_launcher(kind, command):
    """The command line and the environment that run `command` with the extension."""
    name = "gdb" if kind.startswith("gdb") else "lldb"
    return [AOTSYM, name, *command[1:]], {f"AOTSYM_{name.upper()}": str(command[0])}


@contextlib.contextmanager
def debug(kind, build, program=None, *, extension=False, arguments=(), core=None, pid=None, env=()):
    """`program` is what to run, when the build is a library that it loads. With `core` or `pid` the
    debugger opens or attaches to that."""
    options = ["--core", core] if core else ["-p", str(pid)] if pid else []
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ours, theirs = socket.socketpair()
        ours.settimeout(300)
        log = folder / "log"
        command = command_line(
            stack, folder, kind, build, program or build.binary, arguments, options
        )
        env = {"DEBUGGER_CHANNEL": str(theirs.fileno()), "XDG_CACHE_HOME": str(folder), **dict(env)}
        if extension:
            command, chosen = through_launcher(kind, command)
            env |= chosen | {"DEBUGGER_EXTENDED": "1"}
        if pid:
            env["DEBUGGER_ATTACHED"] = "1"
        with theirs, log.open("w") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                env=os.environ | ENVIRONMENT | env,
            )
        try:
            with ours, ours.makefile("rw") as channel:
                yield Debugger(kind, build, channel, log)
        finally:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()
