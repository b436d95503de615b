"""Sorts random numbers, and leaves a profile of one sort as an artifact."""

import cProfile
import random

from paceline_sdk import Operation, Workload


def sort_numbers(dice: random.Random) -> list[float]:
    return sorted(dice.random() for _ in range(1000))


class Sort(Workload):
    def submit(self, operation: Operation) -> None:
        sort_numbers(operation.random)

    def cleanup(self) -> None:
        # The measurement is over by now, so the profiler cannot slow it.
        with cProfile.Profile() as profile:
            sort_numbers(random.Random(0))
        profile.dump_stats(self.context.artifacts / "sort.prof")
