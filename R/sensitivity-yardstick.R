# For each covariate, the correlation of the two errors if its part of both linear predictors,
# beyond what the exposure and the other covariates tell of it, were left in them.
covariate_yardstick <- function(fit, mediator) {
  covariates <- as.character(fit$variables$covariates)
  each <- lapply(completed_fits(fit), omission_correlations, mediator, covariates)
  rho <- Reduce(`+`, each) / length(each)
  table <- data.frame(mediator = rep(mediator, length(rho)), covariate = covariates, rho = rho)
  table[order(-abs(rho)), ]
}

omission_correlations <- function(fit, mediator, covariates) {
  variables <- fit$variables
  data <- spread_rows(fit$sample$data, 5000)
  names <- c(variables$exposure, covariates, variables$mediators)
  df <- if (length(names) <= min(nrow(data) / 30, 20)) 3 else 1
  blocks <- lapply(data[names], spline_columns, df, nrow(data))
  basis <- independent_basis(do.call(cbind, blocks))
  owner <- rep(names, vapply(blocks, ncol, 0L))[basis$kept]
  responses <- c(mediator, variables$outcome)
  slopes <- vapply(responses, function(response) {
    used <- owner %in% model_inputs(fit, response)
    predictor <- linear_predictor(fit, response, data)
    sums <- crossprod(basis$columns, predictor - mean(predictor))
    replace(numeric(length(owner)), used, if (any(used)) solve(basis$gram[used, used], sums[used]))
  }, numeric(length(owner)))
  errors <- diag(vapply(responses, function(response) mean(error_sd(fit, response))^2, 0))
  before <- !owner %in% variables$mediators
  precision <- solve(basis$gram[before, before])
  vapply(covariates, function(covariate) {
    own <- which(owner == covariate)
    if (length(own) == 0) {
      return(0)
    }
    parts <- slopes[own, , drop = FALSE]
    stats::cov2cor(errors + crossprod(parts, solve(precision[own, own], parts)) / nrow(data))[1, 2]
  }, 0, USE.NAMES = FALSE)
}
