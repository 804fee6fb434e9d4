import numpy as np
import pytest

from benchmarks import workloads
from benchmarks.samples import fit, true_and_false_edges
from benchmarks.workloads import samples
from benchmarks.workloads.counts import latent
from benchmarks.workloads.factors import confounded
from pcalg_joint import JointGES
from pcalg_joint.data.checks import collect_groups
from pcalg_joint.prepare.replicates import find_replicates
from pcalg_joint.prepare.subjects import allow_for_subjects
from pcalg_joint.selection.cross_validation import assign_folds


def allowed(data, subject):
    return allow_for_subjects(collect_groups(data.X, data.y, subject=subject), learn=False)


@pytest.mark.parametrize("design", [samples.doubled, samples.tripled, samples.biopsies, samples.paired])
def test_repeated_rows_make_no_edges_with_or_without_labels(design):
    data, subject = design(1)
    with pytest.warns(UserWarning, match="look like replicates"):
        unlabelled = fit(data)
    for model in fit(data, subject), unlabelled:
        true, false = true_and_false_edges(model, data)
        assert true >= 0.9 * len(data.arcs)
        assert false <= 2


def test_biopsies_are_worth_what_theory_says():
    assert allowed(*samples.biopsies()).worth == pytest.approx([180 / (1 + 2 * 0.7**2)] * 2, rel=0.08)
    assert allowed(*samples.biopsies(correlation=0)).worth == pytest.approx([180] * 2, rel=0.04)


def test_technical_replicates_become_their_mean():
    data, subject = samples.replicated(latent(30, [60]), 3, error=0.5)
    groups = allowed(data, subject)
    assert groups.values(0) == pytest.approx(data.X.groupby(subject).transform("mean").to_numpy())
    assert groups.worth.tolist() == [60]


def test_a_sample_that_is_repeated_often_does_not_rule_the_rest():
    data = latent(20, [80])
    subject = np.append(np.arange(80), [0] * 15)
    groups = allow_for_subjects(collect_groups(data.X.iloc[subject], subject=subject), learn=False)
    assert groups.correlations[0] == pytest.approx(data.X.corr().to_numpy(), abs=0.02)
    assert groups.worth.tolist() == [80]


def test_donors_lose_their_own_levels_and_keep_their_rows():
    data, subject = samples.donors(cells=100)
    X = data.X.assign(age=30.0 + subject**2)
    with pytest.warns(UserWarning, match="'age' varies within a subject"):
        groups = JointGES().prepared(X, data.y, subject=subject).groups
    centred = (data.X - data.X.groupby(subject).transform("mean"))[:500]
    assert groups.correlations[0, :40, :40] == pytest.approx(centred.corr().to_numpy())
    assert groups.worth.tolist() == [496, 496]


def test_the_sets_that_are_found_are_the_subjects_in_any_order():
    data, subject = samples.tripled()
    order = np.random.default_rng(0).permutation(len(subject))
    groups = collect_groups(data.X.iloc[order, ::-1], data.y[order], subject=subject[order])
    found = find_replicates(groups)
    assert np.array_equal(found[:, None] == found, groups.subjects[:, None] == groups.subjects)


def test_copies_are_found_among_few_variables_but_ties_are_not_copies():
    data, _ = samples.replicated(workloads.noise(4, [50]), 2)
    assert find_replicates(collect_groups(data.X)).max() == 49
    assert find_replicates(collect_groups(np.random.default_rng(0).poisson(1, (300, 4)))) is None


@pytest.mark.parametrize(
    "design",
    [
        workloads.dense,
        workloads.many_small,
        lambda seed: confounded(latent(40, [100, 100], seed), 5, seed=seed),
        lambda seed: workloads.with_noise("lognormal", latent(100, [200, 200], seed), seed),
        lambda seed: workloads.with_noise("70% zeros, log1p", latent(12, [30, 30], seed), seed),
        lambda seed: samples.donors(seed, cells=60).data,
    ],
)
def test_independent_rows_do_not_pass_for_replicates(design):
    for data in map(design, range(3)):
        assert find_replicates(collect_groups(data.X, data.y)) is None


def test_folds_keep_a_subject_whole():
    groups = allowed(*samples.biopsies())
    folds = assign_folds(groups, 10, 0)
    assert (np.ptp(folds.reshape(-1, 3), axis=1) == 0).all()
    assert np.bincount(folds).tolist() == [36] * 10


def test_rare_yes_no_variables_make_no_replicates():
    for seed in range(4):
        values = np.random.default_rng(seed).random((300, 60)) < 0.04
        assert JointGES().prepared(values, np.repeat([0, 1], 150)).groups.subjects is None
