"""What goes in a mini-program's package and what is hosted, and the exports that would not upload."""

import json
import re

import numpy as np
import pytest

from scene.export import folder, media_files
from scene.export.xr_frame.package import ignoring
from scene.model.base_url import parse_base_url
from tests.conftest import ROOT
from tests.export.xr_frame.test_project import export
from tests.export.xr_frame.test_updating import GREEN, contents, released
from tests.support import filming
from tests.support.book import write_book
from tests.support.media import gradient, solid, write_clip, write_picture

HOST = "--base-url", "https://a.test/ar"


def noise(seed, size=(1100, 1000)):
    return np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)


def refusal(cli, path, *options):
    """Returns the words with which an export fails, having checked that it changed nothing."""
    before = contents(out := path.parent / "out")
    result = cli("export", path, "--to", "xr-frame", "-o", "out", *options)
    assert result.status == 2 and contents(out) == before and out.exists() == bool(before)
    return result.err


def uploaded(out):
    """Returns the bytes that WeChat counts, for a project with our own rules."""
    files = contents(out).items()
    left_out = re.compile(r"^cdn/|\.md$|^project\.config\.json$")
    return sum(len(data) + len(name) + 1 for name, data in files if not left_out.search(name))


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        (" HTTPS://CDN.Example.com:8443/ar// ", "https://cdn.example.com:8443/ar"),
        ("https://例子.中国/春 节", "https://xn--fsqu00a.xn--fiqs8s/%E6%98%A5%20%E8%8A%82"),
        ("https://a.test/a%20b/100%", "https://a.test/a%20b/100%25"),
        ("https://a.test/{{x}},y;\"<'", "https://a.test/%7B%7Bx%7D%7D%2Cy%3B%22%3C%27"),
    ],
)
def test_an_address_is_taken_as_typed_and_stays_text(typed, address):
    assert parse_base_url(typed) == parse_base_url(address) == address


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("http://a.test", "only over HTTPS"),
        ("a.test/ar", "such as https://"),
        ("", "such as https://"),
        ("https://a.test/ar?sign=1", "remove its ? part"),
        ("https://me:word@a.test", "password"),
        ("https://{{a}} b/ar", "not the name of a host"),
    ],
)
def test_an_address_that_cannot_work_is_refused(typed, words, studio, cli):
    assert words in refusal(cli, studio.write(GREEN), f"--base-url={typed}")


def test_with_a_host_only_the_logo_stays_and_a_changed_file_gets_a_new_name(studio, cli):
    clip = write_clip(studio.folder / "a.mp4", [gradient()] * 2, sound=np.zeros(9600))
    still = write_picture(studio.folder / "b.png", solid((255, 0, 0)))
    objects = [{"video": clip}, {"image": still}, {"text": "Hi"}, {"box": [1, 1, 1]}]
    path = filming.card_scene(studio.folder, [gradient()], objects, page={"logo": "b.png"})
    export(cli, path, *HOST)
    out = contents(studio.folder / "out")
    text = b"".join(data for name, data in out.items() if name.startswith("components/")).decode()
    named = {f"cdn/{name}" for name in re.findall(r"https://a\.test/ar/([\w.-]+)", text)}
    assert named == {name for name in out if name.startswith("cdn/")} and len(named) == 8
    [logo] = re.findall(r"/(assets/[\w.-]+\.(?:png|jpg))", text)
    assert [name for name in out if name.startswith("assets/")] == [logo] and "logo" in logo
    assert b"downloadFile" in out["README.md"] and b"https://a.test/ar/" in out["README.md"]
    write_picture(still, solid((0, 255, 0)))
    export(cli, path, *HOST)
    after = {name for name in contents(studio.folder / "out") if name.startswith("cdn/")}
    assert [name.split(".")[0] for name in after ^ named] == ["cdn/b"] * 2


@pytest.mark.slow
def test_a_book_of_fifty_makes_a_package_under_one_megabyte(studio, cli):
    said = export(cli, write_book(studio.folder, 50, clip={"frames": 2}), *HOST).out
    package = uploaded(studio.folder / "out")
    assert package < 1e6 and f"The package takes {package / 1024:.0f} KB" in said


def test_too_large_a_package_is_refused_early_and_each_cure_works(studio, cli, monkeypatch):
    export(cli, studio.write(GREEN))
    objects = [{"image": write_picture(studio.folder / f"{n}.png", noise(n))} for n in range(2)]
    path = studio.write(
        [*objects, {"video": write_clip(studio.folder / "a.mp4", [gradient()] * 2)}]
    )
    with monkeypatch.context() as patch:
        patch.setattr(media_files, "_packed", None)
        for options in ((), ("--max-size", "3MB")):
            said = refusal(cli, path, *options)
            assert all(word in said for word in ("0.jpg", "--base-url", "--max-size 2MB"))
    for options in (HOST, ("--max-size", "2MiB")):
        export(cli, path, *options)
        assert uploaded(studio.folder / "out") <= 2e6
    assert "Lowered" in export(cli, studio.write(objects, export={"fit_package": True})).err
    assert 1.8e6 < uploaded(studio.folder / "out") <= 2e6
    assert "Lowered" not in export(cli, path, *HOST).err


def test_a_long_clip_is_not_encoded_to_its_end(studio, cli, monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_CACHE_MB", "0")
    monkeypatch.setattr("scene.export.xr_frame.package.LIMIT", 100_000)
    clip = write_clip(studio.folder / "a.mp4", [noise(n, (128, 96)) for n in range(300)])
    said = refusal(cli, studio.write([{"video": clip, "alpha": "opaque"}]))
    assert "a.mp4" in said and "300/300" not in said


def test_the_users_own_files_count_to_the_byte_unless_they_are_not_uploaded(studio, cli):
    export(cli, path := studio.write(GREEN))
    out = studio.folder / "out"
    room = 2**21 - uploaded(out) - len("/mine.png")
    (out / "mine.png").write_bytes(bytes(room))
    for name in ("notes.psd", "node_modules/a.js", "shop/a.png"):
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_bytes(bytes(3_000_000))
    app = (out / "app.json").read_bytes()
    (out / "app.json").write_text('{"subPackages": [{"root": "shop"}]}'.ljust(len(app)))
    export(cli, path)
    (out / "mine.png").write_bytes(bytes(room + 1))
    assert "mine.png (" in (said := refusal(cli, path)) and "of your own files" in said


def test_a_changed_configuration_neither_uploads_the_hosted_files_nor_drops_ours(studio, cli):
    export(cli, path := studio.write(GREEN))
    config = studio.folder / "out/project.config.json"
    config.write_text('{"appid": "wx1"}')
    export(cli, path, *HOST)
    rules = {"ignore": [{"type": "folder", "value": "cdn"}]}
    assert json.loads(config.read_text()) == {"appid": "wx1", "packOptions": rules}
    rules["include"] = [{"type": "suffix", "value": ".png"}]
    config.write_text(json.dumps({"packOptions": rules}))
    assert "would upload cdn/" in refusal(cli, path, *HOST)
    config.write_text(json.dumps({"packOptions": {"ignore": rules["include"]}}))
    assert "would leave out assets/plane.png" in refusal(cli, path)


@pytest.mark.parametrize(
    ("kind", "value", "matched"),
    [
        ("folder", "/Art/", ["art/a.png", "art/b/c.png"]),
        ("file", "a.png", ["a.png"]),
        ("prefix", "a.", ["a.png", "art/a.png"]),
        ("glob", "art/*.{png,jpg}", ["art/a.png"]),
        ("glob", "**/a.png", ["a.png", "art/a.png"]),
        ("regexp", r"b/.*\.png$", ["art/b/c.png"]),
        ("regexp", "(", []),
        ("other", "a.png", []),
    ],
)
def test_rules_match_as_in_wechats_tools(kind, value, matched):
    is_ignored = ignoring({"packOptions": {"ignore": [{"type": kind, "value": value}, 1]}})
    assert [*filter(is_ignored, ["a.png", "art/a.png", "art/b/c.png", "arts/d.png"])] == matched


def test_a_released_folder_loses_the_files_that_moved_to_the_host(studio, cli):
    out = released(studio.folder / "out", {})
    (out / "assets/mine.png").write_text("mine")
    export(cli, studio.write(GREEN), *HOST)
    media = sorted(
        name.split(".")[0] for name in contents(out) if name.startswith(("assets", "cdn"))
    )
    assert media == ["assets/mine", "cdn/plane"]


@pytest.mark.browser
def test_every_kind_of_file_loads_from_the_host_in_the_runtime(phone, studio):
    clip = write_clip(studio.folder / "a.mp4", [gradient()] * 2)
    still = write_picture(studio.folder / "b.png", solid((255, 0, 0)))
    objects = [
        {"video": clip, "alpha": "opaque", "width": 0.1},
        {"image": still, "effect": ROOT / "examples/ripple.js", "width": 0.05},
        {"text": "Hi", "width": 0.1, "position": [0, 0.06, 0]},
        {"box": [0.03, 0.03, 0.03], "position": [0, -0.06, 0]},
    ]
    path = filming.card_scene(
        studio.folder, [gradient()], [o | {"anchor": "card"} for o in objects]
    )
    pictures = []
    for options in ((), HOST):
        phone.open(phone.export(path, None, *options))
        phone.ask("until(() => inner().vision.markers.length && document.images[0].naturalWidth)")
        phone.find("card", filming.pose((0, 0, -0.3), (0, 0, 0)), 0.2)
        phone.wait(0.05)
        pictures.append(phone.picture())
    assert np.array_equal(*pictures) and (np.ptp(pictures[1], axis=2) > 50).mean() > 0.05


@pytest.mark.browser
def test_a_book_starts_on_the_first_files_and_asks_for_each(phone, studio, monkeypatch):
    built, count = [], folder.downloads
    monkeypatch.setattr(folder, "downloads", lambda *given: built.append(given[0]) or count(*given))
    label = {"text": "Always", "screen": "top"}
    out = phone.export(write_book(studio.folder, 5, texts=1, extra=[label]), None, *HOST)
    [(_, first, later, *_)] = built
    assert len(later) == 4 + 5 * 3 and {*first, *later} == {
        f"cdn/{p.name}" for p in out.glob("cdn/*")
    }
    prints = {name for name in later if "target" in name}  # The stand-in cannot hold these back.
    for name in {*later} - prints:
        (out / name).unlink()
    phone.open(out)
    phone.ask("until(() => inner().vision.idOf('p1') >= 0)")
    assert phone.ask("stageScreen.data.phase") == "searching" and not phone.calls("showToast")
    sent = phone.page.host.requests(f"{out.name}/cdn/*")
    assert {each.path.partition("/")[2] for each in sent if each.status == 200} - prints == {*first}
