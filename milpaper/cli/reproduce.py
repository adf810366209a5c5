"""`milpaper reproduce`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from milpaper.cli.inputs import jobs_option
from milpaper.datasets.catalogue import at_hand, by_collection
from milpaper.evaluation import Workers
from milpaper.experiments.registry import EXPERIMENTS

_LISTING = "\n".join(f"  {each.name:26}{each.time:>7}  {each.about}" for each in EXPERIMENTS.values())


@click.command(epilog=f"\b\nExperiments, with their rough time on two cores:\n{_LISTING}")
@click.argument("names", nargs=-1, metavar="[EXPERIMENT]...", type=click.Choice(list(EXPERIMENTS)))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="The folder for the CSV files.",
)
@jobs_option
@click.option("--resume", is_flag=True, help="Skip the experiments that the folder already holds.")
@click.option("--require-all", is_flag=True, help="Refuse to start if a dataset is missing.")
def reproduce(names: tuple[str, ...], out: Path, jobs: int, resume: bool, require_all: bool) -> None:
    """Run the named experiments, or all of them, on the datasets at hand.

    \b
    Examples:
      milpaper reproduce dissimilarity-auc --out results
      milpaper reproduce --out results --resume
    """
    experiments = [EXPERIMENTS[name] for name in dict.fromkeys(names or EXPERIMENTS)]
    needed = list(dict.fromkeys(name for experiment in experiments for name in experiment.datasets))
    usable = at_hand(needed)
    if require_all and (missing := [name for name in needed if name not in usable]):
        raise click.ClickException(f"Missing or corrupt: {_describe(missing)}")
    out.mkdir(parents=True, exist_ok=True)
    for number, experiment in enumerate(experiments, start=1):
        click.echo(f"[{number}/{len(experiments)}] {experiment.name} (about {experiment.time})")
        datasets = [name for name in experiment.datasets if name in usable]
        if left_out := [name for name in experiment.datasets if name not in usable]:
            click.echo(f"  left out: {_describe(left_out)}")
        if left_out and not datasets:
            click.echo("  skipped: none of its datasets is at hand")
        elif resume and experiment.is_finished(out, datasets):
            click.echo("  skipped: already finished")
        else:
            experiment.write(out, datasets, Workers(jobs, progress=sys.stderr.isatty()))
            click.echo(f"  wrote {experiment.path(out)}")


def _describe(missing: Sequence[str]) -> str:
    return f"{', '.join(missing)}. Run `milpaper fetch {' '.join(by_collection(missing))}`."
