# What, according to a DAG from `read_dag()`, would break a mediation analysis. `covariates` is
# one set for all models, or a list that names the predictors of each mediator and of the outcome.
dag_doubts <- function(dag, exposure, mediators, outcome, covariates) {
  responses <- c(mediators, outcome)
  chain <- c(exposure, responses)
  dag_question(dag, exposure, outcome)
  check_in_dag(dag, mediators, "the mediators")
  predictors <- if (is.list(covariates)) covariates else full_predictors(chain, covariates)
  covariates <- setdiff(unlist(predictors), chain)
  unknown <- setdiff(covariates, rownames(dag$arrows))
  if (length(unknown) > 0) {
    inform_throughline(
      "{.var {unknown}} {?is/are} not in the DAG, so {?its/their} role was not checked."
    )
  }
  check_in_dag(dag, setdiff(covariates, unknown), "the covariates")
  misplaced <- c(order_doubts(dag, chain), affected_covariate_doubts(dag, chain, covariates))
  c(
    selection_doubts(dag, outcome),
    misplaced %||% model_doubts(
      without_outcome_selection(dag, outcome), chain, lapply(predictors, setdiff, unknown)
    )
  )
}

full_predictors <- function(chain, covariates) {
  predictors <- lapply(seq_along(chain[-1]), function(k) c(chain[seq_len(k)], covariates))
  stats::setNames(predictors, chain[-1])
}

order_doubts <- function(dag, chain) {
  for (k in seq_along(chain)[-1]) {
    earlier <- intersect(chain[seq_len(k - 1)], descendants(dag$arrows, chain[k]))
    if (length(earlier) > 0) {
      return(doubt("dag_order", c(
        "The analysis puts {.var {earlier[1]}} before {.var {chain[k]}}, but the DAG has",
        "{directed_path(dag$arrows, chain[k], earlier[1])}. Put the variables in causal order."
      )))
    }
  }
}

affected_covariate_doubts <- function(dag, chain, covariates) {
  affected <- intersect(covariates, descendants(dag$arrows, chain))
  unlist(lapply(affected, function(covariate) {
    cause <- intersect(chain, ancestors(dag$arrows, covariate))[1]
    is_mediator <- covariate %in% ancestors(dag$arrows, chain[length(chain)])
    doubt("dag_affected_covariate", c(
      "The covariate {.var {covariate}} is affected by {.var {cause}}",
      "({directed_path(dag$arrows, cause, covariate)}), so adjusting for it biases the effects.",
      if (is_mediator) "Make it one of the ordered mediators." else "Leave it out."
    ))
  }))
}

# The model of each response, whose `predictors` are given, against the DAG.
model_doubts <- function(dag, chain, predictors) {
  unlist(lapply(names(predictors), function(response) {
    confounding_doubt(dag, chain, response, predictors[[response]]) %||%
      omitted_cause_doubt(dag, chain, response, predictors)
  }))
}

confounding_doubt <- function(dag, chain, response, predictors) {
  causes <- intersect(chain, predictors)
  adjusted <- setdiff(predictors, chain)
  separation <- back_door_separation(dag, chain[1], causes, response)
  if (!is.null(separation$obstacle)) {
    return(doubt("dag_selection", c(
      "{separation$obstacle} No adjustment corrects the model for {.var {response}}, so the total",
      "and the natural effects are not identified."
    )))
  }
  path <- path_left_open(separation, adjusted)
  if (is.null(path)) {
    return(NULL)
  }
  needed <- still_needed(separation, adjusted)
  if (!is.null(needed) && length(opened_by(separation, path, adjusted)) == 0) {
    return(doubt("dag_confounder", c(
      "The model for {.var {response}} leaves out the {cli::qty(needed)}confounder{?s}",
      "{.var {needed}}: the path {format_path(dag$arrows, path)} stays open, which biases the",
      "effects. Add {cli::qty(needed)}{?it/them} to that model."
    )))
  }
  if (!is.null(needed) && all(opened_by(separation, path, adjusted) %in% dag$selected)) {
    return(doubt("dag_selection", c(
      "Selection opens the path {format_path(dag$arrows, path)}, which biases the effects. Add",
      "{.var {needed}} to the model for {.var {response}} to close it."
    )))
  }
  among_mediators <- !any(c(chain[1], chain[length(chain)]) %in% c(path[1], response))
  doubt("dag_not_identified", c(
    if (among_mediators) {
      "The split of the indirect effect among the mediators is not identified."
    } else {
      "The model for {.var {response}} is confounded, so the effects are not identified."
    },
    "{explain_separation(separation, adjusted)}"
  ))
}

# G-computation draws each variable from its own model, so a cause that two of them share must be
# in both, even where it confounds neither.
omitted_cause_doubt <- function(dag, chain, response, predictors) {
  apart <- without_arrows(dag$arrows, chain)
  others <- setdiff(names(predictors), response)
  shared <- intersect(ancestors(apart, response), ancestors(apart, others))
  earlier <- chain[seq_len(match(response, chain) - 1)]
  candidates <- c(earlier, intersect(setdiff(shared, chain), unlist(predictors)))
  omitted <- setdiff(candidates, predictors[[response]])
  if (length(omitted) > 0) {
    omitted <- intersect(omitted, connected_to(dag$arrows, response, predictors[[response]]))
  }
  if (length(omitted) > 0) {
    doubt("dag_confounder", c(
      "The model for {.var {response}} leaves out {.var {omitted}}, on which it depends in the",
      "DAG. Add {cli::qty(omitted)}{?it/them} to that model."
    ))
  }
}

selection_doubts <- function(dag, outcome) {
  for (selected in selected_by_outcome(dag, outcome)) {
    return(doubt("dag_selection", c(
      "Who is in the sample depends on the outcome",
      "({directed_path(dag$arrows, outcome, selected)}), so no adjustment recovers the risks or",
      "the effects on them. A valid set recovers only a logistic model's conditional odds ratio."
    )))
  }
}

# The DAG itself may say that the effect asked for is zero. cli's markup would cost a quick fit more
# than all its graph work.
null_effect_doubts <- function(dag, exposure, outcome, effect) {
  if (!outcome %in% descendants(dag$arrows, exposure)) {
    doubt("dag_no_effect", c(
      "The DAG has no causal path from `{exposure}` to `{outcome}`, so it says that the",
      "effect is zero. An estimate away from zero counts against the DAG. Add the arrow if you",
      "think an effect possible."
    ))
  } else if (effect == "direct" && !dag$arrows[exposure, outcome]) {
    doubt("dag_no_effect", c(
      "The DAG has no arrow from `{exposure}` to `{outcome}`, so it says that the direct",
      "effect is zero. An estimate away from zero counts against the DAG. Add the arrow if you",
      "think a direct effect possible."
    ))
  }
}
