run <- function(x, group, settings) {
  pcalg::ges(pcalgjoint::joint_score(x, group, penalty = settings$penalty))$essgraph$.in.edges
}
