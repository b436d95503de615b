"""Turning workers' measurements into figures, and judging those figures. Nothing here does I/O.

`aggregate/` merges the measurements into a round's result. `evaluate/` judges one round against its
thresholds and finds its warnings. `compare/` judges runs and variants against each other, and `history/`
finds changes over many runs. `formatting.py` writes figures for people, and `masking.py` hides the secrets
in a result.
"""
