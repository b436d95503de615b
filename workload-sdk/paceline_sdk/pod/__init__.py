"""A pod with several workers. docs/protocol.md describes it from the coordinator's side.

Start in `parent.py`. The parent process fetches each worker's assignment and forks that worker (`child.py`).
A worker is then the usual worker process, except that it talks to the parent (`parent_client.py`) and not to
the coordinator. The parent speaks for them all (`pod_client.py`), and merges their measurements (`merge.py`).
It never runs or imports the user's code, so workers share nothing of that.
"""
