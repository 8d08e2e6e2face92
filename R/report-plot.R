#' Plot a fit
#'
#' @param x A fit of `bayes_med_ordered()`, `hmbart()` or `dag_bayes_logit()`.
#' @param type What to draw. Every fit has these, and an unknown name lists the fit's others:
#'   * `"effects"`: each effect with its interval;
#'   * `"diagram"`: the paths as arrows, with the effects on them;
#'   * `"trace"`: the draws of each effect, chain by chain;
#'   * `"people"`: each person's effects, in order. It takes `prob`, and the names of `effects`.
#' @param ... For the first three, the arguments of [mediation_effects()], whose `type` is called
#'   `effects` here. The diagram takes only `scale`, `prob` and `population`. The trace also takes
#'   `effects = "parameters"`, for the models' own.
#' @return A ggplot, with the figures in its `data`.
#' @family reading a fit
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' plot(fit, effects = "all", scale = "ratio")
#' plot(fit, "diagram")
#' @export
plot.throughline_fit <- function(x, type = "effects", ...) {
  x <- open_fit(x)
  types <- plot_types(x)
  types[[check_choice(type, "type", names(types))]](x, ...)
}

#' @export
plot_types.throughline_fit <- function(fit) {
  c(
    list(effects = plot_effects, diagram = plot_diagram, trace = plot_trace),
    if (has_dag(fit)) list(dag = plot_dag)
  )
}

plot_effects <- function(fit, effects = "paths", scale = "difference", ...) {
  table <- mediation_effects(fit, effects, scale, ...)
  data <- as.data.frame(mark_cross_world(table))
  data$name <- in_order(paste0(data$label, ": ", data$effect))
  data$row <- in_order(data[["group"]] %||% data$name)
  data <- data[!duplicated(data[c("name", "row")]), ]
  plot <- ggplot2::ggplot(data, ggplot2::aes(.data$estimate, .data$row)) +
    ggplot2::geom_vline(xintercept = as.double(attr(table, "no_effect")), colour = "grey55") +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper, colour = in_order(.data$label)),
      linewidth = 0.8, size = 0.4, show.legend = FALSE
    ) +
    ggplot2::scale_y_discrete(limits = rev) +
    ggplot2::scale_colour_manual(values = path_colours(fit, unique(data$label))) +
    ggplot2::labs(
      x = paste("Estimate and", percent(attr(table, "prob")), "credible interval"), y = NULL,
      title = wrap_text(fit$contrast$label, 65), subtitle = wrap_text(attr(table, "heading")),
      caption = cross_world_caption(table)
    ) +
    theme_throughline()
  if (is_multiplicative(scale)) {
    plot <- plot + ggplot2::scale_x_log10()
  }
  if (!is.null(data[["group"]])) {
    plot <- plot + ggplot2::facet_wrap(~name, ncol = ceiling(nlevels(data$name) / 6))
  }
  plot
}

plot_trace <- function(fit, effects = "paths", ...) {
  draws <- monitored_draws(fit, effects, ...)
  chains <- any_completed(fit)$sampler$chains
  run <- rep(seq_len(fit$sampler$chains), each = fit$sampler$draws)
  data <- data.frame(
    effect = rep(in_order(colnames(draws)), each = nrow(draws)),
    chain = factor((run - 1) %% chains + 1),
    # Imputations follow one another along the axis.
    draw = seq_len(fit$sampler$draws) + (run - 1) %/% chains * fit$sampler$draws,
    value = c(draws)
  )
  ggplot2::ggplot(data, ggplot2::aes(.data$draw, .data$value, colour = .data$chain)) +
    ggplot2::geom_line(linewidth = 0.2, alpha = 0.7) +
    ggplot2::facet_wrap(~effect, scales = "free_y", labeller = ggplot2::label_wrap_gen(22)) +
    ggplot2::scale_colour_manual(values = rep_len(plot_colours, chains)) +
    ggplot2::guides(colour = ggplot2::guide_legend(override.aes = list(linewidth = 1, alpha = 1))) +
    ggplot2::labs(
      x = paste0("Draw after warm-up", if (max(run) > chains) ", one imputation after another"),
      y = NULL, colour = "Chain"
    ) +
    theme_throughline()
}
