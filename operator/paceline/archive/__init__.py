"""The archive: ended runs as plain files in a folder or an object store.

`packing` turns a run's records into files and a summary, with no I/O, so the CLI and the task on a cluster
write the same. `layout` says where they go, and `store` writes and reads them. A run's summary is written
last and only once, and nothing reads a run except through its summary.
"""
