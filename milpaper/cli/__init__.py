"""The `milpaper` command."""

import shlex
import sys
import warnings
from typing import Any

import click

from milpaper.bags.options import spelling
from milpaper.cli.datasets import datasets, fetch
from milpaper.cli.evaluate import evaluate
from milpaper.cli.fit import fit
from milpaper.cli.predict import predict
from milpaper.cli.reproduce import reproduce


class Commands(click.Group):
    """Reports a user's mistake, or a warning, without a traceback, and names options by their flags."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        if hasattr(sys.stdout, "reconfigure"):  # the console's encoding may lack some characters
            sys.stdout.reconfigure(errors="replace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> object:
        before = spelling.set(_as_flag)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: click.echo(f"Note: {message}", err=True)
            try:
                return super().invoke(ctx)
            except click.UsageError as error:
                raise click.UsageError(" ".join(error.format_message().split())) from error
            except BrokenPipeError:
                raise  # click ends quietly when the reader of a pipe has gone
            except (ValueError, OSError, MemoryError) as error:
                raise click.ClickException(str(error)) from error
            finally:
                spelling.reset(before)


def _as_flag(name: str, value: object) -> str:
    flag = name.replace("_", "-")
    if value is False:
        return f"--no-{flag}"
    return f"--{flag}" if value is None or value is True else f"--{flag} {shlex.quote(str(value))}"


@click.group(cls=Commands, commands=[datasets, evaluate, fetch, fit, predict, reproduce])
@click.version_option(package_name="milpaper")
def main() -> None:
    """Multiple-instance learning on the benchmarks of two papers, and on your own bags.

    \b
    Examples:
      milpaper evaluate musk1
      milpaper fit train.csv --out model.joblib
      milpaper predict model.joblib new.csv --out predictions.csv
      milpaper reproduce dissimilarity-auc --out results
    """
