"""``judder fit``."""

from typing import Annotated

import typer

import judder
from judder.cli import options
from judder.cli.reading import reading
from judder.data import ReadOptions
from judder.methods import CLASSIFIERS, DETECTORS


@reading
def command(
    data: options.Data,
    output: options.NewModel,
    read: ReadOptions,
    window: options.Window = None,
    detector: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(DETECTORS)}.")] = "auto",
    classifier: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(CLASSIFIERS)}.")] = "auto",
    false_alarm_rate: options.FalseAlarmRate = 0.01,
    healthy: options.Healthy = None,
    role: options.Roles = None,
    config: options.Config = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Choose deep-svdd's window, level and size on held-out healthy data.")
    ] = False,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Learn a model of one machine.

    Healthy recordings teach it to detect. With fault labels as well, from subfolder names or a manifest, it also
    names the fault.
    """
    options.check_model_output(output)
    model = judder.fit(
        data,
        detector=detector,
        classifier=classifier,
        window=window,
        false_alarm_rate=false_alarm_rate,
        healthy=healthy,
        roles=options.parse_roles(role),
        config=config,
        tune=tune,
        seed=seed,
        device=device,
        **vars(read),
    )
    model.save(output)
    jobs = [f"detects with {model.detection.method}"] if model.detection else []
    if diagnosis := model.diagnosis:
        jobs.append(f"names {len(diagnosis.labels)} labels with {diagnosis.method}")
    print(f"Saved {output}: it {' and '.join(jobs)}.")
