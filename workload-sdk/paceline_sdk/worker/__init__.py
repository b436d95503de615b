"""The worker process, which follows docs/protocol.md.

It has three threads. The main thread (`process.py`) handles signals and decides when to exit. Another talks
to the coordinator (`coordinator_client.py`, over `connection.py`). A third does the assigned work, which
starts in `paceline_sdk.tasks.dispatch`. A pod with several workers starts in `paceline_sdk.pod` instead.
"""

from paceline_sdk.worker.process import main

__all__ = ["main"]
