# E-values, from each effect as a risk ratio or the nearest thing to one.
e_values <- function(fit, request) {
  one <- any_completed(fit)
  means <- stored_means(fit, request$population)
  family <- if (!is.null(one[["models"]])) outcome_model(one)$family
  is_count <- !is.null(family) && regression_families[[family$name]]$values == "counts"
  if (identical(family$measure, "rmst")) {
    stop_usage(c(
      "A restricted mean survival time has no E-value.",
      i = "Use {.code at_horizon(fit, measure = \"survival\")} first."
    ))
  }
  if (outcome_scale(fit) == "risk" || is_count) {
    logs <- contrast_draws(means, request$weights, "ratio")
    basis <- paste("ratios of the", outcome_words(fit))
  } else if (!is.null(family$measure)) {
    logs <- contrast_draws(1 - means, request$weights, "ratio")
    basis <- paste("ratios of the risk of the event by time", format_plain(family$horizon))
  } else {
    spread <- stats::sd(as.double(fit$sample$data[[fit$variables$outcome]]))
    logs <- 0.91 * contrast_draws(means, request$weights) / spread
    basis <- paste("approximate risk ratios: exp(0.91 d) for d SDs of", fit$variables$outcome)
  }
  table <- cbind(request$rows, draw_limits(exp(logs), request$prob, scale_centre("ratio")))
  table$e_value <- e_value(table$estimate)
  table$e_value_limit <- e_value(pmin(pmax(table$lower, 1), table$upper))
  list(table = table, basis = basis)
}

e_value <- function(ratio) {
  ratio <- pmax(ratio, 1 / ratio)
  ratio + sqrt(ratio * (ratio - 1))
}
