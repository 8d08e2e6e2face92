# Effects on a survival time: at a horizon, on survival or on the restricted mean.

survival_measures <- c("survival", "rmst")

# What a Weibull family needs to know; `NULL` for any other outcome.
resolve_survival <- function(sample, outcome, horizon, measure) {
  column <- sample$data[[outcome]]
  measure <- check_choice(measure, "measure", survival_measures)
  if (!is_survival(column)) {
    if (!is.null(horizon)) {
      stop_input("{.arg horizon} is for an outcome column that {.fn survival::Surv} made.")
    }
    return(NULL)
  }
  longest <- max(survival_times(column))
  unit <- sample$units[[outcome]]
  if (is.null(horizon)) {
    stop_usage(c(
      "A survival outcome needs a {.arg horizon}: the time at which survival is compared.",
      i = "The longest follow-up is {format_step(longest, unit)}."
    ))
  }
  horizon <- as_sample_numbers(sample, outcome, horizon)
  check_number(horizon, "horizon", above = 0)
  if (horizon > longest) {
    warn_throughline(
      "{.arg horizon} is beyond the longest follow-up, {format_step(longest, unit)}, so the effects
       are extrapolated.",
      "throughline_extrapolation"
    )
  }
  c(list(horizon = as.double(horizon), measure = measure), unit = unit)
}

#' Another horizon or measure for a survival outcome
#'
#' Recomputes a fit's effects from the draws that it has, without sampling again.
#'
#' @param fit A fit of [bayes_med_ordered()] whose outcome is a `Surv()` column.
#' @param horizon The time at which survival is compared: a number or, if the outcome was made
#'   from time differences, one of those. By default, the fit's.
#' @param measure `"survival"` for the chance of outliving the horizon, or `"rmst"` for the
#'   restricted mean survival time: the average time lived before it. By default, the fit's.
#' @return The fit, with its effects at that horizon and on that measure.
#' @family reading a fit
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#' patients <- survival::veteran
#' patients$death <- survival::Surv(patients$time, patients$status)
#' fit <- bayes_med_ordered(patients, "prior", "karno", "death", "age", horizon = 90, seed = 1)
#' mediation_effects(fit)
#' mediation_effects(at_horizon(fit, 180, "rmst"))
#' @export
at_horizon <- function(fit, horizon = NULL, measure = NULL) {
  fit <- open_fit(fit)
  outcome <- fit$variables$outcome
  if (!is_survival_fit(fit)) {
    stop_input("The outcome {.var {outcome}} is not a survival time.")
  }
  family <- outcome_model(any_completed(fit))$family
  survival <- resolve_survival(
    fit$sample, outcome, horizon %||% family$horizon, measure %||% family$measure
  )
  map_completed(fit, function(single) {
    single$models[[outcome]]$family[names(survival)] <- survival
    single$outcome_scale <- regression_outcome_scale(single)
    with_means(single, NULL)
  })
}

# The effects on the measure that the fit does not print.
survival_section <- function(fit, prob) {
  measure <- outcome_model(fit)$family$measure
  if (is.null(measure)) {
    return(NULL)
  }
  other <- suppressWarnings(at_horizon(fit, measure = setdiff(survival_measures, measure)))
  effects <- as.data.frame(mediation_effects(other, prob = prob))
  stats::setNames(
    list(effects[c("effect", "label", "estimate", "lower", "upper")]),
    paste("Differences in", other$outcome_scale)
  )
}
