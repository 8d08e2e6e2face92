# A fit's draws in the formats of the posterior package.

# Each subclass gives a matrix of draws by its named parameters, chain after chain.
parameter_draws <- function(fit) {
  UseMethod("parameter_draws")
}

#' Posterior draws of a fit
#'
#' Every `as_draws_*()` function of the posterior package takes a fit. The draws are those of the
#' effects, as differences, and of the models' parameters. A coefficient is named
#' `response:term`, and is in the data's units.
#'
#' @param x A fit.
#' @param ... Not used.
#' @inheritParams mediation_effects
#' @return A [posterior::draws_array()].
#' @family model checks
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' posterior::summarise_draws(posterior::as_draws_df(fit))
#' @exportS3Method posterior::as_draws
as_draws.throughline_fit <- function(x, ..., population = NULL) {
  x <- open_fit(x)
  population <- resolve_population(x, population)
  effects <- effect_table(n_mediators(x), "all")
  means <- stored_means(x, population)
  differences <- means[, effects$to, drop = FALSE] - means[, effects$from, drop = FALSE]
  colnames(differences) <- x$effect_name %||% effects$effect
  draws <- cbind(differences, parameter_draws(x))
  shape <- c(x$sampler$draws, x$sampler$chains, ncol(draws))
  posterior::as_draws_array(array(draws, shape, list(NULL, NULL, make.unique(colnames(draws)))))
}
