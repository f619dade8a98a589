"""What every download shares: the timeout, the Hub's client, and the advice about proxies."""

import os
from functools import partial
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr


def network_timeout() -> float:
    """Give the seconds after which a download counts as stalled."""
    try:
        return min(max(float(os.environ.get("TOKUI_TIMEOUT", "")), 0.1), 1e6)
    except ValueError:
        return 30


def hub() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    import logging

    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    return huggingface_hub


def _limit_endless_waits(request: Any) -> None:
    limits = request.extensions.get("timeout", {})
    request.extensions["timeout"] = {step: limit or network_timeout() for step, limit in limits.items()}


def limit_hub_stalls() -> None:
    """The Hub's client has a limit of its own for downloads, and none for listings."""
    if "TOKUI_TIMEOUT" in os.environ or "HF_HUB_DOWNLOAD_TIMEOUT" not in os.environ:
        hub().constants.HF_HUB_DOWNLOAD_TIMEOUT = hub().constants.HF_HUB_ETAG_TIMEOUT = network_timeout()
    session = hub().utils.get_session()
    if not hasattr(session, "event_hooks"):  # Before 1.0 it is a session of requests.
        session.request = partial(type(session).request, session, timeout=network_timeout())
    elif _limit_endless_waits not in session.event_hooks["request"]:
        session.event_hooks["request"].append(_limit_endless_waits)


def refuse_unusable_proxy(name: str, error: BaseException) -> None:
    """Raise an error with advice if `error` comes from a SOCKS proxy, for which requests and httpx need a package."""
    from requests.exceptions import InvalidSchema

    # No error code: requests and httpx raise general errors for a missing SOCKS package.
    if isinstance(error, ImportError | InvalidSchema) and "SOCKS" in str(error):
        package = "socksio" if isinstance(error, ImportError) else "PySocks"
        message = tr(
            "Fetching {name} goes through a SOCKS proxy, which needs: pip install {package}", name=name, package=package
        )
        raise TokuiError(message) from None
