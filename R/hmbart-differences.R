# Trees split on one column at a time, so they cannot find the small difference between two columns
# that are nearly the same. It is handed to them.
#
# differences  weights on the coded covariates: a further predictor for each nearly determined one
# trend        of a mediator or outcome that covariates nearly determine, as a baseline does a
#              follow-up: their `weights`, and the `centre` of that sum. The forests model the rest.
#              Covariates are the same in every world, so no effect is changed by this.

covariate_differences <- function(x) {
  continuous <- continuous_columns(x)
  if (length(continuous) > 1) {
    widened(near_dependencies(x[, continuous]), continuous, ncol(x))
  }
}

covariate_trend <- function(x, column) {
  continuous <- continuous_columns(x)
  last <- length(continuous) + 1
  weights <- if (last > 1) near_dependencies(cbind(x[, continuous], column), last)
  weights <- if (length(weights) > 0) widened(-weights[-last, , drop = FALSE], continuous, ncol(x))
  if (!is.null(weights)) list(weights = drop(weights), centre = mean(x %*% weights))
}

continuous_columns <- function(x) {
  rows <- evenly_spread(seq_len(nrow(x)), 1000)
  which(vapply(seq_len(ncol(x)), function(column) length(unique(x[rows, column])) > 2, NA))
}

widened <- function(weights, rows, count) {
  if (ncol(weights) > 0) {
    wide <- matrix(0, count, ncol(weights))
    wide[rows, ] <- weights
    wide
  }
}

with_differences <- function(covariates, differences) {
  if (is.null(differences)) {
    return(covariates)
  }
  added <- max(covariates$covariate) + seq_len(ncol(differences))
  list(
    x = cbind(covariates$x, covariates$x %*% differences),
    covariate = c(covariates$covariate, added)
  )
}

trend_values <- function(trend, x) {
  if (is.null(trend)) 0 else drop(x %*% trend$weights) - trend$centre
}
