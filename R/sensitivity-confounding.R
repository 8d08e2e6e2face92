# Unmeasured confounding of a mediator and the outcome. The outcome's linear predictor is given a
# term `loading * score`, where the score is the mediator's error as a standard normal variable.

# Tipping points are sought between these.
tipping_grid <- c(-0.99, -9:9 / 10, 0.99)

vary_confounding <- function(fit, request, mediator = fit$variables$mediators, rho = -9:9 / 10) {
  if (n_mediators(fit) == 0) {
    stop_usage(c(
      "This fit has no mediator that could be confounded.",
      i = "For confounding of the exposure, use {.code to = \"e_value\"}."
    ))
  }
  check_column_names(mediator, "mediator")
  for (name in mediator) {
    check_choice(name, "mediator", fit$variables$mediators)
  }
  check_settings(rho, "rho", -0.99, 0.99)
  rho <- round(rho, 10)
  grid <- sort(unique(c(tipping_grid, rho)))
  parts <- lapply(unique(mediator), function(name) {
    draws <- confounded_effects(fit, name, grid, request)
    table <- settings_table(data.frame(mediator = name, rho = grid), draws, request)
    list(
      table = table[table$rho %in% rho, ], tipping = tipping_points(table, draws, request),
      yardstick = covariate_yardstick(fit, name)
    )
  })
  do.call(Map, c(function(...) rbind(..., make.row.names = FALSE), parts))
}

# Draws x effects for each `rho`.
confounded_effects <- function(fit, mediator, rho, request) {
  family <- response_family(any_completed(fit), fit$variables$outcome)
  if (length(regression_families[[family]]$parts) > 1) {
    stop_usage(c(
      "The {family} model of {.var {fit$variables$outcome}} has two errors, so no one correlation.",
      i = "Use {.code to = \"e_value\"}, or the negative binomial family."
    ))
  }
  worlds <- confounded_worlds(fit, rownames(request$weights), mediator)
  draws <- chosen_draws(fit, all = family == "gaussian")
  means <- pool_draws(fit, function(fit) {
    if (family == "gaussian") {
      means_by_slopes(fit, mediator, worlds, rho, request)
    } else {
      means_by_setting(fit, mediator, worlds, rho, request, draws)
    }
  })
  lapply(means, contrast_draws, request$weights, request$scale)
}

# The `paths` of the worlds in which the mediator arises from other parents than the outcome sees,
# and of their `references`, in which it has those parents and so a mean score of zero.
confounded_worlds <- function(fit, labels, mediator) {
  paths <- references <- find_worlds(n_mediators(fit), labels)$paths
  place <- match(mediator, fit$variables$mediators) + 1
  references[, place] <- paths[, 1]
  if (n_mediators(fit) == 2 && place == 3) {
    references[, 4] <- paths[, 2]
  }
  differs <- rowSums(paths != references) > 0
  list(paths = paths[differs, , drop = FALSE], references = references[differs, , drop = FALSE])
}

# One g-computation: the means in the worlds with the paths `plain`, and for each of the `loadings`
# in those with the paths `loaded`. The fit's own worlds come first, so that the population's draws
# line up with the fit's.
loaded_means <- function(fit, plain, loaded, loadings, request, means_of, ...) {
  setting <- c(rep(0, nrow(plain)), rep(seq_along(loadings), each = nrow(loaded)))
  paths <- do.call(rbind, c(list(plain), rep(list(loaded), length(loadings))))
  worlds <- new_worlds(paths, n_mediators(fit), loading = c(0, loadings)[setting + 1])
  means <- means_of(fit, worlds, population = request$population, ...)
  means <- means$population %||% means$draws
  lapply(c(0, seq_along(loadings)), function(index) means[, setting == index, drop = FALSE])
}

core_confounding <- function(fit, mediator, units, is_binary = FALSE) {
  list(
    mediator = match(mediator, fit$variables$mediators) - 1, is_binary = is_binary,
    units = units / predictor_scale(fit)
  )
}

# A Gaussian outcome's means are straight lines in the loading, so one loading gives them all.
means_by_slopes <- function(fit, mediator, worlds, rho, request) {
  scores <- score_design(fit, mediator)
  units <- error_sd(fit, fit$variables$outcome)
  if (!is.null(scores) && response_family(fit, mediator) == "gaussian") {
    # Those scores were standardised by the mean SD.
    units <- units * mean(error_sd(fit, mediator)) / error_sd(fit, mediator)
  }
  loaded <- unique(rbind(worlds$paths, worlds$references))
  plain <- unique(rbind(stored_paths(n_mediators(fit)), loaded))
  means <- loaded_means(
    fit, plain, loaded, 1, request, potential_means,
    budget = gformula_budget,
    extra = list(confounding = core_confounding(fit, mediator, units), scores = scores)
  )
  changes <- means[[2]] - means[[1]][, path_text(loaded), drop = FALSE]
  slopes <- changes[, path_text(worlds$paths), drop = FALSE] -
    changes[, path_text(worlds$references), drop = FALSE]
  own <- stored_means(fit, request$population)
  lapply(relative_loadings(fit, mediator, rho), function(loading) {
    own[, colnames(slopes)] <- own[, colnames(slopes)] + loading * slopes
    own
  })
}

means_by_setting <- function(fit, mediator, worlds, rho, request, draws) {
  outcome <- fit$variables$outcome
  is_binary <- regression_families[[response_family(fit, outcome)]]$values == "binary"
  others <- rho[rho != 0]
  loadings <- if (is_binary) tan(asin(others)) else relative_loadings(fit, mediator, others)
  confounding <- core_confounding(fit, mediator, error_sd(fit, outcome)[draws], is_binary)
  means <- loaded_means(
    fit, stored_paths(n_mediators(fit)), worlds$paths, loadings, request, setting_means,
    draws = draws, extra = list(confounding = confounding)
  )
  own <- stored_means(fit, request$population)[draws, , drop = FALSE]
  changed <- lapply(means[-1], function(one) with_changed_means(fit, request, means[[1]], one))
  replace(rep(list(with_changed_means(fit, request, own)), length(rho)), rho != 0, changed)
}

# The loadings in units of the outcome's fitted error, which lacks the share of the score that the
# mediator's value reveals: all of it, unless the mediator is discrete.
relative_loadings <- function(fit, mediator, rho) {
  is_normal <- response_family(fit, mediator) == "gaussian"
  revealed <- if (is_normal) 1 else min(mean(normal_scores(fit, mediator)^2), 1)
  rho / sqrt(1 - rho^2 * revealed)
}

# A row for each effect that can change. `table` and `draws` cover one mediator and the whole grid.
tipping_points <- function(table, draws, request) {
  rho <- unique(table$rho)
  null <- as.numeric(is_multiplicative(request$scale))
  rounding <- 1e-9 * max(abs(draws[[1]]))
  rows <- lapply(seq_len(nrow(request$rows)), function(effect) {
    curves <- vapply(draws, function(own) own[, effect], numeric(nrow(draws[[1]])))
    if (max(abs(curves[, c(2, length(rho))] - curves[, 1])) <= rounding) {
      return(NULL)
    }
    own <- table[seq(effect, nrow(table), nrow(request$rows)), ]
    roots <- nearest_roots(t(own[c("estimate", "lower", "upper")]) - null, rho)
    by_draw <- nearest_roots(curves, rho)
    # A draw that never vanishes lies beyond the end at which it comes closest.
    ends <- sign(abs(curves[, 1]) - abs(curves[, length(rho)]))
    limits <- draw_limits(cbind(ifelse(is.na(by_draw), ends, by_draw)), request$prob)
    is_clear <- excludes_zero(own[own$rho == 0, c("lower", "upper")] - null)
    cbind(
      own[1, c("mediator", "effect", "label")],
      rho = roots[[1]], limits[c("lower", "upper")],
      unclear = if (is_clear) roots[-1][order(abs(roots[-1]))[1]] else 0
    )
  })
  columns <- c("mediator", "effect", "label", "rho", "lower", "upper")
  do.call(rbind, rows) %||% cbind(table[0, columns], unclear = numeric())
}

# For each row of `curves`, the root nearest to zero, or NA. Between the points of `rho`, a curve
# is taken as straight in the loading, which it is if both errors are normal.
nearest_roots <- function(curves, rho) {
  loading <- tan(asin(rho))
  is_positive <- curves > 0
  before <- which(is_positive[, -length(rho), drop = FALSE] != is_positive[, -1, drop = FALSE])
  share <- curves[before] / (curves[before] - curves[before + nrow(curves)])
  place <- arrayInd(before, dim(curves))
  roots <- loading[place[, 2]] + share * diff(loading)[place[, 2]]
  nearest_first <- order(abs(roots))
  sin(atan(roots[nearest_first][match(seq_len(nrow(curves)), place[nearest_first, 1])]))
}
