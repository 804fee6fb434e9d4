"""GES and GIES as one compiled search, which takes the same moves as pcalg's.

The moves are those of Hauser and Bühlmann (2012), section 4. Each is a node v, a clique C among its
undirected neighbours, and another node u: take a DAG of the class in which v's undirected parents are C, and
insert u -> v, delete u -> v, or turn v -> u.
"""
