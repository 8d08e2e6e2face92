# The structured estimator's priors. docs/structured-forests.md explains them.

# A part's trees for every tree of a baseline; its prior scales in SDs of the response, of the
# intercept, of a large slope and of the forest; the odds against a square and a product, for
# each candidate; the prior SD of its basis's offset; and the prior mean of its number of splines.
part_prior <- function(trees, intercept, slope, forest, square_odds = 2.5, product_odds = 2.5,
                       offset = 0, splines = 0.03) {
  unlist(as.list(environment()))
}

structured_parts <- list(
  baseline = part_prior(trees = 1, intercept = 2, slope = 0.4, forest = 0.25),
  exposure = part_prior(trees = 0.5, intercept = 1, slope = 0.35, forest = 0.25, offset = 0.5),
  mediator = part_prior(trees = 0.5, intercept = 1, slope = 0.25, forest = 0.06, offset = 1),
  interaction = part_prior(trees = 0.25, intercept = 0.15, slope = 0.12, forest = 0.05),
  curves = part_prior(trees = 0.4, intercept = 0, slope = 0, forest = 0.05, splines = 0)
)

# The exposure's effect on the mediator multiplies the whole indirect effect, so shrinking it too
# far costs more coverage than shrinking any other part.
effect_on_mediator <- part_prior(
  trees = 0.5, intercept = 1, slope = 0.4, forest = 0.35, square_odds = 0.4, offset = 0.5
)

structured_tuning <- list(k = 2, nu = 1, q = 0.9, alpha = 0.95, beta = 2)

# A probit's unit is the SD of the error, which is about this many times smaller than that of a
# continuous response.
probit_widening <- 1.6

# One regression's priors, from the tuning values that the user gave.
structured_priors <- function(given, role, response) {
  tuning <- with_defaults(given, structured_tuning)
  parts <- structured_parts
  if (role == "mediator") {
    parts$exposure <- effect_on_mediator
  }
  width <- 2 / tuning$k * if (response$levels > 0) probit_widening else 1
  parts <- lapply(parts, function(part) {
    scales <- c("intercept", "slope", "forest")
    part[scales] <- part[scales] * width
    part[["trees"]] <- ceiling(part[["trees"]] * tuning$num_trees)
    as.list(part)
  })
  list(
    parts = parts, alpha = tuning$alpha, beta = tuning$beta,
    # With probability `q`, the errors vary less than the response does.
    variance_shape = tuning$nu / 2, variance_scale = stats::qchisq(1 - tuning$q, tuning$nu) / 2
  )
}

fit_structured <- function(people, settings) {
  priors <- Map(structured_priors, settings$tuning, model_roles, people[model_roles])
  input <- c(list(people = people, priors = priors), settings[c("chains", "warmup", "draws")])
  fitted <- run_core("structured_fit", input, settings$seed, settings$cores, "Sampling")
  sigma <- lapply(fitted$noise, function(noise) if (length(noise$sigma) > 0) noise$sigma)
  df <- lapply(fitted$noise, function(noise) {
    if (is.finite(noise$df)) rep(noise$df, length(noise$sigma))
  })
  c(fitted$model, list(sigma = sigma, df = df, priors = priors, lengths = fitted$lengths))
}

#' @export
error_scales.throughline_hmbart_structured <- function(fit, role, data, draws) {
  run_on_people("structured_error_scales", fit, data, response = role, draws = draws - 1)
}

#' @export
model_sentences.throughline_hmbart_structured <- function(fit) {
  errors <- vapply(c("mediator", "outcome"), function(role) {
    paste(role_columns(fit$variables)[[role]], "had", error_words(fit, role))
  }, "")
  is_curved <- vapply(fit$scales[c("exposure", "mediator")], function(scale) scale$levels == 0, NA)
  c(
    paste(
      "We modelled the mediator and the outcome by varying-coefficient regressions, in which the",
      "baseline and the coefficients of the exposure, the mediator and their product were each an",
      "intercept, sparse linear, step, quadratic and product terms, and a forest of soft trees",
      "(Linero and Yang 2018) whose scale had a half-Cauchy prior."
    ),
    if (!is.null(fit$model$priors$outcome$parts$baseline$splines)) {
      "Each also had an unknown number of products of up to four lines, hinges and steps."
    },
    if (any(is_curved)) {
      curved <- role_columns(fit$variables)[names(which(is_curved))]
      paste("Further forests let effects be nonlinear in", paste0(and_list(curved), "."))
    },
    paste(
      "The estimated propensity score entered both baselines, and the mediator's expected value",
      "and the exposure's effect on it entered the outcome's. Where several covariates predicted",
      "the exposure, the baselines could also bend along a weighted sum of them."
    ),
    paste0("In these models, ", paste(errors, collapse = ", and "), "."),
    "The mediator was integrated out within each draw.",
    unlist(Map(length_sentence, fit$model$lengths, names(fit$model$lengths)), use.names = FALSE)
  )
}

length_sentence <- function(length, role) {
  if (length$thinning > 1) {
    paste0(
      "The ", role, "'s chains did not agree at first, so their warm-up was extended to ",
      big_number(length$warmup), " iterations, and one iteration in ", length$thinning, " was kept."
    )
  }
}

error_words <- function(fit, role) {
  df <- fit$model$df[[role]]
  if (fit$scales[[role]]$levels > 0) {
    return("a probit link")
  }
  family <- if (is.null(df)) "normal errors" else paste0("Student's t errors (", df[1], " df)")
  paste(family, "whose variance could differ between people")
}

#' @export
prior_table.throughline_hmbart_structured <- function(fit) {
  is_continuous <- vapply(fit$scales, function(scale) scale$levels == 0, NA)
  parts <- list(
    exposure = "baseline",
    mediator = c("baseline", "exposure", if (is_continuous[["exposure"]]) "curves"),
    outcome = c(
      "baseline", "exposure", "mediator", "interaction",
      if (any(is_continuous[c("exposure", "mediator")])) "curves"
    )
  )
  tables <- lapply(model_roles, function(role) {
    priors <- fit$model$priors[[role]]
    words <- c(
      vapply(priors$parts[parts[[role]]], part_words, ""),
      trees = sprintf("split at depth d with chance %g (1 + d)^-%g", priors$alpha, priors$beta),
      variance = if (is_continuous[[role]]) {
        sprintf("inverse gamma (%.3g, %.3g)", priors$variance_shape, priors$variance_scale)
      }
    )
    model <- role_columns(fit$variables)[[role]]
    data.frame(model = model, parameter = names(words), prior = unname(words))
  })
  do.call(rbind, tables)
}

part_words <- function(part) {
  linear <- sprintf("intercept SD %.3g; sparse slopes, SD up to %.3g; ", part$intercept, part$slope)
  paste0(
    if (part$offset > 0) sprintf("origin SD %g; ", part$offset),
    if (part$intercept > 0) linear,
    if (isTRUE(part$splines > 0)) sprintf("%g splines expected; ", part$splines),
    sprintf("%d soft trees, SD half-Cauchy(%.3g)", part$trees, part$forest)
  )
}
