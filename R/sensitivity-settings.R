# What the analyses share: the means and the table at each of several settings.

check_settings <- function(values, name, from, to) {
  is_numbers <- is.numeric(values) && length(values) %in% 1:200
  if (!is_numbers || !isTRUE(all(values >= from & values <= to))) {
    stop_argument(name, paste("up to 200 numbers from", from, "to", to), values)
  }
}

# The g-computation for many settings. It simulates early, at a cost that does not grow with the
# rows. Its noise in each draw averages out of an estimate, and widens an interval by 0.5%.
setting_means <- function(fit, worlds, ...) {
  potential_means(fit, worlds, ..., budget = 1024 * length(worlds$label), draw_noise = 0.1)
}

# The draws of each completed fit to use. Where each setting needs a g-computation of its own, a
# thousand draws in all are enough, as they are nearly independent.
chosen_draws <- function(fit, all) {
  evenly_spread(all_draws(any_completed(fit)), if (all) Inf else ceiling(1000 / n_completed(fit)))
}

# `base`, which is a fit's means in some draws, with those that are `changed` replaced. All are
# moved so that `base` gives the fit's own estimates, whichever draws were chosen.
with_changed_means <- function(fit, request, base, changed = NULL) {
  for_each_draw <- function(means) rep(colMeans(means)[colnames(base)], each = nrow(base))
  from <- for_each_draw(base)
  base[, colnames(changed)] <- changed
  moved_means(fit, base, from, for_each_draw(stored_means(fit, request$population)))
}

# Moves `means` as `from` is moved to `to`. Risks and counts must stay positive, so they are scaled.
moved_means <- function(fit, means, from, to) {
  is_gaussian <- response_family(fit, fit$variables$outcome) == "gaussian"
  if (is_gaussian || !isTRUE(all(from > 0 & to > 0))) {
    return(means + (to - from))
  }
  pmin(means * (to / from), if (outcome_scale(fit) == "risk") 1 - 1e-15 else Inf)
}

# A row for each of the `settings` and each effect. `draws` has a matrix for each setting, from
# `contrast_draws()`.
settings_table <- function(settings, draws, request) {
  draws <- do.call(cbind, draws)
  draws <- if (is_multiplicative(request$scale)) exp(draws) else draws
  figures <- draw_limits(draws, request$prob, scale_centre(request$scale))
  list2DF(c(
    lapply(settings, rep, each = nrow(request$rows)), lapply(request$rows, rep, nrow(settings)),
    figures
  ))
}
