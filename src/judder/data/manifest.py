"""Manifests: tables that list recordings and what is known about them."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from judder.data.options import ReadOptions
from judder.data.recording import Recording
from judder.data.tags import Tags

KNOWN = "path label asset recording sample_rate rpm load temperature program channels start_s end_s time machine"


def load_manifest(path: Path) -> pd.DataFrame | None:
    if path.suffix.lower() != ".csv" or "path" not in pd.read_csv(path, nrows=0).columns:
        return None
    return pd.read_csv(path)


def listed_recordings(frame: pd.DataFrame, manifest: Path | None, options: ReadOptions) -> list[Recording]:
    folder = manifest.parent if manifest else Path()
    found = []
    for record in frame.to_dict("records"):
        row = {k: v for k, v in record.items() if not pd.isna(v)}
        own = replace(options, **{k: row[k] for k in ("sample_rate", "channels", "rpm") if k in row})
        tags = Tags(
            **{k: str(row[k]) for k in ("label", "asset", "recording", "program") if k in row},
            rpm=own.rpm,
            load=row.get("load"),
            temperature=row.get("temperature"),
            time=datetime.fromisoformat(row["time"]) if "time" in row else None,
            machine=folder / row["machine"] if "machine" in row else options.machine,
            extra={k: v for k, v in record.items() if k not in KNOWN.split()},
            from_manifest=True,
        )
        recording = Recording.in_file(folder / row["path"], own, name=str(row["path"]), tags=tags)
        found.append(recording.part(row.get("start_s"), row.get("end_s")))
    return found
