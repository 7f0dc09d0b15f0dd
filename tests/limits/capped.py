"""Runs the tool under the caps that show a limit to hold."""

import resource
import sys

from tools import AOTSYM, ROOT, run

sys.path += [str(ROOT / "tests" / topic) for topic in ("fuzz", "profiling", "source")]

MIB = 1 << 20
SECONDS = 20  # of the processor, so that load does not count; each case takes about one or less


def capped(*arguments, program=AOTSYM, mebibytes=128, **options):
    """The cap on memory counts what is allocated, and not the files that are mapped."""

    def set_caps():
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    done = run(program, *arguments, preexec_fn=set_caps, **options)
    assert "out of memory" not in done.stderr
    return done


def refusal(*arguments, code=2, **options):
    return capped(*arguments, code=code, **options).stderr
