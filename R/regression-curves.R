# The plot of how each model's prediction changes along each number in it.

most_curves <- 12

plot_fitted_curves <- function(fit, variables = NULL, prob = 0.95, ...) {
  check_dots_empty(...)
  check_prob(prob)
  panels <- curve_panels(any_completed(fit), variables)
  data <- do.call(rbind, Map(function(response, variable) {
    column <- fit$sample$data[[variable]]
    values <- unique(evenly_spread(sort(column), 200))
    between <- if (length(values) > 30) seq(min(values), max(values), length.out = 60)
    values <- sort(unique(c(values, between)))
    draws <- pool_draws(fit, function(single) curve_draws(single, response, variable, values))
    figures <- summarise_columns(draws, 1, prob)[c("estimate", "lower", "upper")]
    data.frame(response, variable, value = values, figures)
  }, panels$response, panels$variable))
  row.names(data) <- NULL
  scales <- vapply(any_completed(fit)$models, \(model) family_traits(model)$link %||% "", "")
  data$panel <- in_order(trimws(paste(scales[data$response], data$response, "by", data$variable)))
  is_date <- vapply(data$variable, function(name) identical(fit$sample$units[[name]], "dates"), NA)
  # The panels share one kind of axis, so dates are shown as years.
  data$value[is_date] <- 1970 + data$value[is_date] / 365.2425
  ggplot2::ggplot(data, ggplot2::aes(.data$value, .data$estimate)) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey55") +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper), fill = plot_colours[1], alpha = 0.2
    ) +
    ggplot2::geom_line(colour = plot_colours[1], linewidth = 0.8) +
    ggplot2::facet_wrap(~panel, scales = "free", labeller = ggplot2::label_wrap_gen(24)) +
    ggplot2::labs(
      x = NULL, y = "Change from the average", title = "The fitted curves",
      subtitle = paste("Averaged over the other variables, with", percent(prob), "intervals")
    ) +
    theme_throughline()
}

# A row for each `response` and number in its model. Past the limit, those that bent are kept.
curve_panels <- function(fit, variables) {
  numbers <- setdiff(names(Filter(is.double, fit$sample$data)), names(fit$sample$pairs))
  panels <- do.call(rbind, lapply(unname(fit$models), function(model) {
    variable <- intersect(unlist(column_uses(model$design)), numbers)
    bent <- variable %in% unlist(lapply(clear_terms(model), `[[`, "curved"))
    data.frame(response = rep(model$response, length(variable)), variable, bent)
  }))
  if (nrow(panels) == 0) {
    stop_throughline("No model of this fit holds a number with more than two values.")
  }
  for (name in variables) {
    check_choice(name, "variables", unique(panels$variable))
  }
  if (is.null(variables)) {
    panels[sort(utils::head(order(!panels$bent), most_curves)), ]
  } else {
    panels[panels$variable %in% variables, ]
  }
}

# Draws x `values`: the first linear predictor's average over some people if all had each value,
# less its average over the values that people have.
curve_draws <- function(fit, response, variable, values) {
  model <- fit$models[[response]]
  design <- model$design
  own <- which(holds_any(design, variable))
  people <- spread_rows(fit$sample$data, 100)
  values <- c(values, people[[variable]])
  data <- subset_rows(people, rep(seq_len(nrow(people)), length(values)))
  data[[variable]] <- rep(values, each = nrow(people))
  means <- rowsum(column_values(design, data, own), rep(seq_along(values), each = nrow(people)))
  observed <- length(values) - nrow(people) + seq_len(nrow(people))
  changes <- t(means[-observed, , drop = FALSE]) - colMeans(means[observed, , drop = FALSE])
  draws <- evenly_spread(seq_len(ncol(model$draws)), 1000)
  model$scale / nrow(people) * crossprod(model$draws[own, draws, drop = FALSE], changes)
}
