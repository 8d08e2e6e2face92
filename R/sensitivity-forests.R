# What `sensitivity()` needs of an `hmbart()` fit.

#' @export
response_family.throughline_hmbart <- function(fit, response) {
  check_hmbart_fit(fit)
  if (fit$scales[[response_role(fit, response)]]$levels == 2) "probit" else "gaussian"
}

#' @export
error_sd.throughline_hmbart <- function(fit, response) {
  role <- response_role(fit, response)
  df <- fit$model[["df"]][[role]] %||% Inf
  sd <- fit$scales[[role]]$sd * (fit$model$sigma[[role]] %||% 1) / sqrt(1 - 2 / df)
  rep_len(sd, nrow(fit$means))
}

#' @export
linear_predictor.throughline_hmbart <- function(fit, response, data) {
  colMeans(predictor_draws(fit, response, data, evenly_spread(seq_len(nrow(fit$means)), 100)))
}

# Draws x rows.
predictor_draws <- function(fit, response, data, draws) {
  means <- pointwise(fit, "mean", response, data, draws)
  # Risks come in single precision.
  is_probit <- response_family(fit, response) == "probit"
  if (is_probit) stats::qnorm(pmin(pmax(means, 1e-7), 1 - 1e-7)) else means
}

#' @export
normal_scores.throughline_hmbart <- function(fit, mediator) {
  data <- spread_rows(fit$sample$data, 3000)
  events <- as_codes(fit$sample, mediator, data[[mediator]])
  probit_score(linear_predictor(fit, mediator, data), 2 * events - 1)
}

# `side` is 1 for an event, and -1 for none.
probit_score <- function(predictor, side) {
  side * stats::dnorm(predictor) / stats::pnorm(side * predictor)
}

#' @export
confounding_slopes.throughline_hmbart <- function(fit, mediator, worlds) {
  slope <- function(node, ...) rowMeans(node$weights * node$gaps)
  do.call(cbind, sum_over_mediator(fit, mediator, worlds, seq_len(nrow(fit$means)), 3000, slope))
}

#' @export
confounded_means.throughline_hmbart <- function(fit, mediator, worlds, draws, rho) {
  changes <- sum_over_mediator(fit, mediator, worlds, draws, 1000, function(node, data) {
    data[[mediator]] <- node$value
    input <- c(node, list(
      predictors = predictor_draws(fit, fit$variables$outcome, data, draws),
      loadings = tan(asin(rho))
    ))
    run_core("shifted_risks", input, cores = fit$cores, label = "Computing effects")
  })
  lapply(seq_along(rho), function(index) {
    fit$means[draws, worlds, drop = FALSE] + do.call(cbind, lapply(changes, \(own) own[, index]))
  })
}

# For each world, the sum of `change(node, data)` over `mediator_nodes()`, where `data` has the
# outcome's exposure. The fit has the unconfounded means exactly, so at most `people` people and a
# few nodes will do for the change in them.
sum_over_mediator <- function(fit, mediator, worlds, draws, people, change) {
  exposure <- fit$variables$exposure
  data <- spread_rows(fit$sample$data, people)
  arms <- lapply(exposure_arms(fit$contrast, data[[exposure]]), function(arm) {
    replace(data, exposure, list(arm))
  })
  predictors <- lapply(arms, function(data) predictor_draws(fit, mediator, data, draws))
  lapply(worlds, function(world) {
    arm <- as.integer(strsplit(world, "")[[1]]) + 1
    nodes <- mediator_nodes(fit, mediator, predictors[[arm[2]]], predictors[[arm[1]]], draws)
    Reduce(`+`, lapply(nodes, change, arms[[arm[1]]]))
  })
}

# A few values that stand for the mediator with the linear predictor `own`. Each has, by draw and
# person, its `weights` and the `gaps` between its score and the one that it would have under
# `seen`; and by person, the variances of those two scores.
mediator_nodes <- function(fit, mediator, own, seen, draws) {
  if (response_family(fit, mediator) == "gaussian") {
    sd <- error_sd(fit, mediator)[draws]
    none <- numeric(ncol(own))
    shared <- list(gaps = (seen - own) / sd, own_variances = none, seen_variances = none)
    return(Map(function(score, weight) {
      c(shared, list(value = colMeans(own) + score * mean(sd), weights = array(weight, dim(own))))
    }, c(-1, 0, 1) * sqrt(3), c(1, 4, 1) / 6))
  }
  Map(function(value, side) {
    variance <- function(predictor) {
      score <- probit_score(predictor, side)
      1 - score * (score + predictor)
    }
    list(
      value = rep(value, ncol(own)), weights = stats::pnorm(side * own),
      gaps = probit_score(own, side) - probit_score(seen, side),
      own_variances = variance(colMeans(own)), seen_variances = variance(colMeans(seen))
    )
  }, as.list(sort(unique(fit$sample$data[[mediator]]))), c(-1, 1))
}

#' @export
under_wider_prior.throughline_hmbart <- function(fit, width) {
  check_hmbart_fit(fit)
  if (width == 1) {
    return(list(means = fit$means))
  }
  settings <- c(fit$sampler, fit[c("cores", "tuning")], fit$model["method"])
  for (role in c("mediator", "outcome")) {
    settings$tuning[[role]]$k <- (fit$tuning[[role]][["k"]] %||% paper_tuning$k) / width
  }
  fit$model <- fit_model(code_people(fit, fit$sample$data), settings)
  list(means = group_means(fit, list(seq_len(nobs(fit))), colnames(fit$means))[[1]])
}
