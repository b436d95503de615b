"""A bank's accounts: short transactions, the analysts who scan them, and a watch on the database."""

import psycopg

from paceline_sdk import Operation, Workload

REPORT = """
    select branch, count(*), percentile_cont(0.5) within group (order by balance)
    from accounts group by branch
"""


class Connected(Workload):
    """Each thread has an instance of its own, and so a connection of its own."""

    def initialize(self) -> None:
        db = self.context.systems["db"]
        self.db = psycopg.connect(host=db.host, port=db.port, user="postgres", autocommit=True)
        self.rows = self.context.worker_parameters["rows"]

    def cleanup(self) -> None:
        self.db.close()


class Load(Connected):
    def submit(self, operation: Operation) -> None:
        self.db.execute("create table accounts (id integer primary key, branch integer, balance integer)")
        self.db.execute(
            "insert into accounts select n, n / 1000, 100 from generate_series(1, %s) n", [self.rows]
        )
        self.db.execute("vacuum analyze accounts")


class Order(Connected):
    def submit(self, operation: Operation) -> None:
        # Two transfers lock their accounts in the same order, so they cannot deadlock.
        payer, payee = sorted(operation.random.sample(range(1, self.rows + 1), 2))
        if operation.random.random() < 0.7:
            operation.name = "balance"
            self.db.execute("select balance from accounts where id = %s", [payer]).fetchone()
            return
        operation.name = "transfer"
        with self.db.transaction():
            self.db.execute("update accounts set balance = balance - 1 where id = %s", [payer])
            self.db.execute("update accounts set balance = balance + 1 where id = %s", [payee])


class Report(Connected):
    def submit(self, operation: Operation) -> None:
        if operation.index == 0:
            plan = self.db.execute(f"explain (analyze, buffers) {REPORT}")
            (self.context.artifacts / "report-plan.txt").write_text("".join(f"{line}\n" for (line,) in plan))
        else:
            scanned = sum(accounts for _, accounts, _ in self.db.execute(REPORT))
            self.context.metrics.counter("scanned", unit="rows", better="higher").add(scanned)


class Watch(Connected):
    def submit(self, operation: Operation) -> None:
        """A long transaction keeps PostgreSQL from removing the old versions of rows that orders leave."""
        [(age,)] = self.db.execute(
            "select extract(epoch from max(clock_timestamp() - xact_start)) from pg_stat_activity "
            "where backend_type = 'client backend'"
        )
        self.context.metrics.gauge("oldest_transaction", unit="s", better="lower").set(float(age))
