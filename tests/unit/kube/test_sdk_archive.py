"""The SDK as a worker in a user's own image gets it."""

import io
import zipfile
from pathlib import Path

import paceline_sdk
from paceline.kube.resources.sdk_archive import sdk_archive


def test_the_archive_holds_every_file_of_the_javascript_host():
    host = Path(paceline_sdk.__file__).parent / "caliper" / "host"
    with zipfile.ZipFile(io.BytesIO(sdk_archive())) as archive:
        folder = zipfile.Path(archive, "paceline_sdk/caliper/host/")
        packed = {each.name: each.read_bytes() for each in folder.iterdir()}
    assert packed == {each.name: each.read_bytes() for each in host.iterdir()}
    assert {"main.cjs", "paceline.d.ts"} <= packed.keys()
