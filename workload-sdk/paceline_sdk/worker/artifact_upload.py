"""Sending the artifacts that the coordinator asks for with the order `upload`."""

from collections.abc import Iterable
from functools import partial

from paceline_sdk.tasks.artifacts import ArtifactListing, cause_of
from paceline_sdk.worker.requests import Requests

_PIECE_BYTES = 1024 * 1024


def upload(listing: ArtifactListing, positions: Iterable[int], requests: Requests, query: str = "") -> None:
    """Files that cannot be read are dropped from the listing. The next report then offers the others."""
    unreadable = {}
    for position in positions:
        name, size = listing.files[position]
        for offset in range(0, size, _PIECE_BYTES):
            try:
                piece = listing.read(name, offset, min(_PIECE_BYTES, size - offset))
            except OSError as error:
                unreadable[name] = cause_of(error)
                break
            path = f"/v1/artifacts/{position}/{offset}{query}"
            if not requests.ask(path, partial(bytes, piece)).get("accepted"):
                return  # The coordinator has restarted, or needs nothing more. The next report shows which.
    listing.drop(unreadable)
