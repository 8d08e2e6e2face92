#' SHAP values of each person's effect
#'
#' `shap_values()` splits the distance between each person's estimated effect and the mean effect
#' among the covariates. `shapplot()` draws these parts, with HMBART's arguments.
#'
#' Boosted trees are fitted to the people's estimates, and their Shapley values are computed
#' exactly, with the whole sample as the background. The little that the trees miss is shared among
#' the covariates in proportion to their importance, so the parts add up to each estimate. A factor
#' is one covariate.
#'
#' SHAP values describe the point estimates, and rank the covariates even if no effect varies. Ask
#' [find_moderators()] which of them the data support.
#'
#' @inheritParams heterogeneity_arguments
#' @param effect `"NIE"`, `"NDE"`, `"TE"`, `"TDE"` or `"PIE"`.
#' @param moderator_names The covariates to show. By default, the 12 most important.
#' @param seed Picks the rows on which the trees' splits are chosen in a large sample.
#' @return `shap_values()` gives a list of
#'   * `values`: a data frame with a row for each row of the data and a column for each covariate;
#'   * `baseline`: the mean effect, to which a row's values add up to give that person's estimate;
#'   * `importance`: the mean absolute value of each covariate, largest first;
#'   * `fidelity`: the share of the estimates' variance that the trees reproduce.
#'
#'   `shapplot()` draws and invisibly returns a ggplot, or a list of them with `plot_each`. With
#'   `draw = FALSE` it returns a data frame of `effect`, `row`, `moderator`, `shap` and `rank`,
#'   which is the person's place in that covariate from 0 to 1 (`NA` for unordered categories).
#' @family heterogeneous effects
#' @examples
#' fit <- hmbart(
#'   heterogeneous_simulated, c("age", "sex", "severity", "support"),
#'   t = "therapy", m = "coping", y = "wellbeing"
#' )
#' shap_values(fit, "NIE")$importance
#' shapplot(fit)
#' @export
shap_values <- function(fit, effect = NULL, seed = 42) {
  fit <- open_fit(fit)
  effect <- effect %||% utils::tail(plotted_effects(fit, FALSE), 1)
  effect <- check_choice(effect, "effect", effect_choices(fit))
  shap <- explain_effects(fit, moderator_columns(fit), effect, seed)[[1]]
  shap$values <- align_rows(fit$sample, shap$values)
  shap
}

#' @rdname shap_values
#' @export
# nolint next: object_name_linter.
shapplot <- function(hmbart_obj, moderator_names = NULL, TE = FALSE, plot_each = FALSE, seed = 42,
                     draw = TRUE) {
  fit <- open_fit(hmbart_obj)
  check_plot_arguments(TE, plot_each, draw)
  # Explaining by fewer covariates would credit them with the work of those left out.
  columns <- moderator_columns(fit)
  named <- moderator_columns(fit, moderator_names)
  columns[names(named)] <- named
  explained <- explain_effects(fit, columns, plotted_effects(fit, TE), seed)
  columns <- list2DF(lapply(columns, unstack_column, fit))
  importance <- lapply(explained, function(shap) {
    shown <- shap$importance[names(shap$importance) %in% names(named)]
    if (is.null(moderator_names)) utils::head(shown, 12) else shown
  })
  people <- seq_len(nrow(columns))
  if (draw) {
    people <- evenly_spread(people, 600)
  }
  data <- stack_effects(names(explained), function(effect) {
    shown <- names(importance[[effect]])
    data.frame(
      row = fit$sample$rows[people],
      moderator = rep(shown, each = length(people)),
      shap = unlist(explained[[effect]]$values[people, shown], use.names = FALSE),
      rank = unlist(lapply(columns[people, shown, drop = FALSE], relative_rank), use.names = FALSE)
    )
  })
  if (!draw) {
    return(data)
  }
  panels <- Map(shap_panel, split_effects(data), importance, names(importance))
  show_panels(panels, plot_each, columns = 1)
}

relative_rank <- function(column) {
  if (nlevels(column) > 2 && !is.ordered(column)) {
    return(rep(NA_real_, length(column)))
  }
  ranks <- rank(xtfrm(column))
  (ranks - min(ranks)) / max(diff(range(ranks)), 1)
}

explain_effects <- function(fit, columns, effects, seed) {
  seed <- resolve_seed(seed)
  fit <- with_people(fit, effects)
  is_nominal <- vapply(columns, function(column) is.factor(column) && !is.ordered(column), NA)
  codes <- lapply(columns[!is_nominal], function(column) bin_codes(as.double(column)))
  lapply(rlang::set_names(effects), function(effect) {
    estimate <- stacked_estimates(fit, effect)
    # Among levels in the order of their mean effect, a cut is the best split.
    by_mean <- lapply(columns[is_nominal], function(column) bin_codes(stats::ave(estimate, column)))
    input <- list(
      codes = unlist(c(codes, by_mean)[names(columns)], use.names = FALSE), values = estimate
    )
    found <- run_core("shapley", input, seed, label = "Computing SHAP values")
    values <- apply(found$contributions, 2, unstack_column, fit)
    colnames(values) <- names(columns)
    list(
      values = as.data.frame(values), baseline = mean(estimate),
      importance = sort(colMeans(abs(values)), decreasing = TRUE),
      fidelity = found$fidelity
    )
  })
}

# At most 256 ordered bins. Quantiles alone would lump the tails, where a slope does most.
bin_codes <- function(values) {
  sorted <- sort(values)
  cuts <- unique(sorted)[-1]
  if (length(cuts) > 255) {
    even <- seq(sorted[[1]], sorted[[length(sorted)]], length.out = 65)[2:64]
    cuts <- sort(c(even, sorted[ceiling(length(sorted) * (1:192) / 193)]))
  }
  as.raw(findInterval(values, cuts))
}

shap_panel <- function(data, importance, effect) {
  place <- length(importance) + 1 - match(data$moderator, names(importance))
  data$height <- place + stats::ave(data$shap, place, FUN = swarm_offsets)
  ggplot2::ggplot(data, ggplot2::aes(.data$shap, .data$height, colour = .data$rank)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    ggplot2::geom_point(size = 0.8) +
    ggplot2::scale_y_continuous(
      NULL, rev(seq_along(importance)), NULL,
      labels = paste0(names(importance), "  ", format_figures(importance, importance[[1]] / 3))
    ) +
    ggplot2::scale_colour_gradient(
      "Covariate",
      low = "#f6c85f", high = "#8e0b2b", limits = 0:1, breaks = 0:1, labels = c("Low", "High")
    ) +
    ggplot2::labs(title = effect_title(effect), x = "SHAP value (mean size beside each name)") +
    theme_throughline()
}

# Spreads points sideways in proportion to their density.
swarm_offsets <- function(values) {
  bins <- cut(values, 40, labels = FALSE)
  density <- tabulate(bins)[bins]
  0.8 * even_scatter(rank(values, ties.method = "first")) * sqrt(density / max(density))
}
