# What the tools that read each person's effects share.
#
# The people of an imputed fit are stacked, one completed data set below another. Trees, knots and
# terms are chosen once for the stack, and each draw is then read in its own data set.

#' Arguments of the tools that read heterogeneous effects
#'
#' @param fit A fit of [hmbart()], [bayes_med_ordered()] or [dag_bayes_logit()]. A regression's
#'   effects differ between people only through its terms and its link.
#' @param hmbart_obj A fit of any kind. The name is HMBART's.
#' @param effects Any of the effects of `mediation_effects(fit, "all")`. By default the paths, which
#'   with one mediator are `"NDE"` and `"NIE"`.
#' @param moderators Names of covariates. By default, all.
#' @param prob The probability in each credible interval.
#' @param TE Whether to show the total effect beside its paths.
#' @param plot_each Whether to draw each panel as a plot of its own.
#' @param draw If `FALSE`, nothing is drawn, and the plot's data are returned.
#' @name heterogeneity_arguments
#' @keywords internal
NULL

effect_title <- function(effect) {
  titles <- c(
    TE = "Total effect", NDE = "Natural direct effect", NIE = "Natural indirect effect",
    TDE = "Total direct effect", PIE = "Pure indirect effect", CDE = "Controlled direct effect"
  )
  ifelse(
    effect %in% names(titles), paste0(titles[effect], " (", effect, ")"), paste("Path", effect)
  )
}

resolve_effects <- function(fit, effects, argument = "effects") {
  effects <- effects %||% plotted_effects(fit, FALSE)
  if (!is.character(effects) || length(effects) == 0 || anyDuplicated(effects)) {
    stop_argument(argument, "the names of one or more different effects", effects)
  }
  vapply(effects, check_choice, "", argument, effect_choices(fit), USE.NAMES = FALSE)
}

check_plot_arguments <- function(total, plot_each, draw) {
  check_flag(total, "TE")
  check_flag(plot_each, "plot_each")
  check_flag(draw, "draw")
}

plotted_effects <- function(fit, total) {
  effects <- effect_choices(fit, "paths")
  if (n_mediators(fit) == 0) effects[1] else effects[c(total, rep(TRUE, length(effects) - 1))]
}

# For each completed fit, its rows of the stack.
stacked_rows <- function(fit) {
  count <- length(fit$sample$rows)
  lapply(seq_len(n_completed(fit)) - 1, function(before) before * count + seq_len(count))
}

# One value for each person from a stacked column: their mean, or their commonest category.
unstack_column <- function(column, fit, is_category = is.factor(column)) {
  first <- stacked_rows(fit)[[1]]
  if (n_completed(fit) == 1) {
    column
  } else if (is_category) {
    codes <- matrix(match(column, column), length(first))
    column[apply(codes, 1, function(own) own[which.max(tabulate(match(own, own)))])]
  } else {
    rowMeans(matrix(column, length(first)))
  }
}

# The named columns for the stacked people; by default, the covariates.
moderator_columns <- function(fit, names = NULL) {
  covariates <- covariate_names(fit)
  argument <- if (fitted_by(fit, "throughline_hmbart")) "X" else "covariates"
  check_column_names(names, "moderators")
  names <- unique(names %||% covariates)
  if (length(names) == 0) {
    stop_input(
      "There are no covariates with which an effect could vary. Name some in {.arg {argument}}."
    )
  }
  each <- lapply(completed_fits(fit), function(single) {
    columns <- single$sample$data
    added <- setdiff(names, names(columns))
    if (length(added) > 0) {
      columns[added] <- unmodelled_columns(single, added)
    }
    columns[names]
  })
  others <- setdiff(names, covariates)
  if (length(others) > 0) {
    inform_throughline(c(
      "{.var {others}} {?is/are} not in {.arg {argument}}, so the effects can vary with {?it/them}
       only by way of the covariates.",
      i = "Add a true moderator, measured before the exposure, to {.arg {argument}} and fit again."
    ), "throughline_message_moderator")
  }
  stack_draws(each)
}

unmodelled_columns <- function(fit, names) {
  variables <- fit$variables
  lacking <- setdiff(names, names(fit[["data"]]))
  if (length(lacking) > 0) {
    nearest <- nearest_name(lacking[1], c(names(fit$sample$data), names(fit[["data"]])))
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

# The fit, with the `people`'s effects in each completed fit, for the readers below.
with_people <- function(fit, effects, prob = 0.95) {
  each <- lapply(completed_fits(fit), function(single) {
    level_effects(person_effects(single, single$sample$data, effects, prob), effects)
  })
  is_level <- function(effect) all(each[[1]][[effect]] == each[[1]][[effect]][1])
  level <- Filter(is_level, effects)
  if (length(level) > 0 && fitted_by(fit, "throughline_regression")) {
    inform_throughline(c(
      "The models' terms give everyone the same {level}. That is an assumption, not a finding.",
      i = "Add products of a covariate with the exposure or a mediator in {.arg formulas}."
    ), "throughline_message_level")
  }
  fit$people <- list(each = each, pooled = pool_limits(each, prob))
  fit
}

# Estimates that differ only by rounding are made equal, or a tree would split on the rounding.
level_effects <- function(figures, effects) {
  for (effect in effects) {
    own <- figures[limit_names(effect)]
    if (isTRUE(diff(range(own[[1]])) <= 1e-6 * max(abs(unlist(own[1, ]))))) {
      figures[[effect]] <- own[[1]][1]
    }
  }
  figures
}

stacked_estimates <- function(fit, effect) {
  unlist(lapply(fit$people$each, `[[`, effect), use.names = FALSE)
}

# For each effect and analysed person, their `row` in the user's data, the `estimate`, its `lower`
# and `upper` limit, and whether these are `clear` of zero.
person_estimates <- function(fit, effects) {
  stack_effects(effects, function(effect) {
    people <- fit$people$pooled[limit_names(effect)]
    names(people) <- c("estimate", "lower", "upper")
    c(list(row = fit$sample$rows), people, list(clear = excludes_zero(people)))
  })
}

# `weights`, a list named by effect, has a stacked people x k matrix for each. Gives for each a
# draws x k matrix: the people's effects summed with each column. It takes one pass.
own_sums <- function(fit, weights) {
  distinct <- unique(unname(weights))
  owner <- rep(seq_along(distinct), vapply(distinct, ncol, 0L))
  columns <- unname(do.call(cbind, distinct))
  sums <- stack_draws(Map(function(single, rows) {
    effect_sums(single, columns[rows, , drop = FALSE], names(weights))
  }, completed_fits(fit), stacked_rows(fit)), draws_binder(fit))
  Map(function(sums, own) {
    sums[, owner == Position(function(other) identical(other, own), distinct), drop = FALSE]
  }, sums, weights)
}

# Draws x `sds`: independent normal noise, the same in every call, whose mean is exactly zero.
sampling_noise <- function(draws, sds) {
  scores <- stats::qnorm(stats::ppoints(draws))
  with_r_seed(1, vapply(sds, function(sd) sd * scores[sample.int(draws)], scores))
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
