# A stand-in for a fit whose posterior is known exactly. Each effect is a sum of the
# terms of a formula, with independent normal coefficients that have `means` and the SD `sd`.
# It can be read until `env` ends.
known_fit <- function(data, nde, nie, means, sd = 0.1, draws = 1000, env = parent.frame()) {
  testthat::local_mocked_bindings(
    effect_sums = known_effect_sums, person_effects = known_person_effects,
    .package = "throughline", .env = env
  )
  covariates <- names(data)
  rows <- seq_len(nrow(data))
  data[c("t", "m", "y")] <- list(rows %% 2, rows, -rows)
  sample <- suppressMessages(prepare_sample(data, "t", "m", "y", covariates))
  coefficients <- withr::with_seed(1, lapply(means, function(mean) {
    t(mean + sd * t(scale(matrix(stats::rnorm(draws * length(mean)), draws))))
  }))
  fit <- structure(list(
    format = fit_format, sample = sample, contrast = resolve_contrast(sample, "t", NULL),
    variables = list(exposure = "t", mediators = "m", outcome = "y", covariates = covariates),
    sampler = list(chains = 2, draws = draws / 2, warmup = 0, seed = 1),
    formulas = list(NDE = nde, NIE = nie), coefficients = coefficients
  ), class = "throughline_fit")
  n <- length(sample$rows)
  means <- lapply(known_effect_sums(fit, matrix(1 / n, n), c("NIE", "NDE", "TE")), drop)
  fit$means <- cbind("00" = 0, "01" = means$NIE, "10" = means$NDE, "11" = means$TE)
  fit$population_means <- fit$means
  people <- known_person_effects(fit, sample$data, c("TE", "NDE", "NIE"), 0.95)
  fit$h_effects <- align_rows(sample, people)
  fit
}

# Draws x people.
known_draws <- function(fit, effect, data = fit$sample$data) {
  tcrossprod(fit$coefficients[[effect]], stats::model.matrix(fit$formulas[[effect]], data))
}

known_effect_sums <- function(fit, weights, effects) {
  sums <- Map(function(draws, formula) {
    draws %*% crossprod(stats::model.matrix(formula, fit$sample$data), weights)
  }, fit$coefficients, fit$formulas)
  c(sums, list(TE = sums$NDE + sums$NIE, TDE = sums$NDE, PIE = sums$NIE))[effects]
}

known_person_effects <- function(fit, data, effects, prob) {
  moments <- Map(function(draws, formula) {
    design <- unname(stats::model.matrix(formula, data))
    cbind(design %*% colMeans(draws), design^2 %*% diag(stats::var(draws)))
  }, fit$coefficients, fit$formulas)
  moments <- c(list(TE = moments$NDE + moments$NIE), moments, moments)
  names(moments)[4:5] <- c("TDE", "PIE")
  figures <- lapply(moments, function(own) {
    own[, 1] + outer(sqrt(own[, 2]), stats::qnorm(0.5 + c(0, -prob, prob) / 2))
  })
  stats::setNames(as.data.frame(do.call(cbind, figures)), limit_names(names(moments)))[
    limit_names(effects)
  ]
}

# The direct effect has a step in age and depends on the site; the indirect one is smooth.
known_example <- function(n = 500, sd = 0.05, unit = 1, env = parent.frame()) {
  data <- withr::with_seed(2, data.frame(
    age = stats::runif(n, 20, 70), "pct%s {a}" = stats::rlnorm(n), sex = stats::rbinom(n, 1, 0.5),
    site = sample(c("north", "south", "east"), n, TRUE), support = stats::rnorm(n, 5, 2),
    check.names = FALSE
  ))
  data$age[3] <- NA
  means <- list(NDE = unit * c(0, 1, 0.5, 0), NIE = unit * c(-0.3, 0.16, 0.3))
  known_fit(
    data, ~ I(age > 40) + I(site == "north") + sex, ~ support + I((age - 45)^2 / 500), means,
    unit * sd,
    env = env
  )
}
