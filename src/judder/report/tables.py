"""Writing a table in the format that its extension names."""

from pathlib import Path

import pandas as pd

from judder.errors import InputError
from judder.files import replacing

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def check_table_path(path: str | Path) -> None:
    """Refuse an unknown extension; call it before long work."""
    if Path(path).suffix.lower() not in (".csv", ".jsonl", ".parquet"):
        raise InputError(f"Cannot tell the format of {path} from its name. End it in .csv, .jsonl or .parquet.")


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write ``frame`` as CSV, JSON lines or Parquet. In CSV, text that a spreadsheet would run gets a leading ``'``."""
    check_table_path(path)
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    with replacing(path) as temporary:
        match temporary.suffix.lower():
            case ".csv":
                inert = frame.assign(**{name: frame[name].map(_inert) for name in texts})
                inert.rename(columns=_inert).to_csv(temporary, index=False)
            case ".jsonl":
                frame.to_json(temporary, orient="records", lines=True, date_format="iso", force_ascii=False)
            case _:
                frame.astype(dict.fromkeys(texts, "string")).to_parquet(temporary, index=False)


def _inert(value: object) -> object:
    runs = isinstance(value, str) and value.startswith(_FORMULA_START)
    return f"'{value}" if runs and pd.isna(pd.to_numeric(value, errors="coerce")) else value
