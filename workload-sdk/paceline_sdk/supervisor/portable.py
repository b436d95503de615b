"""Copies as much of this Python as the supervisor needs, so that it runs in any image of this architecture.

The copy has its own dynamic loader and C library. It is started as
`FOLDER/ld.so --library-path FOLDER FOLDER/python -m paceline_sdk.supervisor`. The gate runs this module in a
new process, so that the modules that are loaded are the ones that the supervisor needs.
"""

import importlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

# Python imports the last ones only when it first needs them.
_NEEDED = ("paceline_sdk.supervisor.__main__", "grp", "locale", "encodings.ascii", "encodings.utf_8")


def copy_python(folder: Path) -> None:
    extensions = _copy_modules(folder / "modules")
    maps = Path("/proc/self/maps").read_text(encoding="utf-8")
    loader, python = re.findall(r"/\S*/ld-[^/\s]*$", maps, re.MULTILINE)[0], Path(sys.executable).resolve()
    files = {"ld.so": loader, "python": python}
    for program in (python, *extensions):
        # For an extension the loader also names symbols that only Python has, which does no harm.
        listed = subprocess.run([loader, "--list", program], capture_output=True, text=True, check=False)
        files |= dict(re.findall(r"^\s*([^/\s]+) => (/\S+)", listed.stdout, re.MULTILINE))
    for name, path in files.items():
        shutil.copy(path, folder / name)
    # This file also makes Python ignore the PYTHON variables, which are meant for the system.
    (folder / "python._pth").write_text("modules\n", encoding="ascii")


def _copy_modules(folder: Path) -> list[Path]:
    """Returns those that are shared libraries."""
    for name in _NEEDED:
        importlib.import_module(name)
    extensions = []
    for module in list(sys.modules.values()):
        spec = getattr(module, "__spec__", None)
        if spec is None or spec.origin is None or not spec.has_location:
            continue
        origin, names = Path(spec.origin), spec.name.split(".")
        target = folder.joinpath(*(names[:-1] if spec.submodule_search_locations is None else names))
        (target / "__pycache__").mkdir(parents=True, exist_ok=True)
        shutil.copy2(origin, target)
        if spec.cached and Path(spec.cached).exists():
            shutil.copy2(spec.cached, target / "__pycache__")
        extensions += [origin] if origin.suffix == ".so" else []
    return extensions


if __name__ == "__main__":
    copy_python(Path(sys.argv[1]))
