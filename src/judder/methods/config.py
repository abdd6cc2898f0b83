"""Method parameters from a TOML file, with a table for each method: ``[detector.deep-svdd]``."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from judder.errors import InputError
from judder.messages import Remedy
from judder.methods import METHODS, create, method_names

Config: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | None"


def load_config(config: Config) -> Mapping[str, Any]:
    """The tables of a file, or of a mapping shaped like one."""
    if config is None or isinstance(config, Mapping):
        tables, name = config or {}, "config"
    else:
        try:
            tables, name = tomllib.loads(Path(config).read_text(encoding="utf-8-sig")), str(config)
        except (OSError, ValueError) as error:
            raise InputError(f"{config} cannot be read as TOML ({error}).", Remedy("correct_or_drop_config")) from error
    for job, methods in tables.items():
        for method, parameters in methods.items() if isinstance(methods, Mapping) else [("", None)]:
            if job not in METHODS or method not in method_names(job) or not isinstance(parameters, Mapping):
                known = ", ".join(f"[{job}.{method}]" for job in METHODS for method in method_names(job))
                raise InputError(
                    f"{name}: {f'{job}.{method}'.strip('.')} is not the table of a method. Use one of {known}."
                )
    return tables


def configured(job: str, method: Any, config: Config = None, **shared: Any) -> Any:
    """A fresh estimator from a method's name, or a copy of one that is given."""
    from sklearn.base import clone

    if isinstance(method, str):
        return create(job, method, dict(load_config(config).get(job, {}).get(method, {})), **shared)
    return clone(method)
