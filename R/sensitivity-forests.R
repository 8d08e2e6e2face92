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
  colMeans(predictor_draws(fit, response, data, thin_people(seq_len(nrow(fit$means)), 100)))
}

# Draws x rows, with the columns of `set` in place of the data's.
predictor_draws <- function(fit, response, data, draws, set = list()) {
  means <- pointwise(fit, "mean", response, replace(data, names(set), set), draws)
  # Risks come in single precision.
  is_probit <- response_family(fit, response) == "probit"
  if (is_probit) stats::qnorm(pmin(pmax(means, 1e-7), 1 - 1e-7)) else means
}

# The fit has the unconfounded means exactly. The change in them is averaged over a share of the
# people if there are many, and over a few values of the mediator.
#' @export
confounded_means.throughline_hmbart <- function(fit, mediator, worlds, draws, loadings) {
  is_linear <- response_family(fit, fit$variables$outcome) == "gaussian"
  people <- thin_people(seq_len(nobs(fit)), if (is_linear) 3000 else 1000)
  data <- fit$sample$data[people, , drop = FALSE]
  arms <- lapply(
    exposure_arms(fit$contrast, data[[fit$variables$exposure]]),
    function(arm) stats::setNames(list(arm), fit$variables$exposure)
  )
  predictors <- lapply(arms, function(arm) predictor_draws(fit, mediator, data, draws, arm))
  changes <- lapply(rlang::set_names(worlds), function(world) {
    arm <- as.integer(strsplit(world, "")[[1]]) + 1
    nodes <- mediator_nodes(fit, mediator, predictors[[arm[2]]], predictors[[arm[1]]], draws)
    Reduce(`+`, lapply(nodes, function(node) {
      if (is_linear) {
        return(rowMeans(node$weight * node$gap) * do.call(cbind, loadings))
      }
      set <- c(arms[[arm[1]]], stats::setNames(list(node$value), mediator))
      input <- list(
        predictors = predictor_draws(fit, fit$variables$outcome, data, draws, set),
        gaps = node$gap, weights = node$weight, loadings = do.call(cbind, loadings)
      )
      run_core("shifted_risks", input, cores = fit$cores, label = "Computing effects")
    }))
  })
  lapply(seq_along(loadings), function(index) {
    fit$means[draws, worlds, drop = FALSE] + vapply(changes, \(own) own[, index], numeric(length(draws)))
  })
}

# A few values that stand for the mediator with the linear predictor `own`. Each has its `weight`,
# and the `gap` between its score and the one that it would have under `seen`, by draw and person.
mediator_nodes <- function(fit, mediator, own, seen, draws) {
  if (response_family(fit, mediator) == "gaussian") {
    sd <- error_sd(fit, mediator)[draws]
    return(Map(function(score, weight) {
      list(
        value = colMeans(own) + score * mean(sd), weight = array(weight, dim(own)),
        gap = (seen - own) / sd
      )
    }, c(-1, 0, 1) * sqrt(3), c(1, 4, 1) / 6))
  }
  Map(function(value, side) {
    chance <- stats::pnorm(side * own)
    gap <- stats::dnorm(own) / chance - stats::dnorm(seen) / stats::pnorm(side * seen)
    list(value = rep(value, ncol(own)), weight = chance, gap = side * gap)
  }, as.list(sort(unique(fit$sample$data[[mediator]]))), c(-1, 1))
}

#' @export
under_wider_prior.throughline_hmbart <- function(fit, width) {
  check_hmbart_fit(fit)
  if (width == 1) {
    return(list(means = fit$means))
  }
  settings <- c(fit$sampler, list(method = fit$model$method, cores = fit$cores, tuning = fit$tuning))
  for (role in c("mediator", "outcome")) {
    settings$tuning[[role]]$k <- (fit$tuning[[role]][["k"]] %||% paper_tuning$k) / width
  }
  fit$model <- fit_model(code_people(fit, fit$sample$data), settings)
  list(means = group_means(fit, list(seq_len(nobs(fit))), colnames(fit$means))[[1]])
}
