"""`aotsym sourcelink fetch` and `check`, against servers on this machine."""

import base64
import gzip
import os
from pathlib import Path

import pytest
from builds import Variant, repaired
from serving import Reply, Server, dead_server, redirect
from symbol_files import CODE, listing, sourcelink, windows_pdb, write_map
from tools import AOTSYM, BUILD, run

TEXT = b"class A\n{\n}\n"


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def fetch(server, tmp_path):
    """Fetches the one file of a symbol file that has this URL for it."""

    def fetch(url, *options, text=TEXT, path="/_/src/A.cs", **settings):
        symbols = listing(tmp_path, {path: (url, text)})
        return server.sourcelink(tmp_path, "fetch", symbols, path, *options, **settings)

    return fetch


def local(done):
    return Path(done.stdout.removesuffix("\n"))


def cached(folder):
    return [file for file in (folder / "cache").rglob("*") if file.is_file()]


def test_a_file_is_downloaded_once_and_again_if_it_was_edited(server, fetch, tmp_path):
    server.files["/A.cs"] = TEXT
    url = f"{server.url}/A.cs"
    assert "is not in the cache" in fetch(url, "--offline", code=1).stderr
    file = local(fetch(url))
    assert (file.name, file.read_bytes(), cached(tmp_path)) == ("A.cs", TEXT, [file])
    assert (tmp_path / "cache" / "aotsym").stat().st_mode & 0o077 == 0
    assert local(fetch(url)) == local(fetch(url, "--offline")) == file
    assert len(server.requests) == 1

    file.write_bytes(b"edited")
    assert fetch(url, "--offline", code=1).stdout == ""
    assert local(fetch(url)).read_bytes() == TEXT


@pytest.mark.parametrize("ends", [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
def test_line_ends_are_put_back(ends, server, fetch):
    hosted, compiled = (TEXT.replace(b"\n", end) for end in ends)
    server.files["/A.cs"] = hosted
    assert local(fetch(f"{server.url}/A.cs", text=compiled)).read_bytes() == compiled


def test_another_text_is_never_kept(server, fetch, tmp_path):
    server.files["/A.cs"] = TEXT + b" "
    done = fetch(f"{server.url}/A.cs", "--into", tmp_path / "tree", code=1)
    assert done.stderr.startswith("aotsym: /_/src/A.cs: ") and "checksum differs" in done.stderr
    assert (done.stdout, cached(tmp_path), os.listdir(tmp_path / "tree")) == ("", [], [])


def test_a_file_without_a_checksum_is_said_to_be_unchecked(server, fetch):
    server.files |= {"/A.cs": TEXT, "/sign-in": Reply(b"<html>", 203)}
    assert "no checksum" in fetch(f"{server.url}/A.cs", text=None).stderr
    assert "HTTP 203" in fetch(f"{server.url}/sign-in", text=None, code=1).stderr


def test_a_windows_pdb_has_checksums_too(server, tmp_path):
    pdb = windows_pdb(tmp_path)
    sourcelink("inject", pdb, "--map", write_map(tmp_path, {"c:/WORK/*": f"{server.url}/*"}))
    server.files["/main.c"] = b"other"
    assert "checksum differs" in server.sourcelink(tmp_path, "check", pdb, code=1).stdout
    server.files["/main.c"] = CODE
    assert local(server.sourcelink(tmp_path, "fetch", pdb, "main.c")).read_bytes() == CODE


def test_paths_as_debuggers_and_people_give_them(server, tmp_path):
    paths = ["/_/a/One.cs", "/_/b/One.cs", "/_/b/Two.cs", "/_/b/two.cs", "C:/w/Three.cs"]
    server.files |= {f"/{i}": path.encode() for i, path in enumerate(paths)}
    files = {path: (f"{server.url}/{i}", path.encode()) for i, path in enumerate(paths)}
    symbols = listing(tmp_path, files)
    asked = ["/_/x/../a/./One.cs", "B/one.cs", "Two.cs", "two.cs", "/_/C:\\w\\Three.cs"]
    lines = server.sourcelink(tmp_path, "fetch", symbols, *asked).stdout.splitlines()
    assert [Path(line).read_text() for line in lines] == paths

    done = server.sourcelink(tmp_path, "fetch", symbols, "One.cs", "ne.cs", "Two.cs", code=1)
    assert done.stdout.splitlines() == [lines[2]]
    assert done.stderr.splitlines() == [
        "aotsym: One.cs: could be /_/a/One.cs or /_/b/One.cs; give more of the path",
        "aotsym: ne.cs: is not among the program's source files",
    ]


def test_all_into_a_tree_that_no_path_leaves(server, tmp_path):
    places = {f"/_/src/{i}/F.cs": f"_/src/{i}/F.cs" for i in range(40)} | {
        "/../../../up.cs": "up.cs",
        "..\\..\\back.cs": "back.cs",
        "/_/bell\a\n.cs": "_/bell__.cs",
    }
    server.files |= {f"/{i}": path.encode() for i, path in enumerate(places)}
    files = {path: (f"{server.url}/{i}", path.encode()) for i, path in enumerate(places)}
    symbols, tree = listing(tmp_path, files | {"/unlinked.cs": (None, TEXT)}), tmp_path / "a/b/tree"
    before = set(tmp_path.rglob("*"))
    done = server.sourcelink(
        tmp_path, "fetch", symbols, "--all", "--into", "a/b/tree", cwd=tmp_path
    )
    assert done.stdout.splitlines() == [str(tree / place) for place in places.values()]
    assert [(tree / place).read_text() for place in places.values()] == list(places)
    made = {file for file in set(tmp_path.rglob("*")) - before if file.is_file()}
    assert made == {tree / place for place in places.values()} | set(cached(tmp_path))


def test_a_symbolic_link_in_the_tree_is_not_followed(server, fetch, tmp_path):
    server.files["/A.cs"] = TEXT
    for name in ("tree", "other"):
        (tmp_path / name).mkdir()
    (tmp_path / "tree" / "_").symlink_to(tmp_path / "other")
    done = fetch(f"{server.url}/A.cs", "--into", tmp_path / "tree", code=1)
    assert "is a symbolic link" in done.stderr and os.listdir(tmp_path / "other") == []


def test_check_tells_the_three_faults_apart(server, tmp_path):
    server.files |= {"/good": TEXT, "/changed": b"x"}
    files = {f"/{name}.cs": (f"{server.url}/{name}", TEXT) for name in ("good", "changed", "gone")}
    symbols = listing(tmp_path, files | {"/unlinked.cs": (None, TEXT)})
    server.sourcelink(tmp_path, "fetch", symbols, "good.cs")  # the cache must not answer for it
    assert server.sourcelink(tmp_path, "check", symbols, code=1).stdout.splitlines() == [
        f"/changed.cs: {server.url}/changed: is not the text that was compiled: "
        "its checksum differs",
        f"/gone.cs: {server.url}/gone: HTTP 404; it is not there, or is private and needs "
        f"AOTSYM_TOKENS={server.host}=TOKEN",
        "/unlinked.cs: has no link",
        "4 files: 1 good, 1 without a link, 1 not fetched, 1 not matching",
    ]
    server.sourcelink(tmp_path, "check", symbols, "good.cs")

    server.requests.clear()
    assert server.sourcelink(tmp_path, "check", symbols, "--offline", code=1).stdout == (
        "/unlinked.cs: has no link\n4 files: 3 linked or embedded, 1 without a link\n"
    )
    assert server.requests == []


def test_a_token_goes_to_its_own_host_alone(server, fetch):
    def sent(to):
        return [headers["Authorization"] for _, headers in to.requests]

    with Server() as second, Server() as third:
        server.files |= {"/a": redirect("/b"), "/b": redirect(f"{second.url}/c")}
        second.files["/c"] = redirect(f"{third.url}/d")
        third.files["/d"] = TEXT
        tokens = f"127.0.0.1=other-port, {server.host}=one\n{third.host}=me:three"
        fetch(f"{server.url}/a", env={"AOTSYM_TOKENS": tokens})
    assert sent(server) == ["Bearer one"] * 2
    assert sent(second) == [None]
    assert sent(third) == ["Basic " + base64.b64encode(b"me:three").decode()]


def test_https_through_a_proxy_needs_a_trusted_certificate(server, fetch, tmp_path):
    certificate = server.certify(tmp_path)
    server.files["/A.cs"] = TEXT
    url = f"https://{server.host}/A.cs"
    assert "certificate" in fetch(url, code=1).stderr
    assert local(fetch(url, env={"SSL_CERT_FILE": str(certificate)})).read_bytes() == TEXT
    assert server.tunnels == [server.host] * 2


def test_other_schemes_are_refused_after_a_redirect_too(server, fetch, tmp_path):
    (tmp_path / "A.cs").write_bytes(TEXT)
    for url in (f"file://{tmp_path}/A.cs", f"ftp://{server.host}/A.cs"):
        assert "the URL is not https" in fetch(url, code=1).stderr
        server.files["/away"] = redirect(url)
        assert "redirects to a URL that is not https" in fetch(f"{server.url}/away", code=1).stderr


def test_size_time_and_redirects_are_capped(server, fetch):
    swollen = Reply(gzip.compress(bytes(65 << 20), 1), headers={"Content-Encoding": "gzip"})
    server.files |= {"/big": swollen, "/slow": Reply(stalls=True), "/loop": redirect("/loop")}
    assert "limit of 64 MiB" in fetch(f"{server.url}/big", code=1).stderr
    assert "timed out" in fetch(f"{server.url}/slow", "--timeout", "1", code=1).stderr
    assert "redirects more than 10" in fetch(f"{server.url}/loop", code=1).stderr


def test_a_host_that_does_not_answer_is_given_up(server, tmp_path):
    server.files["/slow"] = Reply(stalls=True)
    symbols = listing(tmp_path, {f"/{i}.cs": (f"{server.url}/slow", TEXT) for i in range(200)})
    done = server.sourcelink(tmp_path, "check", symbols, "--timeout", "1", code=1)
    assert "200 not fetched" in done.stdout and len(server.requests) <= 16


def test_a_server_that_is_down(fetch):
    with dead_server() as url:
        assert "connect" in fetch(f"{url}/A.cs", code=1).stderr


def test_generated_code_needs_no_network(server, tmp_path):
    program = repaired(Variant()).binary
    listed = sourcelink("fetch", program, "LibraryImports.g.cs", "--offline", code=1).stderr
    first = listed.split("could be ")[1].split(" or ")[0]
    text = local(server.sourcelink(tmp_path, "fetch", program, first, "--offline")).read_text()
    assert "<auto-generated/>" in text


def test_libcurl_is_loaded_only_for_a_download(tmp_path):
    for program in (AOTSYM, BUILD / "libexec" / "aotsym" / "verify-worker"):
        assert "curl" not in run("ldd", program).stdout
    (tmp_path / "libcurl.so.4").write_bytes(b"")
    with Server() as server:
        env = server.environment(tmp_path) | {"LD_LIBRARY_PATH": str(tmp_path)}
        symbols = listing(tmp_path, {"/A.cs": (f"{server.url}/A.cs", TEXT)})
        run(AOTSYM, "sourcelink", "check", symbols, "--offline", env=env)
        done = run(AOTSYM, "sourcelink", "fetch", symbols, "A.cs", env=env, code=1)
    assert "the network needs libcurl; install it" in done.stderr
