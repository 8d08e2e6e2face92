test_that("case 3 at n = 500 is within 15% of the paper's RMSE", {
  errors <- vapply(1:10, function(seed) {
    data <- withr::with_seed(seed, within(data.frame(matrix(runif(2500), 500)), {
      t <- rbinom(500, 1, plogis(X1 + X2 * X3 - X4 * X5))
      m <- X1^2 + 2 * X2 * X5 + 2 * t + rnorm(500)
      y <- X5 + 2 * X4 * t + 4 * (X3 - 0.5)^2 * m + rnorm(500)
    }))
    fit <- suppressWarnings(hmbart(data, paste0("X", 1:5), "t", "m", "y", method = "paper"))
    colMeans((fit$h_effects[c("NDE", "NIE")] - cbind(2 * data$X4, 8 * (data$X3 - 0.5)^2))^2)
  }, numeric(2))
  # So few replicates have an error of their own. tools/study runs many.
  rmse <- sqrt(rowMeans(errors))
  monte_carlo <- apply(errors, 1, sd) / sqrt(ncol(errors)) / (2 * rmse)
  expect_lt(max((abs(rmse - c(0.346, 0.480)) - 2 * monte_carlo) / c(0.346, 0.480)), 0.15)
})

test_that("the jobs data give the linear model's average effects, without a warning", {
  skip_if_not_installed("mediation")
  jobs <- example_data("jobs")
  covariates <- c("econ_hard", "sex", "age", "occp")
  fit <- hmbart(jobs, covariates, "treat", "job_seek", "depress2", method = "paper")
  expect_length(fit$doubts, 0)
  mediator <- coef(lm(reformulate(c("treat", covariates), "job_seek"), jobs))
  outcome <- coef(lm(reformulate(c("treat", "job_seek", covariates), "depress2"), jobs))
  linear <- c(outcome[["treat"]], mediator[["treat"]] * outcome[["job_seek"]])
  effects <- mediation_effects(fit)[-1, ]
  expect_lt(max(abs(effects$estimate - linear) / effects$sd), 1)
})

test_that("a binary mediator and outcome give risk differences", {
  data <- withr::with_seed(1, within(data.frame(age = runif(1500)), {
    t <- rbinom(1500, 1, 0.3 + 0.4 * age)
    m <- rbinom(1500, 1, 0.2 + 0.5 * t)
    y <- rbinom(1500, 1, 0.1 + 0.2 * t + 0.4 * m + 0.2 * age)
  }))
  fit <- short_hmbart(data, covariates = "age", draws = 200)
  effects <- mediation_effects(fit)
  expect_lt(max(abs(effects$estimate - c(0.4, 0.2, 0.2)) / effects$sd), 3)
  expect_equal(mean(fit$h_effects$NIE), effects$estimate[3], tolerance = 0.02)
  expected <- dbinom(data$y, 1, posterior_epred(fit, ndraws = 3)[2, ], log = TRUE)
  expect_equal(log_lik(fit, ndraws = 3)[2, ], expected, ignore_attr = TRUE)
})

test_that("shrinkage is the paper's, and moves each interval with its estimate", {
  x <- withr::with_seed(1, cbind(rnorm(60), runif(60) * 100, 1))
  effect <- withr::with_seed(2, cbind(estimate = rnorm(60), sd = runif(60), lower = -3, upper = 3))
  effects <- lapply(c(TE = 2, NDE = 1, NIE = 1, TDE = 1, PIE = 1), `*`, effect)
  shrunk <- shrink(effects, learn_shrinkage(x, effects, 3))
  expected <- effect[, "estimate"]
  for (rows in split(1:60, cutree(hclust(dist(scale(x[, 1:2]))), 20))) {
    if (length(rows) > 1) {
      own <- var(expected[rows]) / (var(expected[rows]) + effect[rows, "sd"]^2)
      expected[rows] <- own * expected[rows] + (1 - own) * mean(expected[rows])
    }
  }
  expect_equal(shrunk$NIE, expected)
  expect_equal(shrunk$TE, 2 * expected)
  expect_equal(shrunk$NDE.l - shrunk$NDE, -3 - effect[, "estimate"])
})

test_that("large samples are clustered in parts, and each person is nearest to their own", {
  x <- withr::with_seed(1, cbind(c(rnorm(2500), rep(9, 2500)), c(runif(2500), rep(0, 2500))))
  clusters <- cluster_people(x, 5)
  expect_lte(max(lengths(lapply(halve_people(x[1:2500, ], x[0, ]), `[[`, "rows"))), most_clustered)
  expect_equal(length(unique(clusters[1:2500])), 500, tolerance = 0.01)
  expect_length(unique(clusters[-(1:2500)]), 1)
  expect_identical(nearest_clusters(x, x[seq(1, 5000, 7), ], clusters), clusters[seq(1, 5000, 7)])
})
