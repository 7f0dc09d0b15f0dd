"""`aotsym sourcelink symbols`, with an assembly of the framework that is parted from its PDB."""

import hashlib
import os
import re
import shutil
from pathlib import Path

import pytest
from builds import Variant, stock
from checkouts import pdb_id_position, symbol_key
from serving import SIGN_IN, Reply, Server, dead_server, redirect


class Scene:
    def __init__(self, folder, server):
        lines = stock(Variant()).rsp.read_text().splitlines()
        self.whole = Path(next(line[3:] for line in lines if line.endswith("/System.Linq.dll")))
        self.pdb = self.whole.with_suffix(".pdb").read_bytes()
        self.key = symbol_key(self.pdb, "system.linq.pdb")
        self.folder, self.server = folder, server
        (folder / "package").mkdir()
        self.bare = Path(shutil.copy(self.whole, folder / "package"))
        (folder / "list").write_text(f"{self.whole}\n{self.bare}\n")

    def fetch(self, *servers):
        """Returns the path that takes the bare assembly's place, and the warnings."""
        options = ["--into", self.folder / "obj", "--servers", ";".join(servers)]
        package = os.listdir(self.folder / "package")
        done = self.server.sourcelink(self.folder, "symbols", self.folder / "list", *options)
        whole, bare = map(Path, done.stdout.splitlines())
        assert whole == self.whole and os.listdir(self.folder / "package") == package
        return bare, [line for line in done.stderr.splitlines() if "warning AOTSYM004" in line]


@pytest.fixture
def scene(tmp_path):
    with Server() as server:
        yield Scene(tmp_path, server)


def test_the_first_server_that_has_it_is_asked_once(scene):
    server = scene.server
    server.files[f"/b/{scene.key}"] = scene.pdb
    servers = [f"{server.url}/{name}" for name in ("a", "b/", "c")]
    found, warnings = scene.fetch(*servers)
    assert found.resolve() == scene.bare and warnings == []
    assert found.with_suffix(".pdb").read_bytes() == scene.pdb

    made = found.lstat().st_mtime_ns
    assert scene.fetch(*servers) == (found, []) and found.lstat().st_mtime_ns == made
    assert [path for path, _ in server.requests] == [f"/a/{scene.key}", f"/b/{scene.key}"]

    start = pdb_id_position(scene.pdb)
    checksum = hashlib.sha256(scene.pdb[:start] + bytes(20) + scene.pdb[start + 20 :]).hexdigest()
    assert server.requests[0][1]["SymbolChecksum"] == f"SHA256:{checksum}"


def test_a_pdb_with_a_windows_path_gets_the_name_that_the_compiler_looks_for(scene):
    image = scene.bare.read_bytes()
    recorded = re.search(rb"/_/[\w./-]+/System\.Linq\.pdb", image)[0]
    scene.bare.write_bytes(image.replace(recorded, recorded.replace(b"/", b"\\")))
    scene.bare.with_suffix(".pdb").write_bytes(scene.pdb)
    found, _ = scene.fetch(scene.server.url)
    assert found.with_name(recorded.decode().replace("/", "\\")).read_bytes() == scene.pdb
    assert scene.server.requests == []


@pytest.mark.parametrize("fault", ["other id", "other contents", "no PDB"])
def test_another_file_is_refused(fault, scene):
    wrong = bytearray(b"<html>" if fault == "no PDB" else scene.pdb)
    wrong[pdb_id_position(wrong) + 19 if fault == "other id" else -1] ^= 1
    scene.server.files[f"/{scene.key}"] = bytes(wrong)
    found, (warning,) = scene.fetch(scene.server.url)
    assert found == scene.bare and "does not belong to its assembly" in warning
    assert not list((scene.folder / "cache").rglob("*.pdb"))


def test_a_server_that_is_down_is_a_warning(scene):
    server = scene.server
    server.files |= {f"/busy/{scene.key}": Reply(status=503), f"/{scene.key}": scene.pdb}
    with dead_server() as url:
        secret = url.replace("//", "//me:secret@")
        found, (down, busy) = scene.fetch(secret, f"{server.url}/busy", server.url)
    assert found != scene.bare
    assert f"{url} failed for 1 PDB" in down and "secret" not in down and "HTTP 503" in busy


def test_the_checksum_follows_a_redirect_to_another_host(scene):
    with Server() as store:
        scene.server.files[f"/{scene.key}"] = [Reply(status=502), redirect(f"{store.url}/pdb")]
        store.files["/pdb"] = scene.pdb
        found, warnings = scene.fetch(scene.server.url)
    assert found != scene.bare and warnings == []
    assert store.requests[0][1]["SymbolChecksum"].startswith("SHA256:")


def test_a_sign_in_page_is_called_that(scene):
    scene.server.files |= {f"/{scene.key}": redirect("/login"), "/login": SIGN_IN}
    _, (warning,) = scene.fetch(scene.server.url)
    assert "sign-in page" in warning and f"AOTSYM_TOKENS={scene.server.host}=" in warning
