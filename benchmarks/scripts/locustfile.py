"""Locust's side of the comparisons, which runs in Locust's own environment."""
# mypy: ignore-errors

import json
import os
import time
from pathlib import Path

from locust import FastHttpUser, User, constant, events, task


class Get(FastHttpUser):
    @task
    def get(self):
        self.client.get("/")


class Journey(FastHttpUser):
    """The steps of benchmarks/journey.py. Locust counts requests, which that module divides by three."""

    @task
    def shop(self):
        form = {"user": "ann", "password": "open sesame"}
        with self.client.post("/login", data=form, name="login", catch_response=True) as response:
            if response.status_code != 200:
                return response.failure("status")
            cart = f"/carts/{response.json()['cart']['id']}"
        with self.client.post(cart, json={"item": 7}, name="add", catch_response=True) as response:
            if response.status_code != 201:
                return response.failure("status")
        with self.client.get(cart, name="view", catch_response=True) as response:
            if response.status_code != 200 or response.json()["total"] != 1:
                return response.failure("status or total")
        return None


class Noop(User):
    @task
    def nothing(self):
        # Locust counts only what is reported. It is spared reading a clock.
        events.request.fire(request_type="noop", name="noop", response_time=0, response_length=0)


class Think(User):
    wait_time = constant(1)
    visits = 0

    @task
    def think(self):
        self.visits += 1
        time.sleep(int(os.environ["THINK"]))
        events.request.fire(request_type="think", name="think", response_time=0, response_length=0)


@events.quitting.add_listener
def summarize(environment, **_):
    total, status = environment.stats.total, Path("/proc/self/status").read_text().split()
    peak = int(status[status.index("VmHWM:") + 1]) * 1024
    print(json.dumps({"operations": total.num_requests, "failed": total.num_failures, "peakRss": peak}))
