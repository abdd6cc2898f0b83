"""Who may use the dashboard."""

import base64
import ipaddress
import os
import secrets
from collections.abc import Mapping
from urllib.parse import urlsplit

from judder.errors import InputError

_SHORTEST_TOKEN = 16


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def token_for(host: str) -> str | None:
    """The token that a dashboard listening on ``host`` asks for."""
    token = os.environ.get("JUDDER_TOKEN") or None
    if (token or not is_loopback(host)) and len(token or "") < _SHORTEST_TOKEN:
        raise InputError(
            f"{'JUDDER_TOKEN is too short' if token else f'Others can reach {host}, so the dashboard needs a token'}. "
            f"Set JUDDER_TOKEN to a secret of at least {_SHORTEST_TOKEN} characters."
        )
    return token


def refusal(method: str, headers: Mapping[str, str], token: str | None) -> tuple[int, str] | None:
    """The status and reason with which to refuse a request, if any."""
    host = headers.get("host", "")
    try:
        name, origin = urlsplit(f"//{host}").hostname or "", urlsplit(headers.get("origin", f"//{host}")).netloc
    except ValueError:
        return 400, "The Host or Origin header is not an address."
    # Against DNS rebinding: another site can resolve its name to this machine, but not send our Host or the token.
    if token is None and not is_loopback(name):
        return 403, "Open the dashboard at localhost, or set JUDDER_TOKEN to use another name."
    followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    if origin != host or not (followed_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")):
        return 403, "Requests from other sites are refused."
    if token and not secrets.compare_digest(_offered(headers.get("authorization", "")), token.encode()):
        return 401, "Give the token as the password, with any user name."
    # Against cross-site requests: a form cannot send JSON, and another site's script needs a CORS preflight.
    if method not in ("GET", "HEAD") and not headers.get("content-type", "").startswith("application/json"):
        return 415, "Send JSON."
    return None


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode()
    except ValueError:
        return b""
