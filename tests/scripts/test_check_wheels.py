"""The check of the locks, on a folder of made-up wheels."""

import zipfile

import pytest

from scripts.check_wheels import complaint


@pytest.mark.parametrize(
    ("tag", "needs", "words"),
    [
        ("cp312-cp312-macosx_14_0_x86_64", "", None),
        ("cp312-cp312-macosx_15_0_x86_64", "", "platform tag"),
        ("cp312-cp312-macosx_14_0_arm64", "", "platform tag"),
        ("cp313-cp313-macosx_14_0_x86_64", "", "Python"),
        ("py3-none-any", "Requires-Dist: other\n", "it lacks other==1"),
    ],
)
def test_only_a_complete_set_of_fitting_wheels_passes(tmp_path, tag, needs, words):
    for name, its_tag, more in (("made", tag, needs), ("other", "py3-none-any", "")):
        with zipfile.ZipFile(tmp_path / f"{name}-1-{its_tag}.whl", "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{more}"
            wheel.writestr(f"{name}-1.dist-info/METADATA", metadata)
    lock = tmp_path / "lock.txt"
    lock.write_text(f"--no-index\n--find-links {tmp_path.as_uri()}\nmade==1\n")
    said = complaint(lock, "x86_64-apple-darwin", "3.12")
    assert words in said if words else said is None
