"""Values as an IDE gets them: over gdb/MI, and from lldb-dap with the manual's own settings."""

import json
import os
import re
import subprocess

import pytest
from builds import repaired
from debug.exhibits import DEBUG, SOURCE_ROOT
from debuggers import PROGRAMS, marked_line
from tools import BUILD, CACHE, ENVIRONMENT, ROOT, run

slow = pytest.mark.slow
SETTLED = "settings show thread-format"


def configuration(kind, build):
    """The one of this type in the manual's launch.json, for this build."""
    text = re.search(r"```json\n(.*?)```", (ROOT / "docs/debugging.md").read_text(), re.S)[1]
    text = text.replace("${workspaceFolder}/out/orders", str(build.binary))
    text = text.replace("${workspaceFolder}", str(build.project)).replace("/usr/local", str(BUILD))
    return next(entry for entry in json.loads(text)["configurations"] if entry["type"] == kind)


@pytest.mark.parametrize("kind", ["gdb", pytest.param("gdb18", marks=slow)])
def test_gdb_mi(kind, tmp_path):
    build = repaired(DEBUG)
    setup = [command["text"] for command in configuration("cppdbg", build)["setupCommands"]]
    deep = "maze.Left.Up.Right.Down"
    steps = ["maze", "maze.Left", "maze.Left.Up", "maze.Left.Up.Right", deep]
    requests = [
        *setup,
        "-break-insert {}:{}".format(*marked_line(build.project, "VALUES")),
        "-exec-run",
        "1-var-create title * title",
        "2-var-create piece * piece",
        "3-var-list-children --all-values piece",
        "4-var-create map * e.Map",
        "5-var-list-children --all-values map",
        "6-var-create millions * e.Millions",
        "7-var-list-children --all-values millions 0 2",
        "-var-create maze * e.Maze",
        *(f"8-var-list-children --all-values {step}" for step in steps),
        "9-stack-list-variables --all-values",
        "-gdb-exit",
    ]
    command = [PROGRAMS[kind], "-nx", "--interpreter=mi", build.binary]
    text = run(
        *command, input="\n".join([*requests, ""]), env={"XDG_CACHE_HOME": str(tmp_path)}
    ).stdout
    replies = {
        int(n): rest.replace('\\"', "'") for n, rest in re.findall(r"^(\d)\^(.*)", text, re.M)
    }

    def values(number):
        return re.findall(r'value="(.*?)",', replies[number])

    assert "Python Exception" not in text and "Traceback" not in text
    assert values(1) == ["'hello'"]
    assert values(3)[:2] == ["'Dawn'", "1890"]
    assert 'displayhint="map"' in replies[4] and values(5) == ["'one'", "1", "'two'", "2"]
    assert values(7) == ["0", "1"] and 'has_more="1"' in replies[7]
    assert f'name="{deep}.Number"' in replies[8]
    assert 'name="nothing",value="null"' in replies[9]


class Adapter:
    def __init__(self, process):
        self.process, self.count, self.unread = process, 0, []

    def send(self, command, **arguments):
        self.count += 1
        message = {"seq": self.count, "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait(self, containing="", **wanted):
        def is_it(message):
            return wanted.items() <= message.items() and containing in str(message)

        while not (found := list(filter(is_it, self.unread))):
            header = self.process.stdout.readline()
            assert header, f"lldb-dap ended before {wanted}: {self.unread[-5:]}"
            self.process.stdout.readline()
            self.unread.append(json.loads(self.process.stdout.read(int(header.split()[1]))))
        self.unread.remove(found[0])
        assert found[0].get("success", True), found[0]
        return found[0].get("body")

    def wait_for_stop(self):
        """lldb-dap goes on through the threads after it has reported a stop, and a request that
        resumes or kills the program meanwhile can deadlock it. It runs `stopCommands` last."""
        stop = self.wait(event="stopped")
        self.wait(SETTLED, event="output")
        return stop

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.wait(request_seq=self.count)

    def children(self, parent, **page):
        reply = self.ask("variables", variablesReference=parent["variablesReference"], **page)
        return {child["name"]: child for child in reply["variables"]}


@pytest.mark.parametrize(
    "program", ["lldb-dap-19", pytest.param(CACHE / "conda/lldb/bin/lldb-dap", marks=slow, id="21")]
)
def test_lldb_dap(program, tmp_path):
    build = repaired(DEBUG)
    env = os.environ | ENVIRONMENT | {"XDG_CACHE_HOME": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["timeout", "300", program], env=env, **pipes) as process:
        dap = Adapter(process)
        try:
            dap.ask("initialize", adapterID="lldb-dap", linesStartAt1=True, pathFormat="path")
            dap.send("launch", **configuration("lldb-dap", build), stopCommands=[SETTLED])
            dap.wait(event="initialized")
            file, line = marked_line(build.project, "ZERO")
            lines = [{"line": line}, {"line": marked_line(build.project, "VALUES")[1]}]
            dap.ask("setBreakpoints", source={"path": SOURCE_ROOT + file}, breakpoints=lines)
            dap.ask("configurationDone")

            thread = dap.wait_for_stop()["threadId"]
            frame = dap.ask("stackTrace", threadId=thread)["stackFrames"][0]["id"]
            variables = dap.children(dap.ask("scopes", frameId=frame)["scopes"][0])
            assert variables["title"]["value"].endswith('"hello"')
            assert variables["nothing"]["value"].endswith("null")
            assert dap.children(variables["piece"])["Year"]["value"] == "1890"
            fields = dap.children(variables["e"])
            assert dap.children(fields["Map"])['["two"]']["value"] == "2"
            page = dap.children(fields["Millions"], start=5_000_000, count=2)
            assert page["[5000001]"]["value"] == "5000001"

            dap.ask("continue", threadId=thread)  # past a null reference, to the next handler
            assert dap.wait_for_stop()["reason"] == "breakpoint"
            assert dap.ask("stackTrace", threadId=thread)["stackFrames"][0]["line"] == line
            dap.ask("disconnect", terminateDebuggee=True)
        finally:
            process.terminate()
