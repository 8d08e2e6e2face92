test_that("summaries equal those of base R and the posterior package", {
  withr::local_seed(1)
  for (shape in list(c(1000, 4), c(501, 3), c(400, 1), c(13, 2))) {
    count <- prod(shape)
    draws <- cbind(
      stats::rnorm(count), stats::rcauchy(count), stats::rpois(count, 3),
      stats::arima.sim(list(ar = 0.95), count), stats::arima.sim(list(ar = -0.3), count),
      cumsum(stats::rnorm(count)), stats::rnorm(count, sd = rep(seq_len(shape[2]), each = shape[1]))
    )
    each <- function(figure, ...) {
      unname(apply(draws, 2, function(x) suppressWarnings(figure(matrix(x, shape[1]), ...))))
    }
    expect_equal(
      summarise_columns(draws, shape[2], 0.9),
      data.frame(
        estimate = each(mean), sd = each(stats::sd), lower = each(stats::quantile, 0.05),
        upper = each(stats::quantile, 0.95), p_positive = each(function(x) mean(x > 0)),
        rhat = each(posterior::rhat), ess = each(posterior::ess_bulk)
      )
    )
  }
})

test_that("figures that the draws do not define are missing", {
  summary <- summarise_columns(cbind(rep(2, 40), c(NA, 1:39), c(Inf, 1:39)), 2)
  expect_equal(summary$estimate, c(2, NA, Inf))
  expect_equal(summary$lower[1:2], c(2, NA))
  expect_true(all(is.na(summary[c("rhat", "ess")])))
})

test_that("sound chains raise no doubt, and failed ones say what to change", {
  withr::local_seed(2)
  means <- random_means(1)
  expect_no_warning(fit_of_means(means, "m"))
  apart <- means
  apart[1:500, "10"] <- apart[1:500, "10"] + 0.5
  expect_warning(fit_of_means(apart, "m"), "not converged.*iter", class = "throughline_convergence")
  expect_warning(fit_of_means(means[1:8, ], "m"), "too short", class = "throughline_convergence")
  means[1, "11"] <- Inf
  expect_warning(fit_of_means(means, "m"), class = "throughline_not_finite")
})

test_that("an effect that is only rounding error is zero and raises no doubt", {
  withr::local_seed(3)
  means <- random_means(1)
  means[, "11"] <- means[, "10"] * (1 + rep(0:3, each = 500) * 1e-15)
  expect_no_warning(fit <- fit_of_means(means, "m"))
  expect_identical(mediation_effects(fit)$upper[3], 0)
})
