# A set for the direct effect identifies the controlled effect only. Natural effects also need the
# effect of the exposure on each mediator, and of the mediators on the outcome, to be unconfounded
# given covariates that the exposure does not affect (VanderWeele and Vansteelandt 2014).

# What to fit for a direct effect. Either `obstacle`, the reason why only the controlled effect is
# identified, or `predictors`, a list named by each mediator in causal order and by the outcome.
plan_natural_effects <- function(dag, exposure, mediators, outcome, adjust) {
  dag <- without_outcome_selection(dag, outcome)
  covariates <- setdiff(adjust, mediators)
  affected <- intersect(covariates, descendants(dag$arrows, exposure))
  if (length(affected) > 0) {
    return(list(obstacle = plain_text("The exposure affects the adjusted {.var {affected}}.")))
  }
  of_outcome <- back_door_separation(dag, exposure, c(exposure, mediators), outcome)
  # Confounding between mediators spoils only the split of the indirect effect among them.
  jointly <- list(back_door_separation(dag, exposure, exposure, mediators), of_outcome)
  one_by_one <- lapply(seq_along(mediators)[-1], function(k) {
    back_door_separation(dag, exposure, c(exposure, mediators[seq_len(k - 1)]), mediators[k])
  })
  found <- common_adjustment(c(jointly, one_by_one), covariates)
  if (!is.null(found$obstacle) && length(one_by_one) > 0) {
    found <- common_adjustment(jointly, covariates)
  }
  if (!is.null(found$obstacle)) {
    return(found)
  }
  # The outcome's model needs the further confounders only if they still predict the outcome.
  further <- setdiff(found$covariates, covariates)
  given <- c(exposure, adjust, of_outcome$always)
  if (!is.null(open_path(dag$arrows, further, outcome, given))) {
    adjust <- c(adjust, further)
  }
  predictors <- lapply(seq_along(mediators), function(k) {
    c(exposure, mediators[seq_len(k - 1)], found$covariates)
  })
  list(
    predictors = stats::setNames(c(predictors, list(c(exposure, adjust))), c(mediators, outcome))
  )
}

# The `mediators` among the adjusted variables, with what `plan_natural_effects()` says of them.
plan_mediators <- function(dag, question, adjust) {
  carriers <- on_causal_paths(dag$arrows, question$exposure, question$outcome)
  mediators <- intersect(c(adjust, dag$selected), carriers)
  if (length(mediators) == 0) {
    return(list(mediators = character()))
  }
  mediators <- in_causal_order(dag$arrows, mediators)
  if (any(mediators %in% dag$selected)) {
    return(list(mediators = mediators, obstacle = selection_obstacle(dag, mediators)))
  }
  plan <- plan_natural_effects(dag, question$exposure, mediators, question$outcome, adjust)
  obstacle <- plan$obstacle %||% modelling_obstacle(dag$columns[mediators])
  c(list(mediators = mediators), if (is.null(obstacle)) plan else list(obstacle = obstacle))
}

modelling_obstacle <- function(columns) {
  is_nominal <- function(column, name) {
    column <- plain_column(column, name)
    !is.double(column) && !is.ordered(column) && sum(!is.na(unique(column))) > 2
  }
  nominal <- names(which(unlist(Map(is_nominal, columns, names(columns)))))
  if (length(nominal) > 0) {
    plain_text(c(
      "No model fits the unordered categories of {.var {nominal}}. If they have an order, make an ",
      "ordered factor."
    ))
  } else if (length(columns) > most_mediators) {
    plain_text(
      "There are {length(columns)} mediators, and at most {most_mediators} can be modelled."
    )
  }
}
