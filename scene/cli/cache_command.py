"""The `cache` command."""

import click


@click.command(short_help="Say what the cache holds, or clear it.")
@click.option("--clear", is_flag=True, help="Delete every remembered result.")
def cache(clear: bool) -> None:
    """Say where the cache is and what it holds.

    Clearing it costs only time. Downloads, recovery copies and preferences stay.
    """
    from scene.system.cache import results

    if clear:
        click.echo(f"Cleared {results.clear() / 1e6:.1f} MB.")
    sizes = results.sizes()
    total = f"{sum(sizes.values()) / 1e6:.1f} of at most {results.limit() / 1e6:g} MB"
    click.echo(f"{results.folder()}: {total}")
    for kind, size in sizes.most_common():
        click.echo(f"  {kind}: {size / 1e6:.1f} MB")
