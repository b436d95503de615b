"""A benchmark's figures over many runs: where they changed, and whether the newest run has regressed.

Start in `analysis.py`, which turns the archive's summaries into the series of `series.py`. `change_points.py`
finds the steps in one series, with the tests of `p_values.py`. `gate.py` judges the newest run, and
`regression.py` one figure of it. Nothing here draws random numbers, so the same runs give the same answer.
"""
