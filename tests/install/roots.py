"""Other Linux systems, as folders to run commands in."""

import fcntl
import shutil

from tools import CACHE, run

APART = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
ENTER = """
root=$1; shift
while [ "$1" != -- ]; do
  mkdir -p "$root$1" && mount --rbind "$1" "$root$1" || exit; shift
done
shift; exec unshare --root "$root" "$@"
"""


def inside(root, *shared):
    """The start of a command that runs in `root`, where the `shared` folders have their paths."""
    return [*APART, ENTER, "sh", root, "/proc", *shared, "--"]


def emulating_arm64(folder):
    """The start of a command under which arm64 programs run in qemu, and can start one another.
    The rule holds only in the command's own namespace, which takes Linux 6.7."""
    (folder / "binfmt").mkdir()
    rule = rf":arm64:M:18:\xb7\x00::{shutil.which('qemu-aarch64')}:"  # by e_machine
    script = 'mount -t binfmt_misc none "$0" && printf %s "$1" >"$0/register" && shift && exec "$@"'
    return [*APART, script, folder / "binfmt", rule]


def debian(suite, *packages):
    """A minimal Debian with those packages. Making it takes the rights of root."""
    root = CACHE / "roots" / "-".join([suite, *packages])
    root.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{root}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / "done").exists():
            shutil.rmtree(root, ignore_errors=True)
            options = ["--variant=minbase", f"--include={','.join(packages)}"]
            # Its mounts end with the namespace, even if it fails.
            run("unshare", "--mount", "debootstrap", *options, suite, root, timeout=3600)
            (root / "done").touch()
    return root
