"""Exact equality of results, written without the code that saves them."""

from functools import cached_property

import numpy as np
import pandas as pd


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_exact=True, check_index_type=True)
        assert_same(found.attrs, expected.attrs)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(found, expected, check_exact=True)
    elif isinstance(expected, pd.Index):
        pd.testing.assert_index_equal(found, expected, exact=True)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
        assert found.dtype.isalignedstruct == expected.dtype.isalignedstruct
    elif isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif type(expected).__module__.startswith("pcalg_joint") and hasattr(expected, "__dict__"):
        for name in vars(expected):
            if not isinstance(getattr(type(expected), name, None), cached_property):
                assert_same(getattr(found, name), getattr(expected, name))
    else:
        assert found is expected or found == expected or (found != found and expected != expected)
