"""Deposits on the primary, and a watch on how long the replica takes to show a write."""

import time

import psycopg

from paceline_sdk import Operation, Workload


def connect(member) -> psycopg.Connection:
    return psycopg.connect(host=member.host, port=member.port, user="postgres", autocommit=True)


class Deposit(Workload):
    def initialize(self) -> None:
        self.primary = connect(self.context.systems["db"].members[0])
        self.rows = self.context.caches["db"].parameters["rows"]

    def submit(self, operation: Operation) -> None:
        account = operation.random.randint(1, self.rows)
        self.primary.execute("update accounts set balance = balance + 1 where id = %s", [account])

    def cleanup(self) -> None:
        self.primary.close()


class Watch(Workload):
    def initialize(self) -> None:
        self.primary, self.replica = map(connect, self.context.systems["db"].members)
        # The result then shows what each member began the round with.
        self.catch_up()
        for name, member in (("primary", self.primary), ("replica", self.replica)):
            [(standby, buffers, deposits)] = member.execute(
                "select pg_is_in_recovery(), current_setting('shared_buffers'), sum(balance) from accounts"
            )
            self.context.publish(name, {"standby": standby, "buffers": buffers, "deposits": deposits})

    def submit(self, operation: Operation) -> None:
        self.context.metrics.gauge("lag", unit="s", better="lower").set(self.catch_up())

    def catch_up(self) -> float:
        """Commit a write on the primary, and return the seconds until the replica shows it."""
        [(beat,)] = self.primary.execute("update heartbeat set beat = beat + 1 returning beat")
        committed = time.monotonic()
        while not self.replica.execute("select 1 from heartbeat where beat >= %s", [beat]).fetchone():
            time.sleep(0.001)
        return time.monotonic() - committed

    def cleanup(self) -> None:
        self.primary.close()
        self.replica.close()
