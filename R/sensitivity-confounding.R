# Unmeasured confounding of a mediator and the outcome. The outcome's linear predictor is given a
# term `loading * score`, where the score is the mediator's error as a standard normal variable.

# What each kind of fit provides ----

# For each draw, the SD of the response's error on the scale of its linear predictor.
error_sd <- function(fit, response) {
  UseMethod("error_sd")
}

# Each row's posterior mean of the response's linear predictor, in the units of `error_sd()`.
linear_predictor <- function(fit, response, data) {
  UseMethod("linear_predictor")
}

# The name of the response's family, as the regressions name them.
response_family <- function(fit, response) {
  UseMethod("response_family")
}

# The people's scores for the mediator: their means, given each person's value.
normal_scores <- function(fit, mediator) {
  UseMethod("normal_scores")
}

# For a Gaussian outcome, draws x `worlds`: how each mean changes with the loading.
confounding_slopes <- function(fit, mediator, worlds) {
  UseMethod("confounding_slopes")
}

# For any other outcome, the means in `draws` and `worlds` at each `rho`.
confounded_means <- function(fit, mediator, worlds, draws, rho) {
  UseMethod("confounded_means")
}

# The analysis ----

# Tipping points are sought between these.
tipping_grid <- c(-0.99, -9:9 / 10, 0.99)

vary_confounding <- function(fit, request, mediator = fit$variables$mediators, rho = -9:9 / 10) {
  if (n_mediators(fit) == 0) {
    stop_throughline(c(
      "This fit has no mediator that could be confounded.",
      i = "For confounding of the exposure, use {.code to = \"e_value\"}."
    ), "throughline_error_argument")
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
  outcome <- fit$variables$outcome
  is_linear <- response_family(completed_fits(fit)[[1]], outcome) == "gaussian"
  draws <- chosen_draws(fit, all = is_linear)
  worlds <- confounded_worlds(rownames(request$weights), match(mediator, fit$variables$mediators))
  means <- pooled_draws(fit, function(fit) {
    changed <- if (is_linear) {
      slopes <- error_sd(fit, outcome) * confounding_slopes(fit, mediator, worlds)
      lapply(relative_loadings(fit, mediator, rho), function(loading) {
        fit$means[, worlds, drop = FALSE] + loading * slopes
      })
    } else {
      confounded <- confounded_means(fit, mediator, worlds, draws, rho[rho != 0])
      replace(vector("list", length(rho)), rho != 0, confounded)
    }
    lapply(changed, function(own) with_changed_means(fit, draws, own))
  })
  lapply(means, contrast_draws, request$weights, request$scale)
}

# The worlds in which the mediator arises from other parents than the outcome sees.
confounded_worlds <- function(worlds, mediator) {
  digit <- function(place) substr(worlds, place, place)
  has_twin <- mediator == 2 & nchar(worlds) == 4 & digit(2) != digit(4)
  worlds[digit(1) != digit(mediator + 1) | has_twin]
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
