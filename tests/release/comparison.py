"""Holds the user's frames in a stack that we show against those that CoreCLR shows."""

import collections
from dataclasses import dataclass

from release.stacks import HARDWARE_FAULTS, ShownFrame, TrueFrame, align

RIGHT, ABSENT, LINELESS = "right line", "no line", "no line to have"
FALSE_LINE, MISSING, FALSE_FRAME = "false line", "missing", "false frame"


@dataclass(frozen=True)
class Verdict:
    outcome: str
    kind: str  # how the frame came to be, or to be lost: physical, inlined, tail call or fault
    true: TrueFrame | None
    shown: ShownFrame | None
    address: int  # of the physical frame that has it, or should have
    callee: str  # what the frame was doing, in truth


def outcome_of(true, shown):
    if not true or not shown:
        return MISSING if true else FALSE_FRAME
    if not true.line:  # like the method that starts a state machine
        return LINELESS
    # Only Debug code has lines for the arms of a `switch` expression. The statement's is true too.
    lines = {true.line, *true.around}
    if shown.line:
        return RIGHT if shown.line in lines and shown.file == true.file else FALSE_LINE
    if shown.choices and not lines & set(shown.choices):
        return FALSE_LINE
    return LINELESS if true.is_hidden else ABSENT


class Comparison:
    """`is_own` picks the user's frames. `code` tells why a frame is missing: see losses.py."""

    def __init__(self, is_own, code):
        self.is_own, self.code = is_own, code
        self.stacks = []  # the verdicts of each
        self.seen = set()

    def add(self, exception, truth, shown):
        """A stack that is the same on both sides as an earlier one counts once."""
        own = [n for n, frame in enumerate(truth) if self.is_own(frame)]
        ours = [n for n, frame in enumerate(shown) if self.is_own(frame)]
        key = exception, tuple(truth[n] for n in own), tuple(shown[n] for n in ours)
        if key in self.seen or not own + ours:
            return
        self.seen.add(key)
        pairs = align(key[1], key[2])
        pairs = [(t if t is None else own[t], s if s is None else ours[s]) for t, s in pairs]
        pairs = [(t, s) for t, s in pairs if t is None or not truth[t].is_optional]
        self.stacks.append([self.verdict(exception, truth, shown, t, s) for t, s in pairs])

    def verdict(self, exception, truth, shown, t, s):
        """`t` and `s` are the frame's positions in the two stacks."""
        true, frame = (None if t is None else truth[t]), (None if s is None else shown[s])
        kind, address = (frame.kind, frame.address) if frame else self.code.loss(truth, shown, t)
        # If the processor raised it in the user's own code, the newest physical frame made no call.
        if exception in HARDWARE_FAULTS and self.is_own(truth[0]) and kind != "tail call":
            newest = next((other.address for other in shown if self.is_own(other)), None)
            kind = "fault" if address == newest else kind
        outcome = outcome_of(true, frame)
        callee = "" if t is None else truth[t - 1].name if t else f"throw {exception}"
        return Verdict(outcome, kind, true, frame, address, callee)

    def verdicts(self, *outcomes):
        """How often each was given."""
        return collections.Counter(v for s in self.stacks for v in s if v.outcome in outcomes)

    def count(self, *outcomes):
        return self.verdicts(*outcomes).total()

    @property
    def true_count(self):
        return self.count(RIGHT, ABSENT, LINELESS, FALSE_LINE, MISSING)

    @property
    def share_shown(self):
        return 1 - self.count(MISSING) / self.true_count

    @property
    def share_with_line(self):
        """Of the frames that are shown and have a line in truth."""
        return self.count(RIGHT) / max(1, self.count(RIGHT, ABSENT, FALSE_LINE))

    def listed(self, *outcomes):
        """A line for each, the commonest first."""
        return [describe(v, count) for v, count in self.verdicts(*outcomes).most_common()]

    def totals(self):
        whole = sum(all(v.outcome in (RIGHT, LINELESS) for v in s) for s in self.stacks)
        lines = [
            f"{len(self.stacks)} distinct stacks, {whole} of them whole and exact",
            f"{self.true_count} frames: {self.share_shown:.1%} shown, "
            f"and {self.share_with_line:.1%} of those with the right line",
        ]
        for outcome in (RIGHT, LINELESS, ABSENT, MISSING, FALSE_LINE, FALSE_FRAME):
            kinds = collections.Counter(v.kind for v in self.verdicts(outcome).elements())
            parts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
            lines.append(f"{kinds.total():7} {outcome}" + f": {parts}" * bool(parts))
        return lines


def describe(verdict, count):
    true, shown = verdict.true, verdict.shown
    text = f"{count:4}x {verdict.outcome} ({verdict.kind}) at {verdict.address:#x}: {true or shown}"
    if true:
        text += " [hidden code]" * true.is_hidden + f" -> {verdict.callee}"
    if verdict.outcome == FALSE_LINE:
        text += f"; shown {shown.file}:{shown.line or list(shown.choices)}"
    return text
