"""The builds and debuggers that the tests of `fix` run on."""

import pytest
from builds import Variant

X64 = [Variant(net=net, config=config) for net in (8, 9, 10) for config in ("Debug", "Release")]
ARM64 = [Variant(net=net, arch="arm64") for net in (8, 9, 10)]
ARM64 += [Variant(config="Debug", arch="arm64")]
SLOW_ARM64 = [Variant(net=net, config="Debug", arch="arm64") for net in (8, 9)]


def variants(config=None):
    """Parametrizes a test by `variant`."""
    cases = [pytest.param(v, id=str(v)) for v in X64 + ARM64]
    cases += [pytest.param(v, id=str(v), marks=pytest.mark.slow) for v in SLOW_ARM64]
    chosen = [case for case in cases if config in (None, case.values[0].config)]
    return pytest.mark.parametrize("variant", chosen)


def sessions(config=None):
    """Parametrizes a test by `kind` of debugger and `variant`. The newer debuggers take .NET 10."""
    cases = []
    for variant in X64 + ARM64 + SLOW_ARM64:
        newer = ["gdb18", "lldb21"] if variant.arch == "x64" else []
        for kind in ["gdb", "lldb", *newer] if config in (None, variant.config) else []:
            is_slow = variant in SLOW_ARM64 or (kind in newer and variant.net != 10)
            marks = [pytest.mark.slow] if is_slow else []
            cases.append(pytest.param(kind, variant, id=f"{kind}-{variant}", marks=marks))
    return pytest.mark.parametrize(("kind", "variant"), cases)
