"""GES by its definition: try every edit of every DAG in the class. The oracle for the built-in engine."""

from functools import cache
from itertools import permutations

from tests.graphs.enumeration import equivalent_dags, is_acyclic, parents, union


def naive_search(score, allowed=lambda a, b: True, required=frozenset()):
    nodes = range(len(score.nodes))
    local = cache(score.local_score)

    def total(dag):
        return sum(local(node, tuple(sorted(parents(dag, node)))) for node in nodes)

    def honours(dag):
        return required <= dag and all(allowed(*arc) for arc in dag)

    def members(dag):
        return [member for member in equivalent_dags(dag, score.targets) if honours(member)]

    def insertions(dag):
        return (dag | {arc} for arc in permutations(nodes, 2) if arc not in dag)

    def deletions(dag):
        return (dag - {arc} for arc in dag)

    def turns(dag):
        return (dag - {arc} | {arc[::-1]} for arc in dag)

    dag, start = frozenset(required), None
    while dag != start:
        start = dag
        for edits in (insertions, deletions, turns):
            while True:
                floor = total(dag) + 1.5e-8
                better = {edit for member in members(dag) for edit in edits(member) if total(edit) > floor}
                ranked = sorted(filter(honours, better), key=total, reverse=True)
                best = next(filter(is_acyclic, ranked), None)
                if best is None:
                    break
                dag = best
    return union(score.nodes, members(dag))
