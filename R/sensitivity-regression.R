# What `sensitivity()` needs of a chain of regressions.

#' @export
response_family.throughline_regression <- function(fit, response) {
  check_regressions(fit)
  fit$models[[response]]$family$name
}

# A count has no latent error, so it gets the SD of a log-normal variable with its mean and variance
# (Nakagawa and Schielzeth 2013).
#' @export
error_sd.throughline_regression <- function(fit, response) {
  model <- fit$models[[response]]
  scales <- model$draws[-seq_len(n_coefficients(model)), , drop = FALSE]
  mean_count <- function() mean(response_codes(model, fit$sample))
  sd <- switch(model$family$name,
    gaussian = model$scale * colMeans(utils::head(scales, 2)),
    logistic = ,
    ordinal = pi / sqrt(3),
    probit = 1,
    weibull = scales[1, ] * pi / sqrt(6),
    poisson = sqrt(log1p(1 / mean_count())),
    sqrt(log1p(1 / mean_count() + scales[1, ]))
  )
  rep_len(sd, ncol(model$draws))
}

#' @export
linear_predictor.throughline_regression <- function(fit, response, data) {
  model <- fit$models[[response]]
  coefficients <- rowMeans(model$draws)[seq_along(model$design$columns)]
  model[c("family", "draws")] <- list(list(name = "gaussian", by_arm = FALSE), cbind(c(coefficients, 1)))
  model$scale * drop(pointwise_core(fit, model, "mean", data, 1))
}

#' @export
confounded_means.throughline_regression <- function(fit, mediator, worlds, draws, loadings) {
  outcome <- outcome_model(fit)
  if (outcome$family$name == "hurdle") {
    stop_throughline(c(
      "The hurdle model of {.var {outcome$response}} has two errors, so no one correlation.",
      i = "Use {.code to = \"e_value\"}, or the negative binomial family."
    ), "throughline_error_argument")
  }
  lapply(loadings, function(loading) {
    confounding <- list(
      mediator = match(mediator, fit$variables$mediators) - 1, loadings = loading / outcome$scale
    )
    potential_means(
      fit, worlds,
      draws = draws, confounding = confounding, budget = gformula_budget / 8 / length(loadings)
    )$draws
  })
}

#' @export
under_wider_prior.throughline_regression <- function(fit, width) {
  check_regressions(fit)
  wider <- fit
  wider$prior$width <- width
  ratios <- slopes_log_prior(wider) - slopes_log_prior(fit)
  weights <- exp(ratios - max(ratios))
  weights <- weights / sum(weights)
  if (1 / sum(weights^2) >= length(weights) / 2) {
    draws <- findInterval(stats::ppoints(length(weights), 0.5), cumsum(weights)) + 1
  } else {
    fit <- refit_regressions(fit, wider$prior)
    draws <- seq_along(weights)
  }
  model <- outcome_model(fit)
  causes <- c(fit$variables$exposure, fit$variables$mediators)
  is_causal <- vapply(column_uses(model$design), function(names) any(names %in% causes), NA)
  list(
    means = fit$means[draws, , drop = FALSE],
    coefficients = coefficient_draws(fit, standardized = fit$standardize)[draws, is_causal, drop = FALSE]
  )
}

# For each draw, up to a constant.
slopes_log_prior <- function(fit) {
  Reduce(`+`, lapply(fit$models, function(model) {
    prior <- core_prior(model, fit)
    standard <- prior$map %*% model$draws[seq_len(n_coefficients(model)), , drop = FALSE]
    colSums(stats::dt(standard - prior$location, prior$df, log = TRUE))
  }))
}
