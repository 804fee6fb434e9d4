"""Writes the files in version1/. Run it in that folder, with commit 8b2fd90 on PYTHONPATH.

answers.json holds what each pickled result said when it was made, in a form that needs none of our code.
"""

import gzip
import json
import pickle
import sys
from pathlib import Path

import pandas as pd

# What is asked of each result. The tests ask again, after `load`.
FIT = ["r.edges_", "r.graph_.edges()", "r.dag_.edges()", "r.variances_", "r.weights_[r.labels_[-1]]"]
FIT += ["r.graphs_[r.labels_[-1]].edges()", "r.group_sizes_", "r.n_samples_", "r.nodes_"]
SEARCH = [*FIT, "r.penalty_", "r.engine_"]
POSTERIOR = [*FIT, "r.edge_probabilities()", "r.differences()", "r.weight_intervals()", "r.diagnostics_"]
POSTERIOR += ["r.variance_intervals()", "r.draw_weights(2)", "r.order_", "r.coupling_", "r.converged_"]
STABLE = ["r.frequencies()", "r.paths()", "r.hubs()", "r.graph.edges()", "r.threshold", "r.n_subsamples"]
COMPARED = ["r.edges", "r.weights", "r.contrasts()", "r.contrasts('b')", "r.model.edges_"]
QUESTIONS = {
    "joint_ges": SEARCH,
    "joint_ges_paper": [*SEARCH, "r.knowledge.required", "r.lasso"],
    "joint_ges_union": ["r.graph_.edges()", "r.penalty_"],
    "gies": [*SEARCH, "r.targets"],
    "jesc": POSTERIOR,
    "jesc_ordered": POSTERIOR,
    "stability": [*STABLE, "r.frequencies('b')", "r.graphs['b'].edges()", "r.model.edges_"],
    "stability_gies": [*STABLE, "r.model.edges_"],
    "stability_jesc": [*STABLE, "r.frequencies('b')"],
    "comparison": COMPARED,
    "graph": ["r.edges()", "r.nodes"],
    "differences": ["r"],
}


def answer(result, question):
    value = eval(question, {"r": result})
    return json.loads(json.dumps(value.to_dict("list") if isinstance(value, pd.DataFrame) else value))


def main():
    from pcalg_joint import GIES, JESC, JointGES, Knowledge, compare_groups, stability_selection
    from pcalg_joint.cli import app
    from pcalg_joint.simulate import sample, simulate_groups

    arcs = [(0, 2), (1, 2), (2, 3), (4, 5)]
    X = sample(6, [50, 40, 30], arcs, 0.8, random_state=0).X
    y = ["a"] * 50 + ["b"] * 40 + ["c"] * 30
    X.iloc[50:90, 3] -= 1.6 * X.iloc[50:90, 2]
    screen = sample(6, [60, 60], arcs, 0.8, targets=[[], [2]], random_state=0)
    numbered = simulate_groups(6, [50, 40], random_state=0)
    joint, gies = JointGES(engine="builtin"), GIES(screen.targets, engine="builtin")
    paper = JointGES(6.0, refine=False, lasso="cv", knowledge=Knowledge(required=[(0, 1)]))
    union = JointGES(engine="builtin")
    union.fit_union(X, y)
    comparison = compare_groups(joint, X, y, n_subsamples=6)
    results = {
        "joint_ges_paper": paper.fit(numbered.X.to_numpy(), [0.5] * 50 + [2.0] * 40),
        "joint_ges_union": union,
        "jesc": JESC().fit(X, y),
        "jesc_ordered": JESC(list(X), prior="poisson").fit(X, y),
        "stability": stability_selection(joint, X, y, n_subsamples=6),
        "stability_gies": stability_selection(gies, screen.X, screen.y, n_subsamples=6),
        "stability_jesc": stability_selection(JESC(list(X)), X, y, n_subsamples=3),
        "comparison": comparison,
        "differences": comparison.edges,
        "joint_ges": joint.fit(X, y),
        "gies": gies.fit(screen.X, screen.y),
        "graph": joint.graph_,
    }
    answers = {}
    for name, result in results.items():
        # A result keeps the tables that have been read, so it is pickled both before and after.
        stored = {name: pickle.dumps(result)}
        answers[name] = {question: answer(result, question) for question in QUESTIONS[name]}
        if name in ("joint_ges", "jesc", "stability"):
            getattr(result, "probabilities_", None)
            stored[f"{name}.read"] = pickle.dumps(result)
        for stem, data in stored.items():
            Path(f"{stem}.pickle.gz").write_bytes(gzip.compress(data, mtime=0))
    Path("answers.json").write_text(json.dumps(answers) + "\n")

    X.round(3).assign(group=y).to_csv("data.csv", index=False)
    screen.X.round(3).assign(group=["control"] * 60 + ["knockout"] * 60).to_csv("screen.csv", index=False)
    Path("targets.csv").write_text("condition,target\ncontrol,\nknockout,X2\n")
    for command in (
        "joint data.csv --engine builtin",
        "gies screen.csv --targets targets.csv --engine builtin",
        "jesc data.csv",
        "stability data.csv --subsamples 6 --engine builtin",
        "differences data.csv --subsamples 6 --engine builtin",
    ):
        words = command.split()
        sys.argv[1:] = [*words, "--group", "group", "--no-report", "--out", f"folders/{words[0]}"]
        app(standalone_mode=False)


if __name__ == "__main__":
    main()
