"""Restore Paceline's resources with their runs' records, so that nothing runs again. See docs/backup.md.

usage: python3 restore.py NAMESPACE FILE...
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Object = dict[str, Any]

# Owners come before what they own.
WITH_RUNS = ("BenchmarkSuite", "Benchmark")
# The parts of a round's artifacts belong to the ConfigMap that lists them, whose name sorts before theirs.
OWNERS = ("DataCache", *WITH_RUNS, "ConfigMap")
ORIGINAL_UID = "paceline.dev/original-uid"
# A bundle's ConfigMaps have this label and no owner. The operator deletes those that no resource needs.
BLOB = "paceline.dev/blob"


def kubectl(*arguments: str, body: Object | None = None) -> Object:
    command = ["kubectl", *arguments, "--output=json"]
    done = subprocess.run(command, input=json.dumps(body), stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit("kubectl failed. Mend the cause and run this again: it goes on where it stopped")
    answer: Object = json.loads(done.stdout)
    return answer


def read(path: str) -> list[Object]:
    try:
        items: list[Object] = json.loads(Path(path).read_bytes())["items"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"{path} is not a list from `kubectl get -o json`: {error!r}")
    return items


def owner_of(item: Object) -> str | None:
    references = item["metadata"].get("ownerReferences", ())
    return next((each["uid"] for each in references if each["kind"] in OWNERS), None)


def with_new_uids(value: Any, uids: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: with_new_uids(item, uids) for key, item in value.items()}
    if isinstance(value, list):
        return [with_new_uids(item, uids) for item in value]
    return uids.get(value, value) if isinstance(value, str) else value


def apply(item: Object, namespace: str, uids: dict[str, str]) -> Object:
    """Create the object, or take over one that a backup tool has restored without its status and owner."""
    old = item["metadata"]
    kept = ("name", "labels", "ownerReferences") if owner_of(item) else ("name", "labels")
    metadata = with_new_uids({key: old[key] for key in kept if key in old}, uids)
    original = {ORIGINAL_UID: old["uid"]} if item["kind"] in WITH_RUNS else {}
    metadata["annotations"] = original | old.get("annotations", {})
    body = {key: value for key, value in item.items() if key != "status"} | {"metadata": metadata}
    return kubectl("apply", "--server-side", "--force-conflicts", "-n", namespace, "-f", "-", body=body)


def restore(namespace: str, items: list[Object]) -> None:
    present = kubectl("get", "paceline", "-n", namespace)["items"]
    served = {
        (each["kind"], each["metadata"]["name"]) for each in present if "conditions" in each.get("status", {})
    }
    uids: dict[str, str] = {}
    restored: list[Object] = []
    by_name = sorted(items, key=lambda each: each["metadata"]["name"])
    for kind in OWNERS:
        for item in (each for each in (by_name if kind == "ConfigMap" else items) if each["kind"] == kind):
            name, owner = item["metadata"]["name"], owner_of(item)
            if BLOB in item["metadata"].get("labels", {}):
                apply(item, namespace, uids)
            elif (kind, name) in served and owner not in uids:
                print(f"{kind}/{name} has a status already, and is left as it is")
            elif owner in uids or (owner is None and kind != "ConfigMap"):
                created = apply(item, namespace, uids)
                if kind != "DataCache":
                    uids[item["metadata"]["uid"]] = created["metadata"]["uid"]
                if kind in WITH_RUNS:
                    restored.append(created | {"status": item.get("status", {})})
                elif kind == "DataCache":
                    print(f"{kind}/{name} restored, without entries")
    # Last, and owners after what they own: a resource with a status is one that is whole.
    for item in reversed(restored):
        item["status"] = with_new_uids(item["status"], uids)
        kubectl("replace", "--subresource=status", "-f", "-", body=item)
        print(f"{item['kind']}/{item['metadata']['name']} restored")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    items = [item for path in sys.argv[2:] for item in read(path)]
    pods = kubectl("get", "pods", "--all-namespaces", "--selector=app.kubernetes.io/name=paceline")["items"]
    if any(pod["status"]["phase"] not in ("Succeeded", "Failed") for pod in pods):
        sys.exit("the operator is running, and would start each Benchmark again: scale it to 0 first")
    restore(sys.argv[1], items)


if __name__ == "__main__":
    main()
