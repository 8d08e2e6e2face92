# What `sensitivity()` needs of a chain of regressions.

#' @export
response_family.throughline_regression <- function(fit, response) {
  fit$models[[response]]$family$name
}

#' @export
error_sd.throughline_regression <- function(fit, response) {
  model <- fit$models[[response]]
  scales <- model$draws[-seq_len(n_coefficients(model)), , drop = FALSE]
  sd <- family_traits(model)$error_sd(scales, mean(response_codes(model, fit$sample)))
  rep_len(model$scale * sd, ncol(model$draws))
}

#' @export
linear_predictor.throughline_regression <- function(fit, response, data) {
  model <- fit$models[[response]]
  coefficients <- rowMeans(model$draws)[seq_along(model$design$columns)]
  # A Gaussian model's mean is its predictor.
  model$family <- list(name = "gaussian", by_arm = FALSE)
  model$draws <- cbind(c(coefficients, 1))
  model$scale * drop(pointwise_core(fit, model, "mean", data, 1))
}

#' @export
normal_scores.throughline_regression <- function(fit, mediator) {
  model <- integrated_model(fit$models[[mediator]], fit$variables)
  model$draws <- cbind(rowMeans(model$draws))
  scores <- drop(pointwise_core(fit, model, "score", fit$sample$data, 1))
  if (anyNA(scores)) {
    stop_throughline(c(
      "The counts of {.var {mediator}} are too large to list.", i = "Model its logarithm instead."
    ), "throughline_error_limit")
  }
  scores
}

#' @export
score_design.throughline_regression <- function(fit, mediator) {
  design <- core_design(outcome_model(fit), fit, fit$sample$data)
  c(design[c("rows", "factors", "columns")], list(response = normal_scores(fit, mediator)))
}

#' @export
predictor_scale.throughline_regression <- function(fit) {
  outcome_model(fit)$scale
}

#' @export
under_wider_prior.throughline_regression <- function(fit, width, population) {
  wider <- fit
  wider$prior$width <- width
  ratios <- slopes_log_prior(wider) - slopes_log_prior(fit)
  weights <- exp(ratios - max(ratios))
  weights <- weights / sum(weights)
  # Shrunk terms are chosen anew, since the width is that of their priors too.
  keeps_terms <- width == 1 || length(adapting_models(fit)) == 0
  if (keeps_terms && 1 / sum(weights^2) >= length(weights) / 2) {
    draws <- findInterval(stats::ppoints(length(weights), 0.5), cumsum(weights)) + 1
  } else {
    fit <- refit_regressions(fit, wider$prior)
    draws <- seq_along(weights)
  }
  is_causal <- holds_any(plain_design(outcome_model(fit)$design), cause_names(fit$variables))
  coefficients <- coefficient_draws(fit, standardized = fit$standardize)
  list(
    means = stored_means(fit, population)[draws, , drop = FALSE],
    coefficients = coefficients[draws, is_causal, drop = FALSE]
  )
}

# For each draw, up to a constant.
slopes_log_prior <- function(fit) {
  Reduce(`+`, lapply(fit$models, function(model) {
    prior <- core_prior(model, fit)
    draws <- model[["own_draws"]] %||% model$draws
    standard <- prior$map %*% draws[seq_len(n_coefficients(model)), , drop = FALSE]
    colSums(stats::dt(standard - prior$location, prior$df, log = TRUE))
  }))
}
