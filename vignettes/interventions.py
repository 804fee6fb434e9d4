# %% [markdown]
# # A CRISPR screen: directions, failed guides, and the next experiment
#
# We simulate a knock-down screen, so that every answer can be checked, and give it the faults of a real one:
# guides that fail, cells that escape, a stress response and an off-target. With your own screen, begin at
# the second step. The last step turns to real drugs, and needs R with gss and pcalg.

# %%
import io
import subprocess

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_score

from pcalg_joint import GIES, InterventionalBIC, compare_engines, plot_networks, write_report
from pcalg_joint.simulate import random_arcs

rng = np.random.default_rng(0)
genes = [f"G{number}" for number in range(30)]
weights = np.zeros((30, 30))
weights[tuple(random_arcs(30, 35, rng).T)] = rng.uniform(0.4, 0.9, 35) * rng.choice([-1, 1, 1], 35)
effects = pd.DataFrame(np.linalg.inv(np.eye(30) - weights), genes, genes)

knock_down, stress = np.log(1 / 4), rng.normal(0, 0.1, 30)
shifts = {"NT": np.zeros(30)}
for number, gene in enumerate(genes[:24]):
    works = gene not in ("G3", "G7")
    shifts[f"{gene}_sg1"] = works * knock_down * np.eye(30)[number] + rng.normal() * stress
shifts["G5_sg1"][28] -= 0.8
guide = np.repeat(list(shifts), [1500] + [120] * 24)
responds = rng.random((len(guide), 1)) > 0.15
causes = rng.normal(0, 0.5, (len(guide), 30)) + responds * np.array([shifts[label] for label in guide])
cells = pd.DataFrame(causes, columns=genes) @ effects

# %% [markdown]
# ## Fit the network
#
# The table holds log expression, a row for each cell, and each guide's label names its gene. Raw counts
# would do as well.

# %%
model = GIES("labels", control="NT").fit(cells, guide)
print(model.edges_.round(2).head().to_string())
right = sum(weights[genes.index(a), genes.index(b)] != 0 for a, b in model.graph_.directed_edges)
print(f"{model.graph_.n_edges} edges, of which {right} are true and point the right way; the truth has 35")
figure = plot_networks(model)
figure.savefig("interventions.png")
figure  # noqa: B018

# %% [markdown]
# ## Which guides worked?
#
# A working guide lowers its gene by about 1.39, which is log 4, in the cells that do not escape. The guides
# against G3 and G7 were made to fail, and the one against G5 also hits G28.

# %%
targets = model.screen_.targets
print(targets[targets["target"].isin(["G2", "G3", "G5", "G7", "G28"])].round(2).to_string())
print("Failed:", model.screen_.failed)

# %% [markdown]
# ## What does a treatment hit?
#
# Without the labels' help the fit finds the targets from the data, as you would ask it to for drugs.

# %%
blind = GIES("unknown", control="NT").fit(cells, guide)
print({label: blind.targets_[label] for label in ("G2_sg1", "G3_sg1", "G5_sg1")})

# %% [markdown]
# ## Can the network predict?
#
# The check leaves each guide out once, and predicts the other genes' response to it. Believe the
# network's predictions only as far as its error is below both baselines'.

# %%
print(model.screen_.check.round(2))

# %% [markdown]
# Held-out guides can also choose between settings. Here the network is set against none. The controls stay
# in every fit.

# %%
folds = PredefinedSplit(np.where(guide == "NT", -1, pd.factorize(guide)[0] % 5))
for name, most in {"network": None, "no edges": 0}.items():
    candidate = GIES("labels", control="NT", max_parents=most, resamples=0)
    scores = cross_val_score(candidate, cells, guide, cv=folds)
    print(f"{name}: log-likelihood {scores.mean():.1f} a cell")

# %% [markdown]
# ## The next experiment
#
# No guide was aimed at G24 to G29. We knock down the two of them that reach furthest, both at once.

# %%
pair = effects.loc[genes[24:]].abs().sum(axis=1).nlargest(2).index
predicted = model.predict_shift(dict.fromkeys(pair, knock_down), interval=0.95)
predicted["truth"] = knock_down * effects.loc[pair].sum()
print(predicted[predicted["shift"] != 0].round(2))
write_report(model, "screen.html")

# %% [markdown]
# ## Real drugs, and a check against pcalg
#
# Sachs, Perez, Pe'er, Lauffenburger and Nolan (Science 308:523, 2005) measured eleven proteins in single
# T cells under nine conditions, seven of which add a reagent aimed at one protein. R's gss package ships
# the data, already logged.

# %%
reagents = {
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
export = 'data("Sachs", package = "gss"); write.csv(Sachs, row.names = FALSE)'
proteins = pd.read_csv(io.BytesIO(subprocess.check_output(["Rscript", "-e", export])))
condition = proteins.pop("grp").map(dict(enumerate(reagents, start=1)))
proteins.columns = ["Raf", "Mek", "PLCg", "PIP2", "PIP3", "Erk", "Akt", "PKA", "PKC", "P38", "JNK"]
sachs = GIES(reagents).fit(proteins, condition)
print(sachs.graph_, *sachs.notes_, sep="\n")

# %% [markdown]
# The notes are a warning. These reagents change a protein's activity rather than its level, and every
# condition moves most of the proteins. So the data cannot confirm the targets, and the arrows rest on our
# word for them.
#
# The published GIES takes that word for every target. One call runs pcalg's `gies()` and the built-in
# engine on its score, and lists any difference.

# %%
comparison = compare_engines(InterventionalBIC(proteins, condition, reagents, center="pooled"))
print(comparison)
assert comparison.agree
