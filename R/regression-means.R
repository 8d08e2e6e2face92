# A chain of regressions, set out for the g-computation.

#' @export
check_models.throughline_regression <- function(fit) {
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
    stop_damaged("models")
  }
}

# The fit with its averages over the people and over their population. It may have no class yet.
with_means <- function(fit, cores) {
  means <- potential_means(
    structure(fit, class = "throughline_regression"), stored_worlds(n_mediators(fit)),
    population = TRUE, cores = cores
  )
  fields <- c(draws = "means", population = "population_means", error = "simulation_error")
  replace(fit, fields, means[names(fields)])
}

#' @export
core_chain.throughline_regression <- function(fit, data, contrast, at) {
  exposure <- fit$variables$exposure
  data[[exposure]] <- data[[exposure]] %||% fit$sample$data[[exposure]][rep(1, nrow(data))]
  sources <- lapply(fit$models, factor_sources, fit, data, contrast, at)
  people <- unlist(lapply(unlist(unname(sources), FALSE, FALSE), `[[`, "columns"), FALSE)
  people <- people[!duplicated(names(people))]
  outcome <- outcome_model(fit)
  mediators <- lapply(fit$models[fit$variables$mediators], integrated_model, fit$variables)
  models <- c(lapply(mediators, scored_by_code), list(outcome))
  range <- outcome_range(outcome, fit$sample)
  list(
    kind = "linear", rows = nrow(data), people = as.list(people),
    equations = Map(core_equation, models, sources, list(names(people))),
    centre = outcome$centre, scale = outcome$scale, lowest = range[[1]], highest = range[[2]],
    tolerance = 3e-5 * range[["spread"]],
    fixed = if (!is.null(at)) fixed_value(fit$models[[1]], fit$sample, at),
    # This widens an interval by 0.5%, and spares a fit with curves most of its time.
    draw_noise = if (is_adaptive(fit)) 0.1,
    # The spread of draws from the prior hides far more error.
    budget = gformula_budget / if (fit$sampler$prior_only) 20 else 1
  )
}

regression_outcome_scale <- function(fit) {
  model <- outcome_model(fit)
  column <- fit$sample$data[[model$response]]
  is_coded <- is.factor(column) || family_traits(model)$values == "binary" ||
    identical(fit$sample$pairs[[model$response]], c(0, 1))
  if (is_survival(column)) {
    survival_words(model$family)
  } else if (is_ordinal(model) && is.factor(column)) {
    sprintf("mean level (1 to %d)", nlevels(column))
  } else if (is_coded) {
    "risk"
  } else {
    "mean"
  }
}

survival_words <- function(family) {
  words <- c(survival = "chance of survival to time", rmst = "restricted mean survival time to")
  paste(words[[family$measure]], format_in_units(family$horizon, family[["unit"]]))
}

# A value of a mediator, as its own model codes it.
fixed_value <- function(model, sample, at) {
  column <- sample$data[[model$response]][1]
  column[] <- at
  code <- response_codes(model, sample, column)
  check_possible(model, code, "`at`")
  (code - model$centre) / model$scale
}

# Later models read an ordinal mediator by its level number, so its mean must be of those.
scored_by_code <- function(model) {
  if (is_ordinal(model)) {
    model$family$scores <- seq_along(model$family$scores) - 1
  }
  model
}

# The limits of the outcome's mean and the size of a typical difference, in the units of its model.
outcome_range <- function(model, sample) {
  family <- model$family
  values <- family_traits(model)$values
  longest <- if (identical(family$measure, "rmst")) family$horizon else 1
  switch(values,
    numbers = c(-Inf, Inf, spread = 1),
    times = c(0, longest, spread = longest / 2),
    levels = c(range(family$scores), spread = stats::sd(family$scores)),
    binary = c(0, 1, spread = stats::sd(response_codes(model, sample))),
    counts = c(0, Inf, spread = stats::sd(response_codes(model, sample))),
    stop_unknown(values)
  )
}

# Where the core finds each factor: a mediator's basis, a constant in each arm, or the `columns` of
# the people's values in each arm, named so that the models can share them.
factor_sources <- function(model, fit, data, contrast, at) {
  design <- model$design
  exposure <- fit$variables$exposure
  in_arms <- function(rows, which) {
    lapply(exposure_arms(contrast, rows[[exposure]]), function(column) {
      factor_values(design, replace(rows, exposure, list(column)), which)
    })
  }
  sources <- vector("list", length(design$factors))
  pieces <- vapply(design$factors, `[[`, "", "piece")
  for (key in unique(pieces)) {
    which <- which(pieces == key)
    piece <- design$pieces[[key]]
    # The same text can be different functions in formulas that were written in different places.
    names <- paste(names(design$factors)[which], if (is.call(piece$expression)) rlang::hash(piece))
    mediator <- match(piece$uses[1], fit$variables$mediators)
    sources[which] <- if (!is.na(mediator)) {
      bases <- mediator_bases(model, which, fit$models[[mediator]], fit$sample, at)
      lapply(bases, c, mediator = mediator - 1)
    } else if (identical(piece$uses, exposure) && contrast$kind != "shift") {
      do.call(Map, c(list, in_arms(data[1, exposure, drop = FALSE], which)))
    } else if (exposure %in% piece$uses) {
      arms <- in_arms(data, which)
      Map(person_source, names, arms$reference, arms$exposed)
    } else {
      Map(person_source, names, factor_values(design, data, which))
    }
  }
  sources
}

person_source <- function(name, ...) {
  list(columns = stats::setNames(list(...), paste(seq_len(...length()), name)))
}

# An offset becomes a column of unscaled factors, whose coefficient is fixed.
core_equation <- function(model, sources, people) {
  design <- model$design
  locate <- function(source, centre, scale) {
    person <- if (!is.null(source$columns)) rep_len(match(names(source$columns), people) - 1, 2)
    c(source[names(source) != "columns"], list(person = person, centre = centre, scale = scale))
  }
  factors <- Map(locate, sources, factor_field(design, "centre"), factor_field(design, "scale"))
  draws <- seq_len(ncol(model$draws))
  parameters <- core_draws(model, draws)
  if (length(design$offsets) > 0) {
    design$offsets <- lapply(design$offsets, `+`, length(factors))
    factors <- c(factors, lapply(sources, locate, 0, 1))
    coefficients <- seq_len(n_coefficients(model))
    by_part <- split(coefficients, ceiling(coefficients / length(design$columns)))
    parts <- Map(function(rows, weight) {
      rbind(parameters[rows, , drop = FALSE], matrix(weight, length(design$offsets), length(draws)))
    }, by_part, c(1 / model$scale, 0)[seq_along(by_part)])
    parameters <- do.call(rbind, c(parts, list(parameters[-coefficients, , drop = FALSE])))
  }
  list(
    family = model$family, draws = parameters, factors = factors,
    columns = zero_based(with_offsets(design))
  )
}

# Draws x values: the mean outcome if everyone's exposure had each value.
exposure_means <- function(fit, values, draws, population) {
  totals <- total_worlds(colnames(fit$means))
  means <- vapply(values, function(value) {
    world <- totals[[1 + isTRUE(value == fit$contrast$exposed)]]
    contrast <- new_contrast("values", "", c(value, value))
    means <- potential_means(fit, world, NULL, population, contrast = contrast, draws = draws)
    drop(means$population %||% means$draws)
  }, numeric(length(draws)), USE.NAMES = FALSE)
  matrix(means, length(draws))
}
