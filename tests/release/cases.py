"""The shops that the tests judge."""

import pytest
from release.shops import Shop

USUAL = [Shop(1, 10), Shop(2, 11)]
ALL = [
    *USUAL,
    *(Shop(1, 11), Shop(3, 8), Shop(4, 9), Shop(5, 10), Shop(6, 10), Shop(9, 11)),
    *(Shop(1, 10, "arm64"), Shop(2, 11, "arm64")),
]
CONTROL = Shop(config="Debug")


def each(shops):
    """Parametrizes a test by `shop`."""
    marks = {shop: [] for shop in USUAL}
    cases = [pytest.param(s, id=str(s), marks=marks.get(s, pytest.mark.slow)) for s in shops]
    return pytest.mark.parametrize("shop", cases)
