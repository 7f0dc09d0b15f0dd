"""Sentry's formats and their delivery, on traces whose every sample is known."""

import random
import socket
from collections import Counter

import pytest
import relay
from synthetic import MS, START, Trace
from tools import aotsym


def steady(path, seconds, step=100):
    trace = Trace()
    for time in range(step, seconds * 1000, step):
        trace.sample(1, time * MS, ["App.Main", "Lib.Call", f"Lib.Own.Step{time % 3}"])
    return trace.save(path)


def envelope(trace, *options, **more):
    return aotsym("trace", "convert", trace, "--format", "sentry", *options, **more).stdout.encode()


def test_samples_are_thinned_alike_whether_they_run_or_wait(tmp_path):
    trace = Trace()
    trace.name_thread(1, "worker")
    trace.name_thread(4, ".NET EventPipe")
    for time in range(1, 4001):
        trace.sample(1, time * MS, ["Main", "Work"])
        trace.sample(2, time * MS, ["Main", "Wait" if time < 3000 else "Read"], running=False)
        trace.sample(4, time * MS, ["Stream"])
    trace.sample(3, 4001 * MS, ["Once"])
    (chunk,) = relay.chunks(envelope(trace.save(tmp_path / "t"), "--release", 'v"1'))

    assert chunk["release"] == 'v"1'
    assert chunk["profile"]["thread_metadata"] == {
        "1": {"name": "worker"},
        "2": {"name": "Thread 2"},
    }
    busy, idle = relay.timeline(chunk, 1), relay.timeline(chunk, 2)
    assert 4 * 101 <= len(busy) <= 4 * 101 + 2
    assert busy[0] == (START + 0.001, ["Work", "Main"])
    waits = Counter(frames[0] for _, frames in idle)
    assert waits == pytest.approx({"Wait": 3 * 101, "Read": 101}, abs=2)


@pytest.mark.parametrize("clock", ["wall", "cpu"])
def test_the_count_of_samples_follows_their_weight(clock, tmp_path):
    trace = Trace()
    for time in range(100, 10_001, 100):
        trace.weighted_sample(1, time * MS, ["Late"], clock, 100 * MS)
        for step in range(4):
            trace.weighted_sample(2, (time + step) * MS, ["Brief"], clock, MS)
    (chunk,) = relay.chunks(envelope(trace.save(tmp_path / "t"), "--profile", clock))
    counts = Counter(frames[0] for _, frames in relay.timeline(chunk) if frames)
    assert counts == pytest.approx({"Late": 10 * 101, "Brief": 0.4 * 101}, rel=0.03)


def test_many_parked_threads_shorten_chunks_and_give_way_in_a_transaction(tmp_path):
    trace = Trace()
    for time in range(1, 21):
        for thread in range(1, 101):
            stack = [f"Step{time % 2}" if thread == 2 else "Park"]
            trace.weighted_sample(thread, time * 1000 * MS, stack, "wall", 1000 * MS)
    path = trace.save(tmp_path / "t")
    chunks = relay.chunks(envelope(path))
    counts = Counter(s["thread_id"] for chunk in chunks for s in chunk["profile"]["samples"])
    assert len(chunks) > 1 and len(counts) == 100
    assert all(count == pytest.approx(20 * 101, rel=0.06) for count in counts.values())

    _, profile = relay.transaction(envelope(path, "--transaction", "T"))
    assert set(profile["profile"]["thread_metadata"]) == {"1", "2"}
    assert relay.timeline(profile)[-1][0] == 20_000 * MS


def test_a_sampler_at_101_hz_loses_nothing_to_jitter(tmp_path):
    trace, dice = Trace(), random.Random(1)
    for i in range(1, 501):
        trace.sample(1, i * 10**9 // 101 + dice.randrange(2 * MS), ["Main"])
    (chunk,) = relay.chunks(envelope(trace.save(tmp_path / "t")))
    assert len(chunk["profile"]["samples"]) == 500


def test_by_cpu_a_stack_does_not_last_through_a_wait(tmp_path):
    trace = Trace()
    for time in range(10, 1000, 10):
        trace.sample(1, time * MS, ["Main"], running=not 100 < time < 900)
    (chunk,) = relay.chunks(envelope(trace.save(tmp_path / "t"), "--profile", "cpu"))
    gaps = [time - START for time, frames in relay.timeline(chunk) if not frames]
    assert gaps == pytest.approx([0.11], abs=0.001)


def test_a_long_trace_makes_named_chunks_or_one_short_transaction(tmp_path):
    path = steady(tmp_path / "t", 150)
    chunks = relay.chunks(envelope(path))
    assert [len(chunk["profile"]["samples"]) for chunk in chunks] == [600, 600, 299]
    assert (
        len({c["profiler_id"] for c in chunks}) == 1 and len({c["chunk_id"] for c in chunks}) == 3
    )
    assert all(frames[-1] == "App.Main" for chunk in chunks for _, frames in relay.timeline(chunk))

    event, profile = relay.transaction(envelope(path, "--transaction", "GET /"))
    assert (event["transaction"], event["start_timestamp"]) == ("GET /", START)
    assert relay.timeline(profile)[-1][0] == 30_000 * MS


def test_a_chunk_that_would_be_too_large_is_split_and_a_transaction_cut(tmp_path):
    trace = Trace()
    for i in range(1, 3001):
        trace.sample(1, i * 10 * MS, [f"{i}{'x' * 4000}"])
    chunks = relay.chunks(envelope(trace.save(tmp_path / "t")))
    assert len(chunks) > 1 and sum(len(chunk["profile"]["samples"]) for chunk in chunks) == 3000

    done = aotsym("trace", "convert", tmp_path / "t", "--format", "sentry", "--transaction", "T")
    last = relay.timeline(relay.transaction(done.stdout.encode())[1])[-1][0]
    assert f"holds only the first {last / 1e9 + 0.01:.3g} seconds" in done.stderr


def test_the_longest_prefix_decides_what_is_in_the_app(tmp_path):
    options = ["--not-in-app", "Lib.", "--in-app", "Lib.Own"]
    frames = relay.frames_by_name(relay.chunks(envelope(steady(tmp_path / "t", 1), *options)))
    found = [frames[name].get("in_app") for name in ("App.Main", "Lib.Call", "Lib.Own.Step1")]
    assert found == [None, False, True]


def send(trace, dsn, code=0):
    return aotsym("trace", "convert", trace, "--dsn", dsn, "--chunk", 1, code=code).stderr


def test_each_chunk_reaches_the_server(tmp_path):
    with relay.server() as server:
        assert "sent 10 of 10" in send(steady(tmp_path / "t", 10), f"{server.dsn}\r\n")
    assert server.requests.qsize() == 10
    for path, headers, body in server.requests.queue:
        assert path == "/base/api/17/envelope/" and len(relay.chunks(body)) == 1
        assert "sentry_key=publickey" in headers["X-Sentry-Auth"]
        assert headers["Content-Type"] == "application/x-sentry-envelope"


@pytest.mark.parametrize(
    ("status", "headers", "requests", "sent"),
    [
        (429, {}, 1, 0),
        (429, {"Retry-After": "600"}, 1, 0),
        (200, {"X-Sentry-Rate-Limits": "5:error:key, 600:span;profile_chunk:organization"}, 1, 1),
        (200, {"X-Sentry-Rate-Limits": "600::organization"}, 1, 1),
        (200, {"X-Sentry-Rate-Limits": "600:error;profile_chunk_ui:organization"}, 5, 5),
        (429, {"X-Sentry-Rate-Limits": "0:profile_chunk:key"}, 5, 0),
    ],
)
def test_rate_limits_are_honoured(status, headers, requests, sent, tmp_path):
    with relay.server(lambda: (status, headers)) as server:
        said = send(steady(tmp_path / "t", 5), server.dsn, code=0 if sent else 2)
    assert server.requests.qsize() == requests
    assert f"sent {sent} of 5 envelopes to Sentry ({5 - sent} rate-limited" in said


@pytest.mark.parametrize("status", [400, 413, 503])
def test_a_refused_envelope_costs_only_itself(status, tmp_path):
    answers = iter([(200, {})] * 2 + [(status, {"X-Sentry-Error": "not this one"})])
    with relay.server(lambda: next(answers, (200, {}))) as server:
        said = send(steady(tmp_path / "t", 7), server.dsn)
    assert server.requests.qsize() == 7
    assert "sent 6 of 7" in said and "1 failed" in said and f"{status}: not this one" in said


def test_a_transaction_that_sentry_would_discard_for_its_age_gets_a_warning(tmp_path):
    path = steady(tmp_path / "t", 1)
    with relay.server() as server:
        assert "days old" not in send(path, server.dsn)
        done = aotsym("trace", "convert", path, "--dsn", server.dsn, "--transaction", "T")
    assert "days old, and Sentry discards" in done.stderr


def test_failures_are_told(tmp_path):
    path = steady(tmp_path / "t", 3)
    with relay.server(lambda: (403, {})) as server:
        assert "answered 403" in send(path, server.dsn, code=2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "3 failed" in send(path, f"http://key@127.0.0.1:{closed.getsockname()[1]}/1", code=2)
