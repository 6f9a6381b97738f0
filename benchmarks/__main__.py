"""Measures alphastage beside its peers."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import itertools
from pathlib import Path

import click

from scene.render.host import headless_host

from . import target_score, throughput, tracking
from .clips import make_clips

FOLDER = Path("out", "benchmarks")


@click.group(help=__doc__)
def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)


@main.command()
@click.option("--clips", "count", default=4, show_default=True)
@click.option("--ticks", default=100, show_default=True)
def speed(count: int, ticks: int) -> None:
    """Us beside Panda3D's MovieTexture and beside decoding alone."""
    clips = make_clips(FOLDER, count)
    click.echo(f"{headless_host().renderer}, {os.cpu_count()} cores, {count} clips")
    for run in (throughput.decoding, throughput.ours, throughput.movie_texture):
        click.echo(f"{run.__name__:14} {run(clips, ticks):6.1f} ticks a second")


@main.command("tracking")
def track() -> None:
    """The tracker on the corpus that ALPHASTAGE_CORPUS names, beside MindAR."""
    if not os.environ.get("ALPHASTAGE_CORPUS"):
        click.echo("Skipped: ALPHASTAGE_CORPUS does not name the corpus.")
        return
    corpus = Path(os.environ["ALPHASTAGE_CORPUS"], "tracking").resolve()
    pictures = [
        corpus / name
        for name in (*tracking.REAL.values(), "art_mindar_card.png", "art_pinball.jpg")
    ]
    parts = (
        tracking.synthetic(corpus, FOLDER),
        tracking.real(corpus, FOLDER),
        target_score.predictiveness(pictures),
    )
    for line in itertools.chain(*parts):
        click.echo(line)


main()
