"""Runs `aotsym verify` and reads its answer."""

import json

from tools import AOTSYM, run


def report(program, *options, tool=AOTSYM, **run_options):
    """The JSON report, after a check that the exit code agrees with it."""
    done = run(tool, "verify", program, "--format", "json", *options, code=None, **run_options)
    assert done.returncode in (0, 1) and not done.stderr, done.stderr
    document = json.loads(done.stdout)
    assert document["passed"] == (done.returncode == 0)
    return document


def findings(program, *options, **run_options):
    """The findings of each rule that has some."""
    return {item["rule"]: item for item in report(program, *options, **run_options)["findings"]}
