"""examples/profiling, with the real Sentry SDK and OpenTelemetry, and what unused code costs."""

import json
import os
import re
import shutil
import subprocess
import urllib.request

import builds
import consumers
import pytest
import recordings  # which puts traced.py on the path
import relay
import traced
from tools import BUILD, ROOT, run

pytestmark = pytest.mark.slow
EXAMPLE = ROOT / "examples" / "profiling"
TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


def get(url, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, headers=headers), timeout=120) as response:
        return response.read()


def first_match(stream, pattern):
    return next(found for line in stream if (found := re.search(pattern, line)))


def test_the_example_sends_a_profile_with_each_transaction(tmp_path):
    program = traced.publish_once(
        builds.Variant("profiling"),
        builds.fingerprint(EXAMPLE.glob("*.cs*")),
        lambda to: shutil.copytree(EXAMPLE, to / "profiling", ignore=shutil.ignore_patterns("obj")),
    ).binary
    with relay.server() as server:
        options = {"env": os.environ | {"SENTRY_DSN": server.dsn}, "cwd": tmp_path, "text": True}
        command = [program, "--urls", "http://127.0.0.1:0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as app:
            try:
                url = first_match(app.stdout, r"listening on: (\S+)")[1]
                parent = f"00-{TRACE_ID}-00f067aa0ba902b7-01"
                assert get(f"{url}/primes/3000000", traceparent=parent) == b"216816"
                span = first_match(app.stdout, r"Activity.SpanId: +(\w+)")[1]
                received = {}
                while not {"transaction", "profile_chunk"} <= set(received):
                    envelope = server.requests.get(timeout=120)[2]
                    received[json.loads(envelope.split(b"\n")[1])["type"]] = envelope
                (tmp_path / "p.pb.gz").write_bytes(get(f"{url}/last-profile"))
                threads = os.listdir(f"/proc/{app.pid}/task")
            finally:
                app.kill()

    (chunk,) = relay.chunks(received["profile_chunk"])
    assert relay.frames_by_name([chunk])["Primes.Count"]["in_app"]
    _, ((_, event),) = relay.items_of(received["transaction"])
    assert event["contexts"]["profile"]["profiler_id"] == chunk["profiler_id"]
    assert event["contexts"]["trace"]["data"]["thread.id"] in threads
    samples = consumers.pprof_samples(tmp_path / "p.pb.gz", "wall")
    assert {(s[1]["trace_id"], s[1]["span_id"]) for s in samples} == {(TRACE_ID, span)}


@pytest.mark.parametrize("framework", ["netstandard2.0", "net8.0"])
def test_only_a_project_that_can_compile_the_class_gets_it(framework, tmp_path):
    targets = BUILD / "share" / "aotsym" / "AotSym.targets"
    (tmp_path / "a.csproj").write_text('<Project Sdk="Microsoft.NET.Sdk" />')
    properties = [f"TargetFramework={framework}", f"CustomAfterMicrosoftCommonTargets={targets}"]
    options = [f"-p:{item}" for item in (*properties, "AotSymTracing=true")]
    listed = run("dotnet", "msbuild", tmp_path / "a.csproj", "-getItem:Compile", *options).stdout
    assert ("AotSym.Profiling.cs" in listed) == (framework == "net8.0")


def test_the_profiler_is_linked_only_where_it_is_called():
    def has_profiler(binary):
        return bool(re.search("aotsym_recording_|AotSym_Prof", run("nm", f"{binary}.dbg").stdout))

    assert has_profiler(recordings.with_agent())
    assert not has_profiler(traced.traced(traced.variant(10, "standalone")).binary)
