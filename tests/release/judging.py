"""Repairs a shop's symbols and compares its stacks with CoreCLR's."""

import functools
import tempfile
from pathlib import Path

from builds import Build, scratch
from release.comparison import Comparison
from release.losses import Code
from release.shops import NAMESPACE, native, native_output
from release.stacks import printed_stacks, shown_stacks
from release.truth import true_stacks
from tools import AOTSYM, run


@functools.cache
def repair(build, aotsym):
    folder = Path(tempfile.mkdtemp(prefix="repaired-", dir=scratch().name))
    run(aotsym, "fix", build.binary, "--rsp", build.rsp, "-o", folder)
    return Build(build.variant, build.project, folder / build.binary.name)


def repaired(shop, aotsym=AOTSYM):
    return repair(native(shop), aotsym)


@functools.cache
def native_stacks(shop):
    return printed_stacks(native_output(native(shop)))


def is_in_shop(frame):
    """Requests only hands the orders to the harness."""
    is_harness = frame.name.startswith(f"{NAMESPACE}.Requests.")
    return frame.name.startswith(f"{NAMESPACE}.") and not is_harness and not frame.is_generated


@functools.cache
def compared(shop, aotsym=AOTSYM, own_log=False):
    truths, ours = true_stacks(shop.seed), native_stacks(shop)
    assert [title for title, _ in truths] == [s.title for s in ours], "the two runs differ"
    build = repaired(shop, aotsym)
    comparison = Comparison(is_in_shop, Code(build))
    shown = shown_stacks(aotsym, build, ours, own_log)
    for (_, truth), printed, frames in zip(truths, ours, shown, strict=True):
        comparison.add(printed.exception, truth, frames)
    return comparison
