# %% [markdown]
# # Writing your own score
#
# A score is any object with `nodes` and `local_score(node, parents)`. Both arguments are positions in
# `nodes`, and larger is better. pcalg runs the search, so this vignette needs R.
#
# We write a score for groups that share their weights and noise, and differ only in their means. The data
# are scikit-learn's 178 wines of three cultivars.

# %%
import numpy as np
from sklearn.datasets import load_wine

from pcalg_joint import InterventionalBIC, JointBIC, ges, plot_networks

X, cultivar = load_wine(return_X_y=True, as_frame=True)


class SharedWeights:
    """The Gaussian log-likelihood of one regression over all groups, each centred, less a penalty."""

    def __init__(self, table, groups, penalty):
        self.nodes = list(table.columns)
        self.values = (table - table.groupby(groups).transform("mean")).to_numpy()
        self.penalty = penalty

    def local_score(self, node, parents):
        child, design = self.values[:, node], self.values[:, list(parents)]
        residual = child - design @ np.linalg.lstsq(design, child, rcond=None)[0]
        return -len(child) / 2 * np.log(np.mean(residual**2)) - self.penalty * len(parents)


score = SharedWeights(X, cultivar, penalty=6.0)

# %% [markdown]
# ## Check it before you search
#
# GES moves between equivalence classes, so equivalent DAGs must score alike. Reversing an edge whose ends
# have the same other parents is the test. A penalty that differs by node would fail it.

# %%
a, b, others = 0, 1, [2, 3]
forwards = score.local_score(a, others) + score.local_score(b, [*others, a])
backwards = score.local_score(b, others) + score.local_score(a, [*others, b])
assert np.isclose(forwards, backwards)

# %% [markdown]
# ## Search
#
# This score happens to be the interventional BIC with no targets, which gives us an answer to compare with.

# %%
shared = ges(score)
print(shared.edges())
no_targets = {label: [] for label in cultivar.unique()}
assert shared == ges(InterventionalBIC(X, cultivar, no_targets, penalty=6.0))

# %% [markdown]
# `JointBIC` gives each cultivar its own weights instead. An edge then has three, so it costs more.

# %%
figure = plot_networks({"Shared weights": shared, "Weights by cultivar": ges(JointBIC(X, cultivar))})
figure.savefig("own_score.png")
figure  # noqa: B018

# %% [markdown]
# To search under interventions, give the score `targets`, a list of sets of positions. To rule a parent set
# out, return minus infinity. To fit each group on your graph, call
# `JointGES().fit_groups(X, cultivar, union=shared)`.
