"""`milpaper reproduce`. It imports the experiments only when it is called."""

import sys
from pathlib import Path

import click

from milpaper.cli.inputs import jobs_option
from milpaper.evaluation import Workers


class ListsExperiments(click.Command):
    """Ends its help with the experiments."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from milpaper.experiments.registry import EXPERIMENTS

        with formatter.section("Experiments, with their rough time on two cores"):
            for each in EXPERIMENTS.values():
                formatter.write(f"  {each.name:26}{each.time:>7}  {each.about}\n")


@click.command(cls=ListsExperiments)
@click.argument("names", nargs=-1, metavar="[EXPERIMENT]...")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="The folder for the CSV files.",
)
@jobs_option
@click.option("--resume", is_flag=True, help="Skip the work that the folder already holds.")
@click.option("--require-all", is_flag=True, help="Refuse to start if a dataset is missing.")
@click.option("--overwrite", is_flag=True, help="Replace a table even if it has rows for missing datasets.")
def reproduce(
    names: tuple[str, ...], out: Path, jobs: int, resume: bool, require_all: bool, overwrite: bool
) -> None:
    """Run the named experiments, or all of them, on the available datasets.

    \b
    Examples:
      milpaper reproduce dissimilarity-auc --out results
      milpaper reproduce --out results --resume
    """
    from milpaper.experiments.registry import EXPERIMENTS
    from milpaper.experiments.running import run_all

    chosen = [click.Choice(list(EXPERIMENTS)).convert(name, None, None) for name in names or EXPERIMENTS]
    experiments = [EXPERIMENTS[name] for name in dict.fromkeys(chosen)]
    workers = Workers(jobs, progress=sys.stderr.isatty())
    for line in run_all(experiments, out, workers, resume, require_all, overwrite):
        click.echo(line)
