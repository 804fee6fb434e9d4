"""What a fit is to do: the estimator's settings, checked, with one field for each stage."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from pcalg_joint.errors import InputError
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.jesc.sampling import RunLength
from pcalg_joint.scores.jesc import Hyperparameters
from pcalg_joint.search.api import ENGINES
from pcalg_joint.settings import check_choice, check_jobs, check_number, check_switch, check_whole, seed_from

# The published methods have none of these stages.
_PUBLISHED: dict[str, Any] = {"factors": 0, "resamples": 0}
_PUBLISHED |= dict.fromkeys(("outliers", "counts", "replicates", "rank_screen", "revise"), False)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The stages of a fit, in their order. The estimators' docstrings say what each setting means.

    An "auto" that depends on the data is replaced when its stage has run, so ``model.plan_`` holds what ran.
    Only ``penalty`` keeps its rule's name, since a rule's cost depends on the number of parents.
    """

    method: str
    # Preparing the rows.
    missing: str = "estimate"
    outliers: bool | str = "auto"
    counts: bool | str = "auto"
    replicates: bool | str = "auto"
    factors: int | str = "auto"
    rank_screen: bool | str = "auto"
    # GIES's conditions.
    targets: Any = None
    control: Any = None
    center: str | None = None
    # The search.
    penalty: float | str = "auto"
    max_parents: int | None = None
    knowledge: Knowledge | None = None
    engine: str = "builtin"
    refine: bool = True
    restarts: int = 0
    # Each group's edges.
    lasso: float | str = "informed"
    member: str = "canonical"
    revise: bool | str = "auto"
    # JESC's sampler.
    order: Sequence[Hashable] | None = None
    constants: Hyperparameters | None = None
    length: RunLength | None = None
    # The doubt about the graph.
    resamples: int | str = "auto"
    # How it runs.
    seed: int = 0
    n_jobs: int | None = None
    time_limit: float | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        check_choice("missing", self.missing, ("estimate", "error", "drop"))
        for name in ("outliers", "counts", "replicates", "rank_screen", "revise"):
            check_switch(name, getattr(self, name), or_auto=True)
        check_whole("factors", self.factors, 0, or_auto=True)
        check_whole("resamples", self.resamples, 0, or_auto=True)
        check_choice("engine", self.engine, ENGINES)
        check_switch("refine", self.refine)
        check_whole("restarts", self.restarts, 0)
        check_jobs(self.n_jobs)
        if not isinstance(self.knowledge, Knowledge | None):
            raise InputError(f"knowledge must be a Knowledge object, not {type(self.knowledge).__name__}.")
        if self.restarts and not self.refine:
            raise InputError("restarts are part of the reordering, so they need refine=True.")
        if not (isinstance(self.lasso, str) and self.lasso in ("informed", "cv")):
            check_number("lasso", self.lasso, "'informed', 'cv' or a number from 0 up", lambda t: t >= 0)
        check_choice("member", self.member, ("canonical", "sparsest"))
        if self.member == "sparsest" and self.lasso == "informed":
            raise InputError(
                "member='sparsest' needs lasso='cv' or a number: the informed lasso picks its own."
            )
        if self.revise != "auto" and self.revise and self.lasso != "informed":
            raise InputError("revise=True needs lasso='informed', whose prior it revises the union under.")

    @classmethod
    def of(cls, method: str, is_published: bool, settings: dict[str, Any]) -> "Plan":
        """Resolve what the settings alone decide. In a published form no added stage runs unasked."""
        known = {field.name: settings[field.name] for field in fields(cls) if field.name in settings}
        given = cls(method=method, seed=seed_from(settings["random_state"]), **known)
        revises = bool(given.refine) and given.lasso == "informed"
        automatic = _PUBLISHED if is_published else {"outliers": True, "replicates": True, "revise": revises}
        changes: dict[str, Any] = {
            name: value for name, value in automatic.items() if getattr(given, name) == "auto"
        }
        # R gives whole numbers as floats.
        numbers = {name: getattr(given, name) for name in ("factors", "resamples", "restarts")}
        changes |= {name: int(number) for name, number in numbers.items() if number != "auto"}
        return replace(given, **changes)

    @property
    def shares_one_network(self) -> bool:
        """Whether the groups are conditions of one network, and so are pooled."""
        return self.method == "GIES"
