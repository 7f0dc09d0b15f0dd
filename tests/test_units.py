"""Runs each cmocka program, as built under ASan and UBSan."""

import pytest
from tools import ROOT, SANITIZED, run

SOURCES = sorted((ROOT / "tests" / "unit").glob("*/test_*.c"))


@pytest.mark.parametrize("name", [f"{source.parent.name}_{source.stem}" for source in SOURCES])
def test_unit(name, tmp_path):
    run(SANITIZED / "tests" / "unit" / name, cwd=tmp_path)
