import pytest

from tests.support.browser import open_page
from tests.support.wechat import Phone, install_runtime


@pytest.fixture(scope="module")
def _browser(tmp_path_factory):
    install_runtime(folder := tmp_path_factory.mktemp("phone"))
    (folder / "index.html").write_text('<link rel="icon" href="data:,"><body data-ready="true">')
    with open_page(folder, "", (375, 667)) as page:
        yield Phone(page, folder)


@pytest.fixture
def phone(_browser):
    """A test that expects the runtime to log errors clears them."""
    yield _browser
    assert not _browser.page.errors
