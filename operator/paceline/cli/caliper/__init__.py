"""Hyperledger Caliper's projects: running one as it is, and `paceline import caliper`.

`conversion.py` turns a benchmark file into a Benchmark. `launching.py` does that for the `--caliper-…` flags,
and `importing.py` writes it to a file. For any Benchmark with `caliper`, `packing.py` finds the files that
its workers need.
"""
