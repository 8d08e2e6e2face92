#' Draw the effects against one covariate
#'
#' The upper panels show each person's estimate and 95% credible interval. The lower ones show the
#' average effect among people with each value of the covariate, as [moderationpredict()] gives it,
#' with its credible band. HMBART has used both names for this function.
#'
#' @inheritParams heterogeneity_arguments
#' @param varname The name of a covariate.
#' @param categorical Whether to treat its values as categories. Factors and covariates with two
#'   values always are.
#' @param ylims_TE,ylims_NDE,ylims_NIE The lower and upper end of each effect's axis.
#' @return Draws and invisibly returns a ggplot, or a list of them with `plot_each`. With
#'   `draw = FALSE`, a list of two data frames: `people` and `trend`.
#' @family heterogeneous effects
#' @examples
#' fit <- hmbart(
#'   heterogeneous_simulated, c("age", "sex", "severity", "support"),
#'   t = "therapy", m = "coping", y = "wellbeing"
#' )
#' dependentplot(fit, "support")
#' @export
# nolint start: object_name_linter.
dependentplot <- function(hmbart_obj, varname, categorical = FALSE, TE = FALSE, ylims_TE = NULL,
                          ylims_NDE = NULL, ylims_NIE = NULL, plot_each = FALSE, draw = TRUE) {
  # nolint end
  fit <- open_fit(hmbart_obj)
  check_plot_arguments(TE, plot_each, draw)
  check_flag(categorical, "categorical")
  check_given("varname")
  check_column_names(varname, "moderator", single = TRUE)
  limits <- list(TE = ylims_TE, NDE = ylims_NDE, NIE = ylims_NIE)
  Map(check_axis_limits, limits, paste0("ylims_", names(limits)))
  column <- moderator_columns(fit, varname)[[1]]
  effects <- plotted_effects(fit, TE)
  data <- dependence_data(fit, column, varname, categorical, effects)
  if (!draw) {
    return(data)
  }
  shown <- data$people[data$people$row %in% evenly_spread(fit$sample$rows, 2000), ]
  limits <- limits[pmin(match(effects, effect_choices(fit, "paths")), 3)]
  panels <- Map(dependence_panels, split_effects(shown), split_effects(data$trend), limits, varname)
  panels <- c(lapply(panels, `[[`, "people"), trend = lapply(panels, `[[`, "trend"))
  show_panels(panels, plot_each, columns = length(panels) / 2)
}

#' @rdname dependentplot
#' @export
dependenceplot <- dependentplot

check_axis_limits <- function(limits, name) {
  if (!is.null(limits) && !(is.numeric(limits) && length(limits) == 2)) {
    stop_argument(name, "two numbers", limits)
  }
}

dependence_data <- function(fit, column, name, categorical, effects) {
  values <- sort(unique(column))
  if (categorical && length(values) > 50) {
    stop_input(c(
      "{.var {name}} has {length(values)} values, too many to draw as categories.",
      i = "Use {.code categorical = FALSE}."
    ))
  }
  if (categorical || is.factor(column) || length(values) <= 2) {
    column <- factor(with_dates(fit, name, column))
    values <- factor(levels(column), levels(column))
  } else {
    values <- sort(c(
      seq(min(column), max(column), length.out = 60),
      stats::quantile(column, stats::ppoints(40), names = FALSE)
    ))
  }
  fit <- with_people(fit, effects)
  trends <- smooth_effects(fit, data.frame(column), data.frame(column = values), effects, 0.95)
  column <- unstack_column(column, fit)
  shown <- function(values) if (is.factor(values)) values else with_dates(fit, name, values)
  list(
    people = cbind(person_estimates(fit, effects), value = rep(shown(column), length(effects))),
    trend = cbind(trends, value = rep(shown(values), length(effects)))
  )
}

dependence_panels <- function(people, trend, limits, name) {
  is_category <- is.factor(people$value)
  place <- function(values, offset) if (is_category) as.double(values) + offset else values
  people$x <- place(people$value, 0.6 * even_scatter(people$row))
  trend$x <- place(trend$value, 0)
  effect <- people$effect[[1]]
  canvas <- ggplot2::ggplot(people, ggplot2::aes(.data$x, .data$estimate)) +
    (if (is_category) {
      ggplot2::scale_x_continuous(breaks = trend$x, labels = as.character(trend$value))
    }) +
    ggplot2::coord_cartesian(ylim = limits) +
    ggplot2::labs(x = name, y = effect) +
    theme_throughline()
  band <- ggplot2::aes(ymin = .data$lower, ymax = .data$upper)
  average <- if (is_category) {
    ggplot2::geom_pointrange(band, trend, colour = plot_colours[[1]], linewidth = 0.9)
  } else {
    list(
      ggplot2::geom_ribbon(band, trend, fill = plot_colours[[1]], alpha = 0.2),
      ggplot2::geom_line(data = trend, colour = plot_colours[[1]], linewidth = 0.9)
    )
  }
  list(
    people = canvas + person_layers(people, 0.95) + ggplot2::ggtitle(effect_title(effect)),
    trend = canvas +
      ggplot2::geom_hline(yintercept = 0, colour = "grey45") +
      ggplot2::geom_point(colour = "grey70", size = 0.5) +
      average +
      ggplot2::labs(subtitle = "Average, with its 95% interval")
  )
}

#' Effects at given values of some moderators
#'
#' The average direct and indirect effect among people whose moderators have the given values, with
#' HMBART's arguments. HMBART fits a second model to the people's point estimates, whose intervals
#' leave out the uncertainty of those estimates. Here the people's effects are regressed on splines
#' of the moderators and of their pairs in every posterior draw, so the intervals carry it. If every
#' covariate is named, no regression is needed, and the result is the model's own prediction.
#' Outside the range of a moderator, the effects stay as they are at its nearer end.
#'
#' @inheritParams heterogeneity_arguments
#' @param NDE_moderator_names,NIE_moderator_names Names of covariates. By default, the columns of
#'   the values.
#' @param NDE_moderator_values,NIE_moderator_values A data frame of the values at which to predict.
#'   An effect without values is skipped.
#' @param num_trees,n_burn_in,n_after_burn_in,seed Accepted for HMBART's scripts. No second model is
#'   sampled, so they change nothing.
#' @param ... The same holds for further settings of HMBART's second model: `k`, `q`, `nu`, `alpha`
#'   and `beta`.
#' @return A list of `NDE_pred` and `NIE_pred`. Each is a data frame with a row for each row of
#'   values: the estimate and its limits, named as in `NDE`, `NDE.l` and `NDE.u`.
#' @family heterogeneous effects
#' @examples
#' fit <- hmbart(
#'   heterogeneous_simulated, c("age", "sex", "severity", "support"),
#'   t = "therapy", m = "coping", y = "wellbeing"
#' )
#' moderationpredict(
#'   fit,
#'   NDE_moderator_names = "age", NDE_moderator_values = data.frame(age = c(30, 50)),
#'   NIE_moderator_names = "support", NIE_moderator_values = data.frame(support = c(2, 8))
#' )
#' @export
# nolint start: object_name_linter.
moderationpredict <- function(hmbart_obj, NDE_moderator_names = NULL, NDE_moderator_values = NULL,
                              NIE_moderator_names = NULL, NIE_moderator_values = NULL,
                              num_trees = 100, n_burn_in = 2000, n_after_burn_in = 500, seed = 42,
                              ..., prob = 0.95) {
  # nolint end
  fit <- open_fit(hmbart_obj)
  check_number(prob, "prob", above = 0, below = 1)
  dots <- list(...)
  do.call(check_dots_empty, dots[!rlang::names2(dots) %in% c("k", "q", "nu", "alpha", "beta")])
  if (is.null(NDE_moderator_values) && is.null(NIE_moderator_values)) {
    stop_input("Give {.arg NDE_moderator_values}, {.arg NIE_moderator_values} or both.")
  }
  paths <- plotted_effects(fit, FALSE)
  list(
    NDE_pred = predict_at(fit, "NDE", paths[1], NDE_moderator_names, NDE_moderator_values, prob),
    NIE_pred = predict_at(fit, "NIE", paths[-1], NIE_moderator_names, NIE_moderator_values, prob)
  )
}

predict_at <- function(fit, kind, effects, names, values, prob) {
  if (is.null(values) && is.null(names)) {
    return(NULL)
  }
  argument <- paste0(kind, "_moderator_values")
  if (length(effects) == 0) {
    stop_input("{.arg {argument}} needs a fit with a mediator.")
  }
  check_data_frame(values, argument)
  columns <- moderator_columns(fit, names %||% names(values))
  sample <- fit$sample
  sample$data[names(columns)] <- columns[stacked_rows(fit)[[1]], , drop = FALSE]
  given <- list2DF(pick_columns(values, names(columns), argument))
  at <- prepare_newdata(sample, given, names(columns))
  at$data <- hold_within_range(at$data, columns)
  figures <- if (all(effect_inputs(fit) %in% names(columns))) {
    pool_limits(lapply(completed_fits(fit), person_effects, at$data, effects, prob), prob)
  } else {
    fit <- with_people(fit, effects)
    smooths <- split_effects(smooth_effects(fit, columns, at$data, effects, prob))
    stats::setNames(list2DF(do.call(c, lapply(smooths, `[`, -1))), limit_names(effects))
  }
  align_rows(at, figures)
}

# The data say nothing beyond their range, and a spline that went on there would soon be absurd.
hold_within_range <- function(at, columns) {
  is_outside <- function(known, new) is.double(known) && any(new < min(known) | new > max(known))
  outside <- names(which(unlist(Map(is_outside, columns, at[names(columns)]))))
  if (length(outside) > 0) {
    warn_throughline(
      "Some values of {.var {outside}} lie outside those in the data. There is no extrapolation:
       they get the effects at the nearer end of the data's range.",
      "throughline_extrapolation"
    )
  }
  for (name in outside) {
    at[[name]] <- pmin(pmax(at[[name]], min(columns[[name]])), max(columns[[name]]))
  }
  at
}
