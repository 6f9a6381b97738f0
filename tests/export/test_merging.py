"""An export that reports success leaves a folder that plays the new scene, and loses nothing."""

import gzip
import json
import shutil

import pytest

from scene.export.merging import MANIFEST, Merge
from tests.export.xr_frame.test_updating import contents
from tests.support.media import barcode, read_frames, solid, write_clip, write_picture

PLATFORMS = ["web", "xr-frame"]


@pytest.fixture
def out(studio):
    return studio.folder / "out"


@pytest.fixture
def export(cli, studio):
    def run(platform="web", folder="out", **colours):
        objects = [
            {"name": name, "image": write_picture(studio.folder / f"{name}.png", solid(colour))}
            for name, colour in (colours or {"a": (255, 0, 0)}).items()
        ]
        return cli("export", studio.write(objects), "--to", platform, "-o", folder)

    return run


@pytest.fixture
def fresh(export, studio):
    def files(platform="web", **colours):
        shutil.rmtree(studio.folder / "fresh", ignore_errors=True)
        assert export(platform, "fresh", **colours).status == 0
        return contents(studio.folder / "fresh")

    return files


@pytest.mark.parametrize("keys", [{}, {"name": "host"}])
def test_an_export_among_the_sources_is_refused(cli, studio, keys):
    (studio.folder / "assets").mkdir()
    clip = write_clip(studio.folder / "assets/two.mp4", [barcode(n) for n in range(4)])
    path = studio.write([{"video": clip, "alpha": "opaque", "trim": [0, 0.2]} | keys])
    before = contents(studio.folder)
    result = cli("export", path, "--to", "web", "-o", ".")
    assert result.status == 2 and "assets/two.mp4" in result.err
    assert contents(studio.folder) == before


def test_an_export_beside_the_sources_plays_its_own_clip(cli, studio):
    clip = write_clip(studio.folder / "two.mp4", [barcode(n) for n in range(4)])
    path = studio.write([{"video": clip, "alpha": "opaque", "trim": [0, 0.2]}])
    assert "do not upload" in cli("export", path, "--to", "web", "-o", ".").err
    assert len(read_frames(studio.folder / "assets/two.mp4")) == 2


@pytest.mark.parametrize("second", PLATFORMS)
@pytest.mark.parametrize("first", PLATFORMS)
@pytest.mark.parametrize("manifest", [None, "", '{"app.js": "1', "[]", '{"x": "y"}'])
def test_an_export_with_no_record_is_refused_each_time(export, out, manifest, first, second):
    export(first)
    (out / MANIFEST).unlink() if manifest is None else (out / MANIFEST).write_text(manifest)
    before = contents(out)
    for _ in range(2):
        result = export(second, b=(0, 255, 0))
        assert result.status == 2 and MANIFEST in result.err and contents(out) == before


def test_the_same_export_gets_its_record_back(export, fresh, out):
    export()
    (out / MANIFEST).unlink()
    assert export().status == 0 and contents(out) == fresh()


def test_an_old_site_under_a_new_record_is_updated_and_its_media_go(export, fresh, out):
    old = fresh(old=(0, 0, 255))
    export()
    for name in ("scene.json", "assets/old.png"):
        (out / name).write_bytes(old[name])
    export()
    assert contents(out) == fresh() | {"scene.json.yours": old["scene.json"]}


@pytest.mark.parametrize("order", [1, -1])
def test_the_other_platforms_export_is_replaced(export, fresh, out, order):
    first, second = PLATFORMS[::order]
    export(first)
    (out / "app.js").write_text("mine")
    export(second)
    assert contents(out) == fresh(second) | {"app.js.yours": b"mine"}
    assert all(any(path.iterdir()) for path in out.rglob("*") if path.is_dir())


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_replaced_asset_follows_its_original_until_that_changes(export, fresh, out, platform):
    red, green, blue = (255, 0, 0), (0, 255, 0), (0, 0, 255)
    export(platform, a=red, b=green)
    (out / "assets/a.png").write_bytes(b"mine")
    for name, colours in (("a", {"a": red}), ("c", {"c": red}), ("b", {"c": green, "b": red})):
        assert "Kept your" in export(platform, **colours).err
        found, due = contents(out), fresh(platform, **colours) | {f"assets/{name}.png": b"mine"}
        if platform == "web":  # A site lists each file's size and hash, and so lists the user's.
            listed, own = (json.loads(each.pop("scene.json")) for each in (found, due))
            assert listed["files"].pop(f"assets/{name}.png")["bytes"] == len(b"mine")
            del own["files"][f"assets/{name}.png"], found[MANIFEST], due[MANIFEST]
            assert listed == own
        assert found == due
    assert "b.png.yours" in export(platform, b=blue).err
    assert contents(out) == fresh(platform, b=blue) | {"assets/b.png.yours": b"mine"}


def test_a_file_of_the_users_never_plays_as_a_new_asset(export, fresh, out):
    export()
    (out / "assets/b.png").write_bytes(b"mine")
    export(b=(0, 255, 0))
    assert contents(out) == fresh(b=(0, 255, 0)) | {"assets/b.png.yours": b"mine"}


def test_a_copy_of_a_source_does_not_stay_as_an_asset(export, fresh, out, studio):
    export()
    shutil.copy(studio.folder / "a.png", out / "assets/a.png")
    assert "a copy" in export().err and contents(out) == fresh()


def test_the_users_compressed_copies_do_not_outlive_their_files(export, out):
    export()
    for name in ("scene.json.gz", "app.js.br"):
        (out / name).write_bytes(b"mine")
    export(b=(0, 255, 0))
    mine = {name for name, data in contents(out).items() if data == b"mine"}
    assert mine == {"scene.json.gz.yours", "app.js.br"}


def test_the_packed_copy_of_a_replaced_target_is_of_the_users(tmp_path):
    def again():
        (assets := tmp_path / "draft/assets").mkdir(parents=True, exist_ok=True)
        (assets / "target.bin").write_bytes(b"ours")
        (assets / "target.bin.gz").write_bytes(gzip.compress(b"ours", mtime=0))
        Merge(assets.parent, tmp_path / "out", [], dict).apply()

    again()
    (target := tmp_path / "out/assets/target.bin").write_bytes(b"mine")
    for _ in range(2):
        again()
        assert sorted(target.parent.iterdir()) == [target, packed := target.with_suffix(".bin.gz")]
        assert gzip.decompress(packed.read_bytes()) == target.read_bytes() == b"mine"


def test_no_record_reaches_outside_the_folder(export, out, studio):
    export()
    files = json.loads((out / "scene.json").read_bytes())["files"]
    other = shutil.copy(out / "assets/a.png", studio.folder / "other.png")
    (out / "scene.json").write_text(json.dumps({"files": {"../other.png": files["assets/a.png"]}}))
    assert export().status == 0 and other.exists()
