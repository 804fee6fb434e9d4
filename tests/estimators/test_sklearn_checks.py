"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import check_estimator

from pcalg_joint import GIES, JESC, JointGES

OWN_WORDS = "It is refused, but in words for a biologist and not in scikit-learn's."
DO_NOT_APPLY = {
    "check_n_features_in_after_fitting": OWN_WORDS,
    "check_complex_data": OWN_WORDS,
    "check_dtype_object": OWN_WORDS,
    "check_estimators_empty_data_messages": OWN_WORDS,
    "check_fit2d_1sample": OWN_WORDS,
}
MODELS = [JointGES(engine="builtin"), GIES("unknown", engine="builtin", resamples=0), JESC(resamples=0)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_estimator_checks(model):
    results = check_estimator(model, expected_failed_checks=DO_NOT_APPLY, on_fail=None, on_skip=None)
    assert {own["check_name"]: own["exception"] for own in results if own["status"] == "failed"} == {}
    assert sum(own["status"] == "passed" for own in results) > 25
    assert not is_classifier(model)
