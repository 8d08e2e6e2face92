# A DAG as plain data:
#
# arrows    see R/dag-graph.R. A two-headed arrow becomes a latent common cause.
# latent    the unmeasured variables; `implicit` are those that stand for two-headed arrows
# selected  the variables on which the sample was selected
# text      as it was given, for its positions and its marked roles

read_dag <- function(dag) {
  if (!is.character(dag) || length(dag) == 0 || anyNA(dag) || !all(validEnc(dag))) {
    stop_argument("dag", "a dagitty object or its text", dag)
  }
  check_dag_limit(sum(nchar(unclass(dag), "bytes")), "characters")
  text <- enc2utf8(paste(unclass(dag), collapse = "\n"))
  parsed <- parse_dag(text)
  edges <- parsed$edges
  two_headed <- edges$two_headed
  implicit <- common_cause_names(edges)
  variables <- c(parsed$variables, implicit)
  check_dag_limit(length(variables), "variables")
  check_dag_limit(nrow(edges), "arrows")
  if (length(variables) < 2) {
    stop_dag("The DAG needs at least two variables, as in {.code dag {{ x -> y }}}.")
  }
  arrows <- matrix(
    FALSE, length(variables), length(variables), dimnames = list(variables, variables)
  )
  causes <- c(edges$from[!two_headed], implicit, implicit)
  effects <- c(edges$to[!two_headed], edges$from[two_headed], edges$to[two_headed])
  arrows[cbind(causes, effects)] <- TRUE
  check_acyclic(arrows)
  list(
    arrows = arrows, latent = c(parsed$marked$latent, implicit), implicit = implicit,
    selected = parsed$marked$selected, text = text
  )
}

common_cause_names <- function(edges) {
  sprintf("(common cause of %s and %s)", edges$from, edges$to)[edges$two_headed]
}

check_acyclic <- function(arrows) {
  tangled <- which(is.na(causal_depth(arrows)))
  for (start in tangled) {
    previous <- search_from(arrows, which(arrows[start, ]))
    if (!is.na(previous[start])) {
      cycle <- rownames(arrows)[c(start, route_to(previous, start))]
      stop_dag(c(
        "The DAG has a cycle: {paste(cycle, collapse = ' -> ')}.",
        i = "Remove one of these arrows, or give a variable one name for each time it is measured."
      ))
    }
  }
}
