"""The block of like columns that holds a table's measurements, and the columns that stand out from it."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from pcalg_joint.data.identifiers import MOST_CODES, count_distinct, is_whole, screened
from pcalg_joint.data.names import stem

# Annotations come first or last, so only this many columns at each end are examined.
_END_COLUMNS = 40
_FEWEST_COLUMNS = 3
# Nobody collects this many unrelated variables, however they are named.
_SURELY_A_PANEL = 20
_ALIKE = 0.9
_STYLE = re.compile(r"(?P<lower>[a-z]{2})|(?P<capitalised>[A-Z][a-z])|(?P<symbol>)")


class Panel:
    """A table's columns, apart from those ``set_aside``, as a core of one kind with odd ones at its ends.

    Attributes
    ----------
    exists
        Whether they are one assay's measurements. If not, the table is a collection of unlike variables,
        such as a clinical study's, in which nothing stands out.
    of_counts
        Whether most columns hold whole numbers.
    whole, ends
        The columns of whole numbers, and those before and after the core.
    unlike, coded, foreign
        Those of the ends that hold another kind of number than the core, that hold only a few values, and
        that are named in another way.
    """

    def __init__(self, values: np.ndarray, names: list[str], set_aside: Collection[int] = ()) -> None:
        columns = [j for j in range(len(names)) if j not in set_aside]
        is_wide = len(columns) >= _SURELY_A_PANEL
        del columns[_END_COLUMNS:-_END_COLUMNS]
        sample = screened(values)[:, columns]
        whole = is_whole(sample)
        self.of_counts = bool(2 * whole.sum() > len(columns))
        unlike = whole != self.of_counts
        n_distinct = count_distinct(sample)
        few = (n_distinct <= min(MOST_CODES, len(sample) / 3)) & (not self.of_counts)

        own = [names[j] for j in columns]
        styles = [_style(name) for name in own]
        usual = max(Counter(styles).items(), key=lambda item: (item[1], item[0]), default=("", 0))[0]
        stems = [stem(name) for name in own]
        family = {name for name, count in Counter(stems).items() if "#" in name and count > 1}
        n_numbered = sum(name in family for name in stems)
        is_numbered = n_numbered > max(len(own) / 2, 2 * len(family))
        restyled = [
            "#" not in name and (is_numbered or style not in (usual, "symbol"))
            for name, style in zip(stems, styles, strict=True)
        ]
        member = [is_numbered and name in family for name in stems]
        ordinary = np.flatnonzero(~(unlike | few | np.array(restyled, bool)) | np.array(member, bool))
        core = range(ordinary[0], ordinary[-1] + 1) if len(ordinary) else range(0)

        is_uniform = unlike[core].sum() <= (1 - _ALIKE) * len(core)
        # Whole numbers under plain words are more often a questionnaire than counts of genes.
        plain_words = self.of_counts and usual == "lower" and not is_numbered
        symbols = all(styles[i] == "symbol" and not own[i].islower() for i in core)
        alike = len(core) > _FEWEST_COLUMNS and is_uniform and not plain_words
        self.exists = len(core) >= _FEWEST_COLUMNS and (is_wide or symbols or alike)

        ends = [i for i in range(len(own)) if i not in core] if self.exists else []
        native = {styles[i] for i in core if restyled[i]}
        foreign = [i for i in ends if restyled[i] and styles[i] not in native and len(own[i]) > 2]
        # Where the measurements themselves repeat, as zeros do, a gene can have few values too.
        has_ties = (2 * n_distinct[core] < len(sample)).any()
        self.whole = {columns[i] for i in np.flatnonzero(whole)}
        self.ends = {columns[i] for i in ends}
        self.foreign = {columns[i] for i in foreign}
        self.unlike = {columns[i] for i in ends if unlike[i] and is_whole(values[:, columns[i]]) == whole[i]}
        self.coded = {
            columns[i]
            for i in ends
            if few[i] and (i in foreign or not has_ties) and holds_codes(values[:, columns[i]])
        }


def holds_codes(column: np.ndarray) -> bool:
    """Whether a column takes a few values, which are whole numbers or all occur again, as doses do."""
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    return 2 <= len(levels) <= min(MOST_CODES, len(column) / 3) and bool(is_whole(levels) or counts.min() > 1)


def _style(name: str) -> str:
    return str(_STYLE.match(name).lastgroup)  # type: ignore[union-attr]
