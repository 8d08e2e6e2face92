# The check of convergence that every fit gets.

# At these limits the Monte Carlo error of an estimate is about a tenth of its posterior SD. Sound
# chains of a few hundred effective draws often pass the stricter R-hat of 1.01 by chance.
largest_rhat <- 1.05
smallest_ess <- 100

convergence_doubts <- function(fit) {
  draws <- path_draws(fit)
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

# The draws of the people's effects along each path, by which a fit is judged.
path_draws <- function(fit) {
  contrast_draws(fit$means, path_estimands(fit, "paths")$weights)
}
