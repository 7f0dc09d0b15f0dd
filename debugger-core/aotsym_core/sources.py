"""Gets the source files that a debugger cannot find, through `aotsym sourcelink fetch`."""

from __future__ import annotations

import os
import subprocess

from . import installation
from .host import Host
from .spelling import printable

_FRAMES = 30  # whose files are looked for at a stop
_TIMEOUT = "20"  # seconds
_NEEDS_DOWNLOAD = b"is not in the cache"  # how `fetch --offline` ends its message


def _fetch(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    command = [installation.AOTSYM, "sourcelink", "fetch", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)


class Sources:
    may_download = False  # the user's choice, for all programs

    def __init__(self, host: Host) -> None:
        self.host = host
        self._tried: set[tuple[str, bool]] = set()
        self._has_offered = False

    def provide(self, again: bool = False) -> list[str]:
        """Until the user allows downloads, only embedded and cached files are had. Each file is
        tried once, unless `again`. Returns lines for the user."""
        own = self.host.missing_sources(0)
        missing = dict.fromkeys(own + self.host.missing_sources(_FRAMES))
        paths = [path for path in missing if again or (path, self.may_download) not in self._tried]
        symbols = self.host.symbol_file()
        if not paths or not symbols:
            return []
        self._tried.update((path, self.may_download) for path in paths)
        try:
            return [printable(line) for line in self._provide(symbols, paths, own)]
        except OSError as error:
            return [f"aotsym: {installation.AOTSYM}: {error.strerror}"]

    def _provide(self, symbols: str, paths: list[str], own: list[str]) -> list[str]:
        lines = []
        if self.may_download:  # all at once, into the cache
            problems = _fetch("--timeout", _TIMEOUT, "--", symbols, *paths).stderr
            lines += problems.decode(errors="replace").splitlines()
        for path in paths:
            done = _fetch("--offline", "--", symbols, path)
            if done.returncode == 0:
                self.host.map_source(path, os.fsdecode(done.stdout).removesuffix("\n"))
                lines += [f"aotsym: got {path}; `list` shows it"] if path in own else []
            elif path in own and _NEEDS_DOWNLOAD in done.stderr:
                if not (self.may_download or self._has_offered):
                    lines.append(f"aotsym: {path} is missing; `dotnet source on` downloads it")
                self._has_offered = True
        return lines
