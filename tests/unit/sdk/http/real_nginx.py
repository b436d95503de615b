"""A real nginx on loopback ports, with a CA and certificates that are made for it."""

import contextlib
import os
import random
import shutil
import socket
import subprocess
import time

import pytest

LARGE = random.Random(0).randbytes(3 * 1024 * 1024)
HUGE_BYTES = 100 * 1024 * 1024

_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server { listen 127.0.0.1:TWENTY http2; keepalive_requests 20; return 200 $connection; }
  server {
    listen 127.0.0.1:PLAIN; listen 127.0.0.1:SECURE ssl; IPV6
    listen 127.0.0.1:H2C http2; listen 127.0.0.1:H2S ssl http2; http2_max_concurrent_streams 8;
    ssl_client_certificate ca.pem; ssl_verify_client optional;
    ssl_certificate server.pem; ssl_certificate_key server.key;
    root www;
    add_header X-Connection $connection always;
    location = /hello { return 200 hello; }
    location = /name { return 200 $ssl_server_name; }
    location /seen { return 200 "$request_method $http_host $request_uri"; }
    location = /three { keepalive_requests 3; return 200 three; }
    location = /who { return 200 "$ssl_client_s_dn|$ssl_server_name|$server_protocol"; }
    location = /to { return 302 $arg_place; }
    location = /login { add_header Set-Cookie "id=$request_id"; add_header Set-Cookie b=2; return 303 /me; }
    location = /me { default_type application/json; return 200 '{"cookie": "$http_cookie"}'; }
    location = /certified { return 200 '{"client": "$ssl_client_s_dn", "protocol": "$server_protocol"}'; }
    location = /known { add_header Set-Cookie id=1 always; if ($cookie_id) { return 200; } return 401; }
    location = /address { return 200 $server_addr; }
    location /gzip/ { alias www/; gzip on; gzip_types *; gzip_min_length 1; }
    location /put/ { dav_methods PUT; create_full_put_path on; client_max_body_size 0; }
    location /slow/ { alias www/; limit_rate 1; }
    location = /empty { return 204; }
    location = /moved { return 302 /hello; }
    location = /busy { return 503; }
    location = /drop { return 444; }
    location = /small { client_max_body_size 1k; return 200; }
    # A filter that may change the body leaves its length unknown.
    location /chunked/ { alias www/; sub_filter_types *; sub_filter never-in-the-file x; }
    location /closing/ {
      alias www/; sub_filter_types *; sub_filter never-in-the-file x; chunked_transfer_encoding off;
    }
  }
}
"""


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


class Nginx:
    def __init__(self, directory):
        self.directory = directory
        self.ca = directory / "ca.pem"
        self.cert, self.key = directory / "client.pem", directory / "client.key"
        self._process = None

    def start(self):
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program or not shutil.which("openssl"):
            pytest.skip("this test needs the programs nginx and openssl")
        self.make_certificates()
        (self.directory / "www").mkdir()
        (self.directory / "www/large").write_bytes(LARGE)
        (self.directory / "www/short").write_bytes(b"short")
        with (self.directory / "www/huge").open("wb") as file:
            file.truncate(HUGE_BYTES)
        # Another process can take a port between its choice here and nginx's bind.
        assert any(self._launch(program) for _ in range(3)), (self.directory / "error.log").read_text()

    def make_certificates(self):
        self._certify("ca", "-addext", "basicConstraints=critical,CA:TRUE")
        self._certify("stranger", "-addext", "basicConstraints=critical,CA:TRUE")
        names = "subjectAltName=DNS:localhost,IP:::1"
        self._certify("server", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", names)
        self._certify("client", "-CA", "ca.pem", "-CAkey", "ca.key")

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _certify(self, name, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=self.directory, check=True, capture_output=True)

    def _launch(self, program):
        with contextlib.ExitStack() as stack:
            free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(5)]
            self.port, self.tls_port, h2c_port, h2_port, twenty = (each.getsockname()[1] for each in free)
        self.h2c_url, self.h2_url = f"http://127.0.0.1:{h2c_port}", f"https://localhost:{h2_port}"
        self.url, self.tls_url = f"http://127.0.0.1:{self.port}", f"https://localhost:{self.tls_port}"
        config = _CONFIG.replace(
            "IPV6",
            "listen [::1]:PLAIN; listen [::1]:SECURE ssl; listen [::1]:H2C http2;" if has_ipv6() else "",
        )
        config = config.replace("PLAIN", str(self.port)).replace("SECURE", str(self.tls_port))
        config = config.replace("H2C", str(h2c_port)).replace("H2S", str(h2_port))
        config = config.replace("TWENTY", str(twenty))
        self.twenty_url = f"http://127.0.0.1:{twenty}"
        (self.directory / "nginx.conf").write_text(config)
        self._process = subprocess.Popen(
            [program, "-p", self.directory, "-c", "nginx.conf", "-e", "error.log"]
        )
        while self._process.poll() is None:
            if (self.directory / "nginx.pid").exists():  # written once it listens
                return True
            time.sleep(0.01)
        return False
