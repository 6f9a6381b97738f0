"""Runs us beside Panda3D's MovieTexture and beside decoding alone."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from pathlib import Path

import click

from scene.render.host import headless_host

from . import throughput
from .clips import make_clips


@click.command(help=__doc__)
@click.option("--clips", "count", default=4, show_default=True)
@click.option("--ticks", default=100, show_default=True)
def main(count: int, ticks: int) -> None:
    clips = make_clips(Path("out", "benchmarks"), count)
    click.echo(f"{headless_host().renderer}, {os.cpu_count()} cores, {count} clips")
    for run in (throughput.decoding, throughput.ours, throughput.movie_texture):
        click.echo(f"{run.__name__:14} {run(clips, ticks):6.1f} ticks a second")


main()
