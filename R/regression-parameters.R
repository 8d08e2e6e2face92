# The draws of a regression's parameters, in the user's units and under R's usual names.

# Draws x terms.
coefficient_draws <- function(fit, response = NULL, standardized = FALSE) {
  model <- fit$models[[resolve_response(fit, response)]]
  units <- coefficient_units(model, standardized)
  t(units$map %*% model$draws[coefficient_rows(model), , drop = FALSE] + units$shift)
}

# The coefficients, and then the family's own parameters. An ordinal model has cutpoints in place of
# an intercept, as in `MASS::polr()`.
model_parameters <- function(fit, response) {
  model <- fit$models[[response]]
  coefficients <- coefficient_draws(fit, response)
  scales <- t(model$draws[-seq_len(n_coefficients(model)), , drop = FALSE])
  if (is_ordinal(model)) {
    values <- levels(fit$sample$data[[response]]) %||% model$family$scores
    gaps <- cbind(-coefficients[, 1], scales)
    cutpoints <- gaps %*% upper.tri(diag(ncol(gaps)), diag = TRUE)
    colnames(cutpoints) <- paste(values[-length(values)], values[-1], sep = "|")
    return(cbind(coefficients[, -1, drop = FALSE], cutpoints))
  }
  colnames(scales) <- if (isTRUE(model$family$by_arm)) {
    c(
      "sigma_reference", "sigma_exposed", "cross_world_correlation", "sigma", "sd_intercept",
      "sd_slope", "intercept_slope_correlation"
    )
  } else {
    family_traits(model)$scale
  }
  in_units <- !endsWith(as.character(colnames(scales)), "correlation")
  scales[, in_units] <- scales[, in_units] * model$scale
  cbind(coefficients, scales)
}

#' @export
parameter_draws.throughline_regression <- function(fit) {
  by_model <- lapply(names(fit$models), function(response) {
    draws <- model_parameters(fit, response)
    if (response == names(fit$models)[1] && !isTRUE(fit$models[[1]]$family$by_arm)) {
      draws <- cbind(draws, cross_world_correlation = fit$cross_world$correlation)
    }
    colnames(draws) <- paste0(response, ":", colnames(draws))
    draws
  })
  do.call(cbind, by_model)
}

#' Coefficients of a regression fit
#'
#' @param object A fit of [bayes_med_ordered()] or [dag_bayes_logit()].
#' @param response The outcome, by default, or a mediator.
#' @param standardized Whether to give each coefficient per SD of the continuous variables, instead
#'   of in the data's units.
#' @param ... Not used.
#' @return `coef()` gives the posterior means, and `vcov()` the posterior covariance, under R's
#'   usual names. An ordinal model has no intercept: `summary()` shows its cutpoints. A hurdle has
#'   the coefficients of the log count, `count_`, and of the log odds of any count, `zero_`.
#' @family reading a fit
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' coef(fit)
#' coef(fit, response = "ohi")
#' @importFrom stats coef
#' @export
coef.throughline_regression <- function(object, response = NULL, standardized = FALSE, ...) {
  colMeans(reported_coefficients(object, response, standardized, ...))
}

#' @rdname coef.throughline_regression
#' @importFrom stats vcov
#' @export
vcov.throughline_regression <- function(object, response = NULL, standardized = FALSE, ...) {
  stats::cov(reported_coefficients(object, response, standardized, ...))
}

reported_coefficients <- function(fit, response, standardized, ...) {
  check_dots_empty(...)
  fit <- open_fit(fit)
  check_flag(standardized, "standardized")
  draws <- coefficient_draws(fit, response, standardized)
  model <- fit$models[[resolve_response(fit, response)]]
  if (is_ordinal(model)) draws[, -1, drop = FALSE] else draws
}
