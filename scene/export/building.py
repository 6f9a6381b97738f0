"""Writes an export into an empty folder, and again at a lower quality while it is too large."""

import math
import shutil
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

from scene.model.byte_sizes import written_size
from scene.model.project import Project
from scene.model.schema.export import Export
from scene.system.terminal.progress import Progress

from .bundle import Bundle, template
from .director_data import lost_triggers
from .first_files import site_downloads
from .fitting import Fitter
from .media_files import MediaFiles
from .merging import MANIFEST, manifest_size
from .report import Built, TooLargeError, largest
from .web import site
from .xr_frame import package
from .xr_frame import project as mini_program


def build(
    project: Project,
    platform: str,
    draft: Path,
    options: Export,
    *,
    progress: Progress,
    announce: Callable[[str], None],
) -> Built:
    """Writes the export into `draft`. Raises TooLargeError if no quality makes it fit."""
    is_web, limit, fitter = platform == "web", options.max_size, Fitter()
    is_packaged = not is_web and not options.base_url
    if is_packaged and options.fit_package:
        limit = min(limit or package.SAFE_SIZE, package.SAFE_SIZE)
    # With no limit that low, a package's media are refused as soon as they overflow it.
    check = package.check_media if is_packaged and not (limit and limit <= package.LIMIT) else None

    def write(announce: Callable[[str], None]) -> Built:
        bundle = Bundle(
            project, MediaFiles(draft / "assets", progress, fitter, check), is_web=is_web
        )
        left_out = bundle.left_out + lost_triggers(bundle)
        if is_web:
            left_out += site.write(bundle, draft, vendor=options.vendor, announce=announce)
            first, later, remote = site_downloads(bundle, draft)
        else:
            notes, first, later = mini_program.write(bundle, draft, options.base_url)
            left_out, remote = left_out + notes, {}
        built = Built(left_out, first, later, remote, fitter.lowered())
        _write_readme(draft, platform, built, None if is_web else options.base_url)
        return built

    built = write(announce)
    while limit and (size := sum((sizes := _sizes(draft, built, is_packaged)).values())) > limit:
        if not fitter.save(size - (min(limit, package.SAFE_SIZE) if is_packaged else limit)):
            is_shared = is_web and limit == project.scene.export.max_size
            raise _too_large(limit, sizes, options.max_size, is_packaged, is_shared)
        shutil.rmtree(draft)
        built = write(lambda _: None)
    return built


def _sizes(draft: Path, built: Built, is_packaged: bool) -> dict[str, int]:
    """Returns the bytes that count against the limit, by file. A package counts its files' names too."""
    paths = {
        path.relative_to(draft).as_posix(): path for path in draft.rglob("*") if path.is_file()
    }
    sizes = {name: path.stat().st_size for name, path in paths.items() if path.suffix != ".gz"}
    sizes[MANIFEST] = manifest_size(paths)
    return {
        name: size + is_packaged * len(f"/{name}") for name, size in sizes.items()
    } | built.remote


def _too_large(
    limit: int, sizes: dict[str, int], max_size: int | None, is_packaged: bool, is_shared: bool
) -> TooLargeError:
    """Returns the error for what cannot fit. `is_shared` says that a site has the scene's own limit."""
    least = sum(sizes.values())
    code = sum(sizes[name] for name in sizes if not name.startswith(("assets/", package.HOSTED)))
    targets = sum(sizes[name] for name in sizes if fnmatchcase(name, "assets/target-*.bin"))
    fixed = f"{written_size(code)} is code"
    fixed += f" and {written_size(targets)} is the prints' targets" * bool(targets)
    steps = []
    if least > (max_size or least):
        # The lines in README.md and the sizes in the data make a fitted export differ by a little.
        steps += [f"allow {math.ceil(least / 10_000) * 10 + 10}kB or more with --max-size"]
        steps[0] += ", or lift the limit with --max-size none" * (not is_packaged)
    steps += [package.HOST_THEM] * (is_packaged and least > package.SAFE_SIZE)
    cures = ", and ".join(steps)
    if code < limit:
        # Objects are to blame only where they have enough to give.
        ways = ["fewer prints"] * bool(targets)
        ways += ["fewer or shorter objects"] * (code + targets < limit)
        cures += f"; or save {written_size(least - limit)} with {', or '.join(ways)}"
    lines = [
        f"it does not fit in {written_size(limit)}. At the lowest quality it takes "
        f"{written_size(least)}, of which {fixed}, which cannot be lowered. Nothing was written.",
        f"Largest: {largest(sizes)}.",
        f"To make it fit, {cures}.",
    ]
    if is_shared and limit <= package.LIMIT:
        lines += ["The scene's max_size limits both exports. If it is meant for WeChat's package, "
                  "write `fit_package: true` in its place."]  # fmt: skip
    return TooLargeError("\n".join(lines))


def _write_readme(draft: Path, platform: str, built: Built, base_url: str | None) -> None:
    sections = {
        "Where `cdn/` goes": [f"{base_url}/"] if base_url else [],
        "What was lowered to fit": built.lowered,
    }
    readme = template("README.md", platform.replace("-", "_"))
    readme += "".join(_section(title, lines) for title, lines in sections.items() if lines)
    readme += _section("What was not carried over", built.left_out)
    (draft / "README.md").write_text(readme, encoding="utf-8", newline="\n")


def _section(title: str, lines: list[str]) -> str:
    # The lines are indented, so that Markdown shows names from the scene as plain text.
    listed = "".join(f"    {' '.join(line.split())}\n" for line in lines) or "Nothing.\n"
    return f"\n## {title}\n\n{listed}"
