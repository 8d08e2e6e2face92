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
  # A Gaussian model's mean is its predictor.
  model$family <- list(name = "gaussian", by_arm = FALSE)
  model$draws <- cbind(c(coefficients, 1))
  model$scale * drop(pointwise_core(fit, model, "mean", data, 1))
}

#' @export
normal_scores.throughline_regression <- function(fit, mediator) {
  model <- fit$models[[mediator]]
  model$draws <- cbind(rowMeans(model$draws))
  scores <- drop(pointwise_core(fit, model, "score", fit$sample$data, 1))
  if (anyNA(scores)) {
    stop_throughline(c(
      "The counts of {.var {mediator}} are too large to list.", i = "Model its logarithm instead."
    ), "throughline_error_limit")
  }
  scores
}

# Least squares has added the regression of the score on the outcome's terms to their coefficients.
# That regression is carried through the worlds as if it were the outcome's model.
#' @export
confounding_slopes.throughline_regression <- function(fit, mediator, worlds) {
  model <- outcome_model(fit)
  model$design$offsets <- list()
  design <- replace(
    core_design(model, fit, fit$sample$data), "response", list(normal_scores(fit, mediator))
  )
  model$groups <- run_core("cross_products", list(design = design, groups = 0))
  root <- cross_product_root(model)
  model$draws[seq_len(n_coefficients(model)), ] <-
    qr.solve(root[, -ncol(root), drop = FALSE], root[, ncol(root)], tol = 0)
  model[c("centre", "scale")] <- list(0, 1)
  fit$models[[model$response]] <- model

  # In these the mediator has the parents that the outcome sees, and so a mean score of zero.
  references <- worlds
  place <- match(mediator, fit$variables$mediators) + 1
  substr(references, place, place) <- substr(worlds, 1, 1)
  if (n_mediators(fit) == 2 && place == 3) {
    substr(references, 4, 4) <- substr(worlds, 2, 2)
  }
  means <- potential_means(fit, union(worlds, references))$draws
  sd <- if (response_family(fit, mediator) == "gaussian") error_sd(fit, mediator) else 1
  (means[, references, drop = FALSE] - means[, worlds, drop = FALSE]) * mean(sd) / sd
}

#' @export
confounded_means.throughline_regression <- function(fit, mediator, worlds, draws, rho) {
  outcome <- outcome_model(fit)
  if (outcome$family$name == "hurdle") {
    stop_throughline(c(
      "The hurdle model of {.var {outcome$response}} has two errors, so no one correlation.",
      i = "Use {.code to = \"e_value\"}, or the negative binomial family."
    ), "throughline_error_argument")
  }
  is_binary <- family_traits(outcome)$values == "binary"
  sd <- error_sd(fit, outcome$response)[draws]
  loadings <- if (is_binary) tan(asin(rho)) else relative_loadings(fit, mediator, rho)
  lapply(loadings, function(loading) {
    confounding <- list(
      mediator = match(mediator, fit$variables$mediators) - 1, loadings = loading * sd,
      variance_ratio = is_binary * loading^2
    )
    setting_means(fit, worlds, draws = draws, confounding = confounding)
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
  coefficients <- coefficient_draws(fit, standardized = fit$standardize)
  list(
    means = fit$means[draws, , drop = FALSE],
    coefficients = coefficients[draws, is_causal, drop = FALSE]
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
