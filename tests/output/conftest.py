import pytest

from pcalg_joint import JointGES
from tests.files.samples import AWKWARD_LABELS, AWKWARD_NAMES, table_t


@pytest.fixture(scope="session")
def model():
    return JointGES(engine="builtin").fit(table_t(), "subtype")


@pytest.fixture(scope="session")
def awkward_model():
    return JointGES(engine="builtin").fit(table_t(names=AWKWARD_NAMES, labels=AWKWARD_LABELS), "subtype")
