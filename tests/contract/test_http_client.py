"""`Request` in a whole run, with HTTP/2, a client certificate and a file."""

import pytest

from tests.contract.test_journeys import stored
from tests.support.manifests import benchmark, round_
from tests.support.programs import require
from tests.unit.sdk.http.real_nginx import Nginx

# $0 is the folder, $1 the address, and $2 the server's certificate and key.
SERVER = r"""
cd "$0" && echo "$2" >server.pem && cat >nginx.conf <<END && exec nginx -p "$0" -c nginx.conf -e stderr
daemon off; master_process off; pid nginx.pid;
events {}
http {
  access_log off; gzip on; gzip_types *; gzip_min_length 1;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server {
    listen $1 ssl http2;
    ssl_certificate server.pem; ssl_certificate_key server.pem;
    ssl_client_certificate server.pem; ssl_verify_client on;
    return 200 '{"who": "\$ssl_client_s_dn", "by": "\$server_protocol", "bytes": \$content_length}';
  }
}
END
"""


@pytest.mark.slow_on_cluster
def test_a_request_proves_who_it_is_with_a_key_that_the_run_does_not_store(backend, tmp_path):
    require(backend, "nginx", "openssl")
    (folder := tmp_path / "tls").mkdir()
    Nginx(folder).make_certificates()
    pem = {path.name: path.read_text() for path in folder.iterdir()}
    if backend.kube:
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "client"}}
        backend.kube.apply(secret | {"stringData": {"KEY": pem["client.key"]}})
    else:
        backend.environment["KEY"] = pem["client.key"]
    server = pem["server.pem"] + pem["ca.pem"] + pem["server.key"]
    web = {
        "name": "web",
        "image": backend.image("tools"),
        "port": 8443,
        "command": ["sh", "-c", SERVER, "$(system.path)", "$(system.bind):$(system.port)", server],
    }
    arguments = {
        "url": "https://$(systems.web.host):$(systems.web.port)/",
        "bodyFile": "body.txt",
        "expect": {"who": "CN=client", "by": "HTTP/2.0", "bytes": 5},
        "ca": "ca.pem",
        "cert": "client.pem",
        "key": "$(env.KEY)",
        "serverName": "localhost",
        **dict.fromkeys(("http2", "decompress", "timings"), True),
    }
    fields = {"txNumber": 20, "pod": {"envFrom": [{"secretRef": {"name": "client"}}]}}
    only = round_("a", "paceline_sdk.http:Request", arguments, thresholds=["firstByte.p99 < 10m"], **fields)
    files = {"ca.pem": pem["ca.pem"], "client.pem": pem["client.pem"], "body.txt": "hello"}
    ended = backend.run(benchmark(only, systems=[web], files=files))
    (result,) = ended.passed()["rounds"]
    assert (result["succeeded"], result["errors"]) == (20, [])
    counts = {step["name"]: step["count"] for step in result["operations"][0]["steps"]}
    assert (counts["tls"], counts["firstByte"]) == (1, 20)
    left = stored(backend) + ended.out + ended.err
    assert "$(env.KEY)" in left
    assert pem["client.key"].splitlines()[2] not in left
