"""Hosting behind a proxy, under another host name, and offline."""

import http.client
import os
import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from starlette.datastructures import Headers

from benchmarks import browser_driver
from dashboard.hosting import disable_local_compression

PATH_PREFIX = "/user/ann/proxy/8501"
# Browsers resolve every name under .localhost to this machine by themselves.
HOST_NAME = "class.localhost"
# An audit hook that logs and blocks every non-loopback socket operation of the server.
SITECUSTOMIZE = """
import os, sys

def audit_socket(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "localhost", "::1", None):
            print(address[0], file=open(os.environ["EXTERNAL_HOSTS_LOG"], "a"), flush=True)
            raise OSError("not on this machine")

sys.addaudithook(audit_socket)
open(os.environ["EXTERNAL_HOSTS_LOG"], "a").close()
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Yield a server's port, and the log of external hosts that it tried to contact."""
    directory = tmp_path_factory.mktemp("hosted")
    (directory / "sitecustomize.py").write_text(SITECUSTOMIZE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(directory), prepend=os.pathsep)
        patch.setenv("EXTERNAL_HOSTS_LOG", str(directory / "hosts.log"))
        with browser_driver.run_server(f"--host={HOST_NAME}") as server:
            patch.undo()
            yield urlsplit(server.url).port, directory / "hosts.log"


@contextmanager
def run_proxy(port):
    """Yield the port of a reverse proxy that strips `PATH_PREFIX`, as JupyterHub's does."""

    def relay(source, sink):
        with suppress(OSError, ValueError):  # Either peer may have closed.
            while data := source(2**16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class ProxyHandler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(lambda: self.rfile.readline().strip() + b"\r\n", b"\r\n"))
            if f" {PATH_PREFIX}/".encode() not in head.partition(b"\r\n")[0]:
                self.wfile.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                return
            # One request per connection, so that every request's path is rewritten.
            head = re.sub(rb"(?i)connection: keep-alive", b"Connection: close", head)
            with socket.create_connection(("127.0.0.1", port)) as server:
                server.sendall(head.replace(PATH_PREFIX.encode(), b"", 1) + b"\r\n")
                threading.Thread(target=relay, args=(self.rfile.read1, server), daemon=True).start()
                relay(server.recv, self.connection)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ProxyHandler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy.server_address[1]
        proxy.shutdown()


def send_request(port, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_server_contacts_no_external_host_before_the_first_page(host):
    port, log_path = host
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec_WebSocket_Version": "13"}
    upgrade["Sec_WebSocket_Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
    assert (
        send_request(port, "/_stcore/stream", Origin="http://elsewhere.test", **upgrade)[0] == 403
    )
    assert log_path.read_text() == ""


@pytest.mark.parametrize("header", ["Host", "X_Forwarded_Host"])
def test_disallowed_host_name_gets_an_explanation(host, header):
    status, text = send_request(host[0], "/", Accept="text/html", **{header: "lectern.test:8501"})
    assert status == 403
    assert "graphnmf --host lectern.test\n" in text
    assert send_request(host[0], "/", Accept="text/html", **{header: HOST_NAME})[0] == 200


def test_dashboard_works_behind_a_prefix_stripping_proxy(host, browser, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\nb,c\na,c\nd,e\ne,f\nd,f\nc,d\n")
    with run_proxy(host[0]) as port:
        page = browser_driver.create_page(browser)
        page.goto(f"http://{HOST_NAME}:{port}{PATH_PREFIX}/communities?sample=karate")
        expect(page.locator(".gn-graph canvas").first).to_be_visible(timeout=90_000)
        browser_driver.wait_until_idle(page)
        browser_driver.open_page(page, "Network")
        browser_driver.wait_until_idle(page)
        browser_driver.upload_files(page, tmp_path / "t.csv")
        expect(browser_driver.locate_metric(page, "Links")).to_have_text("7", timeout=60_000)
        browser_driver.open_tab(page, "Table", "Links")
        assert "c,d" in browser_driver.download_file(page, "CSV", tmp_path).read_text()
        browser_driver.wait_until_idle(page)
        page.reload()
        expect(browser_driver.locate_metric(page, "Links")).to_have_text("7", timeout=60_000)
        page.context.close()


@pytest.mark.parametrize(("client", "encoding"), [("127.0.0.1", None), ("192.0.2.7", "gzip")])
def test_only_remote_clients_get_compressed_responses(client, encoding):
    async def record_encoding(scope, receive, send):
        encodings.append(Headers(scope=scope).get("accept-encoding"))

    encodings, scope = [], {"type": "http", "client": (client, 1)}
    scope["headers"] = [(b"accept-encoding", b"gzip")]
    with pytest.raises(StopIteration):
        disable_local_compression(record_encoding)(scope, None, None).send(None)
    assert encodings == [encoding]
