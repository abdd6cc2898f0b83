"""Posting an event to a web address, in the form that the service there takes."""

import json
import re
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import Any, TypeAlias
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

from judder.errors import InputError
from judder.live.links.link import TIMEOUT_S
from judder.live.sinks.delivery import RejectedError, ThrottledError

_NEVER_ACCEPTED = (400, 413, 422)
_REPLY_BYTES, _SHOWN_CHARACTERS = 4096, 200
_Json: TypeAlias = dict[str, Any]


def _for_slack(event: _Json) -> _Json:
    """Slack reads <...> as a link or a mention, whatever ``mrkdwn`` says."""
    return {"text": event["text"].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"), "mrkdwn": False}


def _for_teams(event: _Json) -> _Json:
    """A workflow posts the Adaptive Card, and may read the event's fields. A TextRun is never read as Markdown."""
    block = {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": event["text"]}]}
    card = {"type": "AdaptiveCard", "version": "1.2", "fallbackText": event["text"], "body": [block]}
    card["$schema"] = "http://adaptivecards.io/schemas/adaptive-card.json"
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return event | {"type": "message", "attachments": [attachment]}


FORMATS: dict[str, Callable[[_Json], _Json]] = {
    "json": dict,
    "slack": _for_slack,
    "teams": _for_teams,
}
_DOMAINS = {
    "slack": (".slack.com", ".slack-gov.com"),
    "teams": (".office.com", ".logic.azure.com", ".api.powerplatform.com"),
}


def format_for(url: str) -> str:
    """The form that a webhook's host is known to need."""
    parts = urlsplit(url)
    known = (form for form, domains in _DOMAINS.items() if (parts.hostname or "").endswith(domains))
    form = next(known, "json")
    # Slack's workflow triggers take variables by name, as the event has them.
    return "json" if form == "slack" and not parts.path.startswith("/services/") else form


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, and hand the token to another host."""

    def redirect_request(self, *_: object) -> None:
        return None


class Webhook:
    """Only the host is ever shown: the path of a webhook is often its secret."""

    def __init__(self, url: str, token: str = "", form: str | None = None) -> None:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.username or not url.isascii() or not url.isprintable() or " " in url:
            raise InputError("A webhook looks like https://HOST/PATH, with any token in an environment variable.")
        if form not in (None, *FORMATS):
            raise InputError(f"A webhook's format must be one of {', '.join(FORMATS)}; got {form!r}.")
        self._url, self.where, self._headers = url, parts.netloc, {"Content-Type": "application/json"}
        self._shape = FORMATS[form or format_for(url)]
        if token := token.strip():
            if not (token.isascii() and token.isprintable()):
                raise InputError("A webhook's token must be one line of ASCII. Set it again.")
            self._headers["Authorization"] = f"Bearer {token}"
        pieces = re.split(r"[/?&=]", f"{parts.path}?{parts.query}")
        self._secrets = sorted({token, *(piece for piece in pieces if len(piece) > 5)} - {""}, key=len, reverse=True)

    def send(self, body: str) -> str:
        request = urllib.request.Request(self._url, json.dumps(self._shape(json.loads(body))).encode(), self._headers)
        try:
            try:
                response = urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_S)
            except HTTPError as error:
                response = error
            with response:
                reply = response.read(_REPLY_BYTES).decode(errors="replace")
        except URLError as error:
            raise OSError(f"it cannot be reached ({error.reason})") from None
        except HTTPException as error:
            raise OSError(type(error).__name__) from None
        # A Teams connector answers 200, and gives the real status in the text.
        hidden = re.search(r"Microsoft Teams endpoint returned HTTP error (\d{3})", reply)
        status = int(hidden[1]) if hidden else response.status
        answer, wait = f"HTTP {status} {self._shown(reply)}".strip(), response.headers.get("Retry-After", "")
        if status in _NEVER_ACCEPTED:
            raise RejectedError(answer)
        if status >= 300:
            raise ThrottledError(answer, float(wait)) if wait.isdecimal() else OSError(answer)
        return answer

    def _shown(self, reply: str) -> str:
        """An error page may repeat the address or the token."""
        for secret in self._secrets:
            reply = reply.replace(secret, "...")
        return " ".join(reply.split())[:_SHOWN_CHARACTERS]
