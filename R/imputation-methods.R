# What reads a pooled fit: each method pools the results of the completed fits.

#' @export
describe_model.throughline_pooled <- function(fit) {
  lines <- pool_sentences(fit, function(single) describe_model(single))
  c(paste0(lines[1], ", pooled over ", n_completed(fit), " imputations"), lines[-1])
}

#' @export
describe_methods.throughline_pooled <- function(fit) {
  c(
    paste(
      "Missing values were imputed", n_completed(fit), "times. Each completed data set was",
      "analysed as follows, and the posterior draws were pooled (Zhou and Reiter 2010)."
    ),
    if (isTRUE(fit[["is_widened"]])) {
      "The spread between imputations was widened to give the variance of Rubin's rules."
    },
    pool_sentences(fit, function(single) describe_methods(single))
  )
}

#' @export
summary_sections.throughline_pooled <- function(fit, prob) {
  share <- missing_information(fit)
  parameters <- parameter_draws(fit)
  people <- if (fitted_by(fit, "throughline_hmbart")) spread_sections(fit, prob)
  sections <- c(NextMethod(), people, list(
    "Share of each effect's variance that lies between imputations" =
      data.frame(effect = names(share), share = round(pmin(unname(share), 1), 2)),
    "Parameters" = if (length(parameters) > 0) {
      figures <- summarise_for_fit(fit, parameters, prob)
      cbind(term = colnames(parameters), figures[c("estimate", "lower", "upper", "rhat", "ess")])
    }
  ))
  Filter(Negate(is.null), sections)
}

#' @export
parameter_draws.throughline_pooled <- function(fit) {
  pool_draws(fit, function(single) parameter_draws(single))
}

#' @export
model_inputs.throughline_pooled <- function(fit, response) {
  model_inputs(any_completed(fit), response)
}

#' @export
pointwise.throughline_pooled <- function(fit, quantity, response, data, draws, seed = 0) {
  in_each_draw(fit, draws, seed, function(single, draws, seed) {
    pointwise(single, quantity, response, data, draws, seed)
  })
}

#' @export
observed_values.throughline_pooled <- function(fit, response) {
  observed_values(any_completed(fit), response)
}

#' @export
coef.throughline_pooled <- function(object, ...) {
  object <- open_fit(object)
  colMeans(stack_draws(lapply(completed_fits(object), \(single) t(stats::coef(single, ...)))))
}

#' @export
vcov.throughline_pooled <- function(object, response = NULL, standardized = FALSE, ...) {
  object <- open_fit(object)
  if (!fitted_by(object, "throughline_regression")) {
    stop_throughline("Forests have no coefficients.")
  }
  stats::cov(pool_draws(object, \(one) reported_coefficients(one, response, standardized, ...)))
}

#' @export
prior_summary.throughline_pooled <- function(object, ...) {
  object <- open_fit(object)
  prior_summary(any_completed(object), ...)
}

#' @export
plot_types.throughline_pooled <- function(fit) {
  plot_types(any_completed(fit))
}

#' @exportS3Method bayesplot::nuts_params
nuts_params.throughline_pooled <- function(object, ...) {
  bind_chains(object, bayesplot::nuts_params, ...)
}

#' @exportS3Method bayesplot::log_posterior
log_posterior.throughline_pooled <- function(object, ...) {
  bind_chains(object, bayesplot::log_posterior, ...)
}

# Binds bayesplot's long tables, with the chains numbered as in the pooled draws.
bind_chains <- function(fit, table_of, ...) {
  fit <- open_fit(fit)
  if (!fitted_by(fit, "throughline_regression")) {
    stop_throughline("NUTS does not sample forests.")
  }
  stack_draws(lapply(seq_along(fit$imputations), function(index) {
    table <- table_of(fit$imputations[[index]], ...)
    table$Chain <- table$Chain + (index - 1L) * max(table$Chain)
    table
  }))
}
