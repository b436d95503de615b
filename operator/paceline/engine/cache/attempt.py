"""The state that all steps of a fill share."""

import json
from functools import cached_property

from paceline.api.results import records
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.pod import Pod
from paceline.api.status.cache import Entry, FillStep
from paceline.api.status.common import Progress
from paceline.engine.cache.recipes import ResolvedRequest, load_recipes, resolve
from paceline.engine.core.builder import DecisionBuilder
from paceline.engine.core.naming import child_name, member_role
from paceline.engine.tasks.programs import step_pod
from paceline.engine.tasks.spec_location import SpecLocation
from paceline.engine.tasks.task_set import TaskSet

REQUEST = "request.json"


class Attempt:
    """One attempt to fill an entry, as one reconcile sees it: the entry, its frozen recipe and its tasks.

    The attempt's number is part of its children's names and scopes, so a new attempt reuses nothing.
    """

    def __init__(self, builder: DecisionBuilder, entry: Entry) -> None:
        self.builder = builder
        self.observed = builder.observed
        self.entry = entry
        self.scope = f"entry-{entry.attempt}"
        self.work_scope = f"entry-{entry.attempt}-work"
        self.log_scope = f"entry-{entry.attempt}-logs"
        self.tasks = TaskSet(
            builder, entry.tasks, self.work_scope, self.log_scope, location=self._owner_location
        )

    def name(self, role: str) -> str:
        return child_name(self.observed.resource, self.entry.attempt, role)

    def member_name(self, role: str, member: int) -> str:
        return self.name(member_role(role, member))

    def _owner_location(self) -> SpecLocation:
        """Where the data's owner is in the manifest. The system and the built-in tasks take their settings
        from it."""
        path = "spec.system" if self.spec.system else "spec.generator"
        return SpecLocation(path, data_cache=self.observed.resource.name)

    def set_progress(self, summary: str) -> None:
        self.entry.progress = Progress(summary=summary)

    def go_to(self, step: FillStep) -> None:
        """Move on to another step of the fill, in a reconcile that follows at once."""
        self.entry.step, self.entry.step_since = step, self.observed.now
        self.builder.requeue_after(0)

    def step_overdue(self, seconds: float) -> bool:
        return self.builder.overdue((self.entry.step_since or 0) + seconds)

    @cached_property
    def resolved(self) -> ResolvedRequest:
        files = self.builder.required_record(self.name("recipe"))
        request = json.loads(files[REQUEST])
        recipes = load_recipes(files[records.RECIPES])
        return resolve(recipes, self.observed.resource.name, request["parameters"], request["nonIdentifying"])

    @property
    def spec(self) -> DataCacheSpec:
        return self.resolved.spec

    @property
    def step_pod(self) -> Pod:
        """Built-in tasks run as the user that owns the data."""
        owner = self.spec.system or self.spec.generator
        return step_pod(owner.pod) if owner else Pod()
