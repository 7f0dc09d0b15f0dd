"""The whole of `fix`, on real output, with no memory error and no race."""

import os

import pytest
from builds import Variant, repaired, stock
from tools import AOTSYM, AOTSYM_RACES, AOTSYM_SANITIZED, digest, run

COMMANDS = {
    "address": [AOTSYM_SANITIZED],
    # ThreadSanitizer cannot start where the kernel spreads mappings over 32 bits.
    "thread": ["setarch", "--addr-no-randomize", AOTSYM_RACES],
    "one processor": ["taskset", "--cpu-list", min(os.sched_getaffinity(0)), AOTSYM],
}


@pytest.mark.parametrize("how", COMMANDS)
@pytest.mark.parametrize(
    "variant",
    [Variant(), Variant(properties=("StripSymbols=false",)), Variant(net=8, config="Debug")],
    ids=str,
)
def test_the_result_is_the_same(variant, how, tmp_path):
    build = stock(variant)
    done = run(*COMMANDS[how], "fix", build.binary, "--rsp", build.rsp, "-o", tmp_path)
    assert "Sanitizer" not in done.stderr
    assert digest(tmp_path / build.debug.name) == digest(repaired(variant).debug)
