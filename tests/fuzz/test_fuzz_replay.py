"""Gives each fuzz target its seeds, and the same mutations of them in every run."""

import pytest
import seeds
from tools import SANITIZED, run

# About half a second's worth of each.
MUTATIONS = {
    "cfi": 2000,
    "fix": 200,
    "ipc": 2000,
    "logs": 500,
    "metadata": 300,
    "msf": 500,
    "mstat": 300,
    "name-table": 1000,
    "nettrace": 1000,
    "pdb": 300,
    "record": 5000,
}


@pytest.mark.parametrize("scale", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_targets_survive_mutated_seeds(scale, tmp_path):
    """One test, so that the tiny program is built by one process."""
    for target in seeds.TARGETS:
        files, count = seeds.make(target, tmp_path), scale * MUTATIONS[target]
        replay = [SANITIZED / "tests" / "fuzz" / "replay", count, *files]
        done = run(*replay, cwd=tmp_path, env={"AOTSYM_FUZZ_TARGET": target}, code=None)
        assert done.stdout == f"{len(files) + count} inputs\n" and done.returncode == 0, (
            f"the input is {tmp_path / target}.last\n{done.stderr}"
        )
