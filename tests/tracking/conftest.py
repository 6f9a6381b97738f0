import json

import pytest


@pytest.fixture
def track(cli, tmp_path):
    def run(path):
        result = cli("track", path, "-o", "t.jsonl")
        assert result.status == 0, result.err
        return [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]

    return run
