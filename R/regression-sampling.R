# Sets the regressions of a chain out for the core, which fits them in one task.

# `frame` is the fit so far.
sample_models <- function(models, frame, cores) {
  input <- list(nodes = lapply(unname(models), core_specification, frame), sampler = frame$sampler)
  posteriors <- run_core("fit_chain", input, frame$sampler$seed, cores, "Sampling")
  Map(function(model, posterior) {
    if (!all(is.finite(posterior$draws))) {
      stop_core_failure("numerical", paste("some draws for", model$response, "are not finite"))
    }
    c(model[!names(model) %in% names(posterior)], Filter(Negate(is.null), posterior))
  }, models, posteriors)
}

core_specification <- function(model, frame) {
  has_data <- !frame$sampler$prior_only
  is_calibrated <- is_adaptive(frame) && has_data
  # A Gaussian model's own posterior needs only its cross products.
  groups <- if (is_gaussian(model) && n_added(model$design) == 0) {
    lapply(model$groups, function(group) list(cross_products = has_data * group))
  }
  design <- if (is_calibrated || (has_data && !is_gaussian(model))) {
    core_design(model, frame, frame$sample$data)
  } else {
    list(rows = 0, factors = list(), columns = zero_based(model$design$columns))
  }
  list(
    design = design, family = model$family, prior = core_prior(model, frame), groups = groups,
    start = model$shrunk$start %||% plain_start(model),
    calibration = if (is_calibrated) core_calibration(model, frame$variables)
  )
}

core_calibration <- function(model, variables) {
  list(
    exposure = columns_of(model$design, variables$exposure) - 1,
    causes = columns_of(model$design, cause_names(variables)) - 1,
    is_mediator = model$response %in% variables$mediators
  )
}
