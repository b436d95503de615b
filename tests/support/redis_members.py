"""A real Redis as a system with members. Its image has no Python, and its server is not the first process."""

from pathlib import Path

from tests.support.programs import require

START = (
    'trap "kill \\$server; wait \\$server; exit" TERM; echo "member $(system.index) of $(system.replicas)"; '
    "redis-server --bind $(system.bind) --port $(system.port) --protected-mode no --dir {folder} "
    "--appendonly yes --appendfsync always {options} & server=$!; wait $server"
)
WORK = """
    import socket
    from paceline_sdk import Generator, Workload

    def ask(member, command):
        host, port, _ = member
        with socket.create_connection((host, port)) as connection:
            connection.sendall(command.encode() + b"\\r\\nQUIT\\r\\n")
            lines = connection.makefile().read().split("\\n")[:-2]
        assert lines and not lines[0].startswith("-"), lines
        return lines

    class Fill(Generator):
        def generate(self):
            for index, member in enumerate(self.context.system.members):
                ask(member, f"SET filled {index}")

    class Ping(Workload):
        def submit(self, operation):
            members = self.context.systems["kv"].members
            ask(members[operation.index % len(members)], "PING")

    class Ask(Workload):
        def submit(self, operation):
            members = self.context.systems["kv"].members
            self.context.publish("addresses", [[each.host, each.port] for each in members])
            for name, command in self.arguments.items():
                self.context.publish(name, [ask(member, command)[-1] for member in members])

    class Starts(Workload):
        def submit(self, operation):
            members = self.context.systems["kv"].members
            infos = [ask(member, "INFO server") for member in members]
            self.context.publish("ids", [[line for line in info if "run_id" in line] for info in infos])
"""


def redis(backend, folder="$(system.path)", options="", **fields):
    require(backend, "redis-server", "redis-cli")
    backend.write("work.py", WORK)
    return {
        "image": backend.image("redis"),
        "command": ["bash", "-c", START.format(folder=folder, options=options)],
        "port": 6379,
        "readiness": {"command": [*cli("system"), "-e", "DBSIZE"]},
        **fields,
    }


def cli(address):
    return ["redis-cli", "-h", f"$({address}.host)", "-p", f"$({address}.port)"]


def paused_servers():
    """The development cluster's processes are this machine's too."""
    found = set()
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            if "(redis-server) T " in path.read_text():
                found.add(path.parent.name)
        except OSError:
            continue
    return found
