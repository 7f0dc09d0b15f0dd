"""Prints how a generated shop's Release stacks and breakpoints compare with CoreCLR's in Debug: the
false answers, what is missing, and last the totals."""

import argparse
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from release import breakpoints, real_programs  # noqa: E402
from release.comparison import ABSENT, FALSE_FRAME, FALSE_LINE, MISSING  # noqa: E402
from release.judging import compared, repaired  # noqa: E402
from release.shops import Shop  # noqa: E402
from tools import AOTSYM  # noqa: E402

AMISS = FALSE_FRAME, FALSE_LINE, MISSING, ABSENT


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--net", type=int, default=10)
    add("--arch", default="x64", choices=["x64", "arm64"])
    add("--seed", type=int, default=1)
    add("--config", default="Release", help="Debug is a control of the judge")
    add("--real", choices=list(real_programs.VARIANTS), help="a program of tests/real instead")
    add("--aotsym", type=Path, default=AOTSYM)
    add("--only", choices=["stacks", "breakpoints"])
    add("--own-log", action="store_true", help="symbolize the runtime's text, not its addresses")
    add("--debugger", default="gdb", choices=["gdb", "gdb18", "lldb", "lldb21"])
    add("--totals", action="store_true", help="leave out the lists")
    add("--keep", type=Path, metavar="FOLDER", help="copy the program and its repaired symbols")
    return parser.parse_args()


def main():
    given = parse_arguments()
    shop, aotsym = Shop(given.seed, given.net, given.arch, given.config), given.aotsym.resolve()
    if given.real:
        stacks = real_programs.compared(given.real, aotsym)
        print(*stacks.listed(*AMISS), *stacks.totals(), sep="\n")
        return
    build = repaired(shop, aotsym)
    if given.keep:
        build.copy_to(given.keep)
    lists, totals = [], [f"Sources: {build.project}"]
    if given.only != "breakpoints":
        stacks = compared(shop, aotsym, given.own_log)
        lists += [stacks.listed(outcome) for outcome in AMISS]
        totals += ["", *stacks.totals()]
    if given.only != "stacks" and shop.arch == "x64":
        stops = breakpoints.Breakpoints(given.debugger, build, shop.seed)
        lists += [stops.listed(*breakpoints.FALSE), stops.listed(*breakpoints.WEAK)]
        totals += ["", *stops.totals()]
    for lines in [] if given.totals else filter(None, lists):
        print(*lines, "", sep="\n")
    print(*totals, sep="\n")


if __name__ == "__main__":
    main()
