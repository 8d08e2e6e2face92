#' How many draws an interval needs
#'
#' The diagnostic of Raftery and Lewis (1992), from [coda::raftery.diag()], for both limits of each
#' effect's credible interval. The chains are joined end to end. Of a fit to imputed data, the
#' imputation that needs the most draws is reported.
#'
#' @inheritParams mediation_effects
#' @param effects A `type` of [mediation_effects()], or `"parameters"` for the models' own.
#' @param accuracy,certainty The tail probability beyond each limit is to be right to within
#'   `accuracy`, with probability `certainty`.
#' @param ... Other arguments of [effect_draws()].
#' @return A data frame with a row for each `effect` and `quantile`: the draws to discard
#'   (`burn_in`), the draws `needed`, the `minimum` that independent draws would need, the ratio of
#'   those two (`dependence`, which is a worry above 5), and the `draws` that the fit has.
#' @references Raftery AE, Lewis SM (1992). How many iterations in the Gibbs sampler? *Bayesian
#'   Statistics 4*, 763-773.
#' @family reading a fit
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' raftery_lewis(fit, accuracy = 0.01)
#' @export
raftery_lewis <- function(fit, effects = "paths", prob = 0.95, accuracy = 0.005, certainty = 0.95,
                          ...) {
  fit <- open_fit(fit)
  check_prob(prob)
  check_prob(accuracy, "accuracy")
  check_prob(certainty, "certainty")
  draws <- monitored_draws(fit, effects, ...)
  each <- nrow(any_completed(fit)$means)
  imputations <- split(seq_len(nrow(draws)), (seq_len(nrow(draws)) - 1) %/% each)
  rows <- expand.grid(quantile = (1 + c(-prob, prob)) / 2, column = seq_len(ncol(draws)))
  figures <- mapply(function(quantile, column) {
    lengths <- vapply(imputations, function(own) {
      run_length(draws[own, column], quantile, accuracy, certainty)
    }, numeric(4))
    lengths[, order(lengths[2, ], decreasing = TRUE)[1]]
  }, rows$quantile, rows$column)
  data.frame(
    effect = colnames(draws)[rows$column], quantile = rows$quantile, burn_in = figures[1, ],
    needed = figures[2, ], minimum = figures[3, ], dependence = figures[4, ], draws = each
  )
}

run_length <- function(draws, quantile, accuracy, certainty) {
  if (!all(is.finite(draws)) || stats::quantile(draws, quantile) == max(draws)) {
    return(rep(NA_real_, 4))
  }
  result <- coda::raftery.diag(draws, quantile, accuracy, certainty)$resmatrix
  if (is.character(result)) {
    minimum <- as.numeric(result[2])
    stop_usage(c(
      "This {.arg accuracy} needs at least {big_number(minimum)} draws, and the fit has
       {big_number(length(draws))}.",
      i = "Run longer chains, or give
           {.code accuracy = {ceiling(1000 * accuracy * sqrt(minimum / length(draws))) / 1000}}."
    ))
  }
  as.double(result)
}

# The models' parameters; or the effects, each once, with the cross-world correlation if it varies.
monitored_draws <- function(fit, effects, ...) {
  if (check_choice(effects, "effects", c(names(estimand_types()), "parameters")) == "parameters") {
    check_dots_empty(...)
    return(parameter_draws(fit))
  }
  draws <- effect_draws(fit, effects, ...)
  correlation <- fit[["cross_world"]]$correlation
  cbind(
    draws[, !duplicated(colnames(draws)), drop = FALSE],
    "cross-world correlation" = if (length(unique(correlation)) > 1) correlation
  )
}
