import pickle

import numpy as np
import pytest

from pcalg_joint.errors import InputError, PcalgJointWarning, TimeLimitError

SCALARS = [np.int64(3), np.uint8(3), np.float64(-0.5), np.float32(2.5), np.True_, np.bytes_(b"a")]
SCALARS += [np.str_(text) for text in ("CD4", "IL6 (pg/ml)", "5'UTR", "both ' and \" )")]


@pytest.mark.parametrize("kind", [InputError, TimeLimitError, PcalgJointWarning])
def test_messages_show_numpy_scalars_as_python_would(kind):
    error = pickle.loads(pickle.dumps(kind(f"Unknown names {SCALARS!r} in column 'np.log(x)'.")))
    assert str(error) == f"Unknown names {[value.item() for value in SCALARS]!r} in column 'np.log(x)'."
