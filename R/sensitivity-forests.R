# What `sensitivity()` needs of an `hmbart()` fit.

#' @export
response_family.throughline_hmbart <- function(fit, response) {
  if (fit$scales[[response_role(fit, response)]]$levels == 2) "probit" else "gaussian"
}

#' @export
error_sd.throughline_hmbart <- function(fit, response) {
  role <- response_role(fit, response)
  df <- fit$model[["df"]][[role]] %||% Inf
  sd <- fit$scales[[role]]$sd * (fit$model$sigma[[role]] %||% 1) / sqrt(1 - 2 / df)
  rep_len(sd, nrow(fit$means))
}

#' @export
linear_predictor.throughline_hmbart <- function(fit, response, data) {
  means <- pointwise(fit, "mean", response, data, evenly_spread(all_draws(fit), 100))
  # Risks come in single precision.
  is_probit <- response_family(fit, response) == "probit"
  colMeans(if (is_probit) stats::qnorm(pmin(pmax(means, 1e-7), 1 - 1e-7)) else means)
}

# Only a binary mediator's are asked for.
#' @export
normal_scores.throughline_hmbart <- function(fit, mediator) {
  data <- spread_rows(fit$sample$data, 3000)
  side <- 2 * as_codes(fit$sample, mediator, data[[mediator]]) - 1
  predictor <- linear_predictor(fit, mediator, data)
  side * stats::dnorm(predictor) / stats::pnorm(side * predictor)
}

#' @export
score_design.throughline_hmbart <- function(fit, mediator) {
  NULL
}

#' @export
predictor_scale.throughline_hmbart <- function(fit) {
  fit$scales$outcome$sd
}

#' @export
under_wider_prior.throughline_hmbart <- function(fit, width, population) {
  if (width == 1) {
    return(list(means = stored_means(fit, population)))
  }
  settings <- c(fit$sampler, fit[c("cores", "tuning")], fit$model["method"])
  for (role in c("mediator", "outcome")) {
    settings$tuning[[role]]$k <- (fit$tuning[[role]][["k"]] %||% paper_tuning$k) / width
  }
  fit$model <- fit_model(code_people(fit, fit$sample$data), settings)
  means <- potential_means(fit, colnames(fit$means), population = population)
  list(means = means$population %||% means$draws)
}
