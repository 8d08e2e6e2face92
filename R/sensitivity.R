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
#' @param population Whether the effects are averages over the population, as in
#'   [mediation_effects()].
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
                        scale = "difference", prob = 0.95, population = NULL) {
  check_dots_empty(...)
  fit <- open_fit(fit)
  analyses <- list(
    confounding = vary_confounding, e_value = e_values, cross_world = vary_cross_world,
    prior = vary_prior
  )
  to <- check_choice(to, "to", names(analyses))
  type <- check_choice(type, "type", c("paths", "all", "average"))
  scale <- check_choice(scale, "scale", c("difference", "ratio", "odds_ratio"))
  check_prob(prob)
  population <- resolve_population(fit, population)
  given <- Filter(Negate(is.null), list(mediator = mediator, rho = rho, widths = widths))
  unused <- setdiff(names(given), names(formals(analyses[[to]])))
  if (length(unused) > 0) {
    stop_usage("{.code to = \"{to}\"} does not use {.arg {unused}}.")
  }
  request <- c(
    estimand_types()[[type]](fit), list(scale = scale, prob = prob, population = population)
  )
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
