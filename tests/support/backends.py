"""The CLI as a user runs it, on this machine or against the development cluster."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tests.support.waiting import eventually


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    def passed(self):
        assert self.code == 0, self.err
        return self.json

    def failed(self, code, *fragments):
        assert self.code == code, self.err
        for fragment in fragments:
            assert fragment in self.err
        for ours in ("operator/paceline/", "site-packages/paceline", "paceline_sdk/"):
            assert not any("File " in line and ours in line for line in self.err.splitlines()), self.err
        return self


@dataclass
class Running:
    process: subprocess.Popen
    out: Path
    err: Path

    def await_progress(self, pattern):
        def seen():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.err.read_text())
            assert found or not ended, self.err.read_text()
            return found

        eventually(seen, timeout=300)

    def await_load(self):
        """Until operations have been counted, so that the workers are past their barrier."""
        self.await_progress(r"[1-9]\d* succeeded")

    def wait(self):
        return Ended(self.process.wait(), self.out.read_text(), self.err.read_text())

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()


class BackendUnderTest:
    def __init__(self, folder, environment, kube=None):
        self.folder = folder / "project"
        self.home = folder / "home"
        self.kube = kube
        self.wrapper = []
        """A command that the CLI is run through."""
        self.environment = environment | {"PACELINE_HOME": str(self.home)}
        self.folder.mkdir(parents=True)
        self._logs = folder
        self._numbers = count()
        self._started = []

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def manifest(self, *manifests):
        path = self.folder / f"manifest-{next(self._numbers)}.yaml"
        path.write_text("\n---\n".join(json.dumps(each, indent=1) for each in manifests))
        return path

    def start(self, *arguments):
        """Dicts among the arguments become a manifest file."""
        manifests = [each for each in arguments if isinstance(each, dict)]
        words = [str(each) for each in arguments if not isinstance(each, dict)]
        words += [str(self.manifest(*manifests))] if manifests else []
        if self.kube and words[0] in (
            "run",
            "cache",
            "list",
            "logs",
            "artifacts",
            "cancel",
            "doctor",
            "report",
            "compare",
        ):
            words += ["--cluster", "-n", self.kube.namespace]
        out, err = (self._logs / f"{name}-{next(self._numbers)}" for name in ("out", "err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                [*self.wrapper, sys.executable, "-m", "paceline", *words],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=self.folder,
                env=self.environment,
            )
        self._started.append(process)
        return Running(process, out, err)

    def cli(self, *arguments):
        return self.start(*arguments).wait()

    def start_run(self, *arguments):
        return self.start("run", "-o", "json", *arguments)

    def run(self, *arguments):
        return self.start_run(*arguments).wait()

    def entries(self, name=None):
        return self.cli("cache", "list", "-o", "json", *([name] if name else [])).passed()

    def cache_status(self, name):
        if self.kube:
            return self.kube.status(name, "datacache")
        return json.loads((self.home / "caches" / name / "resource.json").read_text())["status"]

    def volumes(self):
        if self.kube:
            return [each for each in self.kube.list("pvc") if "deletionTimestamp" not in each["metadata"]]
        return [*self.home.glob("caches/*/volumes/*"), *self.home.glob("runs/*/*/volumes/*")]

    def workers(self):
        """The pods, or the processes that have this backend's home, other than CLIs."""
        if self.kube:
            return self.kube.names("jobs,pods,services")
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                variables = path.read_bytes().split(b"\0")
                ours = os.fsencode(f"PACELINE_HOME={self.home}") in variables
                if ours and any(each.startswith(b"PACELINE_WORKDIR=") for each in variables):
                    found.append(int(path.parent.name))
        return found

    def image(self, name):
        return f"localhost/{name}:dev"

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
