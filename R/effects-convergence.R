# Summaries of draws, and the check of convergence that every fit gets.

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

# At these limits the Monte Carlo error of an estimate is about a tenth of its posterior SD. Sound
# chains of a few hundred effective draws often pass the stricter R-hat of 1.01 by chance.
largest_rhat <- 1.05
smallest_ess <- 100

convergence_doubts <- function(fit) {
  draws <- contrast_draws(fit$means, path_estimands(fit, "paths")$weights)
  if (!all(is.finite(draws))) {
    return(doubt("not_finite", c(
      "Some draws of the effects are not finite, so the effects cannot be summarised.",
      "Use a tighter prior or a simpler model."
    )))
  }
  chain_doubts(fit, draws)
}

# The doubt, if any, that the worst column of `draws` raises. It is named by its column name.
chain_doubts <- function(fit, draws) {
  summary <- summarise_columns(draws, fit$sampler$chains)
  remedy <- if (fitted_by(fit, "throughline_hmbart")) {
    "Raise `n_burn_in` and `n_after_burn_in`."
  } else {
    "Raise `iter`; if that does not help, simplify the models or tighten the priors."
  }
  if (any(summary$rhat > largest_rhat, na.rm = TRUE)) {
    doubt("convergence", c(
      "The chains have not converged: R-hat is {sprintf('%.2f', max(summary$rhat, na.rm = TRUE))}",
      "for {colnames(draws)[which.max(summary$rhat)]}, and should be under {largest_rhat}. {remedy}"
    ))
  } else if (any(summary$ess < smallest_ess, na.rm = TRUE)) {
    doubt("convergence", c(
      "The chains are too short: {colnames(draws)[which.min(summary$ess)]} has",
      "{floor(min(summary$ess, na.rm = TRUE))} effective draws, and needs {smallest_ess}. {remedy}"
    ))
  } else if (all(is.na(summary$ess)) && nrow(draws) < smallest_ess) {
    doubt("convergence", "The chains are too short to judge their convergence. {remedy}")
  }
}
