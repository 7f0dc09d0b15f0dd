"""Reads what aotsym writes, through other people's tools where there are any."""

import json
import re
from collections import Counter
from pathlib import Path

import recordings
from tools import CACHE, aotsym, run


def report(trace, *options, code=0):
    done = aotsym("trace", "report", trace, "--format", "json", "--top", 1000, *options, code=code)
    return json.loads(done.stdout)


def event_counts(found):
    counts = Counter()
    for row in found["events"]:
        counts[f"{row['provider']}/{row['id']}"] += row["count"]
    return counts


def parse_folded(text):
    rows = (line.rsplit(" ", 1) for line in text.splitlines())
    return Counter({tuple(stack.split(";")): int(value) for stack, value in rows})


def folded(trace, *options):
    return parse_folded(aotsym("trace", "convert", trace, "--format", "folded", *options).stdout)


def inclusive(stacks, name):
    return sum(value for stack, value in stacks.items() if any(name in frame for frame in stack))


def trace_event(*traces):
    return [json.loads(line) for line in run(recordings.oracle(), *traces).stdout.splitlines()]


def dotnet_trace_stacks(trace):
    """Nanoseconds by stack, from `dotnet-trace convert`, without its made-up frames."""
    run(recordings.DOTNET_TRACE, "convert", trace, "--format", "speedscope")
    document = json.loads(trace.with_suffix(".speedscope.json").read_text("utf-8-sig"))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks = Counter()
    for profile in document["profiles"]:
        stack, since = [], 0
        for event in profile["events"]:
            if stack[-1:] in (["CPU_TIME"], ["UNMANAGED_CODE_TIME"]):
                stacks[tuple(n for n in stack if "!" in n)] += (float(event["at"]) - since) * 1e6
            since = float(event["at"])
            stack = [*stack, names[event["frame"]]] if event["type"] == "O" else stack[:-1]
    return stacks


def pprof(path, *options):
    return run("go", "tool", "pprof", "-symbolize=none", *options, path).stdout


def pprof_samples(path, kind):
    """(value, labels, frames from the newest) for each sample, as pprof prints them."""
    unit = ["-unit=ns"] if kind in ("cpu", "wall", "delay") else []
    unit += ["-unit=B"] if kind == "alloc_space" else []
    samples = []
    for part in re.split(r"-{11}\+-+\n", pprof(path, "-traces", f"-sample_index={kind}", *unit))[
        1:
    ]:
        labels = dict(re.findall(r"^ *(\w+):  (.*)$", part, re.MULTILINE))
        lines = [line for line in part.splitlines() if not re.match(r" *\w+:  ", line)]
        if lines:
            value, first = lines[0].split(None, 1)
            frames = [line.strip().removesuffix(" (inline)") for line in [first, *lines[1:]]]
            samples.append((float(value.rstrip("nsB")), labels, frames))
    return samples


def browse(task, *paths):
    """Runs a task of browse.js in Chromium, and gives what it found."""
    modules = CACHE / "npm" / "node_modules"
    script = Path(__file__).with_name("browse.js")
    return json.loads(run("node", script, task, *paths, env={"NODE_PATH": str(modules)}).stdout)
