"""Write the files that are generated from the source. With --check, only say which are out of date."""

import json
import sys
from pathlib import Path

import yaml
from reference import reference_pages

from paceline.api.schema.crds import definitions
from paceline.api.schema.manifests import manifest_schema
from paceline.api.schema.protocol import protocol_schemas
from paceline.api.schema.results import history_schema, result_schema, suite_result_schema

ROOT = Path(__file__).resolve().parent.parent
HEADER = "# Generated from operator/paceline/api by `make generate`. Do not edit.\n"


class Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def generated() -> dict[Path, str]:
    schemas = {
        "result": result_schema(),
        "suite-result": suite_result_schema(),
        "history": history_schema(),
        "manifest": manifest_schema(),
        **protocol_schemas(),
    }
    files = {
        ROOT / "schemas" / f"{name}.schema.json": json.dumps(schema, indent=2) + "\n"
        for name, schema in schemas.items()
    }
    for definition in definitions():
        text = HEADER + yaml.dump(definition, Dumper=Dumper, sort_keys=False, width=110, allow_unicode=True)
        name = definition["spec"]["names"]["plural"]
        files[ROOT / "crds" / f"{name}.yaml"] = text
        # Helm never upgrades a chart's crds/ folder, so the chart has them as templates.
        files[ROOT / "charts" / "paceline" / "templates" / f"crd-{name}.yaml"] = text
    return files | reference_pages(ROOT)


def main() -> int:
    stale = {
        path: text for path, text in generated().items() if not path.exists() or path.read_text() != text
    }
    for path, text in stale.items():
        if "--check" in sys.argv:
            print(f"{path.relative_to(ROOT)} is out of date: run `make generate`", file=sys.stderr)
        else:
            path.write_text(text)
    return int(bool(stale) and "--check" in sys.argv)


if __name__ == "__main__":
    sys.exit(main())
