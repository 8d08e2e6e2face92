test_that("E-values are those that VanderWeele and Ding publish", {
  expect_equal(round(e_value(c(3.9, 1.8, 1 / 3.9, 1)), 1), c(7.3, 3, 7.3, 1))
})

test_that("E-values come from the risk ratio and its limit nearest to 1", {
  fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 600, seed = 1)
  found <- sensitivity(fit, "e_value")
  ratios <- mediation_effects(fit, scale = "ratio")
  expect_equal(found$table$e_value, e_value(ratios$estimate))
  nearest <- ifelse(ratios$lower > 1, ratios$lower, ifelse(ratios$upper < 1, ratios$upper, 1))
  expect_equal(found$table$e_value_limit, e_value(nearest))
  expect_output(print(found), "ratios of the risk")
  expect_identical(plot(found)$data, found$table)
})

test_that("a continuous outcome's E-values do not depend on its unit", {
  e_values_in <- function(unit) {
    data <- transform(heterogeneous_simulated, wellbeing = unit * wellbeing + 7)
    fit <- bayes_med_ordered(data, "therapy", "coping", "wellbeing", iter = 600, seed = 1)
    sensitivity(fit, "e_value")$table$e_value
  }
  expect_equal(e_values_in(1e6), e_values_in(1), tolerance = 1e-6)
})

test_that("the cross-world correlation moves the effects as the closed form says", {
  data <- withr::with_seed(1, {
    t <- rbinom(2000, 1, 0.5)
    m1 <- t + rnorm(2000)
    m2 <- 0.8 * m1 + rnorm(2000)
    data.frame(t, m1, m2, y = m1 * m2 + rnorm(2000))
  })
  formulas <- list(m2 ~ t + m1, y ~ t + m1 * m2)
  fit <- quiet_ordered(data, "t", c("m1", "m2"), "y", NULL, formulas, chains = 4, iter = 500)
  found <- sensitivity(fit, "cross_world")
  factors <- c("y:m1:m2", "m2:m1", "m1:sigma_reference", "m1:sigma_exposed")
  slope <- mean(apply(parameter_draws(fit)[, factors], 1, prod))
  of <- function(effect) found$table$estimate[found$table$effect == effect]
  expect_equal(diff(of("I1(110)")), rep(0.2 * slope, 10))
  expect_equal(diff(of("I12(111)")), rep(-0.2 * slope, 10))
  expect_identical(unique(found$table$effect[found$table$depends]), c("I1(110)", "I12(111)"))
  expect_output(print(found), "No other effect")
  expect_s3_class(plot(found), "ggplot")
  expect_refused(sensitivity(bayes_med_ordered(data, "t", "m1", "y"), "cross_world"), "two med")
})

test_that("a wider prior takes GLOW500's direct coefficient to its maximum-likelihood value", {
  glow <- real_data("glow500")
  fit <- suppressWarnings(suppressMessages(
    dag_bayes_logit(glow, glow_dag, "weight", "fracture", "direct", prior = "published", seed = 1)
  ))
  found <- sensitivity(fit, "prior", widths = 10)
  weight <- found$coefficients[found$coefficients$term == "weight", ]
  # Each has a Monte Carlo error of about 0.007.
  expect_lt(max(abs(weight$estimate - c(-0.52, -0.73))), 0.035)
  expect_output(print(found), "moves most")
  expect_s3_class(plot(found), "ggplot")
})

test_that("reweighted draws agree with a fit under the other prior", {
  fit_with <- function(sd) {
    bayes_med_ordered(
      heterogeneous_simulated[1:150, ], "therapy", "coping", "wellbeing",
      formulas = list(wellbeing ~ therapy + coping), prior = prior_normal(0, sd),
      model = "linear", seed = 1
    )
  }
  fit <- fit_with(2)
  local_mocked_bindings(refit_regressions = function(...) stop("It was fitted again."))
  table <- sensitivity(fit, "prior", widths = 0.5)$table
  expected <- mediation_effects(fit_with(1))
  error <- expected$sd * sqrt(2 / 2000)
  expect_lt(max(abs(table$estimate[1:3] - expected$estimate) / error), 4)
  expect_gt(max(abs(table$estimate[4:6] - expected$estimate) / error), 4)
})

test_that("a forest's prior is varied as its k would", {
  fit_with <- function(...) {
    suppressWarnings(hmbart(
      heterogeneous_simulated[1:100, ], "age", "therapy", "coping", "wellbeing",
      n_burn_in = 30, n_after_burn_in = 30, ...
    ))
  }
  table <- sensitivity(fit_with(), "prior", widths = 0.5)$table
  expected <- mediation_effects(fit_with(argM = list(k = 4), argY = list(k = 4)))
  expect_equal(table$estimate[1:3], expected$estimate, tolerance = 1e-6)
})

test_that("limits are R's quantiles", {
  for (count in c(1, 2, 41, 1000)) {
    draws <- withr::with_seed(count, matrix(round(rnorm(3 * count), 1), count))
    expected <- apply(draws, 2, quantile, c(0.025, 0.975))
    expect_equal(t(draw_limits(draws, 0.95)[-1]), expected, ignore_attr = TRUE)
  }
})
