"""The main job on real data: how the chemistry of wine is wired in three cultivars, and where they differ."""

from sklearn.datasets import load_wine

from pcalg_joint import JointGES, compare_groups, summarise

X, y = load_wine(return_X_y=True, as_frame=True)
cultivar = y.map({0: "Barolo", 1: "Grignolino", 2: "Barbera"})
# Shorter names keep the table of edges within a terminal.
X = X.rename(columns={"od280/od315_of_diluted_wines": "od280/od315", "nonflavanoid_phenols": "nonflavanoids"})
print(summarise(compare_groups(JointGES(), X, cultivar)))
