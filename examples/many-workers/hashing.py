"""Each worker hashes keys from a range of its own, whichever pod it is in."""

import hashlib

from paceline_sdk import Operation, Workload


class HashKeys(Workload):
    def initialize(self) -> None:
        self.keys = self.context.partition(1_000_000)
        print(f"my keys are {self.keys.start} to {self.keys.stop - 1}")

    def submit(self, operation: Operation) -> None:
        hashlib.sha256(b"key-%d" % operation.random.choice(self.keys)).digest()
