"""Runs in Otava's own environment: prints the change points of each series in a JSON file."""

import json
import sys
import warnings
from pathlib import Path

from otava.analysis import compute_change_points  # type: ignore[import-not-found]

warnings.simplefilter("ignore")
path, p_value = Path(sys.argv[1]), float(sys.argv[2])
found = [compute_change_points(series, max_pvalue=p_value)[0] for series in json.loads(path.read_text())]
print(json.dumps([[int(point.index) for point in points] for points in found]))
