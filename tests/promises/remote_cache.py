"""The remote cache that `capture.py` stores: what one real run has pushed."""

import base64
import os
from pathlib import Path

from tests.support.backends import BackendUnderTest
from tests.support.manifests import benchmark, data_cache

_FILL = (
    'cd "$0" && mkdir -m 700 empty && date +%s >drawn && chmod 640 drawn && ln drawn hard && ln -s drawn soft'
)
_READ = (
    'cd "$0" && test -d empty && test hard -ef drawn && test -L soft && stat -c %a empty drawn && cat soft'
)
_METRICS = [{"name": "drawn", "regex": r"700\n640\n(\d+)"}]


def manifests(folder, **remote):
    return [
        data_cache(
            generator={"command": ["sh", "-c", _FILL, "$(cache.path)"]},
            remote={"url": folder.as_uri(), "scope": "promises", **remote},
        ),
        benchmark(
            {"label": "read", "command": ["sh", "-c", _READ, "$(caches.data.path)"], "metrics": _METRICS},
            caches=[{"name": "data"}],
        ),
    ]


def capture(folder):
    store, backend = folder / "remote-cache", BackendUnderTest(folder / "pusher", dict(os.environ))
    result = backend.run(*manifests(store, push=True)).passed()
    objects = {
        str(path.relative_to(store)): base64.b64encode(path.read_bytes()).decode()
        for path in sorted(store.rglob("*"))
        if path.is_file()
    }
    return {"manifests": manifests(Path("/remote-cache")), "result": result, "objects": objects}


def restore(captured, store):
    """Returns the captured manifests, with their remote cache in this folder."""
    for key, content in captured["objects"].items():
        (store / key).parent.mkdir(parents=True, exist_ok=True)
        (store / key).write_bytes(base64.b64decode(content))
    recipe, run = captured["manifests"]
    recipe["spec"]["remote"]["url"] = store.as_uri()
    return recipe, run
