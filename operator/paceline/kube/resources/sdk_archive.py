"""Packs the SDK as one zip file that Python can run, for workers in users' own images."""

import functools
import io
import zipfile
from importlib import resources
from pathlib import Path

FILE = "sdk.zip"
_PACKED = ("*.py", "*.cjs", "*.d.ts")
_MAIN = """\
import sys

if sys.version_info < (3, 11):
    sys.exit("Paceline's SDK needs Python 3.11 or later, and this image has " + sys.version.split()[0])

from paceline_sdk.worker import main

main()
"""


@functools.cache
def sdk_archive() -> bytes:
    """The archive is reproducible, so that its hash can name the ConfigMap."""
    package = Path(str(resources.files("paceline_sdk")))
    paths = (path for pattern in _PACKED for path in package.rglob(pattern))
    sources = {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted({**sources, "__main__.py": _MAIN.encode()}.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
