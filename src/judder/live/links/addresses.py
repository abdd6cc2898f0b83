"""The address of a broker or a controller. No message quotes one, in case it holds a password."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from judder.errors import InputError


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str
    #: What follows the ``?``.
    options: dict[str, str]

    @property
    def where(self) -> str:
        return f"{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


def parse_address(url: str, ports: Mapping[str, int], options: Collection[str], credentials: str) -> Address:
    """``ports`` has the usual one for each scheme, and ``credentials`` is the prefix of the environment variables."""
    if re.match(r"[^/]*//([^/?]*|[^/]*:(?!\d*([/?]|$)).*)@", url):
        raise InputError(f"An address may hold no credentials. Set {credentials}_USERNAME and {credentials}_PASSWORD.")
    with suppress(ValueError):
        # The # of a topic is a wildcard, not a fragment.
        parts = urlsplit(url, allow_fragments=False)
        given = dict(parse_qsl(parts.query, strict_parsing=True))
        if parts.scheme in ports and parts.hostname and parts.hostname.encode("idna") and given.keys() <= set(options):
            return Address(parts.scheme, parts.hostname, parts.port or ports[parts.scheme], unquote(parts.path), given)
    forms = " or ".join(f"{scheme}://HOST:{port}/..." for scheme, port in ports.items())
    raise InputError(
        f"The address must look like {forms}, with {' or '.join(f'?{name}=' for name in options)} at most."
    )
