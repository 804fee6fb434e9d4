"""JointGES: one search for the union of the groups' DAGs, then a lasso in each group."""

from typing import Any

from pcalg_joint.estimators.base import SearchEstimator
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.pipeline.plan import Plan


class JointGES(SearchEstimator):
    """Estimate the DAGs of related groups together (Wang, Segarra and Uhler, 2020).

    The groups share a causal order, and may differ in their edges, weights, means and variances.
    ``JointGES(penalty=c * log(p), refine=False, lasso="cv")`` is the paper's Algorithm 1: with
    ``refine=False`` and the paper's lasso, every stage whose setting is "auto" stays off.

    Parameters
    ----------
    penalty : float, "auto" or "bic", default "auto"
        Log-likelihood units for each edge of the union, the scale of pcalg's lambda. "auto" admits almost
        no edge on pure noise. "bic" is the low-dimensional penalty of the paper's Remark 4.12.
    max_parents : int, optional
        The paper's d. By default a safe bound from the smallest group in the search. A group far smaller
        than the rest, with at most 20 rows or too few for this bound, stays out of the search. It still gets
        its own network in step 2.
    refine : bool, default True
        Improve the search's result by reordering. False stops where GES stops.
    restarts : int, default 0
        Further seeded attempts at the reordering.
    lasso : "informed", "cv" or float, default "informed"
        How each group's edges are chosen from the union. "informed" lets the other groups set each edge's
        penalty; "cv" cross-validates each regression; a number is the paper's lambda2^2, on standardised
        columns.
    member : "canonical" or "sparsest", default "canonical"
        The DAG of the class that the paper's lasso runs on. "sparsest" is the one that leaves the groups
        the fewest edges (Remark 4.12), and needs ``lasso="cv"`` or a number.
    knowledge : Knowledge, optional
    engine : {"auto", "pcalg", "builtin"}
        It never changes the answer.
    factors : int or "auto"
        How many hidden factors to allow for. "auto" decides from the data, and often finds none.
    counts : bool or "auto"
        Whether the values are counts, whose network is among the latent log levels. "auto" recognises them.
    missing : {"estimate", "error", "drop"}
        Use every observed value; refuse gaps; or leave out the rows that have one.
    replicates : bool or "auto"
        Learn what the rows are worth, in case some are replicates that carry no label.
    outliers : bool or "auto"
        Leave out a broken sample, replace a lone value far beyond all others, and name both.
    rank_screen : bool or "auto"
        Leave out the pairs that only a few extreme values join. "auto" does so on skewed data.
    revise : bool or "auto"
        Revise the union under the prior on sharing. "auto" does so with ``refine`` and the informed lasso.
    resamples : int or "auto"
        How many resamples measure the doubt about the graph. 0 gives a single fit, without probabilities.
    n_jobs : int, optional
        Threads; by default one for each core. It never changes the answer.
    time_limit : float, optional
        Seconds after which TimeLimitError is raised.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.
    random_state : int, default 0
        Seeds the folds and the restarts.

    Attributes
    ----------
    graph_ : Graph
        The union's equivalence class.
    graphs_ : dict of Graph
        Each group's equivalence class.
    edges_ : DataFrame
        source, target, group, weight and directed; under the informed lasso also probability. Where
        ``directed`` is False the data do not tell source from target.
    dag_ : Graph
        The member of ``graph_`` that the weights and variances refer to.
    weights_ : mapping of DataFrame
        Each group's weights, [source, target], in the data's units.
    variances_ : DataFrame
        The noise variances, variables by groups: residual sums of squares over their degrees of freedom.
    penalty_ : float
        The cost of a node's first parent.
    engine_ : {"pcalg", "builtin"}
    n_samples_, group_sizes_, worth_ : int, dict, dict
        The rows used, in all and by group, and the independent rows that they were worth.
    n_factors_, factors_, loadings_ : int, DataFrame, DataFrame
        The hidden factors: their number, their values in each row, and their ties to each variable.
    plan_ : Plan
        What ran, and with which values.
    notes_ : list of str
        What was left out or allowed for.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> sure = JointGES().fit(X, y).edges_.query("probability > 0.9")
    >>> {"flavanoids", "total_phenols"} in map(set, zip(sure.source, sure.target))
    True
    """

    def __init__(
        self,
        penalty: float | str = "auto",
        *,
        max_parents: int | None = None,
        refine: bool = True,
        restarts: int = 0,
        lasso: float | str = "informed",
        member: str = "canonical",
        knowledge: Knowledge | None = None,
        engine: str = "auto",
        factors: int | str = "auto",
        counts: bool | str = "auto",
        missing: str = "estimate",
        replicates: bool | str = "auto",
        outliers: bool | str = "auto",
        rank_screen: bool | str = "auto",
        revise: bool | str = "auto",
        resamples: int | str = "auto",
        n_jobs: int | None = None,
        time_limit: float | None = None,
        progress: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.max_parents = max_parents
        self.refine = refine
        self.restarts = restarts
        self.lasso = lasso
        self.member = member
        self.knowledge = knowledge
        self.engine = engine
        self.factors = factors
        self.counts = counts
        self.missing = missing
        self.replicates = replicates
        self.outliers = outliers
        self.rank_screen = rank_screen
        self.revise = revise
        self.resamples = resamples
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.progress = progress
        self.random_state = random_state

    def make_plan(self) -> Plan:
        """The settings, checked, as the stages of a fit."""
        is_published = not self.refine and self.lasso != "informed"
        return Plan.of("JointGES", is_published, self.get_params())
