"""Repairs a shop's symbols and compares its stacks with CoreCLR's."""

import functools
import tempfile
from pathlib import Path

from builds import Build, scratch
from release.comparison import Comparison
from release.losses import Code
from release.shops import NAMESPACE, coreclr_output, native, native_output, sources
from release.stacks import printed_stacks, shown_stacks, true_stack
from tools import AOTSYM, run


@functools.cache
def repaired(shop, aotsym=AOTSYM):
    build, folder = native(shop), Path(tempfile.mkdtemp(prefix="repaired-", dir=scratch().name))
    run(aotsym, "fix", build.binary, "--rsp", build.rsp, "-o", folder)
    return Build(build.variant, build.project, folder / build.binary.name)


@functools.cache
def native_stacks(shop):
    return printed_stacks(native_output(native(shop)))


def is_in_shop(frame):
    """Requests only hands the orders to the harness. A name that ends in a dot is a stub's."""
    name = frame.name
    is_harness = name.startswith(f"{NAMESPACE}.Requests.")
    return name.startswith(f"{NAMESPACE}.") and not is_harness and not name.endswith(".")


@functools.cache
def compared(shop, aotsym=AOTSYM, own_log=False):
    truths, ours = printed_stacks(coreclr_output(shop.seed, "stacks")), native_stacks(shop)
    assert [s.title for s in truths] == [s.title for s in ours], "the two runs differ"
    build = repaired(shop, aotsym)
    comparison = Comparison(sources(shop.seed), is_in_shop, Code(build))
    for truth, shown in zip(truths, shown_stacks(aotsym, build, ours, own_log), strict=True):
        comparison.add(truth.exception, true_stack(truth), shown)
    return comparison
