"""Runs a program on a terminal of its own."""

import contextlib
import fcntl
import os
import re
import select
import subprocess
import termios

from tools import ENVIRONMENT


class Terminal:
    def __init__(self, screen):
        self.screen, self.unread = screen, ""

    def type(self, keys):
        os.write(self.screen, keys.encode())

    def read(self):
        """False once the program has ended."""
        assert select.select([self.screen], [], [], 120)[0], f"stuck after {self.unread!r}"
        try:
            self.unread += os.read(self.screen, 65536).decode(errors="replace")
        except OSError:
            return False
        return True

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.unread)):
            assert self.read(), f"ended before {pattern}: {self.unread!r}"
        self.unread = self.unread[found.end() :]
        return found

    def rest(self):
        while self.read():
            pass
        return self.unread.replace("\r\n", "\n")


@contextlib.contextmanager
def on_terminal(*command, env=None, cwd=None):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (50, 200))
    with subprocess.Popen(
        command,
        **dict.fromkeys(["stdin", "stdout", "stderr"], terminal),
        env=os.environ | ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": ""} | (env or {}),
        cwd=cwd,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as process:
        os.close(terminal)
        try:
            yield Terminal(screen)
        finally:
            process.kill()
            os.close(screen)
