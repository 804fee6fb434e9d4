"""The arithmetic that stands in for NumPy's."""

import numpy as np
import pytest

from pcalg_joint.data.groups import medians


@pytest.mark.parametrize(("shape", "axis"), [((1,), 0), ((6,), 0), ((5, 4), None), ((5, 4), 0), ((5, 4), 1)])
def test_medians_are_numpys(shape, axis):
    values = np.random.default_rng(0).normal(size=shape)
    assert medians(values, axis) == pytest.approx(np.median(values, axis))
