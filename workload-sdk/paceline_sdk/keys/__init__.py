"""Choosers that decide which key, or which kind of operation, comes next.

A chooser draws only from the generator that it is given. With `operation.random`, a replay picks the same.
"""

from paceline_sdk.keys.choosers import Hotspot, Latest, Mix, ScrambledZipfian, Uniform, Zipfian, fnv_hash
from paceline_sdk.keys.inserts import KeySpace, key_space

__all__ = [
    "Hotspot",
    "KeySpace",
    "Latest",
    "Mix",
    "ScrambledZipfian",
    "Uniform",
    "Zipfian",
    "fnv_hash",
    "key_space",
]
