"""Where a Benchmark or a suite archives its runs."""

from pathlib import PurePosixPath
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from paceline.api.base import Model
from paceline.api.references import check_references
from paceline.api.spec.pod import Pod
from paceline_sdk.shared.object_store import MAX_URL_LENGTH, check_url, folder_of


class ArchiveSpec(Model):
    """An object store to which each ended run is written whole."""

    url: Annotated[str, Field(max_length=MAX_URL_LENGTH), AfterValidator(check_url)]
    """The archive: s3://BUCKET/PATH, gs://BUCKET/PATH, az://CONTAINER/PATH or file:///FOLDER."""
    pod: Pod = Field(default_factory=Pod)
    """The pod that writes to the store. Give it the credentials, with envFrom or serviceAccountName. A local
    run takes them from its own environment."""

    @model_validator(mode="after")
    def _has_no_references(self) -> Self:
        check_references([each.dump() for each in self.pod.env or ()], (), "pod", "env")
        return self

    @property
    def outlasts_its_pod(self) -> bool:
        """False for a folder that is in none of the pod's volumes, or in one that ends with the pod."""
        if (folder := folder_of(self.url)) is None:
            return True
        passing = {"emptyDir", "ephemeral"}
        lasting = [volume.get("name") for volume in self.pod.volumes or () if not passing & volume.keys()]
        return any(
            mount.get("name") in lasting and folder.is_relative_to(PurePosixPath(str(mount.get("mountPath"))))
            for mount in self.pod.volume_mounts or ()
        )
