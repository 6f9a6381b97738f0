"""Measures alphastage beside its peers."""

import os

from scene.system.threads.policy import apply_thread_policy

apply_thread_policy()
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # As users run it, Python compiles only once.

import itertools
import tempfile
from pathlib import Path

import click

from scene.render.host import headless_host
from scene.system.cache import model_files

from . import (
    chart,
    commands,
    costs,
    editing,
    live,
    mockup,
    phone,
    phone_book,
    processes,
    rendering,
    target_score,
    throughput,
    tracking,
)
from .clips import make_clips

FOLDER = Path("out", "benchmarks")


@click.group(help=__doc__)
@click.pass_context
def main(context: click.Context) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.environ["ALPHASTAGE_MODELS"] = str(model_files.folder())
    # Or a second run would time the cache.
    os.environ["ALPHASTAGE_CACHE"] = context.with_resource(tempfile.TemporaryDirectory())


@main.command("world")
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--minutes", default=3.0, show_default=True, help="Of the long footage; 0 skips it.")
def track_the_world(corpus: Path, minutes: float) -> None:
    """World tracking, on a folder of clips with their truth and score.py."""
    from . import world

    for line in world.report(corpus, FOLDER, minutes):
        click.echo(line)


@main.command("match")
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--takes", default=48, show_default=True, help="Of generated prints, and of rooms.")
@click.option("--seed", default=3000, show_default=True, help="That of the first take.")
def match_the_camera(corpus: Path, takes: int, seed: int) -> None:
    """Matched light, blur and grain, on generated footage and on the corpus's real prints."""
    from . import match

    for line in match.report(corpus, FOLDER, takes, seed):
        click.echo(line)


@main.command("as-web")
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1)
def track_as_the_page(corpus: Path, parts: tuple[str, ...]) -> None:
    """The page's trackers on the corpus: any of prints, real, book, floor and light."""
    from . import as_web

    for line in as_web.report(corpus.resolve(), FOLDER, parts):
        click.echo(line)


@main.command("people")
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1)
def with_people(corpus: Path, parts: tuple[str, ...]) -> None:
    """Faces, hands, masks, cut-outs and fingers, on a folder with people/, tracking/ and world/."""
    from . import people

    for line in people.report(corpus, FOLDER, parts):
        click.echo(line)


@main.command()
@click.option("--clips", "count", default=4, show_default=True)
@click.option("--ticks", default=240, show_default=True)
@click.option("--rounds", default=3, show_default=True, help="The median is reported.")
def speed(count: int, ticks: int, rounds: int) -> None:
    """Us beside the peers, with a chart."""
    clips, host = make_clips(FOLDER, count), headless_host()
    click.echo(f"{host.renderer}, {os.cpu_count()} cores, upload: {host.upload}")
    # In turns, since a shared machine's speed drifts by more than the differences do.
    pairs = [
        (throughput.decoding(clips, ticks), throughput.ours(clips, ticks)) for _ in range(rounds)
    ]
    decoding, ours = (sorted(rates)[rounds // 2] for rates in zip(*pairs, strict=True))
    runs = {
        "decoding alone": decoding,
        "alphastage": ours,
        "MovieTexture": throughput.movie_texture(clips, ticks),
    }
    for name, rate in runs.items():
        click.echo(f"{name}: {rate}")
    shares = (f"{drawn.ticks / alone.ticks:.0%}" for alone, drawn in pairs)
    click.echo(f"Our share of decoding alone in each round: {', '.join(shares)}")
    title = f"Ticks a second, {count} clips, {host.renderer}"
    chart.draw({title: {name: rate.ticks for name, rate in runs.items()}}, FOLDER / "speed.svg")


@main.command()
@click.option("--rounds", default=3, show_default=True, help="The median is reported.")
def render(rounds: int) -> None:
    """`render` beside an ffmpeg graph and MoviePy."""
    for name, frames in (("2 s loops", 60), ("clips that never repeat", 300)):
        rates = rendering.compare(make_clips(FOLDER, 4, frames=frames), rounds)
        click.echo(f"{name}: " + ", ".join(f"{peer} {rate:.1f}" for peer, rate in rates.items()))


@main.command("live")
@click.option("--clips", "count", default=16, show_default=True)
@click.option("--seconds", default=10, show_default=True)
def play(count: int, seconds: int) -> None:
    """Clips that loop, and clips that never repeat, live."""
    clips = make_clips(FOLDER, count)
    click.echo(f"Looping, after their first passes: {live.playing(clips, seconds, loops=True)}")
    alone = throughput.decoding(clips, 60).ticks * count
    click.echo(f"Never repeating: {live.playing(clips, seconds, loops=False, decoding=alone)}")


@main.command()
def crowd() -> None:
    """200 objects that share a clip."""
    for case, cost in live.crowd(make_clips(FOLDER, 1)[0]).items():
        click.echo(f"200 objects, {case}: {cost:.2f} ms of Python a tick")


@main.command("commands")
@click.argument("only", nargs=-1)
def every_command(only: tuple[str, ...]) -> None:
    """Every command and the Python API, on a small input and on one ten times its size."""
    for line in commands.report(FOLDER, only):
        click.echo(line)


@main.command("costs")
@click.argument("parts", nargs=-1)
def single_costs(parts: tuple[str, ...]) -> None:
    """Any of pack, gif, anchors, stills, memory, web_sort, mattes, rim, shadows and match."""
    for line in costs.report(FOLDER, parts):
        click.echo(line)


@main.command()
def window() -> None:
    """Start-up, and live tracking. Needs a display."""
    for line in processes.startup():
        click.echo(line)
    click.echo(processes.camera(FOLDER))


@main.command()
@click.argument("counts", nargs=-1, type=int)
def scaling(counts: tuple[int, ...]) -> None:
    """Time and memory against the number of clips and the duration."""
    for line in processes.scaling(FOLDER, counts or (1, 4, 16, 64)):
        click.echo(line)


@main.command()
@click.argument("paths", nargs=-1, type=Path, required=True)
def files(paths: tuple[Path, ...]) -> None:
    """Real clips, one at a time, beside reading their frames alone."""
    for path in paths:
        reading, drawing = throughput.real(path)
        click.echo(f"{path.name}: reading {reading:.0f}, drawing {drawing:.0f} frames a second")


@main.command()
@click.argument("counts", nargs=-1, type=int)
def edits(counts: tuple[int, ...]) -> None:
    """Moving one object and ten, in scenes of many."""
    for count in counts or (100, 2000):
        for line in editing.moves(FOLDER, count):
            click.echo(line)


@main.command("editor")
def in_the_editor() -> None:
    """The editor's share of a tick, edits and scrubbing. Needs a display."""
    from . import editor

    for line in editor.report(FOLDER):
        click.echo(line)


@main.command("phone")
@click.option("--exports/--no-exports", default=True, help="Time `export` too.")
def to_a_phone(exports: bool) -> None:
    """A second export, and the served business card in Chromium."""
    card = phone.card(FOLDER)
    scenes = (processes.ROOT / "scene.yaml", card) if exports else ()
    for line in itertools.chain(
        *(phone.exports(FOLDER, each) for each in scenes),
        phone.told(card),
        phone.served(card),
        phone.following(FOLDER, card),
    ):
        click.echo(line)


@main.command("phone-book")
def book_to_a_phone() -> None:
    """A book of fifty: its exports, and a visitor who reads it in Chromium."""
    for line in phone_book.report(FOLDER):
        click.echo(line)


@main.command("fitting")
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
def fit_exports(corpus: Path) -> None:
    """`export --max-size` on the corpus's clips: how close it lands, its time and its quality."""
    from . import fitting

    for line in fitting.report(FOLDER, corpus.resolve() / "clips"):
        click.echo(line)


@main.command("mockup")
def simulate() -> None:
    """The simulator's frames in each place and size, and a book of fifty pages."""
    for line in itertools.chain(mockup.frames(FOLDER), mockup.book(FOLDER)):
        click.echo(line)


@main.command("book")
@click.argument("parts", nargs=-1)
def read_a_book(parts: tuple[str, ...]) -> None:
    """Fifty pages in the window, and in check, track and render. Needs a display."""
    from . import book

    for line in book.report(FOLDER, parts):
        click.echo(line)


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
        tracking.hard(corpus, FOLDER),
        tracking.real(corpus, FOLDER),
        target_score.predictiveness(pictures),
    )
    for line in itertools.chain(*parts):
        click.echo(line)


if __name__ == "__main__":
    main()
