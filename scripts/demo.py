"""The main job on real data: how the chemistry of wine is wired in each of three cultivars."""

from sklearn.datasets import load_wine

from pcalg_joint import JointGES, summarise

wine = load_wine(as_frame=True)
print(summarise(JointGES().fit(wine.data, wine.target_names[wine.target])))
