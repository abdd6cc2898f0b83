"""The tables and report of ``judder evaluate``."""

from os import PathLike
from pathlib import Path

import pandas as pd

from judder.evaluation.comparison import Comparison, Evaluation
from judder.report.page import Section, write_page
from judder.report.tables import write_table
from judder.report.theme import inert
from judder.studies import figures
from judder.studies.study import claim_folder
from judder.studies.wording import worded

_SHARES = ("false_alarms", "detected", "detectable", "unfamiliar", "not_judged", "accuracy")
_FORMS = dict.fromkeys(_SHARES, "{:.1%}") | {"fit_s": "{:.1f}", "windows_per_s": "{:,.0f}"}


def readable(job: Comparison) -> pd.DataFrame:
    """The summary as text."""
    return worded(job.summary, **_FORMS)


def write_evaluation(evaluation: Evaluation, output: str | PathLike[str]) -> None:
    """Write each job's summary, folds, and ROC curves or confusions as CSV, and report.html."""
    claim_folder(folder := Path(output))
    sections = []
    for name, job in evaluation.jobs().items():
        detail = "roc" if name == "detection" else "confusion"
        for file, table in {name: job.summary, f"{name}_folds": job.folds, detail: job.detail}.items():
            write_table(table.assign(split=job.split, simulated=evaluation.simulated), folder / f"{file}.csv")
        if name == "detection":
            drawn = [figures.roc_curves(job.detail)] if job.summary["auroc"].notna().any() else []
        else:
            by_method = job.detail.groupby("method", sort=False)
            drawn = [figures.confusion_matrix(rows).update_layout(title=inert(method)) for method, rows in by_method]
        sections.append(Section(name.capitalize(), job.note, [readable(job)], drawn))
    notes = [
        "Figures are over windows: the mean ± standard deviation over folds.",
        "Each alarm limit was set on held-out windows of the fold's own training side.",
        "Detectable is the share of faults that the best limit for the false-alarm rate would detect, with hindsight.",
        "Windows that a fold's model calls standstill or bad signal are not judged.",
    ]
    write_page(folder / "report.html", "Methods side by side", notes, sections, simulated=evaluation.simulated)
