"""Pushing and pulling volumes with the tasks' own code, but without a run."""

import os
import secrets
import stat
import time

from paceline_sdk.shared.trees import walk
from paceline_sdk.shared.volumes import seal
from paceline_sdk.tasks.control import Control
from paceline_sdk.tasks.remote_cache.pull import run_pull
from paceline_sdk.tasks.remote_cache.push import run_push

KEY = "a" * 64


def sealed(root, fill=lambda data: (data / "rows").write_text("rows"), key=KEY):
    (root / "data").mkdir(parents=True)
    fill(root / "data")
    seal(root, {"key": key, "parameters": {}, "identifying": [], "images": {}, "outputs": {"by": root.name}})
    return root


def _remote(url, root, fields):
    common = {"dataCache": "data", "key": KEY, "scope": None, "system": None, "member": 0, "members": 1}
    return common | {"url": url, "root": str(root), **fields}


def push(url, root, upload=None, replace=None, **fields):
    own = {"upload": upload or secrets.token_hex(8), "replace": replace, "generatedAt": int(time.time())}
    return run_push({"remote": _remote(url, root, fields), "bytes": 1, **own}, Control())


def pull(url, root, max_age=None, **fields):
    root.mkdir(parents=True)
    return run_pull({"remote": _remote(url, root, fields), "maxAge": max_age}, Control())


def described(root):
    """All that a pull must keep of a volume."""
    data, found = root / "data", {}
    for name, status in [(".", data.stat()), *walk(data)]:
        content = None
        if stat.S_ISREG(status.st_mode):
            content = status.st_nlink, (data / name).read_bytes()
        elif stat.S_ISLNK(status.st_mode):
            content = os.readlink(data / name)  # noqa: PTH115 (a Path would drop a closing slash)
        found[name] = status.st_mode, status.st_mtime_ns, content
    return found
