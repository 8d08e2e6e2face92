#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' A fit as tidy data
#'
#' `tidy()` gives the effects under broom's column names, and `glance()` describes the fit in one
#' row.
#'
#' @param x A fit.
#' @param type A `type` of [mediation_effects()], or `"parameters"` for the models' own.
#' @param conf.int,conf.level Whether to give credible intervals, and their probability.
#' @param ... For `tidy()`, other arguments of [mediation_effects()]. Both ignore the arguments that
#'   makers of tables pass to every model, unless they ask for other figures.
#' @return `tidy()` returns the table of [mediation_effects()], with `term`, `std.error`,
#'   `conf.low` and `conf.high` for `effect`, `sd`, `lower` and `upper`.
#'
#'   `glance()` returns the rows used (`nobs`) and `dropped`, the numbers of `mediators`,
#'   `imputations`, `chains` and `draws`, the effects' `max_rhat` and `min_ess`, and the number of
#'   `doubts`.
#' @family reporting
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' tidy(fit, scale = "ratio")
#' glance(fit)
#' @export
tidy.throughline_fit <- function(x, type = "paths", ...,
                                 conf.int = TRUE, conf.level = 0.95) { # nolint: object_name_linter.
  x <- open_fit(x)
  check_flag(conf.int, "conf.int")
  prob <- conf.level %||% 0.95
  check_prob(prob, "conf.level")
  if ("prob" %in% ...names()) {
    stop_usage("Use {.arg conf.level}, not {.arg prob}.")
  }
  arguments <- own_arguments(list(...), names(formals(mediation_effects)))
  table <- if (identical(type, "parameters")) {
    draws <- rlang::exec(monitored_draws, x, type, !!!arguments)
    c(list(effect = colnames(draws)), summarise_for_fit(x, draws, prob))
  } else {
    c(rlang::exec(mediation_effects, x, type, prob = prob, !!!arguments))
  }
  broom_names <- c(effect = "term", sd = "std.error", lower = "conf.low", upper = "conf.high")
  names(table)[match(names(broom_names), names(table))] <- broom_names
  list2DF(table[conf.int | !startsWith(names(table), "conf.")])
}

# What modelsummary, gtsummary, mice and broom.mixed pass to any model's tidier.
tidier_arguments <- c(
  "coef_rename", "coef_map", "coef_omit", "gof_map", "gof_omit", "gof_function", "shape", "metrics",
  "effects", "parametric", "dfcom", "quick", "conf.method", "ci_method", "verbose", "diagnostic",
  "test", "conf.int", "conf.level", "conf_level"
)

# Callers of `tidy()` expect it to ignore what it does not know. It ignores only what cannot change
# the figures: those arguments, and any other that is switched off and is no slip for one of `own`.
own_arguments <- function(arguments, own) {
  names <- rlang::names2(arguments)
  is_off <- vapply(arguments, function(value) is.null(value) || isFALSE(value), NA)
  is_slip <- vapply(names, function(name) length(nearest_name(name, own)) > 0, NA)
  if (any(names == "exponentiate" & !is_off)) {
    stop_usage(c(
      "Effects are not on a log scale, so they take no {.arg exponentiate}.",
      i = 'Use {.code scale = "ratio"} or {.code "odds_ratio"}, or {.fn odds_ratios}.'
    ))
  }
  arguments[!(names %in% tidier_arguments | (is_off & !is_slip & names != ""))]
}

#' @rdname tidy.throughline_fit
#' @export
glance.throughline_fit <- function(x, ...) {
  rlang::exec(check_dots_empty, !!!own_arguments(list(...), character()))
  x <- open_fit(x)
  effects <- mediation_effects(x)
  worst <- function(figures, last) sort(figures, decreasing = last, na.last = TRUE)[1]
  data.frame(
    nobs = nobs(x), dropped = x$sample$n_given - nobs(x), mediators = n_mediators(x),
    imputations = length(x[["imputations"]]), chains = x$sampler$chains, draws = nrow(x$means),
    max_rhat = worst(effects$rhat, TRUE), min_ess = worst(effects$ess, FALSE),
    doubts = length(x$doubts)
  )
}
