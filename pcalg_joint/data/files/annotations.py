"""Finding the columns of numbers that describe the samples and are no variables: IDs, age, a dose."""

import re

import numpy as np

from pcalg_joint.data.files.measurements import Measurements
from pcalg_joint.data.files.orientation import is_gene_name
from pcalg_joint.data.files.panel import END_COLUMNS, SURELY_A_PANEL, Panel, find_panel, holds_codes
from pcalg_joint.data.identifiers import MOST_CODES, Numberings, find_numberings, is_whole, screened
from pcalg_joint.data.names import folded, is_counter_name, stem
from pcalg_joint.errors import InputError, listed

_SPAN = "(in)?(days?|weeks?|months?|years?|yrs?|hours?|hrs?|min(utes)?|[dhy])"
_OUTCOME = "os|pfs|dfs|rfs|dss|efs|pfi|dfi|(overall|[a-z]+free)?surv(ival)?|followup|fu|vital"
# Matched against folded names. No official gene symbol is among them: BMI1, RIN2, AGER and OS9 stay.
_ANNOTATION = re.compile(
    # The person or animal
    rf"(patient|donor)?age({_SPAN}|at[a-z]+|group)?|(sex|gender|race|ethnicity)(code|num)?|(is)?(fe)?male"
    r"|bmi(kg/?m2)?|smok(er|ing)(status)?|packyears|(tumou?r|clinical|path[a-z]*|figo|[tnm])?(stage|grade)"
    # The outcome
    rf"|({_OUTCOME})(time|status|stat|event|censor)?({_SPAN})?|([a-z]+)?status|(days|months|time)to[a-z]+"
    r"|censor(ed)?|dea(d|th)|alive|relapse|recurrence|responder"
    # The design
    rf"|dos(e|age)([mnuμ]?[gm](/?(kg|ml))?)?|time(point)?({_SPAN})?|(day|week|month|year|hour)s?|visit|passage"
    r"|(run|scan|sampl(e|ing)|collection)?date|(run|injection)order"
    r"|(bio|tech)[a-z]*rep(licate)?|(group|condition|treatment|subtype|class|label|cohort|site)(code|num)?"
    # What cBioPortal adds
    r"|tmbnonsynonymous|mutationcount|fractiongenomealtered|(aneuploidy|msi(sensor)?)score(mantis)?"
    # Quality, and what single-cell programs add
    r"|rin(score|value)?|dv200|pmi|(tumou?r)?purity|lib(rary)?size|(size|norm)factors?|(seq[a-z]*|read)depth"
    r"|n(count|feature)[a-z]*|(log1p)?(n|total)(genes?|umis?|counts|reads)(bycounts|mt)?|doubletscore"
    r"|(percent|pct)(counts)?(mt|mito|ribo|rb|hb)|(s|g2m)score|(seurat)?clusters?|leiden|louvain"
    r"|[a-z]+snnres\d+|(umap|tsne)\d|origident"
)
# These are measured variables as often as not.
_TRAIT = re.compile(r"(body|birth|tumou?r)?(weight|height|mass|size)(kg|g|cm|m)?|temp(erature)?|[a-z]*score")
_UNIT = re.compile(r"[(\[].*")
_SHORTEST_CODE = 1000
_TIMES_OUT = 10
_ROWS_TO_TELL = 30
_MEASUREMENTS_PER_STRAY = 20
# Kolmogorov's bound, which few evenly drawn columns exceed.
_UNEVEN = 1.5
# As a share of the standard deviation.
_CENTRED = 1e-4


@np.errstate(invalid="ignore")  # Infinities are reported later.
def drop_annotations(data: Measurements, codes: np.ndarray, declared: set[str]) -> None:
    """Leave out the columns that are surely no variables, and refuse those that may not be.

    ``codes`` are the samples' groups, and ``declared`` the names that the user has said are variables.
    """
    values, names = data.matrix, data.names
    if declared.issuperset(names):
        return
    numberings = find_numberings(values, codes)
    counters = [j for j in numberings.distinct if is_counter_name(names[j], names)]
    numbers = {*numberings.counting, *numberings.packed}
    by_group = _fixed_by_group(values, codes)
    named = _named(names)
    panel = find_panel(values, names, {*numbers, *by_group, *named}, data.n_ahead)
    if not panel.of_counts:
        numbers.update(counters)
    annotations = [j for j in named if panel.exists and not _passes_for_a_variable(data, j, named, panel)]

    settled = {j for j, name in enumerate(names) if name in declared}
    left_out = []
    for reason, found in (
        ("they number the rows", numbers),
        ("one value for each group", by_group),
        ("annotations; use `covariates` to adjust for them, or `keep`", annotations),
    ):
        columns = sorted(set(found) - settled)
        data.note_left_out(reason, [names[j] for j in columns])
        settled.update(columns)
        left_out += columns

    n_others = len(names) - len(annotations)
    leading = [j for i, j in enumerate(annotations) if j - i < min(n_others / 2, END_COLUMNS)]
    ahead = max([data.n_ahead, *leading])
    for what, doubtful in (
        ("sample IDs", [*counters, *_possible_ids(data, numberings, panel, ahead)]),
        ("annotations", _possible_annotations(data, panel, ahead, annotations)),
    ):
        if columns := sorted(set(doubtful) - settled - set(named)):
            raise InputError(
                f"{data.origin}: {listed(names[j] for j in columns)} may be {what}, being unlike the other "
                "columns. Say which with `exclude` or `covariates`, or with `keep` for a variable."
            )
    if kept := [names[j] for j in named if j not in settled]:
        data.notes.append(f"Read as variables, though named like annotations: {listed(kept)}.")
    data.drop(left_out)


def possible_groups(values: np.ndarray, names: list[str]) -> list[str]:
    """The columns of numbers that could be coded group labels."""
    named = _named(names)
    panel = find_panel(values, names, named)
    suspects = {*named, *panel.coded}
    if not (panel.exists or panel.of_counts):
        suspects.update(np.flatnonzero(is_whole(screened(values))).tolist())
    return [names[j] for j in sorted(suspects) if holds_codes(values[:, j])]


def _named(names: list[str]) -> list[int]:
    # Deep inside a wide table, a name that ends in a digit is a gene's.
    inside = range(END_COLUMNS, len(names) - END_COLUMNS)
    asked = (j for j, name in enumerate(names) if not (name[-1:].isdigit() and j in inside))
    return [j for j in asked if _ANNOTATION.fullmatch(_bare(names[j]))]


def _bare(name: str) -> str:
    return folded(name if name.isalnum() else _UNIT.sub("", name))


def _fixed_by_group(values: np.ndarray, codes: np.ndarray) -> list[int]:
    """The columns that differ between groups and never within one, as a numeric copy of the labels does."""
    rows = np.flatnonzero(codes >= 0)
    one_of_each = np.zeros(codes.max(initial=0) + 1, int)
    one_of_each[codes[rows]] = rows
    if not 1 < len(one_of_each) < len(rows) / 2:
        return []
    some = screened(rows)
    candidates = np.flatnonzero((values[some] == values[one_of_each[codes[some]]]).all(axis=0))
    levels = values[np.ix_(one_of_each, candidates)]
    return [
        j
        for j, own in zip(candidates.tolist(), levels.T, strict=True)
        if own.min() < own.max() and (values[rows, j] == own[codes[rows]]).all()
    ]


def _passes_for_a_variable(data: Measurements, j: int, named: list[int], panel: Panel) -> bool:
    """Whether a column has been centred for a model, or is named like a symbol and lies amid its like."""
    if abs(data.matrix[:, j].mean()) < _CENTRED * data.matrix[:, j].std():
        return True
    beside = {j - 1, j + 1}
    is_inside = data.n_ahead < j < len(data.names) - 1 and beside.isdisjoint({*named, *panel.ends})
    is_symbol = data.names[j].isupper() and len(data.names[j]) <= 3
    return is_inside and is_symbol and is_whole(data.matrix[:, j]) == panel.of_counts


def _possible_ids(data: Measurements, numberings: Numberings, panel: Panel, ahead: int) -> list[int]:
    """Columns of whole numbers that follow a pattern as IDs do, or that could be IDs and stand out."""
    values, names, distinct = data.matrix, data.names, set(numberings.distinct)
    out_of_scale = _out_of_scale(screened(values)) if panel.whole else set()
    edges = {0, len(names) - 1, *panel.ends}
    found = []
    for j in panel.whole & (edges | distinct):
        column = values[:, j]
        levels, counts = np.unique(column, return_counts=True)
        if (
            is_gene_name(names[j])
            or not is_whole(levels)
            or (len(levels) <= MOST_CODES and j not in distinct)
        ):
            continue
        is_apart = j < ahead or (j in panel.unlike and len(panel.whole) <= 2)
        evenly = counts.min() == counts.max() > 1
        ascending = j in distinct and (np.diff(column) > 0).all()
        in_runs = np.count_nonzero(np.diff(column)) < len(levels) < len(column) and (is_apart or j == 0)
        one_length = levels[0] >= _SHORTEST_CODE and len(f"{levels[0]:.0f}") == len(f"{levels[-1]:.0f}")
        is_long_code = one_length and (is_apart or j in out_of_scale)
        stands_out = j in panel.foreign or (j in panel.unlike and j <= ahead and len(distinct) <= 2)
        # In a few rows, small whole measurements are often all different.
        is_telling = j in edges or levels[-1] >= _SHORTEST_CODE or len(levels) >= _ROWS_TO_TELL
        could_be = one_length or _is_spread_evenly(column)
        is_stray = j in distinct and ((stands_out and could_be) or (panel.whole == {j} and is_telling))
        if j in numberings.tight or evenly or ascending or in_runs or is_long_code or is_stray:
            found.append(j)
    return found


def _out_of_scale(seen: np.ndarray) -> set[int]:
    """The column that lies far above all others, and the one that varies far less for its size, if any."""
    lows, highs = np.nan_to_num([np.fmin.reduce(seen), np.fmax.reduce(np.abs(seen))], posinf=0, neginf=0)
    spreads = np.where(lows < highs, 1 - lows / highs.clip(1), 1)
    top, narrowest = int(highs.argmax()), int(spreads.argmin())
    is_above = lows[top] > _TIMES_OUT * np.delete(highs, top).max(initial=0)
    is_narrow = _TIMES_OUT * spreads[narrowest] < np.delete(spreads, narrowest).min(initial=1)
    return {j for j, is_out in ((top, is_above), (narrowest, is_narrow)) if is_out}


def _is_spread_evenly(column: np.ndarray) -> bool:
    """Whether the values fill their range as labels do. Measurements crowd round a typical value."""
    values = np.sort(column[np.isfinite(column)])
    if len(values) < 2:
        return False
    expected = (values - values[0] + 0.5) / (values[-1] - values[0] + 1)
    ranks = (np.searchsorted(values, values) + np.searchsorted(values, values, "right")) / 2
    return bool(np.abs(ranks / len(values) - expected).max() < _UNEVEN / np.sqrt(len(values)))


def _possible_annotations(data: Measurements, panel: Panel, ahead: int, known: list[int]) -> set[int]:
    """Columns of codes, and those that stand out in two ways, by their name, kind or place."""
    names = data.names
    # Among scores of a few values, an even spread is nothing unusual.
    counts_vary = panel.of_counts and (screened(data.matrix) > MOST_CODES).any()
    by_name = {
        j
        for j in panel.foreign
        if j < ahead
        or (j in panel.unlike and (panel.of_counts or panel.whole <= panel.ends))
        or (len(names) >= SURELY_A_PANEL and not {j - 1, j + 1}.isdisjoint(known))
        or (j in (0, len(names) - 1) and counts_vary and _is_spread_evenly(data.matrix[:, j]))
        or _TRAIT.fullmatch(_bare(names[j]))
        or (np.diff(data.matrix[:, j]) > 0).all()
    }
    by_kind = {j for j in panel.unlike if j < ahead and panel.whole == {j}}
    # Place is enough for a few columns that have labels or annotations on both sides.
    first = 0 if data.starts_with_labels else min(known, default=ahead)
    strays = {j for j in range(first, ahead) if j not in known and stem(names[j]) != stem(names[-1])}
    are_few = len(strays) <= max(sum(j <= ahead for j in known) - 1, len(names) / _MEASUREMENTS_PER_STRAY)
    return panel.coded | by_name | by_kind | (strays if panel.exists and are_few else set())
