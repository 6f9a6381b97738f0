"""The `cache` command."""

import click


@click.command(short_help="Say what the cache holds, or clear it.")
@click.option("--clear", is_flag=True, help="Delete every remembered result.")
def cache(clear: bool) -> None:
    """Say where the cache is and what it holds.

    Clearing it costs only time. Downloads, recovery copies and preferences stay.
    """
    from scene.system.cache import store

    if clear:
        click.echo(f"Cleared {store.clear() / 1e6:.1f} MB.")
    sizes = store.sizes()
    total = f"{sum(sizes.values()) / 1e6:.1f} of at most {store.limit() / 1e6:g} MB"
    click.echo(f"{store.folder()}: {total}")
    for kind, size in sizes.most_common():
        click.echo(f"  {kind}: {size / 1e6:.1f} MB")
