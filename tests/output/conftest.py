import os

import pytest

from pcalg_joint import JointGES
from tests.files.samples import AWKWARD_LABELS, AWKWARD_NAMES, table_t


@pytest.fixture(scope="session")
def model():
    return JointGES(engine="builtin").fit(table_t(), "subtype")


@pytest.fixture(scope="session")
def awkward_model():
    return JointGES(engine="builtin").fit(table_t(names=AWKWARD_NAMES, labels=AWKWARD_LABELS), "subtype")


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    from tests.output.browser import CHROMIUM, DRIVER, Browser

    if not (CHROMIUM and DRIVER):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Chromium and chromedriver")
    browser = Browser(tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    """A script's error, or anything that the page's policy had to block, fails the test."""
    yield chromium
    assert chromium.errors() == []
