# Summaries of draws.

# One row for each column of `draws`, whose rows are `chains` chains one after another.
summarise_columns <- function(draws, chains, prob = 0.95, centre = "mean") {
  input <- list(draws = as.matrix(draws), chains = chains, prob = prob)
  figures <- run_core("summarise", input, cores = 1, label = "Summarising")
  figures$estimate <- figures[[centre]]
  figures <- figures[c("estimate", "sd", "lower", "upper", "p_positive", "rhat", "ess")]
  list2DF(lapply(figures, function(figure) replace(figure, is.nan(figure), NA)))
}

# Many columns are summarised here, and none needs R-hat or an effective size.
draw_limits <- function(draws, prob, centre = "mean") {
  if (!is.finite(sum(draws))) {
    stop_core_failure("numerical", "some of the effects are not finite")
  }
  central <- function(prob) run_core("limits", list(draws = draws, prob = prob), cores = 1)
  estimate <- if (centre == "median") central(0)[1, ] else unname(colMeans(draws))
  limits <- central(prob)
  list2DF(list(estimate = estimate, lower = limits[1, ], upper = limits[2, ]))
}

# `summarise_columns()` for draws that line up with those of a fit. Imputations differ by design, so
# chains are compared only within each: R-hat is the worst one's, and the effective sizes add up.
summarise_for_fit <- function(fit, draws, prob = 0.95, centre = "mean") {
  draws <- as.matrix(draws)
  summary <- summarise_columns(draws, fit$sampler$chains, prob, centre)
  count <- n_completed(fit)
  if (count > 1) {
    within <- summarise_columns(matrix(draws, nrow(draws) / count), fit$sampler$chains / count)
    summary$rhat <- apply(matrix(within$rhat, count), 2, max)
    summary$ess <- colSums(matrix(within$ess, count))
  }
  summary
}

excludes_zero <- function(summary) {
  summary$lower > 0 | summary$upper < 0
}
