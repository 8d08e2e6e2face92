linked_design <- function(interaction = 0) {
  mediation_design(
    x ~ bernoulli(0.6), t ~ bernoulli(0.5),
    b0 ~ normal(0, 1), b1 ~ normal(-0.5 * b0, sqrt(0.75)),
    m1 ~ normal(2 * t + x + b0 + b1 * t, 1),
    m2 ~ normal(3 * t + 2 * m1 + x + 4 * t * m1, 1),
    y ~ normal(4 * t + 3 * m1 + 2 * m2 + x + 3 * t * m1 + interaction * m1 * m2, 1),
    exposure = "t", mediators = c("m1", "m2"), outcome = "y", latent = c("b0", "b1")
  )
}

simple_design <- mediation_design(
  t ~ bernoulli(0.5), m ~ normal(0.5 * t, 1), y ~ normal(0.4 * m, 1),
  exposure = "t", mediators = "m", outcome = "y"
)

expect_truth <- function(truth, expected) {
  expect_true(all(abs(truth$truth - expected) <= 6 * truth$truth_se + 1e-10))
}

test_that("simulated data follow the design, and a seed leaves R's generator alone", {
  withr::local_seed(1)
  before <- .Random.seed
  data <- simulate_mediation(linked_design(), 20000, seed = 1)
  expect_identical(.Random.seed, before)
  expect_identical(data, simulate_mediation(linked_design(), 20000, seed = 1))
  expect_named(data, c("x", "t", "m1", "m2", "y"))
  fitted <- stats::coef(summary(stats::lm(m2 ~ t * m1 + x, data)))
  expect_lt(max(abs(fitted[, 1] - c(0, 3, 2, 1, 4)) / fitted[, 2]), 4)
})

test_that("true effects equal their closed forms, across worlds too", {
  expect_truth(true_effects(linked_design()), c(52.6, 5.8, 10.8, 12, 24))

  # In Y(0100), M1(1) meets an M2 that holds 2 M1(0). Their covariance is var(x) + 1 + 1 - 0.5.
  means <- true_effects(linked_design(1), "means")
  product <- 2.6 * 1.8 + 2 * (0.24 + 1.5) + 0.24
  expect_truth(means[means$effect == "Y(0100)", ], 3 * 2.6 + 2 * 1.8 + 0.6 + product)

  binary <- mediation_design(
    t ~ bernoulli(0.5), m ~ bernoulli(0.2 + 0.5 * t), risk ~ 0.1 + 0.2 * t + 0.4 * m,
    y ~ bernoulli(risk), exposure = "t", mediators = "m", outcome = "y"
  )
  expect_length(binary$variables$covariates, 0)
  expect_truth(true_effects(binary, scale = "ratio"), c(0.58 / 0.18, 0.38 / 0.18, 0.58 / 0.38))

  three <- mediation_design(
    t ~ normal(), a ~ normal(t), b ~ normal(2 * t + a), c ~ normal(3 * t + b),
    y ~ normal(t + a + c),
    exposure = "t", mediators = c("a", "b", "c"), outcome = "y", contrast = c(1, 3)
  )
  expect_truth(true_effects(three), 2 * c(8, 1, 3, 2, 2))
})

test_that("two draws in one formula are independent, and constants are kept by value", {
  settings <- list(sd = 3)
  design <- mediation_design(
    t ~ bernoulli(0.5), y ~ normal(0, settings$sd) - normal(0, 4), exposure = "t", outcome = "y"
  )
  settings$sd <- 100
  spread <- stats::sd(simulate_mediation(design, 10000, seed = 1)$y)
  expect_lt(abs(spread - 5), 4 * 5 / sqrt(2 * 10000))
})

test_that("a faulty design is refused with the cause", {
  design <- function(...) mediation_design(..., exposure = "t", outcome = "y")
  expect_refused(design(y ~ normal(t), t ~ bernoulli(0.5)), "no earlier one defines")
  expect_refused(design(y ~ normal(), t ~ bernoulli(0.5)), "causal order")
  expect_refused(design(t ~ bernoulli(0.5)), "no formula")
  expect_refused(design(t ~ bernoulli(0.5), t ~ 1, y ~ t), "two formulas")
  expect_refused(design(t ~ bernoulli(0.5), y ~ t, size = 3), "formulas")
  expect_refused(simulate_mediation(design(t ~ bernoulli(2), y ~ t), 5), "between 0 and 1")
  expect_refused(simulate_mediation(design(t ~ coin(0.5), y ~ t), 5), "coin")
})

test_that("a study's scores follow from its replicates, and match least squares' theory", {
  study <- simulation_study(simple_design, 200, replicates = 60, chains = 1, iter = 1000, seed = 1)
  expect_equal(study$truth, c(0.2, 0, 0.2))
  total <- attr(study, "estimates")
  total <- total[total$effect == "TE", ]
  expect_equal(study$bias_percent[1:2], c(100 * mean(total$estimate - 0.2) / 0.2, NA))
  expect_equal(study$rmse[1], sqrt(mean((total$estimate - 0.2)^2)))
  expect_equal(study$coverage[1], mean(total$lower < 0.2 & total$upper > 0.2))
  expect_equal(study$power[1], mean(total$lower > 0 | total$upper < 0))
  expect_equal(study$posterior_sd[1], sqrt(4 * 1.16 / 200), tolerance = 0.04)
  expect_true(all(abs(study$bias) < 4 * study$bias_se))
  expect_true(all(study$coverage >= stats::qbinom(1e-4, 60, 0.95) / 60))
})

test_that("a study gives the same results on any plan, with the user's own analysis", {
  skip_if_not_installed("future")
  skip_on_cran()
  withr::local_seed(1)
  before <- .Random.seed
  draws <- 300
  analysis <- function(data) bayes_med_ordered(data, "t", "m", "y", chains = 1, iter = draws)
  run <- function() simulation_study(simple_design, c(50, 80), 3, analysis = analysis, seed = 2)
  sequential <- run()
  expect_identical(.Random.seed, before)
  old <- future::plan("multisession", workers = 2)
  withr::defer(future::plan(old))
  expect_identical(run(), sequential)
})

test_that("a study counts the replicates that fail, and refuses another question", {
  expect_warning(
    study <- simulation_study(simple_design, 30, 10, seed = 1, analysis = function(data) {
      data$y <- if (data$t[1] == 1) data$y else 0
      bayes_med_ordered(data, "t", "m", "y", chains = 1, iter = 400)
    }),
    class = "throughline_failed_replicates"
  )
  expect_equal(study$replicates[1], nrow(attr(study, "estimates")) / 3)
  expect_lt(study$replicates[1], 10)
  reversed <- function(data) bayes_med_ordered(data, "t", "m", "y", contrast = c(1, 0))
  expect_refused(simulation_study(simple_design, 30, analysis = reversed), "contrast")
  expect_refused(simulation_study(simple_design, 30, iterations = 10), "iterations")
})
