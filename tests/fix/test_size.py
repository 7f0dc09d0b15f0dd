"""The repair's cost in bytes, on the web template."""

import pytest
import templates
from builds import fixed


def growth(build):
    return fixed(build).debug.stat().st_size / build.debug.stat().st_size


@pytest.mark.slow
def test_the_symbols_of_net11_grow_no_more_than_those_of_net10():
    """OpenAPI, which the template for 11 lacks, adds many labels to a stock file. The repair drops
    those, so only the same program makes a fair peer."""
    assert growth(templates.web(11)) <= growth(templates.web_without_openapi())
