"""The main job on real data: how the chemistry of wine is wired in each of three cultivars."""

from sklearn.datasets import load_wine

from pcalg_joint import JointGES

wine = load_wine(as_frame=True)
model = JointGES().fit(wine.data, wine.target_names[wine.target])

print(f"{len(wine.data)} wines and {wine.data.shape[1]} measurements, on the {model.engine_} engine.")
print(f"The union has {model.graph_.n_edges} edges. A dash marks one whose direction the data leave open.")
for cultivar, edges in model.edges_.groupby("group"):
    print(f"\n{cultivar}: {len(edges)} edges")
    for edge in edges.itertuples():
        print(f"  {edge.source:>28} {'->' if edge.directed else '--'} {edge.target:<28} {edge.weight:10.3g}")
