"""The files that a built-in workload's arguments name are packed, and private keys are not."""

import pytest

from tests.support.manifests import benchmark, round_, suite
from tests.unit.cli.test_data_files import rendered  # noqa: F401

CERTIFICATE = "-----BEGIN CERTIFICATE-----\npublic\n-----END CERTIFICATE-----\n"
KEY = "-----BEGIN EC PRIVATE KEY-----\nprivate0material\n-----END EC PRIVATE KEY-----\n"
FOLDER = {
    "cert.pem": CERTIFICATE.encode(),
    "key.pem": KEY.encode(),
    "both.pem": (CERTIFICATE + KEY).encode(),
    "both.p12": b"\x30\x82private0material",
    "a.txt": b"a\r\n",
    "b.txt": b"b",
}


@pytest.fixture
def packed(rendered):  # noqa: F811
    """The files of the rendered manifest, or the error."""

    def render(name="Request", kind=benchmark, **arguments):
        given = {"url": "https://a"} if name == "Request" else {"steps": [{"url": "https://a"}]}
        found = rendered(
            kind(round_(module=f"paceline_sdk.http:{name}", arguments=given | arguments)), FOLDER
        )
        assert "private0material" not in str(found)
        return found if isinstance(found, str) else found["spec"].get("files", {})

    return render


def test_bodies_and_parts_are_packed_byte_for_byte(packed):
    assert packed(bodyFile="./a.txt") == {"a.txt": "a\r\n"}
    parts = {"one": {"file": "a.txt"}, "many": [{"file": "b.txt", "filename": "cert.pem"}], "file": "key.pem"}
    assert packed(multipart=parts) == {"a.txt": "a\r\n", "b.txt": "b"}


@pytest.mark.parametrize("name", ["Request", "Journey"])
@pytest.mark.parametrize("key", ["$(env.KEY)", "/tls/tls.key", "$(env.HOME)/key.pem"])
def test_a_certificate_is_packed_and_its_key_is_not(packed, name, key):
    assert packed(name, cert="cert.pem", key=key) == {"cert.pem": CERTIFICATE}


def test_only_the_certificates_of_an_authoritys_file_are_packed(packed):
    assert packed(ca="both.pem") == {"both.pem": CERTIFICATE}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"cert": "cert.pem", "key": "key.pem"}, "arguments.key: a private key is never stored or packed"),
        ({"cert": "cert.pem", "key": KEY}, "arguments.key: a private key is never"),
        ({"cert": "cert.pem", "key": KEY, "name": "Journey"}, "arguments.key: a private key is never"),
        ({"cert": "cert.pem", "key": KEY, "kind": suite}, "arguments.key: a private key is never"),
        ({"cert": "cert.pem", "key": "$(workerParameters.key)"}, "arguments.key: a private key is never"),
        ({"cert": CERTIFICATE + KEY}, "arguments.cert: holds a private key"),
        ({"cert": "both.pem"}, "arguments.cert: both.pem holds a private key"),
        ({"cert": "both.p12"}, "arguments.cert: both.p12 is not a PEM certificate"),
        (
            {"multipart": {"a": {"file": "key.pem"}}},
            "arguments.multipart.a.file: key.pem holds a private key",
        ),
    ],
)
def test_a_private_key_that_would_be_stored_is_refused(packed, arguments, words):
    assert words in " ".join(packed(**arguments).split())
