"""Running Hyperledger Caliper's JavaScript modules and connectors.

The worker starts one Node process with the program in `host/`, and keeps the pacing and the figures itself.
`workspace.py` finds the packages and starts that process, and `node_process.py` talks to it. `preparing.py`,
`setup.py` and `workload.py` are the JavaScript parts of the three kinds of task. `executor.py` makes a
round's calls. Only a task with JavaScript imports this package.
"""
