"""`milpaper datasets` and `milpaper fetch`."""

import sys

import click

from milpaper.datasets.catalogue import collection_of, datasets_under, list_datasets
from milpaper.datasets.download import locate, store
from milpaper.datasets.sources import SOURCES


@click.command()
def datasets() -> None:
    """List the benchmark datasets, and which are available.

    \b
    Example:
      MILPAPER_DATA=~/mil-data milpaper datasets
    """
    for name, bundled, available in list_datasets().itertuples(index=False):
        if bundled:
            state = "bundled"
        elif available:
            state = "downloaded"
        else:
            state = f"missing: milpaper fetch {collection_of(name)}"
        click.echo(f"{name:34}{state}")
    click.echo(f"Downloads are kept in {store().abspath}")


@click.command()
@click.argument("names", nargs=-1)
def fetch(names: tuple[str, ...]) -> None:
    """Download the named datasets, or all of them (31 MB).

    Files go to MILPAPER_DATA if it is set, else to your cache. Each is checked against its SHA-256.

    \b
    Examples:
      milpaper fetch
      milpaper fetch fox sival
    """
    downloads = [collection for collection, source in SOURCES.items() if source.files]
    wanted = [each for name in names or downloads for each in datasets_under(name) or [name]]
    collections = [collection_of(name) for name in wanted]
    for collection in dict.fromkeys(collections):
        if collection in downloads:
            path = locate(collection, download=True, progress=sys.stderr.isatty())
            click.echo(f"{collection}: {path}")
        else:
            click.echo(f"{collection}: bundled")
