"""Where the tool under test and the other programs are, and how tests run them."""

import contextlib
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("AOTSYM_BUILD", ROOT / "build"))
SANITIZED = BUILD / "sanitized"
AOTSYM = BUILD / "bin" / "aotsym"
AOTSYM_SANITIZED = SANITIZED / "bin" / "aotsym"
AOTSYM_RACES = BUILD / "races" / "bin" / "aotsym"

# Published test programs, and the tools that scripts/setup takes from conda-forge.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "aotsym-dev"

ENVIRONMENT = {"LC_ALL": "C.UTF-8", "DEBUGINFOD_URLS": "", "PYTHONDONTWRITEBYTECODE": "1"}


def run(*command, code=0, timeout=900, env=None, **options):
    """Runs a command and checks its exit code, unless `code` is None. A missing tool raises."""
    done = subprocess.run(
        [str(word) for word in command],
        stdin=None if "input" in options else subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        env=os.environ | ENVIRONMENT | (env or {}),
        **options,
    )
    assert code is None or done.returncode == code, (
        f"{command} exited {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    )
    return done


def aotsym(*arguments, **options):
    return run(AOTSYM, *arguments, **options)


def digest(path):
    """For comparing large files, whose difference pytest would take minutes to print."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


@contextlib.contextmanager
def short_folder():
    """For sockets, whose paths are limited to 107 bytes."""
    with tempfile.TemporaryDirectory(prefix="aotsym-", dir="/tmp") as name:
        yield Path(name)
