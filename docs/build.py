"""Build the manual as a site in ``build/site``, failing on any warning: ``python -m docs.build``.

The pages are copied to ``build/manual`` first. There they gain the reference, which is made from the source.
"""

import importlib
import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import typer

from judder.cli import build_app
from judder.methods import METHODS

ROOT = Path(__file__).resolve().parents[1]
PAGES = ROOT / "build" / "manual"
MODULES = ("judder", "judder.live", "judder.machines", "judder.simulation", "judder.report.figures")
RESULTS = (
    "judder.data.tags.Tags",
    "judder.model.stream.Stream",
    "judder.physics.evidence.Evidence",
    "judder.prognosis.trend.Trend",
    "judder.wording.summary.Summary",
    "judder.evaluation.comparison.Evaluation",
    "judder.evaluation.comparison.Comparison",
)


def commands():
    for name, command in typer.main.get_command(build_app()).commands.items():
        shown = [parameter for parameter in command.params if not parameter.hidden]
        arguments = [one.metavar or one.name.upper() for one in shown if one.param_type_name == "argument"]
        yield f"### {name}"
        yield f"```text\njudder {' '.join([name, *arguments])} [OPTIONS]\n```"
        yield inspect.cleandoc(command.help)
        yield "\n".join(["| Argument or option | Meaning |", "|---|---|", *map(_row, shown)])


def _row(parameter):
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
    else:
        value = "" if parameter.is_flag else parameter.metavar or parameter.name.upper()
        name = f"{', '.join(parameter.opts + parameter.secondary_opts)} {value}".strip()
    has_default = parameter.default is not None and parameter.default is not False and parameter.show_default
    note = "Required." if parameter.required else f"Default: `{parameter.default}`." * bool(has_default)
    return f"| `{name}` | {' '.join((parameter.help or '').split())} {note} |"


def python():
    for name in MODULES:
        yield f"## {name}"
        module = importlib.import_module(name)
        for member in module.__all__:
            path = f"{name}.{member}"
            # A function hides the module that it is named after, but not from a reader of the source.
            is_namesake = getattr(getattr(module, member), "__module__", None) == path
            yield f"::: {path}.{member}" if is_namesake else f"::: {path}"
    yield "## judder.methods"
    yield from (f"::: judder.methods.{name}" for name in ("create", "base.Detector", "base.Classifier"))
    yield from (f"::: {path.replace(':', '.')}" for table in METHODS.values() for path in table.values())
    yield "## What they return"
    yield from (f"::: {path}" for path in RESULTS)


def gather():
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(ROOT / "docs", PAGES, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    for name in ("CHANGELOG.md", "CONTRIBUTING.md"):
        (PAGES / name).write_text((ROOT / name).read_text("utf-8").replace("](docs/", "]("), "utf-8")
    for page in PAGES.glob("*.md"):
        page.write_text(page.read_text("utf-8").replace("](../", "]("), "utf-8")
    for name, blocks in (("commands.md", commands()), ("python.md", python())):
        with (PAGES / name).open("a", encoding="utf-8") as page:
            page.writelines(f"\n{block}\n" for block in blocks)


if __name__ == "__main__":
    gather()
    sys.exit(subprocess.call([sys.executable, "-m", "zensical", "build", "--strict", "--clean"], cwd=ROOT))
