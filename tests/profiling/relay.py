"""Sentry's Relay, as far as profiles go: its rules for an envelope, and a server on loopback."""

import contextlib
import gzip
import http.server
import json
import math
import queue
import re
import threading
import uuid
from collections import Counter
from datetime import datetime

SIZE_LIMIT = 10 << 20


def items_of(envelope):
    line, rest = envelope.split(b"\n", 1)
    header, items = json.loads(line), []
    while rest:
        line, rest = rest.split(b"\n", 1)
        item = json.loads(line)
        assert item["length"] <= SIZE_LIMIT and rest[item["length"]] == ord("\n")
        items.append((item, json.loads(rest[: item["length"]])))
        rest = rest[item["length"] + 1 :]
    return header, items


def check_id(text, digits=32):
    assert re.fullmatch(f"[0-9a-f]{{{digits}}}", text) and int(text, 16)


def check_common(payload):
    assert payload["platform"] == "csharp"
    for image in payload.get("debug_meta", {"images": []})["images"]:
        assert image["type"] in ("macho", "symbolic", "sourcemap", "proguard", "jvm")
        assert str(uuid.UUID(image["debug_id"])) == image["debug_id"]
    profile = payload["profile"]
    stacks, frames = profile["stacks"], profile["frames"]
    assert profile["samples"]
    assert all(0 <= sample["stack_id"] < len(stacks) for sample in profile["samples"])
    assert all(0 <= index < len(frames) for stack in stacks for index in stack)

    # Relay would drop these, and they would be sent for nothing.
    counts = Counter(s["thread_id"] for s in profile["samples"] if stacks[s["stack_id"]])
    assert min(counts.values()) >= 2
    assert set(counts) == {s["thread_id"] for s in profile["samples"]}
    assert set(counts) == set(profile["thread_metadata"])
    assert len({tuple(stack) for stack in stacks}) == len(stacks)
    assert len({json.dumps(frame) for frame in frames}) == len(frames)


def chunks(envelope):
    """The version 2 payloads, checked."""
    _, items = items_of(envelope)
    assert items
    for item, payload in items:
        assert (item["type"], item["platform"], payload["version"]) == (
            "profile_chunk",
            "csharp",
            "2",
        )
        check_id(payload["chunk_id"])
        check_id(payload["profiler_id"])
        assert set(payload["client_sdk"]) == {"name", "version"}
        assert isinstance(payload["release"], str)
        check_common(payload)
        times = [sample["timestamp"] for sample in payload["profile"]["samples"]]
        assert all(map(math.isfinite, times)) and times == sorted(times)
        assert times[-1] - times[0] <= 66
        assert all(isinstance(s["thread_id"], str) for s in payload["profile"]["samples"])
    return [payload for _, payload in items]


def transaction(envelope):
    """The transaction and its version 1 profile, checked."""
    header, ((first, event), (second, payload)) = items_of(envelope)
    assert (first["type"], second["type"], payload["version"]) == ("transaction", "profile", "1")
    trace, about = event["contexts"]["trace"], payload["transaction"]
    assert header["event_id"] == event["event_id"] == about["id"]
    assert event["contexts"]["profile"]["profile_id"] == payload["event_id"]
    assert about["name"] == event["transaction"] != "" and about["trace_id"] == trace["trace_id"]
    for text in (about["id"], about["trace_id"], payload["event_id"]):
        check_id(text)
    check_id(trace["span_id"], 16)
    assert event["start_timestamp"] < event["timestamp"]
    start = datetime.fromisoformat(payload["timestamp"]).timestamp()
    assert abs(start - event["start_timestamp"]) < 1e-5
    assert payload["device"]["architecture"] and payload["os"]["name"] and payload["os"]["version"]
    check_common(payload)
    times = [int(sample["elapsed_since_start_ns"]) for sample in payload["profile"]["samples"]]
    assert times == sorted(times) and times[-1] <= 30 * 10**9
    return event, payload


def timeline(payload, thread=None):
    """(time, function names from the newest) for each sample."""
    profile = payload["profile"]
    return [
        (
            sample.get("timestamp", sample.get("elapsed_since_start_ns")),
            [profile["frames"][i].get("function") for i in profile["stacks"][sample["stack_id"]]],
        )
        for sample in profile["samples"]
        if thread in (None, int(sample["thread_id"]))
    ]


def frames_by_name(payloads):
    return {f.get("function"): f for payload in payloads for f in payload["profile"]["frames"]}


@contextlib.contextmanager
def server(answer=lambda: (200, {})):
    """Has `dsn`, and a queue `requests` of (path, headers, envelope)."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            if self.headers["Transfer-Encoding"] == "chunked":
                sizes = iter(lambda: int(self.rfile.readline(), 16), 0)
                body = b"".join(self.rfile.read(size + 2)[:-2] for size in sizes)
                self.rfile.readline()
            else:
                body = self.rfile.read(int(self.headers["Content-Length"]))
            packed = self.headers["Content-Encoding"] == "gzip"
            relay.requests.put((self.path, self.headers, gzip.decompress(body) if packed else body))
            status, headers = answer()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": "0"}).items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as relay:
        relay.requests = queue.Queue()
        relay.dsn = f"http://publickey@127.0.0.1:{relay.server_port}/base/17"
        threading.Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        yield relay
        relay.shutdown()
