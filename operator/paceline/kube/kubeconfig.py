"""Reaching a cluster as kubectl would: by the user's kubeconfig, or from inside a pod."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from kubernetes.aio import client as kubernetes
from kubernetes.aio import config

from paceline.kube.client import Api, ApiError
from paceline.kube.nesting import guard_this_process
from paceline.runtime.site import SiteError

_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@contextlib.asynccontextmanager
async def connect(context: str | None, namespace: str | None) -> AsyncIterator[tuple[Api, str, str]]:
    """Gives the API, the namespace and the API server's address."""
    guard_this_process()
    settings = kubernetes.Configuration()
    try:
        loader = await config.load_kube_config(
            context=context, client_configuration=settings, persist_config=False
        )
        namespace = namespace or loader.current_context["context"].get("namespace")
    except Exception as error:  # the client does not check a file before it picks it apart
        if context:  # the cluster around this pod may not be the one that was meant
            raise SiteError(f"the kubeconfig's context {context} cannot be used ({error})") from None
        try:
            config.load_incluster_config(client_configuration=settings)
            namespace = namespace or _OWN_NAMESPACE.read_text().strip()
        except (config.ConfigException, OSError):
            raise SiteError(
                f"the kubeconfig cannot be used ({error}): set KUBECONFIG, as for kubectl"
            ) from None
    async with kubernetes.ApiClient(settings) as api_client:
        try:
            yield Api(api_client), namespace or "default", settings.host
        except ApiError as error:
            raise SiteError(
                f"the cluster at {settings.host} {'says' if error.status else 'cannot be reached'}: {error}"
            ) from None
