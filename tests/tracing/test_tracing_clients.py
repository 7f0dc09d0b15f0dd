"""The diagnostics socket, the variables, and clients that misbehave."""

import contextlib
import json
import random
import socket
import stat
import struct

import diagnostics
import pytest
import trace_event
from diagnostics import (
    ALLOCATIONS,
    EXCEPTIONS,
    GC,
    PATIENCE,
    Client,
    Refused,
    collect_message,
    exchange,
    message,
    read_strings,
    receive,
    runtime,
    samples,
    string,
    wait_until,
)
from subject import (
    USUAL,
    launched,
    on_x64,
    on_x64_and_the_newest,
    running,
    uses_runtime_eventpipe,
    with_own_server,
    with_runtime_server,
)
from tools import aotsym, short_folder
from traced import traced, variant


@with_own_server
@pytest.mark.parametrize("version", range(1, 6))
def test_each_version_of_collect(variant, version):
    with running(traced(variant)) as subject:
        providers = [runtime(EXCEPTIONS | GC, ids=(80, 2)), samples()]
        trace = subject.trace(providers, "throw 1", "collect 1", version=version)
    assert trace.samples() and len(trace.named("Exception/Start")) == 3 and trace.named("GC/Stop")
    assert bool(trace.named("GC/Start")) == (version < 5)


@on_x64
def test_the_socket_is_its_owners_and_goes_with_the_program(variant):
    with running(traced(variant)) as subject:
        path = subject.socket()
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        with open(f"/proc/{subject.pid}/stat") as status:
            assert path.name.split("-")[3] == status.read().split()[21]
        session = subject.client.start(samples()).read()
        wait_until(lambda: session.size, "the stream begins")  # the runtime replies before that
        subject.finish()
        assert not path.exists()
    assert trace_event.read(session.rest()).samples()


@on_x64
def test_clients_that_come_and_go_beside_one_that_stays_each_get_their_own(variant):
    with running(traced(variant)) as subject:
        staying = subject.client.start(samples(), runtime(EXCEPTIONS)).read()
        for providers in ([samples(), runtime(ALLOCATIONS)], [samples()], [samples()]):
            trace = subject.trace(providers, "mix 5")
            assert trace.samples() and trace.named("Session") and not trace.unnamed()
            assert subject.pid in trace.thread_names
        assert not subject.trace([runtime(EXCEPTIONS)], "mix 5").samples()
        staying.stop()


@on_x64
def test_diagnostics_can_be_turned_off(variant):
    with running(traced(variant), {"DOTNET_EnableDiagnostics": "0"}) as subject:
        assert subject.tell("throw 1") == "3"
        assert not subject.sockets()


@on_x64_and_the_newest
def test_a_trace_by_variables(variant, tmp_path):
    env = {
        "DOTNET_EnableEventPipe": "1",
        "DOTNET_EventPipeOutputPath": f"{tmp_path}/{{pid}}.nettrace",
    }
    env["DOTNET_EventPipeConfig"] = (
        "Microsoft-Windows-DotNETRuntime:8001:4,"
        "Microsoft-DotNETCore-SampleProfiler:0:5:Clock=cpu;SampleProfilerIntervalMS=5"
    )
    with running(traced(variant), env) as subject:
        for command in ("throw 1", "collect 2", "spin 100"):
            subject.tell(command)
    trace = trace_event.read_file(tmp_path / f"{subject.pid}.nettrace")
    assert (len(trace.named("Exception/Start")), len(trace.named("GC/Start"))) == (3, 2)
    assert trace.named("Session")[0].fields["CpuIntervalNs"] == 5_000_000
    assert trace.weights()["Traced.Work.Heavy"]


@contextlib.contextmanager
def monitor(path):
    """A tool that listens. Its `cookies` gather what the program advertises."""
    with socket.socket(socket.AF_UNIX) as listener, contextlib.ExitStack() as stack:
        listener.settimeout(PATIENCE)
        listener.bind(str(path))
        stack.callback(path.unlink)
        listener.listen()

        def accept():
            connection, _ = listener.accept()
            connection.settimeout(PATIENCE)
            magic, cookie, pid = struct.unpack("<8s16sQ2x", receive(connection, 34))
            assert magic == b"ADVR_V1\0"
            client.advertised.add((pid, cookie))
            return connection

        client = Client(accept)
        client.advertised = set()
        yield client


@on_x64_and_the_newest
def test_the_sequence_of_dotnet_monitor(variant):
    with short_folder() as folder:
        port = folder / "monitor"
        env = {"DOTNET_DiagnosticPorts": str(port), "GREETING": "grüß 😀"}
        with launched(traced(variant), env) as subject:
            with monitor(port) as tool:
                info = tool.ask(diagnostics.PROCESS_INFO_3)
                identity = struct.unpack_from("<4xQ16s", info)
                command, system, arch, assembly, version, _ = read_strings(info[28:])
                assert (identity[0], system, arch, assembly) == (
                    subject.pid,
                    "Linux",
                    "x64",
                    "traced",
                )
                assert command.endswith("/traced") and version.startswith(f"{variant.net}.0.")
                assert tool.ask(diagnostics.PROCESS_INFO)[:24] == info[4:28]
                assert read_strings(tool.ask(diagnostics.PROCESS_INFO_2)[24:])[3:] == [
                    assembly,
                    version,
                ]

                tool.ask(diagnostics.SET_VARIABLE, string("MONITORED") + string("yes"))
                environment = tool.environment()
                assert (environment["GREETING"], environment["MONITORED"]) == ("grüß 😀", "yes")

                session = tool.start(samples(), runtime(EXCEPTIONS)).read()
                tool.ask(diagnostics.RESUME)
                while subject.line() != "ready":  # the runtime says so when it has waited long
                    pass
                subject.tell("throw 1")
                trace = trace_event.read(session.stop())
                assert tool.advertised == {identity}
            assert "Traced.Program.Main" not in trace.samples()[0].frames
            assert len(trace.named("Exception/Start")) == 3

            with monitor(port) as restarted:
                assert trace_event.read(restarted.start(samples()).read().stop()).samples()
                assert restarted.advertised == {identity}
            subject.finish()


@on_x64
def test_a_port_that_does_not_suspend(variant):
    with running(traced(variant), {"DOTNET_DiagnosticPorts": "nobody,nosuspend"}) as subject:
        assert subject.trace([samples()]).samples()


@with_own_server
def test_bad_commands_are_refused_by_name(variant):
    whole = collect_message([samples()])
    cases = {
        b"GET / HTTP/1.1\r\n\r\n": diagnostics.BAD_MAGIC,
        message(0x0207): diagnostics.UNKNOWN_COMMAND,
        message(0x0203, whole[20:-3]): diagnostics.BAD_ENCODING,
        collect_message([]): diagnostics.BAD_ENCODING,
    }
    with running(traced(variant)) as subject:
        for request, error in cases.items():
            with subject.client.connect() as connection, pytest.raises(Refused) as refusal:
                exchange(connection, request)
            assert refusal.value.args == (error,)


@on_x64
def test_clients_that_die_fall_silent_or_send_garbage_cost_nobody_else(variant):
    chance = random.Random(10)
    with running(traced(variant)) as subject, contextlib.ExitStack() as silent:
        good = subject.client.start(samples(), runtime(EXCEPTIONS)).read()
        whole = collect_message([samples()])
        for _ in range(2 if uses_runtime_eventpipe(variant) else 200):
            silent.enter_context(subject.client.connect()).sendall(
                whole[: chance.randrange(len(whole))]
            )
        for _ in range(20):
            with subject.client.connect() as connection:
                connection.sendall(chance.randbytes(chance.randrange(1, 200)))
        for _ in range(5):
            subject.client.start(samples(), runtime(EXCEPTIONS)).connection.close()
        subject.tell("throw 10")
        trace = trace_event.read(good.stop())
    assert len(trace.named("Exception/Start")) == 30 and (trace.lost, trace.unnamed()) == (0, [])


@pytest.mark.slow
@with_runtime_server
def test_traces_may_end_while_threads_write_events(variant):
    """The stock runtime seldom survives this. The allocator is told to spoil what is freed."""
    env = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    request = collect_message([runtime(EXCEPTIONS | GC | ALLOCATIONS, level=5)])
    with running(traced(variant), env) as subject:
        subject.tell("load")
        for _ in range(150):
            with subject.client.connect() as dying:
                dying.sendall(request)
            subject.client.ask(diagnostics.PROCESS_INFO)
        subject.tell("rest")


@on_x64
def test_a_client_that_falls_behind_is_told_what_it_lost_and_keeps_its_names(variant):
    rounds = 8_000
    with running(traced(variant)) as subject:
        session = subject.client.start(runtime(EXCEPTIONS | diagnostics.CONTENTION), megabytes=1)
        # It reads a little, since the runtime's server would hang up after ten seconds of nothing.
        for _ in range(8):
            assert session.read_some(40_000)
            subject.tell("throw", rounds // 8)
        subject.tell("contend 1")  # its methods are new, and their records find no room
        session.read()

        def has_caught_up():
            return subject.tell("contend 10") and session.holds("Traced.Faults", "Enter")

        wait_until(has_caught_up, "the dropped name is sent again")
        subject.tell("contend 10")
        trace = trace_event.read(session.stop())
    thrown = len(trace.named("Exception/Start"))
    assert 0 < thrown < 3 * rounds <= thrown + trace.lost
    assert any("Traced.Faults.Enter" in event.frames for event in trace.named("Contention/Start"))
    assert not trace.unnamed()


def test_the_agent_does_not_wait_for_room_in_a_session_that_makes_writers_wait():
    """It would hold its lock meanwhile, which the start and end of every thread and trace need."""
    with running(traced(variant(11, "feed"))) as subject:
        subject.tell("deep 400")
        request = samples("SampleProfilerIntervalMS=0.1")

        def loses_samples():
            session = subject.client.start(request, version=6, megabytes=1, lossless=True)
            for _ in range(3):  # it reads a little, or the runtime's server would hang up
                assert session.read_some(40_000)
                subject.tell("spin 100")
            return trace_event.read(session.read().stop()).lost

        wait_until(loses_samples, "samples find no room")


def test_a_session_that_makes_writers_wait_loses_none_of_the_runtimes_events():
    with running(traced(variant(11, "feed"))) as subject:
        trace = subject.trace(
            [runtime(EXCEPTIONS)], "throw 4000", version=6, megabytes=1, lossless=True
        )
    assert len(trace.named("Exception/Start")) == 3 * 4000 and not trace.unnamed()


@pytest.mark.parametrize("net", [8, pytest.param(9, marks=pytest.mark.slow), 10, 11])
def test_events_that_were_sent_are_freed(net):
    """The stock runtime of .NET 8 keeps them all."""
    with running(traced(variant(net, "feed")), {"DOTNET_GCgen0size": "100000"}) as subject:
        sizes = []
        for _ in range(4):
            session = subject.client.start(runtime(EXCEPTIONS)).read()
            subject.tell("throw 8000")
            session.stop()
            sizes.append(int(subject.status("RssAnon")))
    assert sizes[-1] - sizes[0] < 8000  # in KiB; the events of three traces take 20,000


@on_x64_and_the_newest
def test_threads_that_end_are_forgotten_while_a_trace_goes_on(variant):
    """Left to itself, the runtime's EventPipe keeps about 680 bytes of each."""
    with running(traced(variant)) as subject:
        session = subject.client.start(samples("Clock=both"), runtime(EXCEPTIONS)).read()
        subject.tell("churn 300")
        before = int(subject.tell("malloc"))
        subject.tell("churn 1500")
        wait_until(lambda: int(subject.tell("malloc")) - before < 1500 * 300, "they are freed")
        trace = trace_event.read(session.stop())
    assert len(trace.named("Exception/Start")) + trace.lost >= 1800 * 3  # each throws three


@on_x64_and_the_newest
def test_threads_that_end_are_not_taken_for_lost_events(variant, tmp_path):
    with running(traced(variant)) as subject:
        providers = [samples("Clock=both"), runtime(EXCEPTIONS)]
        session = subject.client.start(*providers).read()
        for command in ("load", "spin 500", "rest"):
            subject.tell(command)
        data = session.stop()
    (tmp_path / "churn.nettrace").write_bytes(data)
    report = aotsym("trace", "report", tmp_path / "churn.nettrace", "--format", "json")
    assert (json.loads(report.stdout)["lost"], trace_event.read(data).lost) == (0, 0)


@with_own_server
def test_a_stalled_client_holds_up_neither_memory_nor_the_exit(variant):
    with running(traced(variant), {"DOTNET_GCgen0size": "100000"}) as subject:
        session = subject.client.start(runtime(EXCEPTIONS), samples(), megabytes=1)
        subject.tell("throw 8000")
        before = int(subject.status("RssAnon"))
        subject.tell("throw 8000")
        assert int(subject.status("RssAnon")) - before < 1000  # in KiB; the events are 2,500
    session.connection.close()


@pytest.mark.slow
def test_stalled_clients_share_one_budget_and_leave_room_for_one_that_reads():
    with running(traced(USUAL[0]), {"DOTNET_GCgen0size": "100000"}) as subject:
        before = int(subject.status("RssAnon"))
        stalled = [subject.client.start(runtime(EXCEPTIONS)) for _ in range(16)]
        subject.tell("throw 30000")  # which is 9 MB for each
        assert int(subject.status("RssAnon")) - before < 64_000
        trace = subject.trace([runtime(EXCEPTIONS)], "throw 1000")
        for session in stalled:
            session.connection.close()
    assert (len(trace.named("Exception/Start")), trace.lost) == (3000, 0)
