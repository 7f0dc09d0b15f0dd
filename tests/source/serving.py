"""A web server on this machine, and a way to run aotsym so that it can reach no other."""

import contextlib
import socket
import ssl
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tools import AOTSYM_SANITIZED, run


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    stalls: bool = False
    hangs_up: bool = False


SIGN_IN = Reply(b"\n<!DOCTYPE html><title>Log in</title>", headers={"Content-Type": "text/html"})


def redirect(url):
    return Reply(status=302, headers={"Location": url})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        self.server.moments.append(time.monotonic())
        reply = self.server.files.get(unquote(self.path), Reply(status=404))
        if isinstance(reply, list):  # one for each request, and the last for all the rest
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = Reply(reply) if isinstance(reply, bytes) else reply
        if reply.stalls:
            self.server.closing.wait()
        if reply.hangs_up:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            for line in value if isinstance(value, list) else [value]:
                self.send_header(name, line)
        self.end_headers()
        self.wfile.write(reply.body)

    def do_CONNECT(self):
        """As a proxy, it plays the host itself, and only if it was given a certificate."""
        self.server.tunnels.append(self.path)
        self.send_response(200 if self.server.tls else 403)
        self.end_headers()
        self.close_connection = True
        if self.server.tls:
            with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
                Handler(tunnel, self.client_address, self.server)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.requests, self.moments, self.tunnels = {}, [], [], []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.tls = None
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that hangs up is part of several tests."""

    def certify(self, folder):
        """Makes a certificate for this machine, and returns its path."""
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        options = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        run("openssl", "req", "-x509", *options, *names, "-keyout", key, "-out", certificate)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        return certificate

    def environment(self, folder):
        """A cache of its own, and this server as the proxy for every other host."""
        proxies = {name: self.url for name in ("https_proxy", "http_proxy")}
        cache = {"XDG_CACHE_HOME": str(folder / "cache"), "AOTSYM_TOKENS": ""}
        return proxies | cache | {"no_proxy": "", "NO_PROXY": ""}

    def sourcelink(self, folder, *arguments, env=None, **options):
        env = self.environment(folder) | (env or {})
        return run(AOTSYM_SANITIZED, "sourcelink", *arguments, env=env, **options)


@contextlib.contextmanager
def dead_server():
    """The URL of a port that is ours, and that refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"
