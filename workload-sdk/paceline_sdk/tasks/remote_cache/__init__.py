"""The tasks of kind `pull` and `push`, which move one volume of a cache entry from and to an object store.

`packing` turns a volume into a tar stream and `unpacking` turns it back. `parts` cuts the stream into
compressed parts, and moves several at once. `pull` and `push` apply the layout in `shared.remote_entries`.
These tasks run only from Paceline's own image, so they may use zstandard. They import it only then, since
the SDK's modules must import with the standard library alone.
"""
