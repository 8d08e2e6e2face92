# From a chain's specified models to their draws, and the means that follow from these.

with_posterior <- function(fit, cores) {
  adapting <- adapting_models(fit)
  fit$models[names(adapting)] <- lapply(adapting, with_shrunk_terms, fit, cores)
  with_draws(fit, cores)
}

with_draws <- function(fit, cores) {
  fit$models <- sample_models(fit$models, fit, cores)
  fit$cross_world <- if (length(fit$models) == 3) {
    list(correlation = cross_world_correlation(fit), matters = cross_world_matters(fit$models))
  }
  with_means(fit, cores)
}

# The same analysis under another prior. It raises no doubts.
refit_regressions <- function(fit, prior) {
  fit$prior <- prior
  fit["doubts"] <- list(NULL)
  with_posterior(fit, NULL)
}

cross_world_correlation <- function(fit) {
  first <- fit$models[[1]]
  if (isTRUE(first$family$by_arm)) {
    return(first$draws[n_coefficients(first) + 3, ])
  }
  limits <- range(fit$prior$correlation %||% default_correlation)
  limits[1] + diff(limits) * run_core("uniforms", list(count = ncol(first$draws)), fit$sampler$seed)
}

# The link counts only if the outcome's mean does not split into a part for each mediator.
cross_world_matters <- function(models) {
  uses <- lapply(models, \(model) column_uses(model$design, with_offsets(model$design)))
  holds_both <- function(names) all(names(models)[1:2] %in% names)
  terms <- if (is_gaussian(models[[3]])) uses[[3]] else list(unlist(uses[[3]]))
  names(models)[1] %in% unlist(uses[[2]]) && any(vapply(terms, holds_both, NA))
}
