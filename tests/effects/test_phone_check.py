"""An effect that a phone cannot compile is refused, by a browser or else by the driver."""

import subprocess
import sys
from contextlib import closing

import pytest

import scene
from scene.app import phone_check
from scene.app.frame.step import FrameStep
from scene.app.load.loader import load_project
from scene.model.errors import InputError
from scene.render import es_compiler
from scene.render.host import headless_host
from tests.conftest import ROOT
from tests.effects.test_reader import FRAGMENT, VERTEX, line_of, plain
from tests.support.programs import lacking, need_browser


def changed(old, new):
    assert old in FRAGMENT
    return plain(fragment=FRAGMENT.replace(old, new))


def with_line(line):
    return changed("  gl_FragData", f"  {line}\n  gl_FragData")


MIXED = with_line("colour.r /= 2;")
LOOP = with_line("for (int i = 0; i < int(colour.r); i++) colour.g += 0.1;")
REFUSED = {
    "an int with a float": (MIXED, "/= 2"),
    "no precision": (changed("precision mediump float;", ""), "vec3 colour"),
    "a suffix": (with_line("colour *= 1.0f;"), "1.0f"),
    "in the vertex shader": (plain().replace("= a_texCoord", "= 1 * a_texCoord"), "1 * a_tex"),
    "two precisions": (
        changed(
            "void main() {", "uniform mat4 u_view;\nvoid main() { if (u_view[0].x > 9.0) discard;"
        ),
        "uniform mat4 u_view;",
    ),
}
ONLY_BY_WEBGL = {
    "a loop": (LOOP, "for (int"),
    "an index": (with_line("float a[2]; colour.r = a[int(colour.g)];"), "a[int"),
    "whole numbers in max": (with_line("colour.r = float(max(1, 2));"), "max(1"),
}


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch, tmp_path):
    monkeypatch.setenv("ALPHASTAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(phone_check, "_results", {})


@pytest.fixture
def browser():
    need_browser()


@pytest.fixture
def no_browser(monkeypatch, tmp_path):
    monkeypatch.setenv("ALPHASTAGE_CHROMIUM", str(tmp_path / "missing"))


@pytest.fixture
def driver(no_browser):
    if not es_compiler.is_strict(headless_host()):
        lacking("this driver does not compile GLSL ES strictly")


def assert_refused(studio, user, cli, source, place):
    path, where = studio.write([user(source)]), f"effect.js:{line_of(source, place)}: "
    for command, *more in (["check"], ["render", "-o", "o.png"], ["export", "--to=web", "-o", "o"]):
        result = cli(command, path, *more)
        assert result.status == 2 and where in result.err, result.err
    assert not list(studio.folder.glob("o*"))
    with pytest.raises(InputError, match=where):
        scene.load(path)


@pytest.mark.browser
@pytest.mark.parametrize("name", REFUSED | ONLY_BY_WEBGL)
def test_a_browser_refuses_at_the_line(studio, user, cli, browser, name):
    assert_refused(studio, user, cli, *(REFUSED | ONLY_BY_WEBGL)[name])


@pytest.mark.parametrize("name", REFUSED)
def test_the_driver_refuses_at_the_line(studio, user, cli, driver, name):
    assert_refused(studio, user, cli, *REFUSED[name])


@pytest.mark.browser
def test_what_a_phone_takes_is_not_refused(studio, user, cli, browser):
    extension = "#version 100\n#extension GL_OES_standard_derivatives : enable"
    sources = [
        with_line("for (int i = 0; i < 3; i++) colour[i] *= 0.5; // 透明 </script>"),
        changed("void main", "uniform float u_a; float twice = 2.0 * u_a;\nvoid main"),
        plain(
            fragment=FRAGMENT.replace("#version 100", extension).replace(
                "(colour", "(fwidth(colour)"
            )
        ),
        plain(shaders=f"`\n{VERTEX}`.trim(), `{FRAGMENT.removeprefix('#version 100')}`"),
        with_line("#ifndef HAS_CLIP\ncolour *= 2;\n#endif"),
    ]
    objects = [user(source, f"{number}.js") for number, source in enumerate(sources)]
    result = cli("check", studio.write(objects))
    assert result.status == 0 and ".js" not in result.err, result.err


@pytest.mark.browser
def test_a_browsers_verdict_is_remembered_by_content(studio, user, cli, browser, monkeypatch):
    assert cli("check", studio.write([user(LOOP)])).status == 2
    monkeypatch.setenv("ALPHASTAGE_CHROMIUM", "missing")
    phone_check._results.clear()
    result = cli("check", studio.write([user(f"\n{LOOP}", "moved.js")]))
    assert result.status == 2 and f"moved.js:{line_of(LOOP, 'for (int') + 1}: " in result.err


def test_the_driver_says_what_it_cannot_check(studio, user, cli, driver):
    assert "effect.js" not in cli("check", studio.write([user(plain())])).err
    result = cli("check", studio.write([user(LOOP)]))
    assert result.status == 0 and "only partly checked for phones" in result.err


def test_a_lax_driver_is_not_trusted(studio, user, cli, no_browser, monkeypatch):
    monkeypatch.setattr(es_compiler, "compile_program", lambda host, program: None)
    monkeypatch.setattr(es_compiler, "is_strict", es_compiler.is_strict.__wrapped__)
    path = studio.write([user(MIXED)])
    for result in (cli("check", path), cli("render", path, "-o", "out.png")):
        assert result.status == 0 and result.err.count("was not checked for phones") == 1


def test_the_window_keeps_its_picture(studio, user, driver):
    good = load_project(studio.write([user(plain())]))
    with closing(FrameStep(headless_host(), good, good.size, live=True)) as step:
        before = step.picture_at(0).copy()
        with pytest.raises(InputError, match="on a phone"):
            step.load(load_project(studio.write([user(MIXED)])))
        assert (step.picture_at(0) == before).all()


def test_a_scene_with_no_effect_is_checked_without_panda3d(studio, user):
    path = studio.write([{"video": user("")["video"]}])
    code = "import sys; from scene.cli import run; sys.exit(run(sys.argv[1:]) or 'panda3d' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, "check", path], cwd=ROOT, check=True)
