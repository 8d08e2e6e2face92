# Whether a formula that the user wrote misses something that matters.

# A move of this many posterior SDs takes a 95% interval's coverage down to 92%.
largest_misfit <- 0.5

misfit_doubt <- function(fit, cores) {
  is_written <- !vapply(fit$models, function(model) isTRUE(model$adapts), NA)
  is_limited <- is_written | vapply(fit$models, lacks_interaction, NA, fit$variables)
  if (!is_adaptive(fit) || !any(is_limited)) {
    return(NULL)
  }
  wider <- lapply(fit$models[is_limited], function(model) {
    with_shrunk_terms(replace(model, "shows_interactions", FALSE), fit, cores)
  })
  missed <- Filter(length, lapply(wider, function(model) {
    setdiff(names(clear_terms(model)), names(clear_terms(fit$models[[model$response]])))
  }))
  if (length(missed) == 0) {
    return(NULL)
  }
  own <- path_draws(fit)
  fit$sampler[c("chains", "draws", "warmup")] <- list(1, 600, 200)
  fit$models[names(missed)] <- wider[names(missed)]
  other <- path_draws(with_draws(fit, cores))
  estimates <- cbind(colMeans(own), colMeans(other))
  sd <- apply(own, 2, stats::sd)
  moves <- abs(estimates[, 2] - estimates[, 1]) / sd
  worst <- which.max(replace(moves, sd == 0, 0))
  if (isTRUE(moves[worst] > largest_misfit)) {
    terms <- vapply(missed, function(own) and_list(utils::head(own, 3)), "")
    figures <- format_figures(estimates[worst, ], sd[worst])
    doubt("misfit", c(
      "The data ask for {paste(terms, 'in the model of', names(missed))}, which would move",
      "{colnames(own)[worst]} from {figures[1]} to {figures[2]}.",
      if (all(is_written[names(missed)])) {
        "Add that to the formula, or put a {.code .} in it to let the model bend."
      } else {
        "Add that to the formula."
      }
    ))
  }
}

# Whether the user took a product of the exposure and a mediator out of the default terms.
lacks_interaction <- function(model, variables) {
  if (!isTRUE(model$shows_interactions)) {
    return(FALSE)
  }
  uses <- c(column_uses(plain_design(model$design)), model$aliased)
  with_exposure <- unlist(Filter(function(names) variables$exposure %in% names, uses))
  !all(intersect(variables$mediators, unlist(uses)) %in% with_exposure)
}
