"""How `fetch` and `check` take hosts that want a sign-in, fail for a while or limit the rate."""

import dataclasses
import email.utils
import time
from pathlib import Path

import pytest
from serving import SIGN_IN, Reply, Server, redirect
from symbol_files import listing

TEXT = b"class A\n{\n}\n"
HTML = {"Content-Type": "text/html; charset=utf-8"}


class Host:
    def __init__(self, server, folder):
        self.server, self.folder = server, folder

    def ask(self, command, files, *arguments, text=TEXT, token=None, code=0):
        """`files` gives each path the rest of its URL."""
        links = {path: (self.server.url + rest, text) for path, rest in files.items()}
        env = {"AOTSYM_TOKENS": f"{self.server.host}={token}" if token else ""}
        symbols = listing(self.folder, links)
        return self.server.sourcelink(self.folder, command, symbols, *arguments, env=env, code=code)

    def fetch(self, rest, path="/_/A.cs", **options):
        return self.ask("fetch", {path: rest}, path, **options)

    def check_many(self, count, replies, **options):
        self.server.files |= {f"/{i}": list(replies) for i in range(count)}
        return self.ask("check", {f"/{i}.cs": f"/{i}" for i in range(count)}, **options)

    def cached(self):
        return [file for file in (self.folder / "cache").rglob("*") if file.is_file()]


@pytest.fixture
def host(tmp_path):
    with Server() as server:
        yield Host(server, tmp_path)


def contents(done):
    return Path(done.stdout.removesuffix("\n")).read_bytes()


@pytest.mark.parametrize("text", [None, TEXT], ids=["unchecked", "checksum"])
@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("/_/A.cs", redirect("/login")),
        ("/_/A.cs", redirect("/bare-login")),
        ("/_/Index.razor", redirect("/login")),
        ("/_/A.cs", SIGN_IN),
        ("/_/A.cs", Reply(b"\xef\xbb\xbf<HTML lang=en>")),
        ("/_/A.cs", Reply(b"<form action=/login>", headers=HTML)),
    ],
)
def test_a_sign_in_page_is_never_taken_for_source(path, reply, text, host):
    bare = Reply(b"Please log in", headers=HTML)
    host.server.files |= {"/file": reply, "/login": SIGN_IN, "/bare-login": bare}
    message = host.fetch("/file", path, text=text, code=1).stderr
    assert "sign-in page" in message and f"AOTSYM_TOKENS={host.server.host}=TOKEN" in message
    assert host.cached() == []
    assert "0 good, 0 without a link, 1 not fetched" in (
        host.ask("check", {path: "/file"}, text=text, code=1).stdout
    )


def test_source_that_looks_like_a_page_is_still_taken(host):
    host.server.files |= {"/page": Reply(SIGN_IN.body), "/mislabelled": Reply(TEXT, headers=HTML)}
    host.server.files |= {"/moved": redirect("/html"), "/html": SIGN_IN}
    assert contents(host.fetch("/page", "/_/Index.cshtml", text=None)) == SIGN_IN.body
    assert contents(host.fetch("/mislabelled", text=None)) == TEXT
    assert contents(host.fetch("/moved", text=SIGN_IN.body)) == SIGN_IN.body
    assert "no checksum" in host.ask("check", {"/A.cs": "/mislabelled"}, text=None).stderr


def test_a_sign_in_page_in_the_cache_is_replaced(host):
    host.server.files["/file"] = TEXT
    host.fetch("/file", text=None)
    (file,) = host.cached()
    file.write_bytes(SIGN_IN.body)
    assert contents(host.fetch("/file", text=None)) == TEXT


@pytest.mark.parametrize("status", [200, 203, 401])
def test_advice_on_tokens_names_the_host_of_the_repository(status, host):
    with Server() as login:
        host.server.files["/file"] = redirect(f"{login.url}/signin")
        login.files["/signin"] = dataclasses.replace(SIGN_IN, status=status)
        without, refused = (host.fetch("/file", token=t, code=1).stderr for t in (None, "me:old"))
    for message in (without, refused):
        reason = message.split("/file: ")[1]
        assert host.server.host in reason and f"{login.host}=" not in reason
    assert "its token" in refused and "its token" not in without and "me:old" not in refused


def test_a_private_gitlab_project_is_read_through_the_api(host):
    raw = "/team/sub/shop/-/raw/1f3a/src/A%20%231.cs"
    api = "/api/v4/projects/team%2Fsub%2Fshop/repository/files/src%2FA%20%231.cs/raw?ref=1f3a"
    raw_key = "/team/sub/shop/-/raw/1f3a/src/A #1.cs"
    api_key = "/api/v4/projects/team/sub/shop/repository/files/src/A #1.cs/raw?ref=1f3a"
    files = host.server.files
    files |= {raw_key: redirect("/users/sign_in"), "/users/sign_in": SIGN_IN, api_key: TEXT}
    assert "sign-in page" in host.fetch(raw, code=1).stderr
    host.server.requests.clear()
    host.ask("check", {"/A.cs": raw}, token="glpat-1")
    ((path, headers),) = host.server.requests
    assert (path, headers["Authorization"]) == (api, "Bearer glpat-1")

    files[api_key] = Reply(status=401)
    assert "HTTP 401 from" in host.fetch(raw, token="expired", code=1).stderr
    files[raw_key] = TEXT  # a public project
    assert contents(host.fetch(raw, token="expired")) == TEXT


@pytest.mark.parametrize(
    "failure", [*(Reply(status=s) for s in (408, 500, 502, 503, 504)), Reply(hangs_up=True)]
)
def test_a_passing_failure_is_tried_again(failure, host):
    assert "20 good" in host.check_many(20, [failure, TEXT]).stdout


@pytest.mark.parametrize("status", [503, 429, 403])
def test_the_pause_that_a_host_asks_for_is_kept(status, host):
    host.server.files["/file"] = [Reply(status=status, headers={"Retry-After": "1"}), TEXT]
    assert contents(host.fetch("/file")) == TEXT
    first, second = host.server.moments
    assert second - first >= 1


def test_a_host_that_keeps_failing_is_left_alone(host):
    done = host.check_many(200, [Reply(status=503)], code=1)
    assert "200 not fetched" in done.stdout and done.stdout.count("HTTP 503") == 200
    assert len(host.server.requests) <= 3 * (8 + 2)


def test_a_refusal_is_not_tried_again(host):
    host.check_many(20, [Reply(status=404), TEXT], code=1)
    assert len(host.server.requests) == 20


@pytest.mark.parametrize(
    ("status", "headers", "when"),
    [
        (429, {"Retry-After": "1"}, "in 1 s"),
        (429, {}, "later"),
        (429, {"Retry-After": "3600"}, "in 3600 s"),
        (429, {"Retry-After": email.utils.formatdate(time.time() + 1e7, usegmt=True)}, "in "),
        (403, {"x-ratelimit-remaining": "0"}, "later"),
    ],
    ids=["short", "untimed", "long", "date", "github"],
)
def test_a_rate_limit_ends_the_asking_with_one_message(status, headers, when, host):
    message, totals = host.check_many(
        40, [Reply(status=status, headers=headers)], code=1
    ).stdout.splitlines()
    assert message.startswith(
        f"40 files were not fetched: {host.server.host} has a rate limit (HTTP {status}); "
        f"try again {when}"
    )
    assert "40 not fetched" in totals
    assert len(host.server.requests) <= 8 + 1  # those under way, and one after the pause


def test_a_file_that_was_named_gets_its_own_line_on_the_rate_limit(host):
    host.server.files["/file"] = Reply(status=429)
    assert host.fetch("/file", code=1).stderr.startswith(
        f"aotsym: /_/A.cs: {host.server.host} has a rate limit"
    )


def test_a_repeated_header_counts_as_a_whole(host):
    types = {"Content-Type": ["charset=utf-8", "text/html"], "Server": "after"}
    host.server.files |= {"/file": redirect("/login"), "/login": Reply(b"Log in", headers=types)}
    assert "sign-in page" in host.fetch("/file", text=None, code=1).stderr
