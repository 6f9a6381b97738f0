"""The commands that take a clip."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scene.model.byte_sizes import parse_size
from scene.model.errors import FileError

from .options import PATH, Number, output_option, progress, tell
from .startup import import_loader

if TYPE_CHECKING:
    from scene.model.video.alpha_layout import Asset

_LAYOUTS = ("right", "left", "bottom", "top", "vap")
_SOURCES = ("auto", "opaque", "native", *_LAYOUTS, "yyeva", "black", "chroma", "person")

_fps_option = click.option(
    "--fps", type=Number("rate", 0.01, 240), help="The rate of a numbered sequence (default 30)."
)


def _open(source: Path, mode: str, fps: float | None) -> tuple["Asset", list[Path]]:
    """Returns the asset of a clip, and the files that it is read from.

    `source` may also be a scene with one clip, whose settings are then used.
    """
    from scene.app.load.loader import Loader, read_document
    from scene.app.load.people import with_cut_outs
    from scene.model.refining import tools_of, with_tools
    from scene.model.schema import VideoObject
    from scene.model.video.framing import WHOLE

    document = read_document(source, alpha=mode, fps=fps)
    project = with_cut_outs(Loader().load(document), progress)
    # The whole frame is packed, whatever an object's crop.
    assets = {
        with_tools(item.asset, tools_of(item.spec, WHOLE))
        for item in project.items
        if item.asset and item.playback and isinstance(item.spec, VideoObject)
    }
    if len(assets) != 1 or (mode != "auto" and not document.generated):
        raise FileError(source, "name a clip, or a scene with exactly one clip and no --from")
    return assets.pop(), project.inputs()


@click.command(short_help="Say how a clip is packed, and whether a phone plays it.")
@click.argument("source", type=PATH, metavar="CLIP")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--sheet", type=PATH, metavar="OUT.png", help="Also write a contact sheet.")
@_fps_option
def probe(source: Path, as_json: bool, sheet: Path | None, fps: float | None) -> None:
    """Say how a clip is packed, on what evidence, and what would stop it on a phone."""
    import_loader()
    from scene.media.report.probe import facts, in_words
    from scene.system.files.atomic_write import refuse_inputs

    if sheet and sheet.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise FileError(sheet, "a contact sheet is a picture; end the name in .png or .jpg")
    asset, inputs = _open(source, "auto", fps)
    if sheet:
        from scene.media.report.contact_sheet import write_sheet

        refuse_inputs([sheet], inputs)
        write_sheet(asset, sheet)
    click.echo(json.dumps(facts(asset), indent=2) if as_json else in_words(facts(asset)))


@click.command(short_help="Turn any transparent source into a packed H.264 clip.")
@click.argument("source", type=PATH, metavar="IN")
@output_option("OUT.mp4")
@click.option(
    "--alpha",
    "layout",
    type=click.Choice(_LAYOUTS, case_sensitive=False),
    default="right",
    show_default=True,
    help="Where the matte goes.",
)
@click.option(
    "--from",
    "--key",
    "mode",
    type=click.Choice(_SOURCES, case_sensitive=False),
    default="auto",
    metavar="MODE",
    help="How to read IN: any `alpha` mode, such as chroma, black or person.",
)
@click.option("--max-size", type=parse_size, metavar="SIZE", help="Fit in this, such as 2MB.")
@click.option("--max-side", type=click.IntRange(2, 4096), help="Shrink the content to this.")
@click.option(
    "--crf", type=Number("crf", 1, 51), help="x264 quality: lower is better (default 16)."
)
@_fps_option
def pack(
    source: Path,
    output: Path,
    layout: str,
    mode: str,
    max_size: int | None,
    max_side: int | None,
    crf: float | None,
    fps: float | None,
) -> None:
    """Turn any transparent source into packed H.264 that phones play.

    IN is a clip, a numbered sequence, or a scene with one clip, whose `alpha` and `mask` are used.
    """
    import_loader()
    from scene.media.decode.sound_streams import lost_sound
    from scene.media.encode.pack import DEFAULT_CRF, Packer, pack_geometry
    from scene.system.files.atomic_write import refuse_inputs

    if output.suffix.lower() != ".mp4":
        raise FileError(output, "a packed clip is an MP4; end the name in .mp4")
    asset, inputs = _open(source, mode, fps)
    refuse_inputs([output], inputs)
    if asset.suggest and not asset.tools:
        remedy = f"add --from {asset.suggest} to key it, or --from opaque to keep it solid"
        raise FileError(source, f"it has no transparency, but {asset.evidence[-1]}; {remedy}")
    made = pack_geometry(asset.size, layout, max_side)
    content = "{:g}x{:g}".format(*made.colour[2:])
    notes = [
        asset.notice and asset.notice.worded("--from"),
        (lost := lost_sound(asset.clip)) and str(lost),
        not asset.has_alpha and "The source has no transparency, so the matte is solid.",
        asset.slots.infos and "The source's slots are not carried over; keep it if you need them.",
        made.content != asset.size and not max_side and f"Phones need it smaller: now {content}.",
        made.colour[2:] != made.content
        and f"H.264 needs even sides, so it is padded to {content}.",
    ]
    tell(*filter(None, notes))
    Packer(asset, made, crf or DEFAULT_CRF, max_size, progress).write(output)
    click.echo(f"Wrote {output}: {content}, alpha: {layout}, {output.stat().st_size / 1e6:.2f} MB")


COMMANDS = [probe, pack]
