# %% [markdown]
# # Interventions, and cross-validation against GIES
#
# Sachs, Perez, Pe'er, Lauffenburger and Nolan (Science 308:523, 2005) measured eleven proteins in single
# T cells under nine conditions, seven of which add a reagent aimed at one protein. R's gss package ships
# the data, already logged. This vignette needs R with gss and pcalg.

# %%
import io
import subprocess

import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score

from pcalg_joint import GIES, InterventionalBIC, JointGES, compare_engines, plot_networks

targets = {
    "control": [],
    "icam2": [],
    "akt_inhibitor": ["Akt"],
    "g0076": ["PKC"],
    "psitectorigenin": ["PIP2"],
    "u0126": ["Mek"],
    "ly294002": ["PIP3"],
    "pma": ["PKC"],
    "b2camp": ["PKA"],
}
proteins = ["Raf", "Mek", "PLCg", "PIP2", "PIP3", "Erk", "Akt", "PKA", "PKC", "P38", "JNK"]
export = 'data("Sachs", package = "gss"); write.csv(Sachs, row.names = FALSE)'
cells = pd.read_csv(io.BytesIO(subprocess.check_output(["Rscript", "-e", export])))
condition = cells.pop("grp").map(dict(enumerate(targets, start=1)))
cells.columns = proteins

# %% [markdown]
# ## One graph from all conditions
#
# GIES fits each protein's equation on the conditions that leave it alone. That directs the edges at a target,
# which observation cannot always do.

# %%
model = GIES(targets).fit(cells, condition)
print(model.edges_.query("group == 'control'").round(2))
print(model.variances_[["control", "u0126"]].round(3))

# %% [markdown]
# By default each condition is centred. With one intercept, as in pcalg, every shift between the conditions
# has to be explained by edges, and the graph fills up.

# %%
pooled = GIES(targets, center="pooled").fit(cells, condition)
print(f"Edges: {model.graph_.n_edges} with each condition centred, {pooled.graph_.n_edges} pooled")
figure = plot_networks({"Each condition centred": model.graph_, "One intercept": pooled.graph_})
figure.savefig("interventions.png")
figure  # noqa: B018

# %% [markdown]
# ## Against pcalg's search
#
# One call runs pcalg's `gies()` and the built-in engine on the same score, and lists any difference.

# %%
comparison = compare_engines(InterventionalBIC(cells, condition, targets))
print(comparison)
assert comparison.agree

# %% [markdown]
# ## Does the intervention model fit?
#
# GIES assumes that a reagent cuts the edges into its target and changes no other equation. JointGES lets
# every equation differ between the conditions. Held-out likelihood says which describes the cells better.

# %%
folds = StratifiedKFold(5, shuffle=True, random_state=0)
for estimator in (GIES(targets), JointGES()):
    scores = cross_val_score(estimator, cells, condition, cv=folds)
    print(f"{type(estimator).__name__}: {scores.mean():.2f} a cell, with an SD of {scores.std():.2f}")

# %% [markdown]
# JointGES predicts better. The inhibitors change a protein's activity, not its measured level, so they are
# not the hard interventions that GIES assumes, and its directions deserve caution here.
