# What `summary()` and `plot()` say of the people's own effects.

#' @export
summary_sections.throughline_hmbart <- function(fit, prob) {
  c(NextMethod(), spread_sections(fit, prob))
}

spread_sections <- function(fit, prob) {
  sections <- list(spread_table(fit, prob), c(
    "The mean, SD and quantiles describe the people's estimates: spread, not uncertainty.",
    paste("\"Clear\" is the share of people whose own", percent(prob), "interval excludes zero."),
    "find_moderators() says whether the effects really vary, and with what."
  ))
  stats::setNames(sections, c("Effects from person to person", "Reading that table"))
}

# Table 2 of Liu et al.
spread_table <- function(fit, prob) {
  local_decimal_point()
  effects <- plotted_effects(fit, TRUE)
  by_effect <- split_effects(person_estimates(with_people(fit, effects, prob), effects))
  stack_effects(names(by_effect), function(effect) {
    people <- by_effect[[effect]]
    data.frame(
      mean = mean(people$estimate), sd = stats::sd(people$estimate),
      as.list(stats::quantile(people$estimate, 0.5 + c(-prob, prob) / 2)),
      "clear (%)" = 100 * mean(people$clear), check.names = FALSE
    )
  })
}

#' @export
plot_types.throughline_hmbart <- function(fit) {
  c(NextMethod(), list(people = plot_people))
}

plot_people <- function(fit, effects = NULL, prob = 0.95, ...) {
  check_dots_empty(...)
  effects <- resolve_effects(fit, effects)
  check_prob(prob)
  data <- person_estimates(with_people(fit, effects, prob), effects)
  data <- data[order(in_order(data$effect), data$estimate), ]
  data$rank <- stats::ppoints(nobs(fit), 0.5)
  shown <- data[data$row %in% evenly_spread(fit$sample$rows, 2000), ]
  averages <- data.frame(effect = effects, estimate = colMeans(effect_draws(fit, "all"))[effects])
  ggplot2::ggplot(data, ggplot2::aes(100 * .data$rank, .data$estimate)) +
    person_layers(shown, prob) +
    ggplot2::geom_hline(ggplot2::aes(yintercept = .data$estimate), averages, linetype = "dashed") +
    ggplot2::facet_wrap(~ factor(effect, effects, effect_title(effects))) +
    ggplot2::labs(
      x = "People in the order of their estimates (%)",
      y = wrap_text(paste("Difference in the", outcome_words(fit)), 45),
      title = wrap_text(fit$contrast$label, 65), caption = "The dashed line is the average effect."
    ) +
    theme_throughline()
}

# Each person's estimate and interval, coloured by whether it is `clear` of zero.
person_layers <- function(people, prob) {
  scale <- function(manual, values) {
    manual(
      paste(percent(prob), "interval"),
      values = values, limits = c(FALSE, TRUE), labels = c("includes zero", "excludes zero")
    )
  }
  list(
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper, colour = .data$clear), people,
      linewidth = 0.3, show.legend = c(colour = TRUE)
    ),
    ggplot2::geom_hline(yintercept = 0, colour = "grey45"),
    ggplot2::geom_point(
      ggplot2::aes(fill = .data$clear), people,
      shape = 21, stroke = 0, colour = "transparent", size = 1.3, show.legend = c(fill = TRUE)
    ),
    scale(ggplot2::scale_colour_manual, c("grey82", "#f5cf9f")),
    scale(ggplot2::scale_fill_manual, c("grey20", plot_colours[[2]]))
  )
}
