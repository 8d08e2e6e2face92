#' bayesplot's plots of the sampler
#'
#' bayesplot's `mcmc_*()` functions take a fit, through `as.array()`. Its `mcmc_nuts_*()` functions
#' take the results of `nuts_params()` and `log_posterior()`. Each model of a fit is sampled on its
#' own, and a Gaussian one by Gibbs sampling, which has no such diagnostics.
#'
#' @param object,x A fit.
#' @param pars The names to keep: by default, all.
#' @param response The outcome, by default, or a mediator.
#' @param ... Not used.
#' @return What the [bayesplot::nuts_params()] family gives for a Stan fit. `as.array()` gives the
#'   draws of [posterior::as_draws()] as iterations by chains by variables.
#' @family model checks
#' @examples
#' fit <- dag_bayes_logit(glow_simulated, "age -> { weight fracture }; weight -> fracture",
#'   exposure = "weight", outcome = "fracture", iter = 1000, seed = 1
#' )
#' bayesplot::mcmc_nuts_energy(bayesplot::nuts_params(fit))
#' bayesplot::mcmc_trace(fit, "TE")
#' @name sampler_plots
#' @exportS3Method bayesplot::nuts_params
nuts_params.throughline_fit <- function(object, pars = NULL, response = NULL, ...) {
  check_dots_empty(...)
  object <- open_fit(object)
  transitions <- nuts_transitions(object, response)
  available <- setdiff(names(transitions), "lp__")
  pars <- vapply(pars %||% available, check_choice, "", "pars", available, USE.NAMES = FALSE)
  data.frame(
    chain_positions(object),
    Parameter = rep(in_order(pars), each = nrow(transitions)),
    Value = as.double(unlist(transitions[pars], use.names = FALSE))
  )
}

#' @rdname sampler_plots
#' @exportS3Method bayesplot::log_posterior
log_posterior.throughline_fit <- function(object, response = NULL, ...) {
  check_dots_empty(...)
  object <- open_fit(object)
  data.frame(chain_positions(object), Value = nuts_transitions(object, response)$lp__)
}

#' @rdname sampler_plots
#' @exportS3Method bayesplot::rhat
rhat.throughline_fit <- function(object, pars = NULL, ...) {
  check_dots_empty(...)
  convergence_figure(object, pars, "rhat")
}

#' @rdname sampler_plots
#' @exportS3Method bayesplot::neff_ratio
neff_ratio.throughline_fit <- function(object, pars = NULL, ...) {
  check_dots_empty(...)
  convergence_figure(object, pars, "ess") / nrow(object$means)
}

#' @rdname sampler_plots
#' @export
as.array.throughline_fit <- function(x, ...) {
  unclass(model_draws(x))
}

convergence_figure <- function(fit, pars, figure) {
  draws <- if (is.null(pars)) model_draws(fit) else draws_of_parameters(fit, pars, "pars")
  stats::setNames(summarise_parameters(fit, draws)[[figure]], posterior::variables(draws))
}

# What NUTS reported of each draw, under Stan's names.
nuts_transitions <- function(fit, response) {
  if (!fitted_by(fit, "throughline_regression")) {
    stop_throughline("NUTS does not sample forests.")
  }
  response <- resolve_response(fit, response)
  list2DF(fit$models[[response]]$transitions %||% stop_throughline(
    "The model of {.var {response}} is Gaussian, so NUTS did not sample it."
  ))
}

chain_positions <- function(fit) {
  expand.grid(Iteration = seq_len(fit$sampler$draws), Chain = seq_len(fit$sampler$chains))[2:1]
}
