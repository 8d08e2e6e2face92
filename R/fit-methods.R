# R's usual methods for a model. Their defaults would read a fit as if `lm()` had made it, and
# return nonsense or `NULL` in silence.

#' R's usual methods for a fit
#'
#' Each gives the posterior's answer to the question that it asks of `lm()`. Where there is none, as
#' for `logLik()`, `AIC()`, `deviance()`, `df.residual()` and `update()`, it is an error that names
#' what to use.
#'
#' @inheritParams predictive
#' @param object,x,formula A fit.
#' @param parm,pars Names of the draws to keep, as in `as.matrix()`. `confint()` also takes the
#'   names or positions of [coef()][coef.throughline_regression], and by default gives those.
#' @param level,prob The probability within each central credible interval.
#' @param row.names,optional,... Not used.
#' @return
#' * `as.matrix()`, `as.data.frame()`: the draws of [posterior::as_draws()], a row for each.
#' * `confint()`, `posterior_interval()`: a matrix of limits.
#' * `fitted()`: each analysed row's posterior mean, named by its number in the data.
#'   `residuals()`: the observed value less that. Both are averaged over any imputations.
#' * `sigma()`: the posterior mean of a Gaussian regression's residual SD.
#' * `formula()`, `terms()`: those of a regression.
#' * `model.frame()`: the analysed rows and columns. `na.action()`: the rows left out.
#'   `weights()`: 1 for each analysed row.
#' @family reading a fit
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' confint(fit)
#' head(residuals(fit, response = "ohi"))
#' @name fit_methods
NULL

#' @rdname fit_methods
#' @export
as.matrix.throughline_fit <- function(x, ..., pars = NULL) {
  x <- open_fit(x)
  draws <- posterior::as_draws(x)
  names <- posterior::variables(draws)
  draws <- matrix(as.double(draws), nrow(x$means), dimnames = list(NULL, names))
  if (is.null(pars)) draws else draws[, vapply(pars, check_choice, "", "pars", names), drop = FALSE]
}

#' @rdname fit_methods
#' @export
# nolint next: object_name_linter.
as.data.frame.throughline_fit <- function(x, row.names = NULL, optional = FALSE, ..., pars = NULL) {
  as.data.frame(as.matrix(x, pars = pars))
}

#' @importFrom rstantools posterior_interval
#' @export
rstantools::posterior_interval

#' @rdname fit_methods
#' @export
posterior_interval.throughline_fit <- function(object, prob = 0.9, ..., pars = NULL) {
  check_dots_empty(...)
  check_prob(prob)
  limits_matrix(as.matrix(object, pars = pars), prob, "%g%%")
}

#' @rdname fit_methods
#' @importFrom stats confint
#' @export
confint.throughline_fit <- function(object, parm = NULL, level = 0.95, ..., response = NULL) {
  check_dots_empty(...)
  check_prob(level, "level")
  draws <- as.matrix(object)
  if (!is.character(parm) || !all(parm %in% colnames(draws))) {
    terms <- names(stats::coef(object, response = response))
    chosen <- if (is.numeric(parm)) terms[parm] else parm %||% terms
    chosen <- vapply(chosen, check_choice, "", "parm", terms, USE.NAMES = FALSE)
    draws <- draws[, paste0(resolve_response(object, response), ":", chosen), drop = FALSE]
    colnames(draws) <- parm <- chosen
  }
  limits_matrix(draws[, parm, drop = FALSE], level, "%g %%")
}

limits_matrix <- function(draws, prob, heading) {
  limits <- as.matrix(summarise_columns(draws, 1, prob)[c("lower", "upper")])
  dimnames(limits) <- list(colnames(draws), sprintf(heading, 50 + c(-50, 50) * prob))
  limits
}

#' @rdname fit_methods
#' @export
fitted.throughline_fit <- function(object, ..., response = NULL) {
  check_dots_empty(...)
  object <- open_fit(object)
  average_by_row(object, row_means, resolve_response(object, response))
}

#' @rdname fit_methods
#' @export
residuals.throughline_fit <- function(object, ..., response = NULL) {
  check_dots_empty(...)
  object <- open_fit(object)
  response <- resolve_response(object, response)
  if (is_survival(object$sample$data[[response]])) {
    stop_throughline(c(
      "A censored time has no residual.",
      i = "Use {.fn loo} to find the rows that the model predicts worst."
    ))
  }
  average_by_row(object, observed_values, response) - average_by_row(object, row_means, response)
}

average_by_row <- function(fit, of_one, response) {
  each <- lapply(completed_fits(fit), function(single) of_one(single, response))
  stats::setNames(Reduce(`+`, each) / length(each), fit$sample$rows)
}

# In blocks of rows, since all draws of all rows may not fit in memory.
row_means <- function(fit, response) {
  draws <- all_draws(fit)
  rows <- seq_len(nobs(fit))
  blocks <- split(rows, (rows - 1) %/% ceiling(4e6 / length(draws)))
  unlist(use.names = FALSE, lapply(blocks, function(block) {
    colMeans(pointwise(fit, "mean", response, subset_rows(fit$sample$data, block), draws))
  }))
}

#' @rdname fit_methods
#' @importFrom stats sigma
#' @export
sigma.throughline_fit <- function(object, ..., response = NULL) {
  check_dots_empty(...)
  model <- regression_of(object, response, "single residual SD")
  if (model$family$name != "gaussian" || isTRUE(model$family$by_arm)) {
    stop_throughline(c(
      "The model of {.var {model$response}} has no single residual SD.",
      i = "{.fn summary} shows its parameters."
    ))
  }
  mean(parameter_draws(object)[, paste0(model$response, ":sigma")])
}

#' @rdname fit_methods
#' @export
formula.throughline_fit <- function(x, ..., response = NULL) {
  regression_of(x, response, "formula")$formula
}

#' @rdname fit_methods
#' @export
terms.throughline_fit <- function(x, ..., response = NULL) {
  stats::terms(stats::formula(x, response = response))
}

# `wanted` is what forests lack.
regression_of <- function(fit, response, wanted) {
  fit <- open_fit(fit)
  if (!fitted_by(fit, "throughline_regression")) {
    stop_throughline(c("Forests have no {wanted}.", i = "{.fn summary} describes the models."))
  }
  any_completed(fit)$models[[resolve_response(fit, response)]]
}

#' @rdname fit_methods
#' @importFrom stats model.frame
#' @export
model.frame.throughline_fit <- function(formula, ...) {
  formula <- open_fit(formula)
  if (n_completed(formula) > 1) {
    stop_throughline(c(
      "Each imputation has data of its own.",
      i = "Take one, as in {.code model.frame(fit$imputations[[1]])}."
    ), "throughline_error_pooled")
  }
  data <- formula$sample$data
  given <- new_frame(with_given_columns(data, column_forms(data)), nrow(data))
  structure(given, row.names = formula$sample$rows)
}

#' @rdname fit_methods
#' @importFrom stats na.action
#' @export
na.action.throughline_fit <- function(object, ...) {
  object <- open_fit(object)
  dropped <- setdiff(seq_len(object$sample$n_given), object$sample$rows)
  if (length(dropped) > 0) structure(dropped, names = dropped, class = "omit")
}

#' @rdname fit_methods
#' @importFrom stats weights
#' @export
weights.throughline_fit <- function(object, ...) {
  stats::setNames(rep(1, nobs(object)), object$sample$rows)
}

#' @importFrom stats case.names
#' @export
case.names.throughline_fit <- function(object, ...) {
  object <- open_fit(object)
  as.character(object$sample$rows)
}

#' @importFrom stats variable.names
#' @export
variable.names.throughline_fit <- function(object, ...) {
  names(stats::coef(object))
}

#' @export
labels.throughline_fit <- function(object, ...) {
  labels(stats::terms(object, ...))
}

#' @importFrom stats logLik
#' @export
logLik.throughline_fit <- function(object, ...) {
  stop_throughline(c(
    "A Bayesian fit has no maximised likelihood, deviance or residual degrees of freedom.",
    i = "Use {.fn loo} or {.fn waic} to compare models, or {.fn log_lik} for each row's draws."
  ))
}

#' @importFrom stats deviance
#' @export
deviance.throughline_fit <- logLik.throughline_fit

#' @importFrom stats df.residual
#' @export
df.residual.throughline_fit <- logLik.throughline_fit

#' @importFrom stats model.matrix
#' @export
model.matrix.throughline_fit <- function(object, ...) {
  stop_throughline(c(
    "A fit keeps no model matrix.",
    i = "Use {.fn model.frame} for its data, or {.fn posterior_epred} for predictions."
  ))
}

#' @importFrom stats getCall
#' @export
getCall.throughline_fit <- function(x, ...) {
  stop_throughline(c(
    "A fit keeps no call, so it cannot be updated.",
    i = "Call the function that fitted it again."
  ))
}
