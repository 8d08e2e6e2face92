#' How much would it take to change the answer?
#'
#' Asks how the effects of a fit move if something that the data cannot check is changed.
#'
#' @section What can be varied:
#' * `"confounding"`: an unmeasured common cause of a mediator and the outcome, as the correlation
#'   `rho` of their errors (Imai, Keele and Yamamoto 2010). The fit assumes 0. For a binary or
#'   ordinal variable the error is that of its latent scale. Each effect is given as a curve in
#'   `rho`, with the tipping point at which it vanishes. As a yardstick, each measured covariate is
#'   given the `rho` that leaving it out would cause.
#' * `"e_value"`: the weakest association, as a risk ratio, that an unmeasured confounder needs with
#'   both ends of a path to explain its effect away (VanderWeele and Ding 2017; Smith and
#'   VanderWeele 2019). For a continuous outcome the ratio is approximated by `exp(0.91 d)`, where
#'   `d` is the effect in SDs of the outcome. For survival it is that of the risk by the horizon.
#' * `"cross_world"`: with two mediators, the correlation `rho` of the first one's values with and
#'   without the exposure.
#' * `"prior"`: the SDs of the priors of all slopes, or of the forests, are multiplied by each of
#'   `widths`. A regression's draws are reweighted if half of their effective number would be left.
#'   Otherwise, and for forests, the model is fitted again.
#'
#' @param fit A fit of [bayes_med_ordered()], [hmbart()] or [dag_bayes_logit()].
#' @param to What to vary: `"confounding"`, `"e_value"`, `"cross_world"` or `"prior"`.
#' @param ... Not used.
#' @param mediator For `"confounding"`, the confounded mediator. By default, each in turn.
#' @param rho For `"confounding"` and `"cross_world"`, the correlations to try.
#'   By default, steps of 0.1 from -0.9 to 0.9, and of 0.2 from -1 to 1.
#' @param widths For `"prior"`, the multipliers. By default 0.5, 2 and, for regressions, 10.
#' @param type `"paths"`, `"all"` or `"average"`, as in [mediation_effects()].
#' @param scale `"difference"`, `"ratio"` or `"odds_ratio"`. E-values are always for ratios.
#' @param prob The probability in each credible interval.
#' @return A list that has `print()`, `plot()` and `as.data.frame()` methods. Its `table` has a row
#'   for each effect and setting, with the `estimate` (of a ratio, the posterior median), `lower`
#'   and `upper`. There is also
#'   * for `"confounding"`, `tipping`: for each effect that can change, the `rho` nearest to 0 at
#'     which its estimate vanishes (`NA` if none does), that point's `lower` and `upper` limit, and
#'     `unclear`, the `rho` nearest to 0 at which the effect's interval includes no effect; and
#'     `yardstick`;
#'   * for `"prior"` and a regression, `coefficients`: those of the exposure and the mediators in
#'     the outcome's model, in the units of their priors.
#' @references
#' Imai K, Keele L, Yamamoto T (2010). Identification, inference and sensitivity analysis for causal
#' mediation effects. *Statistical Science* 25, 51-71.
#'
#' VanderWeele TJ, Ding P (2017). Sensitivity analysis in observational research: introducing the
#' E-value. *Annals of Internal Medicine* 167, 268-274.
#'
#' Smith LH, VanderWeele TJ (2019). Mediational E-values. *Epidemiology* 30, 835-837.
#' @family reading a fit
#' @examples
#' fit <- bayes_med_ordered(
#'   heterogeneous_simulated, "therapy", "coping", "wellbeing", c("age", "severity", "support"),
#'   seed = 1
#' )
#' confounding <- sensitivity(fit)
#' confounding
#' plot(confounding)
#' sensitivity(fit, "e_value")
#' sensitivity(fit, "prior")
#' @export
sensitivity <- function(fit, to = c("confounding", "e_value", "cross_world", "prior"), ...,
                        mediator = NULL, rho = NULL, widths = NULL, type = "paths",
                        scale = "difference", prob = 0.95) {
  check_dots_empty(...)
  check_fit(fit)
  analyses <- list(
    confounding = vary_confounding, e_value = e_values, cross_world = vary_cross_world,
    prior = vary_prior
  )
  to <- check_choice(to, "to", names(analyses))
  type <- check_choice(type, "type", c("paths", "all", "average"))
  scale <- check_choice(scale, "scale", c("difference", "ratio", "odds_ratio"))
  check_number(prob, "prob", above = 0, below = 1)
  given <- Filter(Negate(is.null), list(mediator = mediator, rho = rho, widths = widths))
  unused <- setdiff(names(given), names(formals(analyses[[to]])))
  if (length(unused) > 0) {
    stop_throughline(
      "{.code to = \"{to}\"} does not use {.arg {unused}}.", "throughline_error_argument"
    )
  }
  request <- c(estimand_types()[[type]](fit), list(scale = scale, prob = prob))
  structure(
    rlang::exec(analyses[[to]], fit, request, !!!given),
    scale = scale, prob = prob, units = scale_words(fit, scale),
    class = c(paste0("throughline_sensitivity_", to), "throughline_sensitivity")
  )
}

#' @export
# nolint next: object_name_linter.
as.data.frame.throughline_sensitivity <- function(x, row.names = NULL, optional = FALSE, ...) {
  x$table
}

check_settings <- function(values, name, from, to) {
  is_numbers <- is.numeric(values) && length(values) %in% 1:200
  if (!is_numbers || !isTRUE(all(values >= from & values <= to))) {
    stop_argument(name, paste("up to 200 numbers from", from, "to", to), values)
  }
}

# The g-computation for one of many settings. It simulates early, at a cost that does not grow with
# the rows. Its noise in each draw averages out of an estimate, and widens an interval by 0.5%.
setting_means <- function(fit, worlds, ...) {
  potential_means(fit, worlds, ..., budget = 1024 * length(worlds), draw_noise = 0.1)$draws
}

# The draws of each completed fit to use. Where each setting needs a g-computation of its own, a
# thousand draws in all are enough, as they are nearly independent.
chosen_draws <- function(fit, all) {
  fits <- completed_fits(fit)
  evenly_spread(seq_len(nrow(fits[[1]]$means)), if (all) Inf else ceiling(1000 / length(fits)))
}

# The fit's means in `draws`, with those that are `changed` replaced. All are moved so that the
# fit's own setting gives the fit's own estimates, whichever draws were chosen.
with_changed_means <- function(fit, draws, changed = NULL) {
  if (length(draws) == nrow(fit$means)) {
    fit$means[, colnames(changed)] <- changed
    return(fit$means)
  }
  means <- fit$means[draws, , drop = FALSE]
  correction <- colMeans(fit$means) - colMeans(means)
  means[, colnames(changed)] <- changed
  means + rep(correction, each = length(draws))
}

# `of_one(fit)` gives a list of matrices of draws. Each is stacked over the imputations.
pooled_draws <- function(fit, of_one) {
  each <- lapply(completed_fits(fit), of_one)
  if (length(each) == 1) each[[1]] else do.call(Map, c(rbind, each))
}

# A row for each of the `settings` and each effect. `draws` has a matrix for each setting, from
# `contrast_draws()`.
settings_table <- function(settings, draws, request) {
  draws <- do.call(cbind, draws)
  draws <- if (is_multiplicative(request$scale)) exp(draws) else draws
  figures <- draw_limits(draws, request$prob, scale_centre(request$scale))
  list2DF(c(
    lapply(settings, rep, each = nrow(request$rows)), lapply(request$rows, rep, nrow(settings)),
    figures
  ))
}

# Many columns are summarised here, and none needs R-hat or an effective size.
draw_limits <- function(draws, prob, centre = "mean") {
  if (!is.finite(sum(draws))) {
    stop_core_failure("numerical", "some of the effects are not finite")
  }
  central <- function(prob) run_core("limits", list(draws = draws, prob = prob), cores = 1)
  estimate <- if (centre == "median") central(0)[1, ] else unname(colMeans(draws))
  limits <- central(prob)
  list2DF(list(estimate = estimate, lower = limits[1, ], upper = limits[2, ]))
}
