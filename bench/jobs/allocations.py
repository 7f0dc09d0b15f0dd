"""The error of allocation samples, on a program that knows what it allocated. It has no bar."""

import diagnostics
import subject
import trace_event
import traced
from measuring import Options, Ratio


def print_errors(net: int, order: str) -> None:
    with subject.running(traced.traced(traced.variant(net, "standalone"))) as program:
        trace = program.trace([diagnostics.runtime(diagnostics.ALLOCATIONS)], f"{order} 2000")
    found = trace_event.allocated_bytes(trace)
    truth = dict(zip(subject.TYPES, map(int, program.answers[0].split()), strict=True))
    errors = [f"{name} {100 * (found[name] / size - 1):+.1f}%" for name, size in truth.items()]
    total = 100 * (sum(found.values()) / sum(truth.values()) - 1)
    print(f".NET {net}, {order}: total {total:+.1f}%, {', '.join(errors)}")


def ratios(_options: Options) -> list[Ratio]:
    for net in (8, 9, 10):
        for order in ("mix", "cycle"):
            print_errors(net, order)
    return []
