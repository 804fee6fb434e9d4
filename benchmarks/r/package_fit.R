run <- function(x, group, settings) pcalgjoint::joint_ges(x, group, engine = "builtin")

in_edges_of <- function(fit) pcalgjoint::as_essgraph(fit, arrows = "supported")$.in.edges
