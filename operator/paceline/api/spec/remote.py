"""A DataCache's remote cache: an object store that keeps entries for other namespaces and machines."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from paceline.api.base import Flag, Model
from paceline.api.fields import refuse
from paceline.api.references import check_references
from paceline.api.spec.pod import Pod
from paceline_sdk.shared.object_store import MAX_URL_LENGTH, check_url

_WITHOUT_DATA = {"name", "emptyDir", "downwardAPI"}


class Remote(Model):
    """An object store in which entries are looked up before they are generated."""

    url: Annotated[str, Field(max_length=MAX_URL_LENGTH), AfterValidator(check_url)]
    """Where the entries are: s3://BUCKET/PATH, gs://BUCKET/PATH, az://CONTAINER/PATH or file:///FOLDER."""
    push: Flag = False
    """Whether to write each entry that is generated here to the store. Without it the store is only read."""
    scope: Annotated[str, Field(min_length=1, max_length=253)] | None = None
    """Any text. Entries are shared only among DataCaches with the same scope. It is required if the recipe
    uses a Secret, a ConfigMap or a volume, since the cache key has only their names."""
    pod: Pod = Field(default_factory=Pod)
    """Settings for the pods that pull and push, such as the store's credentials in envFrom. They are applied
    on top of the user, the resources and the scheduling of the system's pod or, without one, the
    generator's."""

    @model_validator(mode="after")
    def _leaves_the_user_to_the_recipe(self) -> Self:
        for name in ("securityContext", "containerSecurityContext"):
            if name in self.pod.dump():
                refuse("cannot be set here: a pull runs as the user that owns the data", "pod", name)
        check_references(self.pod.dump().get("env"), set(), "pod", "env")
        return self


def known_by_name(pod: Pod) -> Iterator[str]:
    """The fields through which a pod gets data that a cache key has only the name of."""
    for position, variable in enumerate(pod.env or ()):
        if (variable.value_from or {}).keys() - {"fieldRef", "resourceFieldRef"}:
            yield f"env[{position}]"
    if pod.env_from:
        yield "envFrom"
    for position, volume in enumerate(pod.volumes or ()):
        if volume.keys() - _WITHOUT_DATA:
            yield f"volumes[{position}]"


def scope_advice(field: str) -> str:
    return (
        f"{field} names an object that may hold other data in another namespace. "
        "Set a text that says who shares this data, such as your team's name"
    )
