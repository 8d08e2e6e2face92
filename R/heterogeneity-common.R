# What the tools that read an `hmbart()` fit share.

#' Arguments of the tools that read heterogeneous effects
#'
#' @param fit A fit of [hmbart()].
#' @param hmbart_obj A fit of [hmbart()].
#' @param effects Any of `"NDE"`, `"NIE"`, `"TE"`, `"TDE"` and `"PIE"`.
#' @param moderators Names of covariates. By default, all.
#' @param prob The probability in each credible interval.
#' @param TE Whether to show the total effect beside the direct and the indirect one.
#' @param plot_each Whether to draw each panel as a plot of its own.
#' @param draw If `FALSE`, nothing is drawn, and the plot's data are returned.
#' @name heterogeneity_arguments
#' @keywords internal
NULL

effect_titles <- c(
  TE = "Total effect (TE)", NDE = "Natural direct effect (NDE)",
  NIE = "Natural indirect effect (NIE)", TDE = "Total direct effect (TDE)",
  PIE = "Pure indirect effect (PIE)"
)

check_hmbart <- function(fit, name) {
  check_fit(fit)
  refuse_pooled(fit, name)
  if (!inherits(fit, "throughline_hmbart")) {
    stop_throughline(c(
      "{.fn {name}} needs a fit of {.fn hmbart}, which has an effect for each person.",
      i = "To compare groups in any other fit, use {.code mediation_effects(fit, by = )}."
    ), "throughline_error_argument")
  }
}

check_reading_arguments <- function(fit, name, effects, prob) {
  check_hmbart(fit, name)
  if (!is.character(effects) || length(effects) == 0 || anyDuplicated(effects)) {
    stop_argument("effects", "the names of one or more different effects", effects)
  }
  for (effect in effects) {
    check_choice(effect, "effects", names(effect_titles))
  }
  check_number(prob, "prob", above = 0, below = 1)
}

check_plot_arguments <- function(fit, name, total, plot_each, draw) {
  check_hmbart(fit, name)
  check_flag(total, "TE")
  check_flag(plot_each, "plot_each")
  check_flag(draw, "draw")
}

plotted_effects <- function(total) {
  c(if (total) "TE", "NDE", "NIE")
}

# The named columns for the people analysed; by default, the covariates.
moderator_columns <- function(fit, names = NULL) {
  variables <- fit$variables
  check_column_names(names, "moderators")
  names <- unique(names %||% variables$covariates)
  if (length(names) == 0) {
    stop_input("There are no covariates with which an effect could vary. Name some in {.arg X}.")
  }
  others <- setdiff(names, variables$covariates)
  columns <- fit$sample$data
  if (length(others) > 0) {
    added <- setdiff(others, names(columns))
    columns[added] <- unmodelled_columns(fit, added)
    inform_throughline(c(
      "{.var {others}} {?is/are} not in {.arg X}, so the effects can vary with {?it/them} only by
       way of the covariates.",
      i = "Add a true moderator, measured before the exposure, to {.arg X} and fit again."
    ), "throughline_message_moderator")
  }
  columns[names]
}

unmodelled_columns <- function(fit, names) {
  variables <- fit$variables
  lacking <- setdiff(names, names(fit$data))
  if (length(lacking) > 0) {
    nearest <- nearest_name(lacking[1], names(fit$data))
    stop_input(c(
      "The fit has no {cli::qty(lacking)}column{?s} {.var {lacking}}: it keeps those that it
       analysed.",
      i = if (length(nearest) > 0) "Did you mean {.var {nearest}}?",
      i = "To read it by other columns, give it the data again with {.code fit$data <- data}."
    ))
  }
  if (nrow(fit$data) != fit$sample$n_given) {
    stop_input("{.code fit$data} must have the {fit$sample$n_given} rows that the fit was given.")
  }
  sample <- suppressMessages(prepare_sample(
    fit$data[fit$sample$rows, , drop = FALSE], variables$exposure, NULL, variables$outcome, names
  ))
  if (any(sample$missing > 0)) {
    stop_input("{.var {names(which(sample$missing > 0))}} {?is/are} missing for some people.")
  }
  sample$data[names]
}

# For each effect and analysed person, their `row` in the user's data, the `estimate`, its `lower`
# and `upper` limit, and whether these are `clear` of zero.
person_estimates <- function(fit, effects, prob = 0.95) {
  each <- lapply(completed_fits(fit), function(one) person_effects(one, one$sample$data, prob))
  figures <- if (length(each) == 1) each[[1]] else pool_limits(each, prob)
  stack_effects(effects, function(effect) {
    people <- stats::setNames(figures[limit_names(effect)], c("estimate", "lower", "upper"))
    c(list(row = fit$sample$rows), people, list(clear = excludes_zero(people)))
  })
}

# For each effect, a draws x k matrix: the people's effects summed with each column of `weights`.
effect_sums <- function(fit, weights, effects) {
  sums <- weighted_means(fit, fit$sample$data, weights)
  contrasts <- path_estimands(fit, "all")$weights
  lapply(rlang::set_names(effects), function(effect) {
    do.call(cbind, lapply(sums, contrast_draws, contrasts[, effect, drop = FALSE]))
  })
}

# The same when `weights`, a list named by effect, has a matrix for each. It takes one pass.
own_sums <- function(fit, weights) {
  owner <- rep(names(weights), vapply(weights, ncol, 0L))
  sums <- effect_sums(fit, do.call(cbind, weights), names(weights))
  Map(function(own, effect) own[, owner == effect, drop = FALSE], sums, names(sums))
}

# The tables that `rows_of(effect)` gives, one below another.
stack_effects <- function(effects, rows_of) {
  frames <- lapply(effects, rows_of)
  columns <- lapply(rlang::set_names(names(frames[[1]])), function(name) {
    do.call(c, unname(lapply(frames, `[[`, name)))
  })
  list2DF(c(list(effect = rep(effects, lengths(lapply(frames, `[[`, 1)))), columns))
}

split_effects <- function(data) {
  split(data, in_order(data$effect))
}

# Offsets from -0.5 to 0.5 that look random and need no seed.
even_scatter <- function(index) {
  (index * 0.618034) %% 1 - 0.5
}

# HMBART's scripts expect a plot to appear even inside a loop or a function.
show_panels <- function(panels, plot_each, columns) {
  if (plot_each) {
    return(invisible(lapply(panels, function(panel) {
      print(panel)
      panel
    })))
  }
  plot <- patchwork::wrap_plots(panels, ncol = columns, guides = "collect") +
    patchwork::plot_annotation(theme = theme_throughline())
  print(plot)
  invisible(plot)
}
