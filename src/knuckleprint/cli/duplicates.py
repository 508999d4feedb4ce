"""The command that looks for one finger under two subjects."""

from typing import Annotated

import typer

import knuckleprint as kp
from knuckleprint.cli.gallery import GalleryOption
from knuckleprint.cli.output import Json, printable, show
from knuckleprint.cli.research import Scheduler
from knuckleprint.rates import DEFAULT_FPIR

commands = typer.Typer()


@commands.command()
def duplicates(
    location: GalleryOption,
    fpir: Annotated[
        float, typer.Option(help="The chance that a gallery with no duplicate shows one anyway.")
    ] = DEFAULT_FPIR,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """List the pairs of subjects who share a finger."""
    from knuckleprint.bench.duplicates import find_duplicates

    with kp.Gallery(location) as gallery:
        found = find_duplicates(gallery, fpir=fpir, scheduler=scheduler)
    lines = [f"{each.score:6.1f}  {' and '.join(map(printable, each.subjects))}" for each in found.duplicates]
    search = f"{found.comparisons:,} comparisons at threshold {found.threshold:.1f}"
    lines.append(f"Duplicates: {len(lines) or 'none'}, in {search}")
    show(found, "\n".join(lines), as_json)
