# Formulas that say the same thing must give the same answer.

data <- chain_data(list(m = "gaussian", y = "gaussian"), n = 400)
data$k <- rep(1:4, 100)

fit_terms <- function(formula, rows = data, ..., iter = 1000) {
  quiet_ordered(rows, "t", "m", "y", NULL, formula, ..., iter = iter)
}

# The two default priors are both weak, but not the same.
expect_alike <- function(fit, other) {
  effects <- lapply(list(fit, other), mediation_effects)
  distance <- abs(effects[[1]]$estimate - effects[[2]]$estimate) / effects[[2]]$sd
  testthat::expect_lt(max(distance), 0.1 + 4.5 * sqrt(2 / 1000))
}

test_that("a nested term far from zero is not crushed by the default prior", {
  far <- transform(data, year = 2010 + 3 * x, m = m + 370, t = factor(t))
  expect_alike(fit_terms(y ~ t + m + g / year, far), fit_terms(y ~ t + m + g * year, far))
  far$y <- far$y > 0
  expect_alike(fit_terms(y ~ t / m + x, far), fit_terms(y ~ t * m + x, far))
})

test_that("a term that makes a factor keeps the levels of the training data", {
  plain <- fit_terms(y ~ t + m + k)
  recoded <- fit_terms(y ~ as.numeric(factor(t)) + m + as.integer(as.ordered(k)))
  expect_equal(recoded$means, plain$means)
  expect_equal(predict(recoded, data[3, ]), predict(plain, data[3, ]))
  relevelled <- fit_terms(y ~ relevel(factor(t), "1") + m + factor(k, labels = letters[1:4]))
  expect_alike(relevelled, fit_terms(y ~ t + m + factor(k)))
})

test_that("a term may divide by a summary of the training data", {
  plain <- fit_terms(y ~ t + m + x)
  scaled <- fit_terms(y ~ t + I(m / max(m)) + I((x - mean(x)) / sd(x)))
  expect_equal(scaled$means, plain$means)
  expect_equal(predict(scaled, data[3, ]), predict(plain, data[3, ]))
})

test_that("a term that would silently mean something else is refused", {
  dated <- transform(data, day = as.Date("2025-01-01") + 1:400)
  expect_refused(fit_terms(y ~ t + m + I(g == "A")), "same value in every row")
  expect_refused(fit_terms(y ~ t + m + I(k > "2")), "without quotes")
  expect_length(coef(fit_terms(y ~ t + m + I(day > as.Date("2025-06-01")), dated)), 4)
  expect_refused(fit_terms(y ~ t + I(m > 0), transform(data, m = round(m))), "jumps at m = 0")
  expect_refused(fit_terms(y ~ t + m + offset(g)), "one number for each row")
  expect_refused(fit_terms(y ~ t + m + offset(rep(1, 400))), "columns of the data")
  counted <- transform(data, y = k)
  expect_refused(fit_terms(y ~ t + offset(100 * k), counted, list(y = "poisson")), "be a log")
})

test_that("a threshold far out in a normal mediator's tail is not missed", {
  tailed <- chain_data(list(m = "gaussian"), n = 1500)
  tailed$y <- 5 * (tailed$m > 3) + sin(1:1500)
  fit <- fit_terms(list(m ~ t, y ~ t + I(m > 3)), tailed, iter = 60)
  a <- throughline:::model_parameters(fit, "m")
  above <- function(t) pnorm((a[, 1] + a[, 2] * t - 3) / a[, 3])
  exact <- throughline:::model_parameters(fit, "y")[, 3] * (above(1) - above(0))
  expect_lt(abs(mean(effect_draws(fit)[, "NIE"] - exact)), 0.25 * sd(exact))
})

test_that("a fixed mediator is put into each term exactly", {
  controlled <- function(fit, at) {
    suppressWarnings(effect_draws(fit, "controlled", at = at))[, "CDE"]
  }
  stepped <- fit_terms(y ~ t * I(m >= 0.3), iter = 60)
  b <- throughline:::coefficient_draws(stepped)
  expect_equal(controlled(stepped, 0.3), b[, 2] + b[, 4], tolerance = 1e-6)
  logged <- fit_terms(y ~ t * log(m), transform(data, m = m + 10), iter = 60)
  b <- throughline:::coefficient_draws(logged)
  expect_equal(controlled(logged, 1.5), b[, 2] + log(1.5) * b[, 4], tolerance = 1e-6)
  ordinal <- fit_terms(NULL, transform(data, m = k), list(m = "ordinal"), iter = 60)
  expect_refused(controlled(ordinal, 2.5), "cannot give")
})

test_that("reversing the contrast only turns the total effect round", {
  two <- chain_data(list(m1 = "gaussian", m2 = "gaussian", y = "gaussian"), n = 60)
  two$y <- two$y + 3 * two$m1 * two$m2
  total <- function(contrast) {
    mediation_effects(quiet_ordered(
      two, "t", c("m1", "m2"), "y", NULL, y ~ t + m1 * m2, contrast = contrast, iter = 8000
    ))[1, ]
  }
  both <- rbind(total(0:1), total(1:0))
  expect_lt(abs(sum(both$estimate)), 4.5 * sqrt(sum(both$sd^2 / both$ess)))
})

test_that("a mean that a log link blows up is doubted, and a spline has a prior of its own", {
  counts <- withr::with_seed(1, transform(data, m = rnbinom(400, 0.7, mu = 2 + 4 * t)))
  counts$y <- withr::with_seed(2, rpois(400, exp(0.2 * pmin(counts$m, 20))))
  families <- list(m = "negbin", y = "poisson")
  fit <- fit_terms(y ~ t + m, counts[counts$m <= 20, ], families, iter = 200)
  expect_match(fit$doubts[["explosion"]], "log link")
  prior <- fit_terms(y ~ t + m + splines::ns(x, 2), transform(data, y = y > 0), prior_only = TRUE)
  expect_equal(sd(prior$models$y$draws[4, ]), 2.5, tolerance = 4.5 / sqrt(1000))
})
