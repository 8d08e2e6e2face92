test_that("a rare risk is moved as a plain Bayesian bootstrap would, and stays a risk", {
  withr::local_seed(1)
  data <- data.frame(x = rnorm(700), t = rbinom(700, 1, 0.5))
  data$m <- rbinom(700, 1, plogis(data$t - 0.5))
  data$y <- rbinom(700, 1, plogis(-6 + 2.5 * data$x + data$t + data$m))
  fit <- quiet_ordered(data, "t", "m", "y", "x", list(m ~ t, y ~ t + m + x), iter = 2000)
  expect_true(all(fit$population_means > 0 & fit$population_means < 1))
  a <- model_parameters(fit, "m")
  b <- model_parameters(fit, "y")
  risk <- function(t) {
    given <- function(m) plogis(b[, 1] + b[, "t"] * t + b[, "m"] * m + outer(b[, "x"], data$x))
    chance <- plogis(a[, 1] + a[, "t"] * t)
    chance * given(1) + (1 - chance) * given(0)
  }
  effects <- risk(1) - risk(0)
  weights <- matrix(rexp(length(effects)), nrow(effects))
  plain <- rowSums(weights * effects) / rowSums(weights) - rowMeans(effects)
  added <- (effect_draws(fit) - effect_draws(fit, population = FALSE))[, "TE"]
  expect_lt(abs(log(sd(added) / sd(plain))), 4.5 * sqrt(1 / length(added) + 1 / 32 / 25))
  expect_lt(abs(mean(added)), 0.05 * sd(added))
})

test_that("an effect that the model rules out stays exactly zero", {
  data <- chain_data(list(m1 = "gaussian", m2 = "gaussian", y = "gaussian"))
  fit <- quiet_ordered(data, "t", "m1", "y", NULL, list(m1 ~ t * x, y ~ t * g + m1 * x))
  expect_true(all(effect_draws(fit, "four_way", at = 0)[, c("INTref", "INTmed")] == 0))
  for (family in c("gaussian", "poisson")) {
    data$y <- withr::with_seed(9, draw_column(family, data$m2))
    formulas <- list(m1 ~ t * x, m2 ~ t * g, y ~ t + m1 + m2 + x)
    fit <- quiet_ordered(data, "t", c("m1", "m2"), "y", NULL, formulas, list(y = family))
    expect_true(all(effect_draws(fit)[, "I12(111)"] == 0))
    expect_gt(sd(effect_draws(fit)[, "TE"] - effect_draws(fit, population = FALSE)[, "TE"]), 0)
  }
})

test_that("the noise of simulation does not pass for a difference between people", {
  data <- chain_data(list(m = "gaussian", y = "gaussian"))
  fit <- quiet_ordered(data, "t", "m", "y", "x", list(m ~ t, y ~ t + I(m > 0) + x))
  expect_gt(fit$simulation_error, 0)
  expect_equal(effect_draws(fit), effect_draws(fit, population = FALSE))
})

test_that("every reader answers for the population, unless told not to", {
  data <- chain_data(list(m = "gaussian", y = "gaussian"))
  data$m <- data$m + 4 * data$t * data$x
  data$y <- data$y + data$m
  fit <- quiet_ordered(data, "t", "m", "y", "x", list(m ~ t * x, y ~ t + m + x))
  for (population in c(TRUE, FALSE)) {
    given <- if (!population) list(population = FALSE)
    read <- function(reader, ...) rlang::exec(reader, fit, ..., !!!given)
    limits <- mediation_effects(fit, population = population)$upper
    expect_equal(read(tidy)$conf.high, limits)
    expect_equal(read(summary)$effects$upper, limits)
    expect_equal(read(summary)$sections[[1]]$upper[1], limits[1])
    expect_equal(read(sensitivity, rho = 0)$table$upper, limits)
    expect_equal(read(sensitivity, "prior", widths = 1)$table$upper, limits)
    expect_equal(quantile(read(posterior::as_draws)[, , "NIE"], 0.975, names = FALSE), limits[3])
    expect_identical(grepl("bootstrap", read(methods_paragraph)), population)
  }
  expect_gt(mediation_effects(fit)$sd[3], 1.5 * mediation_effects(fit, population = FALSE)$sd[3])
  # Where the indirect effect vanishes it does so for everyone, whoever was sampled.
  tipping <- function(...) unlist(sensitivity(fit, ...)$tipping[2, c("lower", "upper")])
  expect_equal(tipping(), tipping(population = FALSE), tolerance = 0.02)
})

test_that("the published analyses alone default to the people in the data", {
  dental <- dental_simulated[1:120, ]
  ordered <- \(...) bayes_med_ordered(dental, "ses", "ohi", "dmftd", "SEX", iter = 200, ...)
  published <- suppressWarnings(list(
    ordered(prior = "published"),
    dag_bayes_logit(
      dental, "SEX -> {ses dmftd}; ses -> dmftd", "ses", "dmftd", prior = "published", iter = 200
    ),
    hmbart(dental, "SEX", "ses", "ohi", "dmftd", method = "paper", n_after_burn_in = 50)
  ))
  for (fit in published) {
    expect_identical(effect_draws(fit), effect_draws(fit, population = FALSE))
    expect_output(print(fit), "the\\s+people\\s+in\\s+the\\s+data")
  }
  linear <- suppressWarnings(ordered(model = "linear"))
  expect_identical(effect_draws(linear), effect_draws(linear, population = TRUE))
})
