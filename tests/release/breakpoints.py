"""Holds the stops at a breakpoint on each statement against CoreCLR's counts of those statements.

Each order that a handler gets is a run. A stop is on a false path if the statement did not run in
that run. Only x64 is judged, since tens of thousands of stops take too long under qemu.
"""

import collections
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from debuggers import PROGRAMS
from lines.readers import ask
from release.counting import member_lines, statement_lines
from release.shops import coreclr_output, sources
from release.stacks import plain_name
from tools import run

INSIDE = Path(__file__).with_name("inside_breakpoints.py")

EXACT, MORE_OFTEN, NEVER_RAN = "exact", "hit more often", "never ran"
LESS_OFTEN, NEVER_HIT, MOVED = "hit less often", "never hit", "moved"
FALSE_PATH, MOVED_OFF_PATH, OTHER_METHOD = "false path", "moved to another path", "another method"
GOOD = (EXACT, MORE_OFTEN)
WEAK = (LESS_OFTEN, NEVER_HIT, MOVED)
FALSE = (FALSE_PATH, MOVED_OFF_PATH, OTHER_METHOD)


@dataclass(frozen=True)
class Verdict:
    outcome: str
    file: str
    line: int
    ran: int
    stopped: int
    frames: frozenset  # the name, file and line that the debugger showed at the stops
    addresses: tuple


def executions(seed):
    """By file and line, how often the statement ran in each run; and its member; and the runs."""
    counts, members = collections.defaultdict(collections.Counter), {}
    output = coreclr_output(seed, "count")
    for number, file, line, member in re.findall(r"(?m)^ran (\d+) (\S+) (\d+) (\S+)$", output):
        counts[file, int(line)][int(number)] += 1
        members[file, int(line)] = member
    return counts, members, int(number) + 1


def rounds(locations):
    """Lines whose breakpoints share no address, so that each stops as it would alone."""
    groups = []
    for line, places in locations.items():
        addresses = {address for address, _ in places}
        free = (group for group in groups if not group[1] & addresses)
        if not (group := next(free, None)):
            groups.append(group := ([], set()))
        group[0].append(line)
        group[1].update(addresses)
    return [lines for lines, _ in groups]


def run_with_breakpoints(kind, build, lines):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "questions.json"
        file.write_text(json.dumps({"lines": lines}))
        if kind.startswith("lldb"):
            command = [PROGRAMS[kind], "-x", "-b", "-o", f"command script import {INSIDE}"]
        else:
            command = [PROGRAMS[kind], "-nx", "-batch", "-iex", "set auto-load off", "-x", INSIDE]
        done = run(*command, build.binary, env={"QUESTIONS": str(file)})
        assert file.with_suffix(".answers").exists(), done.stdout[-2000:] + done.stderr[-2000:]
        return json.loads(file.with_suffix(".answers").read_text())


def is_in_member(frame, file, lines, member):
    """The frame of a lambda, a local function or a state machine has its member's name too."""
    name, shown_file, line = frame
    parts = re.sub(r"\b[gs]et_", "", plain_name(name or "")).split(".")
    has_name = member is None or member.removeprefix(".") in parts
    return has_name and (not line or (Path(shown_file).name == file and line in lines))


def outcome_of(line, ran, stops, frames, is_at_home):
    is_on_line = all(shown == line for _, _, shown in frames)
    if not ran:  # its method may have been trimmed, and then the breakpoint can only move
        return FALSE_PATH if stops and is_on_line else NEVER_RAN
    if not stops:
        return NEVER_HIT
    if not is_at_home:
        return OTHER_METHOD
    if stops.keys() - ran.keys():
        return FALSE_PATH if is_on_line else MOVED_OFF_PATH
    if not is_on_line:
        return MOVED
    return LESS_OFTEN if ran - stops else MORE_OFTEN if stops - ran else EXACT


class Breakpoints:
    def __init__(self, kind, build, seed):
        self.sources = sources(seed)
        counts, members, runs = executions(seed)
        lines = [(file, n) for file, text in self.sources.items() for n in statement_lines(text)]
        locations = ask(kind, build, [], lines).breaks
        self.verdicts = []
        for group in rounds(locations):
            answers = run_with_breakpoints(kind, build, group)
            assert answers["runs"] >= runs, "the program did not run to its end"
            for (file, line), found in zip(group, answers["lines"], strict=True):
                ran, member = counts[file, line], members.get((file, line))
                stops = collections.Counter({int(n): count for n, count in found["stops"].items()})
                frames = frozenset(map(tuple, found["frames"].values()))
                home = file, member_lines(self.sources[file], line), member
                is_at_home = all(is_in_member(frame, *home) for frame in frames)
                outcome = outcome_of(line, ran, stops, frames, is_at_home)
                addresses = tuple(address for address, _ in locations[file, line])
                facts = ran.total(), stops.total(), frames, addresses
                self.verdicts.append(Verdict(outcome, file, line, *facts))

    @property
    def executed(self):
        return [verdict for verdict in self.verdicts if verdict.ran]

    @property
    def share_on_own_line(self):
        """Of the statements that ran, those that stopped there each time, and on no other path."""
        return sum(verdict.outcome in GOOD for verdict in self.executed) / len(self.executed)

    def listed(self, *outcomes):
        found = [verdict for verdict in self.verdicts if verdict.outcome in outcomes]
        found.sort(key=lambda v: (outcomes.index(v.outcome), v.file, v.line))
        return [self.describe(verdict) for verdict in found]

    def describe(self, v):
        statement = self.sources[v.file].splitlines()[v.line - 1].strip()
        places = sorted({f"{name} {Path(file or '?').name}:{n}" for name, file, n in v.frames})
        return (
            f"{v.outcome}: {v.file}:{v.line} `{statement}` ran {v.ran}, stopped {v.stopped}"
            + f" in {', '.join(places)}" * bool(places)
            + f" at {' '.join(map(hex, v.addresses)) or 'no address'}"
        )

    def totals(self):
        counts = collections.Counter(verdict.outcome for verdict in self.verdicts)
        share = f"{self.share_on_own_line:.1%} stop on their own line each time"
        return [
            f"{len(self.executed)} executed statements of {len(self.verdicts)}: {share}",
            *(f"{counts[outcome]:7} {outcome}" for outcome in (*GOOD, *WEAK, *FALSE, NEVER_RAN)),
        ]
