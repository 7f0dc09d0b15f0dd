"""`aotsym stack -p` leaves the process running, whatever happens to aotsym."""

import os
import re
import signal
import subprocess
import sys

import pytest
from builds import repaired, stock
from stack.parked import (
    NEWEST,
    OLDEST,
    PLACES,
    named_threads,
    report,
    running,
    variants,
)
from stack.puppet import wait_until
from tools import AOTSYM, aotsym, run


def under_gdb(parked, *steps):
    """Runs `aotsym stack` in gdb, to catch it at a chosen point."""
    commands = [word for step in steps for word in ("-ex", step)]
    options = ["-nx", "-batch", "-iex", "set auto-load off", "-ex", "set breakpoint pending on"]
    return run("gdb", *options, *commands, "--args", AOTSYM, "stack", "-p", parked.pid).stdout


def tracers(parked):
    return {re.search(r"TracerPid:\s*(\d+)", s)[1] for s in parked.task_files("status").values()}


def churning(parked):
    stacks = (thread["frames"] for thread in report("-p", parked.pid)["threads"])
    return sum(any(f["name"] == "Parked.Program.Churn" for f in frames) for frames in stacks)


@variants
def test_a_busy_process_has_whole_stacks_and_runs_on(variant):
    with running(repaired(variant)) as parked:
        parked.ask("busy")
        wait_until(lambda: churning(parked) == 3, "both threads and the pool's have started")
        for _ in range(25):
            document = report("-p", parked.pid)
            assert named_threads(document).keys() == PLACES.keys()
            busy = [t for t in document["threads"] if t["name"] == "busy"]
            assert len(busy) == 2
            for thread in busy:
                names = [frame["name"] for frame in thread["frames"]]
                assert thread["complete"] and "Parked.Program.Churn" in names, names
            assert document["pausedSeconds"] > 0
        assert any(thread["threadPool"] for thread in document["threads"])
        assert parked.ask("ping") == "pong"
        assert tracers(parked) == {"0"}


def test_the_process_runs_on_when_aotsym_is_killed():
    with running(repaired(NEWEST)) as parked:
        parked.ask("busy")
        look = f"shell grep -h State /proc/{parked.pid}/task/*/status"
        printed = under_gdb(parked, "break threads_read", "run", look, "kill")
        assert set(re.findall(r"State:\s*(.)", printed)) == {"t"}
        assert parked.ask("ping") == "pong"
        assert tracers(parked) == {"0"}


@pytest.mark.parametrize("ending", ["kill", "continue"])
def test_a_signal_that_arrives_meanwhile_is_not_lost(ending):
    """It comes between the calls that seize and that interrupt the main thread."""
    with running(repaired(NEWEST)) as parked:
        pid = parked.pid
        send = f"shell kill -USR1 {pid}; until grep -q 'State:.t' /proc/{pid}/status; do :; done"
        steps = ["tbreak ptrace", "ignore 1 1", "run", send, "tbreak threads_read", "continue"]
        assert "breakpoint 2, threads_read" in under_gdb(parked, *steps, ending)
        assert parked.process.wait(120) == -signal.SIGUSR1


def test_a_stopped_process_stays_stopped():
    with running(repaired(NEWEST)) as parked:
        parked.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: parked.states() == {"T"}, "it has stopped")
        assert named_threads(report("-p", parked.pid)).keys() == PLACES.keys()
        wait_until(lambda: parked.states() == {"T"}, "it has stopped again")
        parked.process.send_signal(signal.SIGCONT)
        assert parked.ask("ping") == "pong"


def test_a_reader_that_stalls_does_not_keep_the_process_paused():
    with running(repaired(OLDEST)) as parked:
        command = [AOTSYM, "stack", "-p", str(parked.pid), "--format", "json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, pipesize=4096, bufsize=0) as tool:
            assert tool.stdout.read(1) == b"{"
            assert parked.ask("ping") == "pong"
            assert tool.poll() is None
            tool.kill()


def test_a_process_in_another_pid_namespace():
    launcher = ["unshare", "--map-root-user", "--pid", "--kill-child"]
    with running(repaired(NEWEST), launcher=launcher) as parked:
        (pid,) = parked.task_files("children")[parked.pid].split()
        threads = named_threads(report("-p", pid))
        assert threads["main"]["id"] == int(pid)
        assert {name: t["managedId"] for name, t in threads.items()} == {
            "main": 1
        } | parked.managed_ids


def test_a_program_that_was_replaced_while_it_ran(tmp_path):
    build = repaired(NEWEST).copy_to(tmp_path / "with space")
    with running(build) as parked:
        build.binary.unlink()
        assert named_threads(report("-p", parked.pid)).keys() == PLACES.keys()

        repaired(OLDEST).copy_to(build.binary.parent)
        assert "was replaced or deleted" in aotsym("stack", "-p", parked.pid, code=2).stderr
        assert "is not the build" in aotsym("stack", "-p", parked.pid, build.debug, code=2).stderr
        document = report("-p", parked.pid, repaired(NEWEST).debug)
        assert named_threads(document).keys() == PLACES.keys()


def test_unrepaired_symbols_are_refused():
    with running(stock(NEWEST)) as parked:
        assert "run `aotsym fix`" in aotsym("stack", "-p", parked.pid, code=2).stderr


def test_a_process_that_is_traced_already():
    with running(repaired(NEWEST)) as parked:
        options = ["-nx", "-batch", "--readnever", "-iex", "set auto-solib-add off"]
        done = run(
            "gdb", *options, "-p", parked.pid, "-ex", f"shell {AOTSYM} stack -p {parked.pid}"
        )
        assert re.search(r"process \d+, such as a debugger, is tracing it already", done.stderr)
        assert parked.ask("ping") == "pong"


def test_a_missing_permission_is_explained():
    """A process that is not dumpable may be traced only with CAP_SYS_PTRACE."""
    script = "import ctypes; ctypes.CDLL(None).prctl(4, 0); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        drop = ["setpriv", "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
        message = run(*drop, AOTSYM, "stack", "-p", process.pid, code=2).stderr
        process.kill()
    assert f"process {process.pid} cannot be inspected" in message
    assert "CAP_SYS_PTRACE" in message


def test_a_process_that_is_not_nativeaot_or_has_ended():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        assert "has no NativeAOT code" in aotsym("stack", "-p", process.pid, code=2).stderr
    assert "is not running" in aotsym("stack", "-p", 2**31 - 1, code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "give either -p PID"),
        (["app"], "give either -p PID"),
        (["-p", "1", "app", "core"], "give either -p PID"),
        *((["-p", pid], "needs a process id") for pid in ["0", "-1", "12x", " 1", "9" * 30]),
        (["-p"], "needs a value"),
        (["app", "core", "--format", "xml"], "text or json"),
        (["app", "core", "--sysroot", "nowhere"], "is not a folder"),
    ],
)
def test_wrong_usage(arguments, problem):
    assert problem in aotsym("stack", *arguments, code=2).stderr
