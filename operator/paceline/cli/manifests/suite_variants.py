"""Loads a BenchmarkSuite: each variant gets its files and its checks as a Benchmark does."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from paceline.api.base import Json
from paceline.api.fields import FieldPath
from paceline.api.references import references
from paceline.api.spec.benchmark import BenchmarkSpec
from paceline.api.spec.datacache import DataCacheSpec
from paceline.api.spec.suite import SuiteSpec
from paceline.api.spec.variants import TEMPLATE, expand, variants_of
from paceline.api.validation import Invalid, Problem, validate
from paceline.cli.manifests.bundler import Patterns, patterns_in
from paceline.engine.cache.keys import canonical
from paceline.engine.suite.checks import Expanded, check_suite


def take_patterns(body: Json) -> Patterns:
    """Remove `include` from the template, and return the patterns of all variants, which share one bundle."""
    suite, patterns = validate(SuiteSpec, body, "spec"), dict[str, FieldPath]()
    include = body["template"]["spec"].pop("include", None)
    for variant in () if include is None else variants_of(suite):
        expanded = expand({"include": include}, variant)["include"]
        patterns = {**patterns_in(expanded, *TEMPLATE, "include"), **patterns}
    return patterns


def specs_of(body: Json) -> list[BenchmarkSpec]:
    return [each.spec for each in check_suite(validate(SuiteSpec, body, "spec"))[0]]


def complete(
    body: Json, add_files: Callable[[Json, BenchmarkSpec], Iterable[Problem]]
) -> tuple[list[Expanded], list[Problem]]:
    """Add every variant's files to the template. Returns the variants and the warnings."""
    suite, added = validate(SuiteSpec, body, "spec"), dict[str, str]()

    def add(each: Expanded) -> None:
        filled = dict(each.body)
        problems = list(add_files(filled, each.spec))
        for path, text in (filled.get("files") or {}).items():
            if path not in each.spec.files and added.setdefault(path, text) != text:
                problems.append(Problem(("spec", "filesFrom"), f"gives {path} two contents: use --cluster"))
        if problems:
            raise Invalid(*problems)
        if "filesFrom" not in filled:
            inlined.add(each.variant.name)

    inlined: set[str] = set()
    variants, _ = check_suite(suite, add)
    template = body["template"]["spec"]
    if len(inlined) == len(variants):
        template.pop("filesFrom", None)
    if added and not isinstance(template.get("files") or {}, dict):
        raise Invalid(
            Problem((*TEMPLATE, "files"), f"comes from the matrix, so {min(added)} cannot be added to it")
        )
    if added:
        template["files"] = added | (template.get("files") or {})
    return check_suite(validate(SuiteSpec, body, "spec"))[0], list(_unused_axes(suite))


def check_each(body: Json, problems_of: Callable[[BenchmarkSpec], Iterable[Problem]]) -> None:
    def check(each: Expanded) -> None:
        if problems := list(problems_of(each.spec)):
            raise Invalid(*problems)

    check_suite(validate(SuiteSpec, body, "spec"), check)


def _unused_axes(suite: SuiteSpec) -> Iterator[Problem]:
    used = {name.split(".")[1] for _, name in references(suite.template.spec) if name.startswith("matrix.")}
    for axis in sorted(suite.matrix.keys() - used):
        problem = f"the template does not use $(matrix.{axis}), so its variants are the same"
        yield Problem(("spec", "matrix", axis), problem)


def differing_only_by_image(
    variants: list[Expanded], caches: Mapping[str, DataCacheSpec]
) -> Iterator[Problem]:
    """Refuse variants that differ only by image. A local run would measure the same program twice."""
    seen: dict[str, Expanded] = {}
    for each in variants:
        first = seen.setdefault(canonical(_as_run_locally(each, caches)), each)
        if _images(first, caches) != _images(each, caches):
            names = f"{first.variant.name} and {each.variant.name}"
            advice = "use --cluster, or give each its own local.command"
            yield Problem(
                ("spec", "matrix"), f"{names} differ only by image, which a local run ignores: {advice}"
            )
            return


def _as_run_locally(each: Expanded, caches: Mapping[str, DataCacheSpec]) -> Json:
    """The variant's spec and recipes, without the fields that a local run ignores."""
    spec = each.spec.dump()
    spec.pop("description", None)
    for holder in (spec["workers"], *spec["rounds"], *spec["systems"]):
        for name in ("image", "description"):
            holder.pop(name, None)
    for request, dumped in zip(each.spec.caches, spec["caches"], strict=True):
        if recipe := caches.get(request.recipe):
            local, only_images = _without_images(recipe)
            dumped["dataCache"] = local
            dumped["parameters"] = {
                name: value
                for name, value in (recipe.parameters | request.parameters).items()
                if name not in only_images
            }
    return spec


def _images(each: Expanded, caches: Mapping[str, DataCacheSpec]) -> list[Any]:
    spec = each.spec
    images: list[Any] = [spec.workers.image, *(part.image for part in spec.rounds)]
    images += [system.image for system in spec.systems]
    for request in spec.caches:
        if recipe := caches.get(request.recipe):
            parameters = recipe.parameters | request.parameters
            images += [parameters.get(name) for name in sorted(_without_images(recipe)[1])]
            images += [part.image for part in (recipe.system, recipe.generator) if part]
    return images


def _without_images(recipe: DataCacheSpec) -> tuple[Json, set[str]]:
    """The recipe without its images and parameters, and the parameters that only its images use."""
    rest = recipe.dump()
    del rest["parameters"]
    images = [rest[part].pop("image", None) for part in ("system", "generator") if part in rest]
    only = {name for _, name in references(images)} - {name for _, name in references(rest)}
    return rest, {name.split(".")[1] for name in only}
