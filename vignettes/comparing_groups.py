# %% [markdown]
# # Comparing groups
#
# scikit-learn's breast cancer table describes the cell nuclei of 569 biopsies, benign or malignant. We ask
# how eight measures of size and shape depend on each other in each kind, and where the two kinds differ.
# The data are observational, so read the networks as conditional dependence, not as cause.

# %%
import numpy as np
from sklearn.datasets import load_breast_cancer

from pcalg_joint import (
    JointGES,
    compare_groups,
    penalty_path,
    plot_networks,
    stability_selection,
    summarise,
    write_report,
)

biopsies = load_breast_cancer(as_frame=True)
means = biopsies.data.filter(like="mean ").rename(columns=lambda name: name.removeprefix("mean "))
# Roots make the skewed measures more nearly Gaussian. Area and perimeter only restate the radius.
X = np.sqrt(means.drop(columns=["area", "perimeter"]))
diagnosis = biopsies.target_names[biopsies.target]

# %% [markdown]
# ## A network for each group
#
# The summary opens with the conclusion. `edges_` has a row for each edge in each group. Trust those with a
# probability above 0.9. Where `directed` is False, the data do not tell source from target.

# %%
model = JointGES().fit(X, diagnosis)
print(summarise(model))
print(model.edges_.query("group == 'malignant' and probability > 0.9").round(2).to_string())

# %% [markdown]
# ## Which edges differ
#
# An edge that is drawn in one group and not in the other may only have been missed. To claim a difference,
# test for it: in the whole network, in each variable's regulation, and edge by edge.

# %%
comparison = compare_groups(JointGES(), X, diagnosis)
print(comparison, comparison.variables.head(), *comparison.notes, sep="\n")
print(comparison.edges.filter(regex="source|target|verdict|weight").head().round(2).to_string())
write_report(comparison, "comparing_groups.html", overwrite=True)
figure = plot_networks(comparison)
figure.savefig("comparing_groups.png")
figure  # noqa: B018

# %% [markdown]
# ## How much depends on the sample and the penalty
#
# Stability selection refits on subsamples. The penalty path scores each penalty on held-out rows.

# %%
stable = stability_selection(JointGES(), X, diagnosis, n_subsamples=50)
print(stable.frequencies().head(10).to_string())
print(penalty_path(JointGES(), X, diagnosis).round(3))

# %% [markdown]
# ## The published method
#
# These settings are Algorithm 1 of Wang, Segarra and Uhler, at c = 3.

# %%
published = JointGES(penalty=3 * np.log(X.shape[1]), refine=False, lasso="cv").fit(X, diagnosis)
print(published.edges_.groupby("group").size())
