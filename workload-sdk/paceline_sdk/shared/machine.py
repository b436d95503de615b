"""Describes this machine's hardware, so that a history can tell when runs moved to another kind."""

import contextlib
import functools
import os
import re
from pathlib import Path

MACHINE_LENGTH = 200


@functools.cache
def describe_machine(root: Path = Path("/")) -> str:
    """Such as `x86_64, AMD EPYC 7763, 4 CPUs, 16 GiB`.

    It has no host name, and the memory is rounded, so that CI machines of one kind have one description.
    """
    memory = None
    with contextlib.suppress(OSError, ValueError):
        gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
        memory = f"{float(f'{round(gibibytes):.2g}'):.0f} GiB"
    cpus = os.cpu_count()
    parts = (os.uname().machine, _processor(root), cpus and f"{cpus} CPU{'s' * (cpus > 1)}", memory)
    return ", ".join(part for part in parts if part)[:MACHINE_LENGTH]


def _processor(root: Path) -> str | None:
    """Only the start of the file is read: on a large machine, Linux is slow to make all of it."""
    try:
        with (root / "proc/cpuinfo").open("rb", buffering=0) as file:
            text = file.read(2048).decode("ascii", errors="ignore")
    except OSError:
        return None
    # An ARM processor has no name there, only a number.
    found = re.search(r"^(?:model name\s*:|(?=CPU part\s*:))([ -~\t]{1,100})", text, re.MULTILINE)
    return " ".join(found[1].replace(":", " ").replace(";", " ").split()) if found else None
