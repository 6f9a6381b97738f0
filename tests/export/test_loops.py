"""An exported loop is an unbroken tone, wherever a decoder takes its AAC to start."""

import json

import numpy as np
import pytest

from tests.export.xr_frame.conftest import _browser, phone  # noqa: F401 - fixtures
from tests.support.browser import open_page
from tests.support.sounds import off_tone, tone, write_samples

pytestmark = pytest.mark.browser

# Each is an unbroken tone of that many hertz. The first two differ only in where they repeat from.
LOOPS = [
    ({}, 440),
    ({"loop_from": 0.2}, 440),
    ({"trim": [0.25, 0.4], "loop_from": 0.1, "speed": 1.3}, 572),
]
_RENDER = """(async () => {
  const { media: { mixer }, stage } = alphastage;
  const voice = mixer.voices[%d];
  const context = new OfflineAudioContext(1, 1.5 * %d, %d);
  const file = new Uint8Array(%s);
  mixer.buffers.set(voice.address, await context.decodeAudioData(file.buffer));
  const output = new GainNode(context);
  output.connect(context.destination);
  mixer.start(voice, stage.timeline, output);
  return [...(await context.startRendering()).getChannelData(0)];
})()"""


def source(folder):
    return write_samples(folder / "a.wav", tone(44_100, 22_050), "pcm_s16le", 44_100)


def with_delay(data, samples):
    """Returns an MP4 whose edit list skips that many samples, as another decoder would."""
    place = data.index(b"elst") + 16
    assert int.from_bytes(data[place : place + 4]) == 1024
    return data[:place] + samples.to_bytes(4) + data[place + 4 :]


def assert_unbroken(sound, hertz, rate):
    # The sound may start late, by the encoder's delay.
    error = off_tone(np.array(sound[rate // 20 :]), hertz, rate)
    assert error.max() < 0.08 and error.mean() < 0.01


def test_the_page_loops_exactly(studio, cli):
    path = source(studio.folder)
    objects = [{"name": f"s{n}", "audio": path} | keys for n, (keys, _) in enumerate(LOOPS)]
    assert cli("export", studio.write(objects), "--to", "web", "--vendor", "-o", "site").status == 0
    with open_page(studio.folder / "site", "?t=0", (64, 64)) as page:
        for number, (_, hertz) in enumerate(LOOPS):
            data = (studio.folder / f"site/assets/s{number}.m4a").read_bytes()
            for delay, rate in ((1024, 48_000), (0, 44_100), (2112, 48_000)):
                script = _RENDER % (number, rate, rate, json.dumps([*with_delay(data, delay)]))
                reply = page.call(
                    "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
                )
                assert_unbroken(reply["result"]["value"], hertz, rate)


@pytest.mark.parametrize(("number", "options"), [(0, []), (2, ["--base-url", "https://a.test"])])
def test_the_mini_program_loops_exactly(phone, studio, number, options):  # noqa: F811
    keys, hertz = LOOPS[number]
    out = phone.export(studio.write([{"audio": source(studio.folder)} | keys]), None, *options)
    (file,) = out.rglob("*.m4a")
    file.write_bytes(with_delay(file.read_bytes(), 0))
    phone.open(out, platform="android")
    phone.ask("until(() => inner().component.stage.voices.voices.get(0).playing)")
    phone.press("sound")
    phone.press("sound")
    sound = phone.ask("webAudio.startRendering().then((done) => [...done.getChannelData(0)])")
    assert_unbroken(sound, hertz, 48_000)
