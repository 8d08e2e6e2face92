most_sets_listed <- 100

#' Adjustment sets of a causal diagram
#'
#' Lists the minimal sets of measured variables that identify the total effect of an exposure on an
#' outcome, and those that identify its direct effect. A set is minimal if no variable can be taken
#' out of it. Latent variables are never offered.
#'
#' The first set of each effect is the one that [dag_bayes_logit()] takes: the smallest, and among
#' sets of that size the one nearest the outcome. A larger set is often more precise: see
#' `adjust = "efficient"` there.
#' A large DAG can have millions of minimal sets, so the list stops at 100 for each effect and says
#' so. The first is the smallest of them all even then.
#'
#' @param dag A causal diagram, as [dag_bayes_logit()] takes it, or a fit that was given one.
#' @param exposure,outcome Names of two variables. By default those of the fit, or those marked
#'   `[exposure]` and `[outcome]` in the DAG.
#' @return A data frame with a row for each set: its `effect`, its `size` and, as a list column,
#'   its `variables`. A size of 0 means that no adjustment is needed. For a fit, `used` marks the
#'   set that it adjusted for. An effect that no set identifies has no row, and a message says why.
#' @family causal diagrams
#' @export
#' @examples
#' dag <- "dag {
#'   age -> { weight smoke }; height -> { weight bmi }; weight -> bmi
#'   { weight bmi smoke } -> fracture
#' }"
#' adjustment_sets(dag, "weight", "fracture")
adjustment_sets <- function(dag, exposure = NULL, outcome = NULL) {
  analysis <- dag_analysis(dag, exposure, outcome)
  sets <- list_adjustment_sets(analysis)
  for (note in attr(sets, "notes")) {
    inform_throughline("{note}")
  }
  structure(sets, notes = NULL)
}

list_adjustment_sets <- function(analysis) {
  found <- lapply(c(total = "total", direct = "direct"), minimal_sets, analysis = analysis)
  variables <- unname(c(list(), found$total$sets, found$direct$sets))
  sets <- data.frame(
    effect = rep(names(found), c(length(found$total$sets), length(found$direct$sets))),
    size = lengths(variables)
  )
  if (!is.null(analysis$effect)) {
    sets$used <- sets$effect == analysis$effect & vapply(variables, setequal, NA, analysis$adjust)
  }
  sets$variables <- variables
  by_outcome <- if (nrow(sets) > 0) selection_doubts(analysis$dag, analysis$outcome)
  structure(sets, notes = unname(c(found$total$note, found$direct$note, by_outcome)))
}

minimal_sets <- function(analysis, effect) {
  separations <- effect_separations(analysis$dag, analysis$exposure, analysis$outcome, effect)
  smallest <- common_adjustment(separations)
  if (!is.null(smallest$obstacle)) {
    return(list(note = paste(no_set_for(effect), smallest$obstacle)))
  }
  separation <- separations[[1]]
  sets <- minimal_separators(
    separation$arrows, separation$from, separation$to, separation$allowed, separation$always,
    most_sets_listed + 1
  )
  if (length(separations) > 1) {
    sets <- least_sets(lapply(sets, function(set) common_adjustment(separations, set)$covariates))
  }
  sets <- Filter(function(set) !setequal(set, smallest$covariates), sets)
  sets <- c(list(smallest$covariates), sets[order(lengths(sets))])
  list(
    sets = utils::head(sets, most_sets_listed),
    note = if (length(sets) > most_sets_listed) {
      plain_text("The {effect} effect has more minimal sets than the {most_sets_listed} listed.")
    }
  )
}

format_set <- function(variables) {
  if (length(variables) == 0) "none needed" else paste(variables, collapse = ", ")
}

no_set_for <- function(effect) {
  paste("No set of measured variables identifies the", effect, "effect.")
}

# The sets that hold no other.
least_sets <- function(sets) {
  sets <- unique(lapply(Filter(Negate(is.null), sets), sort, method = "radix"))
  Filter(function(set) sum(vapply(sets, function(other) all(other %in% set), NA)) == 1, sets)
}

choose_adjustment <- function(dag, exposure, outcome, effect) {
  separations <- effect_separations(dag, exposure, outcome, effect)
  found <- common_adjustment(separations)
  found$covariates %||% stop_dag(c(
    no_set_for(effect),
    x = "{found$obstacle}",
    i = if (is.null(separations[[1]]$obstacle)) {
      "Measure a variable on that path, or reconsider its arrows."
    } else {
      'The controlled direct effect may still be identified: try {.code effect = "direct"}.'
    }
  ))
}

# `role` says where the set came from, such as "`adjust`".
check_adjustment <- function(dag, exposure, outcome, effect, adjust, role) {
  check_in_dag(dag, adjust, role)
  separations <- effect_separations(dag, exposure, outcome, effect)
  forbidden <- setdiff(adjust, separations[[1]]$allowed)
  reason <- if (length(forbidden) > 0) {
    explain_forbidden(dag, exposure, outcome, forbidden[1])
  } else {
    unlist(lapply(separations, explain_separation, adjust))[1]
  }
  if (!is.null(reason)) {
    smallest <- common_adjustment(separations)$covariates
    stop_dag(c(
      "The variables in {role} do not identify the {effect} effect of {.var {exposure}}.",
      x = "{reason}",
      i = if (is.null(smallest)) no_set_for(effect),
      i = if (!is.null(smallest)) "Smallest valid set: {format_set(smallest)}."
    ))
  }
}

explain_forbidden <- function(dag, exposure, outcome, variable) {
  if (variable %in% c(exposure, outcome)) {
    return(plain_text("{.var {variable}} is the exposure or the outcome itself."))
  }
  carriers <- on_causal_paths(dag$arrows, exposure, outcome)
  if (variable %in% carriers) {
    return(plain_text(c(
      "{.var {variable}} is a mediator, so adjusting for it removes part of the effect. ",
      'To hold it fixed, ask for {.code effect = "direct"}.'
    )))
  }
  cause <- intersect(c(outcome, carriers), ancestors(dag$arrows, variable))[1]
  kind <- if (cause == outcome) "the outcome" else "a mediator"
  plain_text(c(
    "{.var {variable}} is a consequence of {kind} ",
    "({directed_path(dag$arrows, cause, variable)}), so adjusting for it biases the effect."
  ))
}
