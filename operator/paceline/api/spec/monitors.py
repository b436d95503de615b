"""PromQL queries that are evaluated over each round."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from paceline.api import limits
from paceline.api.base import Json, Model
from paceline.api.fields import refuse, require_unique
from paceline.api.figure_names import FigureName, is_builtin
from paceline.api.references import bind_text
from paceline.api.spec.pod import Pod
from paceline.api.units import PositiveDuration

ROUND_REFERENCES = ("round.duration", "round.start", "round.end", "round.scraped")
_LONGEST_SCRAPE_INTERVAL = 600

VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=253)]


def _valid_url(url: str) -> str:
    sample = bind_text(url, lambda _: 1, environment=False).fill(str)
    if "@" in sample:
        raise ValueError("must hold no credentials, since it is stored with the run: use monitors.auth")
    if url.startswith("$(workerParameters."):
        return url
    try:
        parts = urlsplit(sample)
        fit = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fit = False
    if not fit or not re.fullmatch(r"[!-~]+", sample) or "?" in sample or "#" in sample:
        raise ValueError(f"{url!r:.80} is not a Prometheus' address, such as http://prometheus:9090")
    return url


class Query(Model):
    """One PromQL query, which gives each round a figure."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=63)]
    """The monitor's name in thresholds and results."""
    query: Annotated[str, Field(min_length=1, max_length=limits.QUERY_LENGTH)]
    """The PromQL expression. It may hold references, such as $(round.duration)."""
    unit: Annotated[str, Field(max_length=20)] | None = None
    """The unit that is shown beside the figure. With ns, us, ms or s, a threshold's value may be a time. With
    % or ratio, it may be a percentage."""
    better: Literal["higher", "lower"] | None = None
    """Whether a higher or a lower value is better. Comparisons and rankings use this."""


class Auth(Model):
    """How to authenticate to Prometheus: with a bearer token, or with a user name and a password."""

    token_env: VariableName | None = None
    """The environment variable that holds a bearer token."""
    token_file: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    """The file that holds a bearer token."""
    username: Annotated[str, Field(pattern=r"^[^:]+$", max_length=253)] | None = None
    """The user name for basic authentication. It needs passwordEnv."""
    password_env: VariableName | None = None
    """The environment variable that holds the password."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.dump().keys() not in ({"tokenEnv"}, {"tokenFile"}, {"username", "passwordEnv"}):
            refuse("set tokenEnv, or tokenFile, or username and passwordEnv")
        return self


class Monitors(Model):
    """A Prometheus server, and the queries that it is asked after each round."""

    url: Annotated[str, Field(max_length=2000), AfterValidator(_valid_url)]
    """The address of Prometheus, without /api/v1. It may hold references, such as $(systems.NAME.host)."""
    queries: Annotated[list[Query], Field(min_length=1, max_length=limits.MONITORS)]
    """The queries to evaluate over each round."""
    scrape_interval: PositiveDuration = 15.0
    """How often Prometheus scrapes its targets. Paceline waits this long after a round before it queries. 15s
    by default."""
    step: PositiveDuration | None = None
    """The time between two evaluations of a query. scrapeInterval by default."""
    timeout: PositiveDuration = 30.0
    """How long one query may take. 30s by default."""
    auth: Auth | None = None
    """Where to find the credentials for Prometheus."""
    headers: Annotated[dict[str, Annotated[str, Field(max_length=1000)]], Field(max_length=20)] = {}
    """Extra request headers, such as X-Scope-OrgID. They are stored with the run, so put secrets in auth."""
    ca: Annotated[str, Field(max_length=64 * 1024)] | None = None
    """The CA certificates to trust instead of the operating system's, as PEM text."""
    pod: Pod = Field(default_factory=Pod)
    """Settings for the pod that sends the queries. It is scheduled like the other workers, but gets only the
    environment variables and volumes that are set here."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        require_unique((query.name for query in self.queries), "queries", "name")
        for position, query in enumerate(self.queries):
            if is_builtin(query.name):
                refuse(
                    f"{query.name!r} is a built-in metric: choose another name", "queries", position, "name"
                )
        if self.scrape_interval > _LONGEST_SCRAPE_INTERVAL:
            refuse("must be 10m or less", "scrapeInterval")
        for name, value in self.headers.items():
            if not (re.fullmatch(r"[-\w]{1,100}", name, re.ASCII) and re.fullmatch(r"[ -~]*", value)):
                refuse("a header has a plain name, and one line of ASCII as its value", "headers", name)
            if name.lower() == "authorization":
                refuse("would be stored with the run: use monitors.auth", "headers", name)
        if self.ca is not None and ("-BEGIN CERTIFICATE-" not in self.ca or "PRIVATE KEY-" in self.ca):
            refuse("must be the text of PEM certificates, with no private key", "ca")
        if self.ca and self.url.lower().startswith("http:"):
            refuse("has no effect on a url that starts with http://: use https://", "ca")
        return self

    @property
    def time_limit(self) -> float:
        """The longest that the wait and all queries after one round may take."""
        return self.scrape_interval + self.timeout * len(self.queries)

    def texts(self) -> Json:
        """The fields that may hold references, other than the queries."""
        return {"url": self.url, "pod": {"env": self.pod.dump().get("env")}}

    def query_of(self, figure: FigureName) -> Query | None:
        """The query that a name of the form `NAME` or `NAME.STATISTIC` refers to, if there is one."""
        if figure.scenario is not None:
            return None
        name = figure.metric if figure.name is None else figure.name
        return next((query for query in self.queries if query.name == name), None)
