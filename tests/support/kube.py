"""kubectl, in a namespace of a test's own."""

import contextlib
import json
import subprocess

from tests.support.waiting import eventually


class Kube:
    def __init__(self, namespace, environment):
        self.namespace = namespace
        self.environment = environment

    def tool(self, *command, input=None, check=True):
        done = subprocess.run(command, input=input, capture_output=True, text=True, env=self.environment)
        assert not check or done.returncode == 0, f"{command}: {done.stderr}"
        return done

    def run(self, *arguments, input=None, check=True):
        return self.tool("kubectl", "-n", self.namespace, *arguments, input=input, check=check)

    def apply(self, *manifests):
        self.run(
            "apply", "-f", "-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
        )

    def get(self, kind, name):
        text = self.run("get", kind, name, "--ignore-not-found", "-o", "json").stdout
        return json.loads(text) if text else None

    def list(self, kind):
        return json.loads(self.run("get", kind, "-o", "json").stdout)["items"]

    def status(self, name, kind="benchmark"):
        return self.get(kind, name)["status"]

    def finished(self, name):
        self.run("wait", "--for=condition=Finished", f"benchmark/{name}", "--timeout=300s")
        return self.status(name)

    def names(self, kinds):
        found = self.run("get", kinds, "-o", "name").stdout.split()
        return [name for name in found if name != "configmap/kube-root-ca.crt"]

    def pods(self, benchmark, label=""):
        """Those of a Benchmark's running pods whose task has `label` in its name, by index."""
        query = f"--selector=paceline.dev/benchmark={benchmark}", "--field-selector=status.phase=Running"
        found = json.loads(self.run("get", "pods", *query, "-o", "json").stdout)["items"]
        return sorted(pod["metadata"]["name"] for pod in found if f"-{label}" in pod["metadata"]["name"])

    @contextlib.contextmanager
    def keeping(self, kind, name):
        """A finalizer lets a test read what became of an object that is deleted meanwhile."""
        ours = "paceline.dev/test"
        self.run("patch", kind, name, "-p", json.dumps({"metadata": {"finalizers": [ours]}}))
        try:
            yield
        finally:
            without = {"metadata": {"$deleteFromPrimitiveList/finalizers": [ours]}}
            self.run("patch", kind, name, "-p", json.dumps(without))

    def result(self, name):
        return json.loads(self.get("configmap", self.finished(name)["resultRecord"])["data"]["result.json"])

    def await_load(self, name):
        """Also until `pods` has them all: workers report their load before the kubelet reports them."""
        eventually(lambda: self.status(name).get("progress", {}).get("succeeded"), timeout=300)
        query = f"--selector=paceline.dev/benchmark={name}", "--field-selector=status.phase=Pending"
        eventually(lambda: not self.run("get", "pods", *query, "-o", "name").stdout)

    def await_progress(self, name, text):
        eventually(lambda: text in self.status(name).get("progress", {}).get("summary", ""), timeout=300)

    def await_event(self, reason):
        return eventually(
            lambda: [each["message"] for each in self.list("events") if each["reason"] == reason]
        )
