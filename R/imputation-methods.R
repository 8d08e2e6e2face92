# What reads a pooled fit: each method pools the imputations' results, or says why it cannot.

# `name` is that of the user's function, or `NULL` if several share the refusal.
refuse_pooled <- function(fit, name, reason = "it reads a single data set") {
  if (inherits(fit, "throughline_pooled")) {
    stop_throughline(c(
      paste(if (is.null(name)) "This" else "{.fn {name}}", "cannot pool imputations: {reason}."),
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
  each <- lapply(fit$imputations, function(single) describe_methods(single))
  is_shared <- each[[1]] %in% Reduce(intersect, each)
  c(
    paste(
      "Missing values were imputed", length(fit$imputations), "times. Each completed data set was",
      "analysed as follows, and the posterior draws were pooled (Zhou and Reiter 2010)."
    ),
    ifelse(is_shared, each[[1]], sub("[.]$", " (in the first imputation).", each[[1]]))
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
    refuse_pooled(fit, "log_lik", "imputed values are not observations, so give `newdata`")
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
coef.throughline_pooled <- function(object, ...) {
  check_fit(object)
  colMeans(bind_shared_draws(object, function(single) t(stats::coef(single, ...))))
}

#' @export
vcov.throughline_pooled <- function(object, response = NULL, standardized = FALSE, ...) {
  check_fit(object)
  if (!fitted_by(object, "throughline_regression")) {
    stop_throughline("Forests have no coefficients.")
  }
  stats::cov(bind_shared_draws(object, reported_coefficients, response, standardized, ...))
}

#' @export
prior_summary.throughline_pooled <- function(object, ...) {
  check_fit(object)
  prior_summary(object$imputations[[1]], ...)
}

#' @export
predict.throughline_pooled <- function(object, newdata = NULL, ..., prob = 0.95) {
  check_fit(object)
  first <- stats::predict(object$imputations[[1]], newdata, ..., prob = prob)
  others <- lapply(object$imputations[-1], function(single) {
    suppressMessages(stats::predict(single, newdata, ..., prob = prob))
  })
  pool_limits(c(list(first), others), prob)
}

# Pools data frames of people's estimates and limits, whose draws were not kept. Each side of an
# interval grows by the variance between imputations, but a mixture's limit lies among theirs.
pool_limits <- function(frames, prob) {
  pooled <- frames[[1]]
  across <- function(column) do.call(cbind, lapply(frames, `[[`, column))
  for (name in grep("^(estimate|[A-Z]+)$", names(pooled), value = TRUE)) {
    each <- across(name)
    pooled[[name]] <- rowMeans(each)
    between <- rowSums((each - pooled[[name]])^2) / (length(frames) - 1) * (1 + 1 / length(frames))
    reach <- function(limit) {
      sqrt(rowMeans((across(limit) - each)^2) + stats::qnorm((1 + prob) / 2)^2 * between)
    }
    extreme <- function(pick, limit) do.call(pick, lapply(frames, `[[`, limit))
    limits <- if (name == "estimate") c("lower", "upper") else paste0(name, c(".l", ".u"))
    pooled[[limits[1]]] <- pmax(pooled[[name]] - reach(limits[1]), extreme(pmin, limits[1]))
    pooled[[limits[2]]] <- pmin(pooled[[name]] + reach(limits[2]), extreme(pmax, limits[2]))
    if (name == "estimate") {
      pooled$sd <- sqrt(rowMeans(across("sd")^2) + between)
    }
  }
  pooled
}

#' @export
plot_types.throughline_pooled <- function(fit) {
  is_regression <- fitted_by(fit, "throughline_regression")
  pooled <- c(NextMethod(), if (is_regression) regression_plot_types(fit))
  single <- setdiff(names(plot_types(fit$imputations[[1]])), names(pooled))
  refusals <- lapply(stats::setNames(nm = single), function(type) {
    function(fit, ...) refuse_pooled(fit, "plot", paste("its", type, "plot reads one data set"))
  })
  c(pooled, refusals)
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
  check_fit(fit)
  if (!fitted_by(fit, "throughline_regression")) {
    stop_throughline("NUTS does not sample forests.")
  }
  bind_draws(seq_along(fit$imputations), function(index) {
    table <- table_of(fit$imputations[[index]], ...)
    table$Chain <- table$Chain + (index - 1L) * max(table$Chain)
    table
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
