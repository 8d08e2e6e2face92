# G-computation for a chain of regressions: sets the problem out for the core.

# Evaluations of the outcome's mean for each of a fit's draws: a few milliseconds' worth. Draws from
# the prior get a twentieth, as their spread hides far more error.
gformula_budget <- 1e6

# Returns the `draws` x `worlds` of the mean outcome among `rows`, and their simulation `error`.
#
# contrast     the exposures of the two arms
# at           the value of the mediator in worlds that fix it
# correlation  of the first mediator across worlds, for each of `draws`
# confounding  a `mediator`, counted from 0, and its error's `loadings` on the outcome in each draw
# draw_noise   the simulation error aimed at in each draw, as a share of the posterior SD
potential_means <- function(fit, worlds, rows = NULL, population = FALSE, at = NULL,
                            contrast = fit$contrast, draws = seq_len(ncol(fit$models[[1]]$draws)),
                            correlation = fit$cross_world$correlation[draws],
                            confounding = NULL, budget = gformula_budget, draw_noise = 0.033,
                            seed = fit$sampler$seed, cores = NULL) {
  data <- if (is.null(rows)) fit$sample$data else subset_rows(fit$sample$data, rows)
  fixed <- if (!is.null(at)) fixed_value(fit$models[[1]], fit$sample, at)
  sources <- lapply(fit$models, factor_sources, fit, data, contrast, at)
  people <- unlist(lapply(unlist(unname(sources), FALSE, FALSE), `[[`, "columns"), FALSE)
  people <- people[!duplicated(names(people))]
  outcome <- outcome_model(fit)
  models <- c(lapply(fit$models[fit$variables$mediators], scored_by_code), list(outcome))
  input <- list(
    equations = Map(core_equation, models, sources, list(names(people)), list(draws)),
    correlations = rep_len(if (isTRUE(fit$cross_world$matters)) correlation else 0, length(draws)),
    rows = nrow(data), people = as.list(people),
    worlds = lapply(worlds, core_world, length(fit$models) - 1, fixed), population = population,
    tolerance = 3e-5 * outcome_spread(outcome, fit$sample), confounding = confounding,
    draw_noise = draw_noise,
    budget = budget * ncol(outcome$draws) / length(draws) / if (fit$sampler$prior_only) 20 else 1
  )
  means <- run_core("potential_means", input, seed, cores, "Computing effects")
  means$draws <- outcome$centre + outcome$scale * means$draws
  if (family_traits(outcome)$values == "binary") {
    # Rounding and simulation can take an extreme risk just past its limits.
    means$draws[] <- pmin(pmax(means$draws, 1e-15), 1 - 1e-15)
  }
  colnames(means$draws) <- worlds
  means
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
  if (model$family$name == "ordinal") {
    model$family$scores <- seq_along(model$family$scores) - 1
  }
  model
}

# The size of a typical difference in the outcome, in the units of its model.
outcome_spread <- function(model, sample) {
  switch(model$family$name,
    gaussian = 1,
    weibull = if (model$family$measure == "survival") 0.5 else model$family$horizon / 2,
    ordinal = stats::sd(model$family$scores),
    stats::sd(response_codes(model, sample))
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
      bases <- mediator_bases(design, which, fit$models[[mediator]], fit$sample, at)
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
core_equation <- function(model, sources, people, draws) {
  design <- model$design
  locate <- function(source, centre, scale) {
    person <- if (!is.null(source$columns)) rep_len(match(names(source$columns), people) - 1, 2)
    c(source[names(source) != "columns"], list(person = person, centre = centre, scale = scale))
  }
  factors <- Map(locate, sources, factor_field(design, "centre"), factor_field(design, "scale"))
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

# `R/worlds.R` says how worlds are named. The core wants the arms in causal order.
core_world <- function(world, n_mediators, fixed) {
  digits <- as.integer(strsplit(gsub("~", "", chartr("@", "0", world)), "")[[1]])
  linked <- !endsWith(world, "~")
  if (n_mediators == 2) {
    has_twin <- digits[2] != digits[4] || !linked
    list(arms = digits[c(4, 3, 1)], twin = if (has_twin) digits[2], linked = linked)
  } else {
    list(arms = c(digits[-1], digits[1]), fixed = if (endsWith(world, "@")) fixed, linked = linked)
  }
}

#' @export
group_means.throughline_regression <- function(fit, groups, worlds, population = FALSE, at = NULL,
                                               ...) {
  check_regressions(fit)
  # Each group gets its share of what the fit itself could spend on as many worlds.
  share <- min(1, length(worlds) / ncol(fit$means)) / nrow(fit$sample$data)
  Map(function(rows, index) {
    budget <- gformula_budget * max(share * length(rows), 0.01)
    seed <- as.double(fit$sampler$seed) + index
    means <- potential_means(fit, worlds, rows, population, at, budget = budget, seed = seed)
    warn_of_doubts(unlist(simulation_doubt(means$error)))
    means$draws
  }, groups, seq_along(groups))
}

# Draws x values: the mean outcome if everyone's exposure had each value.
exposure_means <- function(fit, values, draws = seq_len(nrow(fit$means))) {
  check_regressions(fit)
  means <- vapply(values, function(value) {
    arm <- if (isTRUE(value == fit$contrast$exposed)) "1" else "0"
    world <- strrep(arm, world_digits(n_mediators(fit)))
    contrast <- new_contrast("values", "", c(value, value))
    drop(potential_means(fit, world, contrast = contrast, draws = draws)$draws)
  }, numeric(length(draws)), USE.NAMES = FALSE)
  matrix(means, length(draws))
}
