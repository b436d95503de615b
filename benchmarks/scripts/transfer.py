"""Carries out one pull or push, as a worker does, and prints its outcome and its peak memory. Linux only."""

import json
import re
import sys
from pathlib import Path

from paceline_sdk.tasks.control import Control
from paceline_sdk.tasks.dispatch import perform

result = perform(json.loads(sys.argv[1]), Path.cwd(), Control())
(peak,) = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
print(json.dumps((result or {}) | {"peak": int(peak) * 1024}))
