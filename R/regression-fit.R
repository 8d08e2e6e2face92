# The engine behind `bayes_med_ordered()` and `dag_bayes_logit()`: a chain of regressions, and one
# g-computation over it. Beside the fields of every fit, it keeps:
#
# models            one for each mediator and then the outcome's: see `R/regression-model.R`
# model             "adaptive" or "linear"
# prior             from `priors()`, per SD of each variable if `standardize`
# cross_world       with two mediators, the first one's `correlation` across worlds in each draw,
#                   and whether it `matters` to any effect
# simulation_error  of the effects, over their posterior SDs; 0 if g-computation was exact

# `formulas` is named by response, in causal order; those in `written` owe nothing to the default.
# `...` become fields of the fit.
fit_regressions <- function(class, sample, variables, contrast, formulas, family, prior, sampler,
                            cores, model, written, standardize = TRUE, doubts = NULL,
                            survival = NULL, ...) {
  fit <- list(
    sample = sample, variables = variables, contrast = contrast, sampler = sampler,
    model = model, prior = prior, standardize = standardize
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
  for (response in if (is_adaptive(fit)) setdiff(names(formulas), written)) {
    fit$models[[response]]$adapts <- TRUE
    fit$models[[response]]$shows_interactions <- class == "throughline_ordered"
  }
  lapply(fit$models, check_group_sizes, nrow(sample$data))
  check_priors_used(prior, fit$models)
  parameters <- sum(vapply(fit$models, n_coefficients, 0) + 20)
  draws <- sampler$chains * sampler$draws
  check_memory(40 * parameters * draws, paste("Keeping", big_number(draws), "draws"))
  inform_aliased(fit)

  fit <- with_posterior(fit, cores)
  doubts <- c(sample$doubts, doubts, regression_doubts(fit), misfit_doubt(fit, cores))
  rlang::exec(
    new_fit, c(class, "throughline_regression"), !!!fit, ...,
    doubts = doubts[!duplicated(doubts)], outcome_scale = regression_outcome_scale(fit)
  )
}

# The published analyses have their sources' own terms, and the prior alone has no data to bend to.
resolve_model <- function(model, prior, prior_only) {
  implied <- c(
    if (identical(prior, "published")) "prior = \"published\"",
    if (isTRUE(prior_only)) "prior_only = TRUE"
  )
  if (length(implied) > 0 && identical(model, "adaptive")) {
    stop_usage("{.code {implied[1]}} is for the plain regressions, so leave {.arg model} out.")
  }
  model <- check_choice(model, "model", c("adaptive", "linear"))
  if (length(implied) > 0) "linear" else model
}

# The responses of the user's formulas that have no dot.
written_responses <- function(formulas) {
  names(Filter(function(formula) !"." %in% free_variables(formula[[3]]), as_formula_list(formulas)))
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
