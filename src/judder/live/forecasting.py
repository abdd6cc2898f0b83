"""Forecasts for the assets of a store, or of a table of verdicts."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from judder.errors import InputError
from judder.keywords import takes
from judder.live.store import Store, history
from judder.live.store.schema import is_store
from judder.messages import Remedy
from judder.prognosis.forecast import COLUMNS, Forecast, History, forecast_of, histories
from judder.prognosis.state import AssetState
from judder.report.tables import read_table

Verdicts: TypeAlias = pd.DataFrame | str | PathLike[str]


@takes()
def forecast(verdicts: Verdicts, *, lives: Verdicts | None = None) -> pd.DataFrame:
    """How long each asset has left, from its last verdict.

    Parameters
    ----------
    verdicts : data frame or path
        A store, or a table from ``score`` with ``time`` and, for several machines, ``asset``. Age counts from an
        asset's first verdict or, in a store, from its last repair.
    lives : data frame or path, optional
        Past lives of such machines. In a table each asset's last row is its failure, unless its ``failed`` is false.
        Of a store all lives count, and those that did not end in a failure are censored. By default, an asset in a
        store has its own earlier lives.

    Returns
    -------
    data frame
        A row for each asset: ``asset``, ``time``, ``until`` (``failure``, ``danger`` or empty), the 5, 50 and 95 %
        points ``hours_left_low``, ``hours_left`` and ``hours_left_high``, and their ``basis`` in words.
    """
    past = None if lives is None else _past(lives)
    if path := _store_path(verdicts):
        with Store(path) as store:
            states = sorted(store.asset_states().items())
            found = [asset_forecast(asset, history.lives(store, asset), state, past) for asset, state in states]
    else:
        found = [forecast_of(one, past or ()) for one in _in_table(verdicts)]
    return pd.DataFrame([one.row() for one in found if one], columns=list(COLUMNS))


def asset_forecast(
    asset: str, lives: Sequence[pd.DataFrame], state: AssetState | None, past: Sequence[History] | None = None
) -> Forecast | None:
    """From its ``history.lives`` and its stored state. None if it has had no verdict since its last repair."""
    *earlier, present = lives
    past = [History.of(asset, life) for life in earlier if len(life)] if past is None else past
    return forecast_of(History.of(asset, present, state), past) if len(present) else None


def _store_path(given: Verdicts) -> Path | None:
    if isinstance(given, pd.DataFrame):
        return None
    if not Path(given).is_file():
        raise InputError(f"There is no file {given}.", Remedy("name_store_or_table"))
    return Path(given) if is_store(Path(given)) else None


def _in_table(given: Verdicts) -> list[History]:
    return histories(given if isinstance(given, pd.DataFrame) else read_table(Path(given)))


def _past(lives: Verdicts) -> list[History]:
    if (path := _store_path(lives)) is None:
        return _in_table(lives)
    with Store(path) as store:
        return [History.of(name, life) for name in store.assets() for life in history.lives(store, name) if len(life)]
