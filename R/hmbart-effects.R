# What a fit of either method says of people's potential outcomes. `data` is cleaned as
# `fit$sample$data` is, and needs the columns of `effect_inputs()`.

effect_inputs <- function(fit) {
  c(fit$variables$covariates, if (fit$contrast$kind == "shift") fit$variables$exposure)
}

limit_names <- function(effects) {
  paste0(rep(effects, each = 3), c("", ".l", ".u"))
}

check_hmbart_fit <- function(fit) {
  check_fit(fit)
  is_scale <- function(role) {
    scale <- fit$scales[[role]]
    is.list(scale) && all(vapply(scale[c("levels", "centre", "sd")], is_number, NA))
  }
  intact <- is.list(fit$scales) && all(vapply(model_roles, is_scale, NA)) &&
    identical(nrow(fit$effects), nrow(fit$sample$data))
  if (!intact) {
    stop_throughline(c("This fit is damaged.", i = "Fit it again."), "throughline_error_fit")
  }
}

run_on_people <- function(task, fit, data, ..., seed = 0) {
  check_hmbart_fit(fit)
  input <- list(model = fit$model, people = code_people(fit, data), ...)
  run_core(task, input, seed, fit$cores, "Predicting")
}

# A row for each person, with every effect and its limits, shrunk if the fit's were.
person_effects <- function(fit, data, prob = 0.95) {
  check_hmbart_fit(fit)
  inputs <- effect_inputs(fit)
  if (prob == 0.95 && nrow(data) == nrow(fit$effects) &&
        identical(as.list(data[inputs]), as.list(fit$sample$data[inputs]))) {
    return(fit$effects)
  }
  people <- code_people(fit, data)
  effects <- summarise_people(fit$model, people, fit$scales, prob, fit$cores)$effects
  clusters <- if (!is.null(fit$shrinkage)) {
    nearest_clusters(code_people(fit, fit$sample$data)$x, people$x, fit$shrinkage$clusters)
  }
  shrink(effects, fit$shrinkage, clusters)
}

# `effects`, a list with a people x (estimate, sd, lower, upper) matrix for each effect; `means`,
# the draws of the people's average potential outcomes; and each one's `propensity`.
summarise_people <- function(model, people, scales, prob, cores) {
  effects <- effect_table(1, "all")
  effects <- effects[match(c("TE", "NDE", "NIE", "TDE", "PIE"), effects$effect), ]
  input <- list(
    model = model, people = people, prob = prob,
    from = strtoi(effects$from, base = 2), to = strtoi(effects$to, base = 2)
  )
  result <- run_core("person_effects", input, cores = cores, label = "Summarising each person")
  summaries <- lapply(seq_len(nrow(effects)), function(index) {
    figures <- scales$outcome$sd * t(result$summaries[4 * index - 3:0, , drop = FALSE])
    colnames(figures) <- c("estimate", "sd", "lower", "upper")
    figures
  })
  list(
    effects = stats::setNames(summaries, effects$effect),
    means = as_worlds(result$means, scales$outcome), propensity = result$propensity
  )
}

as_worlds <- function(sums, scale, total_weight = 1) {
  colnames(sums) <- all_worlds(1)
  total_weight * scale$centre + scale$sd * sums
}

# For each column of the people x k matrix `weights`, the draws x worlds matrix of the people's
# weighted sum of potential outcomes.
weighted_means <- function(fit, data, weights) {
  weights <- as.matrix(weights)
  storage.mode(weights) <- "double"
  sums <- run_on_people("weighted_sums", fit, data, weights = weights)
  means <- Map(as_worlds, sums, list(fit$scales$outcome), colSums(weights))
  means <- Map(`+`, means, crossprod(weights, people_trend(fit, "outcome", data)))
  stats::setNames(means, colnames(weights))
}

#' @export
group_means.throughline_hmbart <- function(fit, groups, worlds, population = FALSE, ...) {
  if (!all(worlds %in% all_worlds(1))) {
    stop_throughline(c(
      "{.fn hmbart} estimates natural effects, and none with the mediator held at a value.",
      i = "Use {.fn bayes_med_ordered} for those."
    ), "throughline_error_argument")
  }
  means <- run_on_people(
    "group_means", fit, fit$sample$data[unlist(groups, use.names = FALSE), , drop = FALSE],
    sizes = unname(lengths(groups)), bootstrap = population, seed = fit$sampler$seed
  )
  means <- Map(function(own, rows) {
    as_worlds(own, fit$scales$outcome)[, worlds, drop = FALSE] + group_trend(fit, rows, population)
  }, means, groups)
  stats::setNames(means, names(groups))
}

#' Predict each person's effects
#'
#' Gives the effects that an [hmbart()] fit expects for people with given covariates. If the fit's
#' estimates were shrunk, a new person's are shrunk within the cluster of the most similar person
#' who was analysed.
#'
#' @param object A fit of [hmbart()].
#' @param newdata A data frame with the covariates, and with the exposure too if the contrast
#'   shifts each person's own. By default, the data that were fitted.
#' @param prob The probability of the intervals.
#' @param ... Must be empty.
#' @return A data frame with a row for each row of `newdata`, missing where a covariate is. It has
#'   the total effect `TE`, its parts `NDE` and `NIE`, and its other split into the total direct
#'   effect `TDE` and the pure indirect effect `PIE`. Each has its limits in `.l` and `.u`.
#' @family reading a fit
#' @examples
#' fit <- hmbart(heterogeneous_simulated[1:300, ], c("age", "support"), "therapy", "coping",
#'               "wellbeing")
#' predict(fit, data.frame(age = c(30, 60), support = 1))
#' @export
predict.throughline_hmbart <- function(object, newdata = NULL, prob = 0.95, ...) {
  check_dots_empty(...)
  check_hmbart_fit(object)
  check_number(prob, "prob", above = 0, below = 1)
  people <- if (is.null(newdata)) {
    object$sample
  } else {
    prepare_newdata(object$sample, newdata, effect_inputs(object))
  }
  align_rows(people, person_effects(object, people$data, prob))
}
