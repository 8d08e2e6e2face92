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
    by_model, small_cell_doubt(fit), arm_overlap_doubt(fit), explosion_doubt(fit),
    simulation_doubt(fit$simulation_error)
  ))
}

check_residual_variation <- function(model, has_variation) {
  if (!has_variation) {
    stop_input(c(
      "{.var {model$response}} is an exact function of its predictors, so it cannot be modelled.",
      i = "Leave out the columns that it was computed from or, if there are few rows, some terms."
    ))
  }
}

# A cause that has no column of its own left has no effect to estimate.
check_identified <- function(model, uses, dropped, causes, n_rows) {
  alone <- function(columns) unlist(Filter(function(names) length(names) == 1, columns))
  lost <- setdiff(intersect(alone(uses[dropped]), causes), alone(uses[-dropped]))
  if (length(lost) > 0) {
    stop_input(c(
      "{.var {lost[1]}} is an exact function of other predictors of {.var {model$response}}, so its
       effect cannot be told from theirs.",
      i = if (length(uses) >= n_rows) {
        "The model has {length(uses)} coefficients and only {n_rows} rows."
      } else {
        "Leave out any column that repeats it, or that it was computed from."
      }
    ))
  }
}

aliased_terms <- function(model, fit, causal) {
  causes <- c(fit$variables$exposure, fit$variables$mediators)
  names(Filter(function(uses) any(uses %in% causes) == causal, model$aliased))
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
  drift <- abs(model$drift %||% 0)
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
  if (!model$response %in% fit$variables$mediators || model$family$name != "gaussian") {
    return(NULL)
  }
  rows <- vapply(model$groups, `[`, 0, 1)
  left <- sum(rows * model$least_squares$sd^2) / max(sum(rows) - n_coefficients(model), 1)
  if (left < least_own_variation) {
    determined_words(model$response, unique(unlist(column_uses(model$design))), left)
  }
}

least_own_variation <- 0.02

determined_words <- function(mediator, causes, left) {
  doubt("determined", c(
    "{.var {mediator}} is almost determined by {.var {causes}}",
    "(R-squared {floor(1e3 * (1 - left)) / 1e3}), so the split of the effect between the paths",
    "rests on extrapolation."
  ))
}

# A Gaussian mediator can take any value, but a term such as its log cannot follow it there.
domain_doubt <- function(model, fit) {
  pieces <- Filter(function(piece) is.call(piece$expression), model$design$pieces)
  lapply(unname(pieces), function(piece) {
    mediator <- fit$models[[piece$uses[1]]]
    if (is.null(mediator) || mediator$family$name != "gaussian") {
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

fewest_in_cell <- 10

# The rows in each arm with each value of a discrete `column`; `NULL` if either is continuous.
arm_counts <- function(fit, name) {
  column <- fit$sample$data[[name]]
  values <- if (is.factor(column)) levels(column) else fit$sample$pairs[[name]]
  if (fit$contrast$kind != "levels" || is.null(values)) {
    return(NULL)
  }
  codes <- as_codes(fit$sample, name) + 1
  arms <- c(fit$contrast$reference, fit$contrast$exposed)
  exposure <- fit$sample$data[[fit$variables$exposure]]
  counts <- lapply(arms, function(arm) tabulate(codes[exposure == arm], length(values)))
  matrix(unlist(counts), length(values), dimnames = list(values, arms))
}

small_cell_doubt <- function(fit) {
  exposure <- fit$variables$exposure
  uses <- unlist(lapply(fit$models, \(model) c(column_uses(model$design), model$aliased)), FALSE)
  lapply(fit$variables$mediators, function(mediator) {
    interacts <- any(vapply(uses, function(names) all(c(exposure, mediator) %in% names), NA))
    if (interacts) thin_cell_doubt(fit, mediator)
  })
}

thin_cell_doubt <- function(fit, mediator) {
  counts <- arm_counts(fit, mediator)
  if (any(counts < fewest_in_cell)) {
    cell <- arrayInd(which.min(counts), dim(counts))
    doubt("small_cell", c(
      if (min(counts) == 0) "No row has" else "Only {min(counts)} row{?s} {?has/have}",
      "{fit$variables$exposure} =",
      "{colnames(counts)[cell[2]]} and {mediator} = {rownames(counts)[cell[1]]}, so their",
      "interaction, and the split of the effect between the paths, rest on little data."
    ))
  }
}

# Arms that the covariates nearly separate, or a category that lacks an arm beyond chance.
arm_overlap_doubt <- function(fit) {
  exposure <- fit$variables$exposure
  model <- fit$models[[1]]
  uses <- column_uses(model$design)
  is_covariate <- !vapply(uses, function(names) exposure %in% names, NA)
  own <- which(vapply(uses, identical, NA, exposure))
  if (length(own) == 1 && sum(is_covariate) > 1) {
    root <- cross_product_root(model)
    left <- sum(qr.resid(qr(root[, which(is_covariate)]), root[, own])^2) / sum(root[, own]^2)
    left <- left * (nrow(fit$sample$data) - 1) / max(nrow(fit$sample$data) - sum(is_covariate), 1)
    if (left < if (fit$contrast$kind == "levels") 0.4 else 0.05) {
      return(list(doubt("overlap", c(
        "The covariates explain {round(100 * (1 - left))}% of the variation in {.var {exposure}},",
        "so few comparable people differ in it and the effects rest on extrapolation."
      ))))
    }
  }
  lapply(fit$variables$covariates, function(covariate) {
    counts <- arm_counts(fit, covariate) %||% matrix(1)
    expected <- outer(rowSums(counts), colSums(counts)) / sum(counts)
    empty <- which(counts == 0 & expected >= fewest_in_cell, arr.ind = TRUE)
    if (nrow(empty) > 0) {
      doubt("overlap", c(
        "Nobody with {covariate} = {rownames(counts)[empty[1, 1]]} has {exposure} =",
        "{colnames(counts)[empty[1, 2]]}, so the effects for these people rest on extrapolation."
      ))
    }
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
