"""Generating one worker's part of a round's load, and measuring it.

`worker_share.py` works out this worker's share of the round's totals. The `Pacer` decides which operation
starts next and when, following `round_schedule.py` if the round has a rate, and `user_schedule.py` if it has
users. An executor does the waiting and calls `submit`: `async_executor.py` for an async workload, and
`thread_executor.py` for a plain one.
`outcomes.py` classifies each finished operation, and `recorder.py` keeps the counts and histograms.
`activity.py` keeps what outages are found from, and `fine_timeline.py` the seconds around events.
`measured_period.py` tells the workload's own metrics which of their samples count.

A slot is one coroutine or thread that runs operations one after another. Much of this code runs once for each
operation, so it often prefers speed to brevity.
"""
