# The engine behind `bayes_med_ordered()` and `dag_bayes_logit()`: a chain of regressions, and one
# g-computation over it. Beside the fields of every fit, it keeps:
#
# models            one for each mediator and then the outcome's: see `R/regression-model.R`
# prior             from `priors()`, per SD of each variable if `standardize`
# cross_world       with two mediators, the first one's `correlation` across worlds in each draw,
#                   and whether it `matters` to any effect
# simulation_error  of the effects, over their posterior SDs; 0 if g-computation was exact

most_mediators <- 12
default_correlation <- c(0, 1)

# `formulas` is named by response, in causal order. `...` become fields of the fit.
fit_regressions <- function(class, sample, variables, contrast, formulas, family, prior, sampler,
                            cores, standardize = TRUE, doubts = NULL, survival = NULL, ...) {
  fit <- list(
    sample = sample, variables = variables, contrast = contrast, sampler = sampler,
    prior = prior, standardize = standardize
  )
  resolve_cores(cores)
  families <- Map(
    new_family, resolve_families(family, sample, names(formulas)), list(sample), names(formulas),
    list(survival)
  )
  if (has_random_slope(fit, families)) {
    families[[1]]$by_arm <- TRUE
  }
  fit$models <- Map(specify_model, formulas, families, list(fit))
  check_priors_used(prior, fit$models)
  parameters <- sum(vapply(fit$models, n_coefficients, 0) + 20)
  draws <- sampler$chains * sampler$draws
  check_memory(40 * parameters * draws, paste("Keeping", big_number(draws), "draws"))
  inform_aliased(fit)

  fit <- with_posterior(fit, cores)
  rlang::exec(
    new_fit, c(class, "throughline_regression"), !!!fit, ...,
    doubts = unique_doubts(c(sample$doubts, doubts, regression_doubts(fit))),
    outcome_scale = regression_outcome_scale(fit)
  )
}

unique_doubts <- function(doubts) {
  doubts[!duplicated(doubts)]
}

regression_sampler <- function(chains, iter, warmup, seed, prior_only) {
  check_count(chains, "chains", max = 1000)
  check_count(iter, "iter", min = 2)
  check_count(warmup %||% 0, "warmup", min = 0, max = iter - 1)
  check_flag(prior_only, "prior_only")
  warmup <- warmup %||% (iter %/% 2)
  list(
    chains = as.double(chains), draws = as.double(iter - warmup), warmup = as.double(warmup),
    seed = resolve_seed(seed), prior_only = prior_only
  )
}

# Gao and Albert's mixed model needs a Gaussian first mediator and an exposure with two values.
has_random_slope <- function(fit, families) {
  length(families) == 3 && families[[1]]$name == "gaussian" && is.null(fit$prior$correlation) &&
    !is.null(fit$sample$levels[[fit$variables$exposure]])
}

with_posterior <- function(fit, cores) {
  fit$models <- Map(sample_model, fit$models, seq_along(fit$models), list(fit), list(cores))
  fit$cross_world <- if (length(fit$models) == 3) {
    list(correlation = cross_world_correlation(fit), matters = cross_world_matters(fit$models))
  }
  with_means(fit, cores)
}

# The same analysis under another prior. It raises no doubts.
refit_regressions <- function(fit, prior) {
  check_regressions(fit)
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
  terms <- if (models[[3]]$family$name == "gaussian") uses[[3]] else list(unlist(uses[[3]]))
  names(models)[1] %in% unlist(uses[[2]]) && any(vapply(terms, holds_both, NA))
}

with_offsets <- function(design) {
  c(design$columns, design$offsets)
}

outcome_model <- function(fit) {
  fit$models[[length(fit$models)]]
}

regression_outcome_scale <- function(fit) {
  model <- outcome_model(fit)
  column <- fit$sample$data[[model$response]]
  is_coded <- is.factor(column) || family_traits(model)$values == "binary" ||
    identical(fit$sample$pairs[[model$response]], c(0, 1))
  if (model$family$name == "weibull") {
    survival_words(model$family)
  } else if (model$family$name == "ordinal" && is.factor(column)) {
    sprintf("mean level (1 to %d)", nlevels(column))
  } else if (is_coded) {
    "risk"
  } else {
    "mean"
  }
}

# `check_fit()`, and the parts that only this engine has.
check_regressions <- function(fit) {
  check_fit(fit)
  is_whole <- function(model) {
    ncol(model$draws) == nrow(fit$means) && nrow(model$draws) >= n_coefficients(model) &&
      length(model$design$columns) > 0 && is_number(model$centre) && is_number(model$scale) &&
      !is.null(family_traits(model))
  }
  intact <- tryCatch(
    identical(names(fit$models), c(fit$variables$mediators, fit$variables$outcome)) &&
      all(vapply(fit$models, is_whole, NA)) && rlang::is_bool(fit$standardize),
    error = isTRUE
  )
  if (!isTRUE(intact)) {
    stop_throughline(c(
      "This fit is damaged: its {.field models} field is missing or altered.",
      i = "Fit it again."
    ), "throughline_error_fit")
  }
}
