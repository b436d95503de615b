"""Finds the files that a built-in workload's arguments name, and keeps private keys out of what is packed."""

import re
from collections.abc import Iterator

from paceline.api.fields import FieldPath
from paceline.api.spec.load import Workload
from paceline_sdk.shared.templates import texts_in
from paceline_sdk.shared.workload_arguments import KEY_ADVICE, PRIVATE_KEY, built_in_workload

# `key` is deliberately missing.
_NAMES = ("ca", "cert", "data", "bodyFile")
_PRIVATE_KEY = re.compile(PRIVATE_KEY.pattern.encode())
_CERTIFICATE = re.compile(rb"-----BEGIN ([A-Z0-9 ]*CERTIFICATE|X509 CRL)-----[^-]*-----END \1-----")


def file_arguments(workload: Workload) -> Iterator[tuple[FieldPath, str]]:
    """Each path, with its place in the arguments."""
    if built_in_workload(workload.module):
        for place, text in texts_in(workload.arguments):
            is_part = place[0] == "multipart" and len(place) > 2 and place[-1] == "file"
            if is_part or (len(place) == 1 and place[0] in _NAMES):
                yield place, text.removeprefix("./")


def public_content(argument: str | int, path: str, content: bytes) -> bytes:
    """What may be packed of a file. Raises ValueError if nothing may."""
    has_key = _PRIVATE_KEY.search(content) is not None
    if argument == "ca" and has_key:
        return b"".join(match[0] + b"\n" for match in _CERTIFICATE.finditer(content))
    # A certificate in another format, such as PKCS #12, may have its key inside.
    if argument == "cert" and (has_key or not _CERTIFICATE.search(content)):
        problem = "holds a private key" if has_key else "is not a PEM certificate"
        raise ValueError(f"{path} {problem}, so it is not packed: keep only the certificate. {KEY_ADVICE}")
    if has_key:
        raise ValueError(
            f"{path} holds a private key, so it is not packed: mount it from a Secret and give its absolute "
            "path, or if the key is no secret, add the file to include"
        )
    return content
