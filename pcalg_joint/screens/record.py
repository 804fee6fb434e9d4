"""What a fit says of the conditions, as tables."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.data.tables import name_index
from pcalg_joint.errors import counted, listed
from pcalg_joint.screens.changes import CUT, FAILED, KINDS
from pcalg_joint.screens.conditions import ConditionEquations
from pcalg_joint.screens.design import Design, Mask
from pcalg_joint.screens.prediction import Predictor
from pcalg_joint.screens.reading import BLIND, Reading

_WITHOUT_EFFECT = ("failed", "unclear", "not measured")


class _Deferred:
    """A field that is given as a function, which makes the table when it is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, record: object, value: Callable[[], pd.DataFrame] | None) -> None:
        vars(record)[self._name] = value

    def __get__(self, record: object, owner: type) -> pd.DataFrame | None:
        if record is None:
            raise AttributeError("The field has no default.")
        if callable(value := vars(record)[self._name]):
            value = vars(record)[self._name] = value()
        return value


@dataclass(frozen=True, eq=False)
class Screen:
    """The conditions of one network.

    Attributes
    ----------
    targets : DataFrame
        A row for each target that was named or found: condition, target, named, kind, probability, effect,
        effect_error and escaped. docs/screens.md says how to read them.
    conditions : DataFrame
        condition, rows, control, and batch_shift: the size of its unexplained shifts, in noise SDs.
    responses : DataFrame
        Variables by shared responses: the change in the mean at a typical strength.
    check : DataFrame or None
        How well held-out conditions are predicted: prediction, error, correlation and conditions.
        It takes five more searches, which run when it is first read, saved or pickled.
    control : label
        The group under which the network is listed.
    equations : ConditionEquations
    predictor : Predictor
    """

    targets: pd.DataFrame
    conditions: pd.DataFrame
    responses: pd.DataFrame
    control: Hashable
    equations: ConditionEquations
    predictor: Predictor
    check: _Deferred = _Deferred()

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in vars(self)}

    @property
    def failed(self) -> list[Hashable]:
        """The conditions that left a named target as it was."""
        return self._conditions_of(self.targets["kind"].to_numpy() == "failed")

    def targets_by_condition(self) -> dict[Hashable, list[Hashable]]:
        """The variables that each condition acts on, likeliest first."""
        found: dict[Hashable, list[Hashable]] = {label: [] for label in self.conditions["condition"]}
        acting = self.targets[~self.targets["kind"].isin(_WITHOUT_EFFECT)]
        for label, target in zip(acting["condition"], acting["target"], strict=True):
            found[label].append(target)
        return found

    def notes(self) -> tuple[str, ...]:
        """What was found of the conditions, in sentences."""
        kinds, is_named = self.targets["kind"].to_numpy(), self.targets["named"].to_numpy(bool)
        findings = {
            "No effect on a named target, so that it directs no edge": kinds == "failed",
            "Too little evidence of an effect on a named target to direct edges": kinds == "unclear",
            "The data cannot show what was done to a named target, so it is taken to be cut from its "
            "parents, and the directions near it rest on that": kinds == "assumed",
            "Targets were found beside the named ones": ~is_named & is_named.any(),
        }
        notes = [
            f"{finding}: {listed(self._conditions_of(rows))}."
            for finding, rows in findings.items()
            if rows.any()
        ]
        if count := self.responses.shape[1]:
            notes.append(f"Allowed for {counted(count, 'response')} that many conditions share.")
        return tuple(notes)

    def _conditions_of(self, rows: Mask) -> list[Hashable]:
        return list(dict.fromkeys(self.targets["condition"][rows].tolist()))


def target_table(groups: Groups, design: Design, reading: Reading | None, scale: Floats) -> pd.DataFrame:
    """The targets, by condition and then likeliest first. Without a ``reading`` the named ones are cut."""
    at = np.nonzero(design.named if reading is None else design.named | (reading.kinds != FAILED))
    found: dict[str, Any] = dict.fromkeys(
        ("kind", "probability", "effect", "effect_error", "escaped"), np.nan
    )
    if reading is None:
        found["kind"] = "cut"
    else:
        probability, shifts = 1 - reading.changes.usual, reading.changes.shifts
        order = np.lexsort((-np.abs(shifts.excess[at]), -probability[at].round(3), at[0]))
        at = at[0][order], at[1][order]
        kinds = reading.kinds[at]
        doubts = [
            (kinds == FAILED) & ((probability[at] >= 0.5) | (shifts.variance[at] > BLIND**2)),
            (kinds == CUT) & reading.is_blind[at],
        ]
        unit = (reading.seen.sd * scale)[at[1]] / (1 - reading.escaped[at])
        found.update(
            kind=np.select(doubts, ["unclear", "assumed"], np.array(KINDS)[reading.described()[at]]),
            probability=probability[at],
            effect=shifts.excess[at] * unit,
            effect_error=np.sqrt(shifts.variance[at]) * unit,
            escaped=reading.escaped[at],
        )
    labels, conditions, targets = name_index(groups.labels), at[0], name_index(groups.names).take(at[1])
    table = pd.DataFrame(
        {"condition": labels.take(conditions), "target": targets, "named": design.named[at], **found}
    )
    if not design.unmeasured:
        return table
    absent = pd.DataFrame(design.unmeasured, columns=["condition", "target"])
    order = np.argsort(np.append(conditions, absent["condition"]), kind="stable")
    absent = absent.assign(
        condition=labels.take(absent["condition"].to_numpy()), named=True, kind="not measured"
    )
    return pd.concat([table, absent]).take(order).reset_index(drop=True)


def response_table(groups: Groups, reading: Reading | None, scale: Floats) -> pd.DataFrame:
    """Each shared response at a typical strength, with its largest entry upwards."""
    responses = np.empty((0, len(scale)))
    if reading is not None and len(reading.responses):
        strengths = reading.model.shifts.strengths[:, 1:]
        shared = (strengths - strengths.mean(axis=0)) @ reading.responses / np.sqrt(len(strengths))
        _, sizes, directions = np.linalg.svd(shared, full_matrices=False)
        responses = (sizes[:, None] * directions)[: len(reading.responses)]
        responses *= np.sign(responses.max(axis=1) + responses.min(axis=1))[:, None] * scale
    names = [f"response {number + 1}" for number in range(len(responses))]
    return pd.DataFrame(responses.T, name_index(groups.names), names)
