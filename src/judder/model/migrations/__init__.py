"""Bringing an older model file up to today's format as it is loaded. Released migrations never change: append one."""

from collections.abc import Callable
from typing import Any

from judder.model.migrations.format_1 import from_format_1
from judder.model.migrations.format_2 import from_format_2
from judder.model.migrations.part import Part

MIGRATIONS: list[Callable[[Part], None]] = [from_format_1, from_format_2]
"""Entry n - 1 changes one part from format n to n + 1, in place."""


def migrate(value: Any, migration: Callable[[Part], None]) -> None:
    """Apply a migration to every part, the innermost first."""
    inner = value.fields if isinstance(value, Part) else value
    if isinstance(inner, dict | tuple):
        for item in inner.values() if isinstance(inner, dict) else inner:
            migrate(item, migration)
    if isinstance(value, Part):
        migration(value)
