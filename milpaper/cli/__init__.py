"""The `milpaper` command."""

import warnings
from typing import Any

import click

from milpaper.cli.datasets import datasets, fetch
from milpaper.cli.evaluate import evaluate
from milpaper.cli.predict import predict
from milpaper.cli.reproduce import reproduce


class OneLineErrors(click.Group):
    """Reports a user's mistake, or a warning, in one line and without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: click.echo(
                f"Note: {_one_line(message)}", err=True
            )
            try:
                return super().invoke(ctx)
            except click.UsageError as error:
                raise click.UsageError(_one_line(error.format_message())) from error
            except BrokenPipeError:
                raise  # click ends quietly when the reader of a pipe has gone
            except (ValueError, OSError, MemoryError) as error:
                raise click.ClickException(_one_line(error)) from error


def _one_line(message: object) -> str:
    return " ".join(str(message).split())


@click.group(cls=OneLineErrors, commands=[datasets, evaluate, fetch, predict, reproduce])
@click.version_option(package_name="milpaper")
def main() -> None:
    """Multiple-instance learning on the benchmarks of two papers, and on your own bags.

    \b
    Examples:
      milpaper evaluate musk1
      milpaper predict train.csv new.csv --out predictions.csv
      milpaper reproduce dissimilarity-auc --out results
    """
