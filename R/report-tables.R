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
#' @param ... For `tidy()`, other arguments of [mediation_effects()].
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
  check_fit(x)
  check_flag(conf.int, "conf.int")
  check_number(conf.level, "conf.level", above = 0, below = 1)
  if ("prob" %in% ...names()) {
    stop_throughline("Use {.arg conf.level}, not {.arg prob}.", "throughline_error_argument")
  }
  table <- if (identical(type, "parameters")) {
    draws <- monitored_draws(x, type, ...)
    c(list(effect = colnames(draws)), summarise_for_fit(x, draws, conf.level))
  } else {
    c(mediation_effects(x, type, prob = conf.level, ...))
  }
  broom_names <- c(effect = "term", sd = "std.error", lower = "conf.low", upper = "conf.high")
  names(table)[match(names(broom_names), names(table))] <- broom_names
  list2DF(table[conf.int | !startsWith(names(table), "conf.")])
}

#' @rdname tidy.throughline_fit
#' @export
glance.throughline_fit <- function(x, ...) {
  check_dots_empty(...)
  effects <- mediation_effects(x)
  worst <- function(figures, last) sort(figures, decreasing = last, na.last = TRUE)[1]
  data.frame(
    nobs = nobs(x), dropped = x$sample$n_given - nobs(x), mediators = n_mediators(x),
    imputations = length(x[["imputations"]]), chains = x$sampler$chains, draws = nrow(x$means),
    max_rhat = worst(effects$rhat, TRUE), min_ess = worst(effects$ess, FALSE),
    doubts = length(x$doubts)
  )
}
