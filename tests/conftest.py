import json
import os
import signal
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import av
import pytest
from hypothesis import HealthCheck, settings

import scene
from scene.cli import run
from scene.system.cache import model_files
from scene.system.threads.policy import apply_thread_policy
from tests.support import programs

apply_thread_policy()  # Tests call the commands in this process.

ROOT = Path(__file__).parent.parent
MODELS = model_files.folder()  # The user's, before each test gets a cache of its own.

# As a background job we ignore these, and so would the programs that tests send them to.
for name, handler in (("SIGINT", signal.default_int_handler), ("SIGHUP", signal.SIG_DFL)):
    if hasattr(signal, name):
        signal.signal(getattr(signal, name), handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # `-m` chooses by these marks in the same hook.
def pytest_collection_modifyitems(items):
    for item in items:
        if "desktop" in item.fixturenames:
            item.add_marker("window")
        if not any(map(item.get_closest_marker, ("slow", "browser", "window"))):
            item.add_marker("quick")


@pytest.hookimpl(tryfirst=True)  # Fixtures that open a browser are set up in the same hook.
def pytest_runtest_setup(item):
    programs.is_marked_browser = bool(item.get_closest_marker("browser"))


class Studio:
    """Writes scenes into a temporary folder and draws them."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, objects, size=(96, 64), background="#204080", **keys):
        """The camera shows exactly one metre of height at z = 0."""
        data = {
            "output": {"size": size, **keys.pop("output", {})},
            "camera": {"position": [0, 0, 0.5], "fov": 90},
            "background": background,
            "objects": objects,
            **keys,
        }
        path = self.folder / "scene.yaml"
        text = json.dumps(
            {key: value for key, value in data.items() if value}, default=str, indent=1
        )
        path.write_text(text, encoding="utf-8")
        return path

    def frames(self, objects, times, **keys):
        with scene.load(self.write(objects, **keys)) as renderer:
            return [renderer.frame(time) for time in times]

    def draw(self, objects, time=0, **keys):
        return self.frames(objects, [time], **keys)[0]

    def fill(self, path, time=0, alpha="auto", **keys):
        """One clip, pixel for pixel."""
        return self.draw([{"video": path, "height": 1, "alpha": alpha}], time, **keys)


@pytest.fixture(autouse=True)
def own_cache(request, tmp_path_factory, monkeypatch):
    """The exports' tests keep the user's, which has the downloaded libraries. Only a browser needs those."""
    if "export" not in request.path.relative_to(ROOT).parts:
        monkeypatch.setenv("ALPHASTAGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        if not request.node.get_closest_marker("browser"):
            monkeypatch.setattr("scene.export.web.libraries.read", lambda *_: {})


@pytest.fixture(autouse=True)
def no_real_camera(monkeypatch):
    """For this process. A program in a window is given a fake one by its prelude."""

    def opening(*arguments, real=av.open, **options):
        if options.get("format") in ("v4l2", "dshow", "avfoundation"):
            pytest.fail("a test asked for a real camera")
        return real(*arguments, **options)

    monkeypatch.setattr(av, "open", opening)


@pytest.fixture
def models(monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_MODELS", str(MODELS))
    if not model_files.are_there():
        model_files.download(print)


@pytest.fixture
def no_models(monkeypatch, tmp_path):
    monkeypatch.setenv("ALPHASTAGE_MODELS", str(tmp_path / "models"))


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    if (
        sys.platform != "linux"
    ):  # These always have a display, where a window would wait for a person.
        from scene.render.window import window

        monkeypatch.setattr(window.Window, "__init__", Mock(side_effect=window.NoDisplayError))

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return SimpleNamespace(status=status, out=captured.out, err=captured.err)

    return call


@pytest.fixture
def probe(cli):
    def call(path):
        result = cli("probe", path, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return call


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("ALPHASTAGE_CORPUS"):
        pytest.skip("ALPHASTAGE_CORPUS does not name a folder of real clips")
    return Path(os.environ["ALPHASTAGE_CORPUS"]).resolve()


@pytest.fixture
def desktop(tmp_path):
    if sys.platform == "darwin":
        pytest.skip("macOS lets a program press keys and see the screen only if a person allows it")
    from tests.support.desktop import Desktop

    with closing(Desktop(tmp_path)) as desktop:
        yield desktop


@pytest.fixture(params=["planes", "reduced", "mapped"])
def every_upload(request, monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_UPLOAD", request.param)
    return request.param
