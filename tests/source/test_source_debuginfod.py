"""What a command says when debuginfod does not give the symbols."""

import shutil

from builds import Variant, stock
from serving import Server, dead_server
from tools import aotsym


def test_each_failure_names_its_own_cause(tmp_path):
    alone = shutil.copy(stock(Variant()).binary, tmp_path)

    def message(name, url, **more):
        env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(tmp_path / name), **more}
        return aotsym("symbolize", alone, "1", env=env | {"no_proxy": "127.0.0.1"}, code=2).stderr

    (tmp_path / "libdebuginfod.so.1").write_bytes(b"")
    with Server() as server, dead_server() as down:
        messages = {
            "or set DEBUGINFOD_URLS": message("unset", ""),
            "Connection refused": message("down", down),
            "No server in DEBUGINFOD_URLS gave it": message("absent", server.url),
            "install libdebuginfod": message("none", server.url, LD_LIBRARY_PATH=str(tmp_path)),
        }
    for cause, text in messages.items():
        assert [other for other in messages if other in text] == [cause]
