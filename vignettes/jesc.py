# %% [markdown]
# # A probability for every edge
#
# JointGES gives one best network for each group. JESC gives each edge a posterior probability in each group,
# and each weight a credible interval. scikit-learn's wine table has 13 chemical measures of 178 wines from
# three cultivars. With 48 to 71 wines in each, many edges are in doubt, and the groups can help each other.

# %%
import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_wine

from pcalg_joint import JESC

wines = load_wine(as_frame=True)
X = np.log(wines.data.rename(columns={"od280/od315_of_diluted_wines": "od280/od315"}))
cultivar = "cultivar " + (wines.target + 1).astype(str)

# %% [markdown]
# ## Fit
#
# JESC needs a causal order. Where you know one, such as the order of time, pass it as `order`. We know none,
# so JointGES chooses one, and the probabilities allow for the doubt about that choice. The chains run until
# they agree, and `diagnostics_` shows how long that took for each variable.

# %%
model = JESC().fit(X, cultivar)
print("Order:", ", ".join(model.order_))
print("Converged:", model.converged_)
print(model.diagnostics_.round(3))

# %% [markdown]
# ## What the groups gain from each other
#
# `coupling_` is learned from the data. At 0 the groups are unrelated; each other group that holds an edge
# adds about twice the coupling to its log odds. The picture sets these probabilities beside those that each
# cultivar gives alone. An edge that is clear in one cultivar rises in others that lean towards it.

# %%
print(f"Coupling: {model.coupling_:.2f}")
alone = JESC(coupling=0).fit(X, cultivar)

figure = Figure(figsize=(11, 8), layout="constrained")
panels = figure.subplots(2, 3, sharex=True, sharey=True)
for row, fit, name in zip(panels, (model, alone), ("learned coupling", "no coupling"), strict=True):
    for axes, (label, probabilities) in zip(row, fit.probabilities_.items(), strict=True):
        ordered = probabilities.loc[model.order_, model.order_]
        image = axes.imshow(ordered.where(~np.tri(len(ordered), dtype=bool)), vmin=0, vmax=1, cmap="Blues")
        axes.set_title(f"{label}, {name}")
        axes.set_xticks(range(len(ordered)), model.order_, rotation=90)
        axes.set_yticks(range(len(ordered)), model.order_)
figure.colorbar(image, ax=panels, shrink=0.5, label="Probability of an edge between row and column")
figure.savefig("jesc.png")
figure  # noqa: B018

# %% [markdown]
# ## Networks, differences and intervals
#
# `edges_` and `graphs_` keep the edges whose probability is above one half. An order taken from the data
# does not direct an edge: where `directed` is False, source and target could change places.
# `edge_probabilities` ranks the candidates, best first.

# %%
print(model.edge_probabilities().head(10).round(2).to_string())
print(model.differences().head().round(2).to_string())
print(model.weight_intervals(minimum=0.9).head(10).round(2).to_string())

# %% [markdown]
# Draws answer questions of your own, such as how many edges each cultivar has.

# %%
sizes = model.draw_weights(200).groupby(["group", "draw"]).size()
print(sizes.groupby("group").quantile([0.05, 0.5, 0.95]).unstack())

# %% [markdown]
# ## The published settings
#
# `prior="poisson"` has the settings of the authors' program, whose coupling is almost nil.

# %%
published = JESC(model.order_, prior="poisson").fit(X, cultivar)
print(f"Coupling: {published.coupling_:.2f}")
print(published.edges_.groupby("group").size())
