"""The builds of tests/programs/values, and the debuggers, that `fix` and `verify` are tested on."""

import pytest
from builds import Variant

ALL = [
    Variant(net=net, config=config, arch=arch)
    for arch in ("x64", "arm64")
    for net in (8, 9, 10, 11)
    for config in ("Debug", "Release")
]
# Each configuration and processor, and each compiler but that of .NET 9. The others are slow.
USUAL = [
    Variant(net=8, config="Debug"),
    Variant(config="Debug"),
    Variant(),
    Variant(arch="arm64"),
    Variant(net=11, config="Debug"),
    Variant(net=11),
]


def variants(config=None):
    """Parametrizes a test by `variant`."""
    cases = [
        pytest.param(v, id=str(v), marks=[] if v in USUAL else [pytest.mark.slow])
        for v in ALL
        if config in (None, v.config)
    ]
    return pytest.mark.parametrize("variant", cases)


def sessions(config=None):
    """Parametrizes a test by `kind` of debugger and `variant`. The newer debuggers take .NET 10."""
    cases = []
    for variant in ALL:
        newer = ["gdb18", "lldb21"] if variant.arch == "x64" else []
        for kind in ["gdb", "lldb", *newer] if config in (None, variant.config) else []:
            is_slow = variant not in USUAL or (kind in newer and variant.net != 10)
            marks = [pytest.mark.slow] if is_slow else []
            cases.append(pytest.param(kind, variant, id=f"{kind}-{variant}", marks=marks))
    return pytest.mark.parametrize(("kind", "variant"), cases)
