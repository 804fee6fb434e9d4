import pickle

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import JointGES
from pcalg_joint.errors import InputError, PcalgJointWarning, TimeLimitError

SCALARS = [np.int64(3), np.uint8(3), np.float64(-0.5), np.float32(2.5), np.True_, np.bytes_(b"a")]
SCALARS += [np.str_(text) for text in ("CD4", "IL6 (pg/ml)", "5'UTR", "both ' and \" )")]


@pytest.mark.parametrize("kind", [InputError, TimeLimitError, PcalgJointWarning])
def test_messages_show_numpy_scalars_as_python_would(kind):
    error = pickle.loads(pickle.dumps(kind(f"Unknown names {SCALARS!r} in column 'np.log(x)'.")))
    assert str(error) == f"Unknown names {[value.item() for value in SCALARS]!r} in column 'np.log(x)'."


GENES = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["TP53", "MYC", "FOS"])


def test_a_warning_points_at_the_users_line():
    with pytest.warns(PcalgJointWarning, match="flat") as raised:
        JointGES(engine="builtin", resamples=0).fit(GENES.assign(flat=1.0))
    assert {warning.filename for warning in raised} == {__file__}


def test_a_name_like_no_other_gets_a_list_of_the_choices():
    with pytest.raises(InputError, match="The choices are 'TP53', 'MYC', 'FOS'"):
        JointGES().fit(GENES, "subtype")
