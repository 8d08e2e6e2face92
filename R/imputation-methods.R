# What reads a pooled fit: each method pools the imputations' results, or says why it cannot.

refuse_pooled <- function(fit, name, reason = "it reads one fitted model") {
  if (inherits(fit, "throughline_pooled")) {
    stop_throughline(c(
      "{.fn {name}} cannot pool imputations, because {reason}.",
      i = "Use it on single imputations, such as {.code fit$imputations[[1]]}, and compare a few."
    ), "throughline_error_pooled")
  }
}

#' @export
describe_model.throughline_pooled <- function(fit) {
  lines <- describe_model(fit$imputations[[1]])
  c(paste0(lines[1], ", pooled over ", length(fit$imputations), " imputations"), lines[-1])
}

#' @export
describe_methods.throughline_pooled <- function(fit) {
  c(
    paste(
      "Missing values were imputed", length(fit$imputations), "times. Each completed data set was",
      "analysed as follows, and the posterior draws were pooled (Zhou and Reiter 2010)."
    ),
    describe_methods(fit$imputations[[1]])
  )
}

#' @export
summary_sections.throughline_pooled <- function(fit, prob) {
  share <- missing_information(fit)
  parameters <- parameter_draws(fit)
  c(NextMethod(), list(
    "Share of each effect's variance that lies between imputations" =
      data.frame(effect = names(share), share = round(pmin(unname(share), 1), 2)),
    "Parameters" =
      cbind(parameter = colnames(parameters), summarise_for_fit(fit, parameters, prob)[-5])
  ))
}

# A term that is aliased in some imputations has no pooled draws.
bind_shared_draws <- function(fit, draws_of, ...) {
  draws <- lapply(fit$imputations, draws_of, ...)
  shared <- Reduce(intersect, lapply(draws, colnames))
  bind_draws(draws, function(own) own[, shared, drop = FALSE])
}

#' @export
parameter_draws.throughline_pooled <- function(fit) {
  bind_shared_draws(fit, function(single) parameter_draws(single))
}

#' @export
model_inputs.throughline_pooled <- function(fit, response) {
  model_inputs(fit$imputations[[1]], response)
}

#' @export
pointwise.throughline_pooled <- function(fit, quantity, response, data, draws, seed = 0) {
  analysed <- identical(data, fit$sample$data)
  if (analysed && quantity == "log_lik") {
    refuse_pooled(fit, "log_lik", "imputed values are not observations; it can for `newdata`")
  }
  each <- nrow(fit$imputations[[1]]$means)
  imputation <- (draws - 1) %/% each + 1
  bind_draws(unique(imputation), function(index) {
    single <- fit$imputations[[index]]
    own <- (draws[imputation == index] - 1) %% each + 1
    people <- if (analysed) single$sample$data else data
    pointwise(single, quantity, response, people, own, as.double(seed) + index)
  })
}

#' @export
loo.throughline_pooled <- function(x, ...) {
  refuse_pooled(x, "loo", "imputed values are not observations")
}

#' @exportS3Method bayesplot::pp_check
pp_check.throughline_pooled <- function(object, ...) {
  refuse_pooled(object, "pp_check", "each has data of its own to compare with")
}
