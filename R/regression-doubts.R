# What can be wrong with a chain of regressions.

regression_doubts <- function(fit) {
  if (fit$sampler$prior_only) {
    return(NULL)
  }
  checks <- list(
    aliased_doubt, separation_doubt, divergence_doubt, determined_doubt, domain_doubt,
    small_groups_doubt
  )
  by_model <- lapply(unname(fit$models), \(model) lapply(checks, \(check) check(model, fit)))
  unlist(c(
    by_model, small_cell_doubt(fit), list(regression_overlap_doubts(fit)), explosion_doubt(fit),
    simulation_doubt(fit$simulation_error)
  ))
}

aliased_terms <- function(model, fit, causal) {
  names(Filter(function(uses) any(uses %in% cause_names(fit$variables)) == causal, model$aliased))
}

inform_aliased <- function(fit) {
  terms <- unique(unlist(lapply(fit$models, aliased_terms, fit, causal = FALSE)))
  # A constant covariate has been named already.
  is_constant <- vapply(terms, \(term) length(unique(fit$sample$data[[term]])) == 1, NA)
  terms <- terms[!is_constant]
  if (length(terms) > 0) {
    inform_throughline(
      "Left out {.var {terms}}, which the other covariates determine. No effect changes.",
      "throughline_message_aliased"
    )
  }
}

aliased_doubt <- function(model, fit) {
  terms <- aliased_terms(model, fit, causal = TRUE)
  if (length(terms) > 0) {
    doubt("aliased", c(
      "The data cannot tell {.var {terms}} from the other terms for {.var {model$response}},",
      "as when a combination of values never occurs. The effects take {cli::qty(terms)}{?it/them}",
      "to be zero."
    ))
  }
}

separation_doubt <- function(model, fit) {
  drift <- abs(model$drift[coefficient_rows(model)] %||% 0)
  if (max(drift) > 0.02) {
    terms <- rownames(coefficient_units(model, TRUE)$map)[drift > 0.2 * max(drift)]
    is_intercept <- endsWith(terms, "(Intercept)")
    terms <- terms[!is_intercept | all(is_intercept)]
    doubt("separation", c(
      "{.var {model$response}} is predicted perfectly in some rows (separation), so only the prior",
      "limits the {cli::qty(terms)}coefficient{?s} of {.var {terms}}. Merge sparse categories, or",
      "report how the effects change with the prior."
    ))
  }
}

divergence_doubt <- function(model, fit) {
  count <- sum(model$transitions$divergent__)
  if (count > 0) {
    doubt("divergence", c(
      "{count} of {big_number(ncol(model$draws))} draws for {.var {model$response}} ended in a",
      "divergence, so part of its posterior may be missed. Raise `warmup`, tighten the priors or",
      "simplify that model."
    ))
  }
}

determined_doubt <- function(model, fit) {
  if (!model$response %in% fit$variables$mediators || !is_gaussian(model)) {
    return(NULL)
  }
  rows <- vapply(model$groups, `[`, 0, 1)
  left <- sum(rows * model$least_squares$sd^2) / max(sum(rows) - length(coefficient_rows(model)), 1)
  if (left < least_own_variation) {
    determined_words(model$response, unique(unlist(column_uses(model$design))), left)
  }
}

# Normal errors can take a mediator anywhere, but a term such as its log cannot follow it there.
domain_doubt <- function(model, fit) {
  pieces <- Filter(function(piece) is.call(piece$expression), model$design$pieces)
  lapply(unname(pieces), function(piece) {
    mediator <- fit$models[[piece$uses[1]]]
    if (is.null(mediator) || !is_gaussian(mediator) || is_adaptive(fit)) {
      return(NULL)
    }
    limits <- range(mediator_grid(mediator, piece, fit$sample)$points)
    outside <- stats::pnorm(limits[1]) + stats::pnorm(-limits[2])
    is_plain <- length(mediator$design$offsets) == 0 && is.null(fit$sample$levels[[piece$uses]])
    if (is_plain && outside > 0.02) {
      doubt("domain", c(
        "The Gaussian model puts about {round(100 * outside)}% of {.var {piece$uses}} beyond its",
        "observed range, where {.code {piece$label}} breaks down and is held at a nearby value.",
        "Use the transformed variable as the mediator, or another family."
      ))
    }
  })
}

small_cell_doubt <- function(fit) {
  exposure <- fit$variables$exposure
  uses <- unlist(lapply(fit$models, \(model) c(column_uses(model$design), model$aliased)), FALSE)
  lapply(fit$variables$mediators, function(mediator) {
    interacts <- any(vapply(uses, function(names) all(c(exposure, mediator) %in% names), NA))
    if (interacts) thin_cell_doubt(fit, mediator)
  })
}

# A log link turns the long tail of a mediator into a huge mean, or an infinite one.
explosion_doubt <- function(fit) {
  model <- outcome_model(fit)
  is_count <- family_traits(model)$values == "counts"
  largest <- if (is_count) max(response_codes(model, fit$sample)) else Inf
  if (isTRUE(any(colMeans(fit$means > largest) > 0.005))) {
    list(doubt("explosion", c(
      "In some draws the mean of {.var {model$response}} exceeds its largest observed value,",
      "because its log link magnifies a mediator's tail. The effects are not reliable: let the",
      "mediator enter by a slower term, such as {.code log(m + 1)}."
    )))
  }
}

# A regression lets an effect vary with a covariate only through its terms, and without one the
# narrow interval of a difference is an assumption, not a finding.
#' @export
moderation_doubts.throughline_regression <- function(fit, name) {
  moderates <- function(model) {
    any(holds_any(model$design, name) & holds_any(model$design, cause_names(fit$variables)))
  }
  # Each imputation chooses its own terms.
  models <- unlist(lapply(completed_fits(fit), `[[`, "models"), recursive = FALSE)
  if (!any(vapply(models, moderates, NA))) {
    doubt("moderation", c(
      "No model has an interaction of {.var {name}} with the exposure or a mediator,",
      if (length(adapting_models(any_completed(fit))) > 0) "as the data did not ask for one,",
      "so these differences cannot show whether it moderates the effects.",
      "Add one in {.arg formulas}."
    ))
  }
}
