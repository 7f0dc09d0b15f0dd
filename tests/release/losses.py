"""Tells from the machine code why a frame is missing. This sorts the misses, and excuses none."""

import bisect
import collections
import functools
import re

from release.stacks import align, plain_name
from tools import run

BRANCH = re.compile(r"^ *(\w+):\s+(callq|blr?|j\w+|br?)\s+(?:0x(\w+)(?: |$))?", re.MULTILINE)
CALLS = ("callq", "bl", "blr")


class Code:
    def __init__(self, build):
        self.build = build

    @functools.cached_property
    def methods(self):
        """The start, end and name of each, in order."""
        options = ["--defined-only", "--demangle", "--print-size"]
        symbols = run("llvm-nm-19", *options, self.build.debug).stdout
        found = re.findall(r"(?m)^(\w{16}) (\w{16}) [tTW] (.*\..*)", symbols)
        return sorted((int(a, 16), int(a, 16) + int(n, 16), plain_name(s)) for a, n, s in found)

    @functools.cached_property
    def by_name(self):
        found = collections.defaultdict(list)
        for start, end, name in self.methods:
            found[name].append((start, end))
        return found

    def method_at(self, address):
        return self.methods[bisect.bisect(self.methods, (address, 1 << 64)) - 1]

    @functools.cache  # noqa: B019
    def branches(self, start, end):
        """The address of each call and jump, whether it is a call, and its target if direct."""
        options = ["-d", "--no-show-raw-insn", f"--start-address={start}", f"--stop-address={end}"]
        code = run("llvm-objdump-19", *options, self.build.binary).stdout
        return [
            (int(at, 16), mnemonic in CALLS, int(target, 16) if target else None)
            for at, mnemonic, target in BRANCH.findall(code)
        ]

    def called_before(self, return_address):
        """The name of the method, or None after an indirect call."""
        start, end, _ = self.method_at(return_address - 1)
        calls = [to for at, call, to in self.branches(start, end) if call and at < return_address]
        return self.method_at(calls[-1])[2] if calls and calls[-1] else None

    def can_leave_by_jump(self, name):
        return any(
            not is_call and not (to and start <= to < end)
            for start, end in self.by_name[name]
            for _, is_call, to in self.branches(start, end)
        )

    def loss(self, truth, shown, position):
        """How the true frame at a position was lost, and the address of the frame beneath it."""
        pairs = [pair for pair in align(truth, shown) if None not in pair]
        callee = max((s for t, s in pairs if t < position), default=-1)
        if callee + 1 >= len(shown):
            return "unknown", 0
        caller = shown[callee + 1]
        if callee < 0 or shown[callee].kind == "inlined":
            return "inlined", caller.address
        if caller.kind == "tail call":
            return "tail call", caller.address
        end = min((t for t, _ in pairs if t > position), default=len(truth))
        lost = [frame.name for frame in truth[position:end]]
        called = self.called_before(caller.address)
        has_jumped = called in lost if called else any(map(self.can_leave_by_jump, lost))
        return "tail call" if has_jumped else "inlined", caller.address
