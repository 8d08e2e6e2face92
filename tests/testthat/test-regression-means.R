mediator_families <- c(
  "gaussian", "logistic", "probit", "ordinal", "poisson", "negative_binomial", "hurdle"
)
one_mediator <- list(m ~ t + x + g, y ~ t * m + x + g)
two_mediators <- list(m1 ~ t + x, m2 ~ t * m1 + x, y ~ t * m1 * m2 + x)

fit_chain <- function(families, formulas, data, ..., iter = 200) {
  mediators <- utils::head(names(families), -1)
  quiet_ordered(data, "t", mediators, "y", NULL, formulas, families, ..., chains = 1, iter = iter)
}

test_that("every family of mediator matches a plain simulation, without simulating", {
  for (mediator in mediator_families) {
    for (outcome in c("gaussian", "logistic")) {
      families <- list(m = mediator, y = outcome)
      data <- chain_data(families)
      fit <- fit_chain(families, one_mediator, data)
      expect_identical(fit$simulation_error, 0)
      expect_plain_means(fit, data, one_mediator)
    }
  }
})

test_that("every family of outcome matches a plain simulation", {
  for (outcome in mediator_families[-(1:2)]) {
    families <- list(m = "gaussian", y = outcome)
    data <- chain_data(families)
    fit <- fit_chain(families, one_mediator, data)
    expect_identical(fit$simulation_error, 0)
    expect_plain_means(fit, data, one_mediator)
  }
})

test_that("survival and the restricted mean match a plain simulation", {
  skip_if_not_installed("survival")
  families <- list(m = "gaussian", y = "weibull")
  data <- chain_data(families)
  fit <- fit_chain(families, one_mediator, data, horizon = 1.5)
  expect_plain_means(fit, data, one_mediator)
  expect_plain_means(at_horizon(fit, 2.5, "rmst"), data, one_mediator)
})

test_that("the first of two mediators is linked across worlds, whatever its family", {
  worlds <- c("1111", "1110", "1011", "0100", "1010~", "1111~")
  pairs <- list(
    c("gaussian", "gaussian"), c("gaussian", "logistic"), c("logistic", "gaussian"),
    c("ordinal", "logistic"), c("poisson", "gaussian")
  )
  for (pair in pairs) {
    families <- list(m1 = pair[1], m2 = "gaussian", y = pair[2])
    data <- chain_data(families, n = 96)
    # Without a strong product of the mediators, a wrong link would pass.
    data$y <- withr::with_seed(2, draw_column(pair[2], drop(scale(data$m1) * data$m2)))
    fit <- fit_chain(families, two_mediators, data, iter = 40)
    expect_true(fit$cross_world$matters)
    means <- throughline:::potential_means(fit, worlds)$draws
    draw <- which.max(fit$cross_world$correlation)
    expect_plain_means(fit, data, two_mediators, worlds, draw, means)
    fit$cross_world$correlation[] <- -0.5
    expect_failure(expect_plain_means(fit, data, two_mediators, worlds[1:3], draw, means))
  }
})

test_that("normal mediators are carried into a logistic outcome exactly", {
  families <- list(m1 = "gaussian", m2 = "gaussian", y = "logistic")
  formulas <- list(m1 ~ t + x, m2 ~ t * m1 + x, y ~ t * (m1 + m2) + x)
  data <- chain_data(families)
  fit <- fit_chain(families, formulas, data)
  expect_identical(fit$simulation_error, 0)
  expect_plain_means(fit, data, formulas)
})

test_that("nonlinear terms, offsets and a continuous exposure are recomputed", {
  data <- chain_data(list(m = "gaussian", y = "gaussian"))
  data$t <- data$t + sin(seq_len(200))
  data$w <- exp(data$x / 4)
  data$k <- withr::with_seed(3, stats::rpois(200, data$w * exp(data$t / 2)))
  outcomes <- list(
    y ~ t * m * x, y ~ poly(t, 2) + poly(m, 3), y ~ I(t * m) + I(m^2) + I(t / w) + offset(m),
    y ~ t + splines::ns(m, 3):g, y ~ t + exp(m / 2) + scale(m)
  )
  for (outcome in outcomes) {
    formulas <- list(m ~ t * x + offset(w), outcome)
    fit <- fit_chain(list(m = "gaussian", y = "gaussian"), formulas, data)
    expect_plain_means(fit, data, formulas)
  }
  for (family in c("poisson", "hurdle")) {
    formulas <- list(k ~ t + offset(log(w)), y ~ t + log(k + 1) + I(k > 1))
    fit <- fit_chain(list(k = family, y = "gaussian"), formulas, data, contrast = c(0, 1))
    expect_identical(fit$simulation_error, 0)
    expect_plain_means(fit, data, formulas)
  }
})

test_that("a mediator can be held fixed", {
  for (families in list(list(m = "gaussian", y = "logistic"), list(m = "ordinal", y = "poisson"))) {
    data <- chain_data(families)
    fit <- fit_chain(families, one_mediator, data)
    means <- throughline:::potential_means(fit, c("0@", "1@"), at = 2)$draws
    expect_plain_means(fit, data, one_mediator, c("0@", "1@"), means = means, at = 2)
  }
})

test_that("six mediators of mixed families are simulated with a small, measured error", {
  families <- list(
    m1 = "gaussian", m2 = "poisson", m3 = "gaussian", m4 = "logistic", m5 = "gaussian",
    m6 = "ordinal", y = "logistic"
  )
  data <- chain_data(families)
  formulas <- lapply(seq_along(families), function(k) {
    stats::reformulate(c("t", "x", names(families)[seq_len(k - 1)]), names(families)[k])
  })
  fit <- fit_chain(families, formulas, data)
  expect_gt(fit$simulation_error, 0)
  expect_lt(fit$simulation_error, 0.05)
  expect_plain_means(fit, data, formulas)
})

test_that("the error of simulation is as small as it says", {
  # A step in a normal mediator defeats quadrature, yet has a closed form.
  data <- chain_data(list(m = "gaussian", y = "gaussian"))
  formulas <- list(m ~ t + x, y ~ t + I(m > 0))
  fit <- fit_chain(list(m = "gaussian", y = "gaussian"), formulas, data, iter = 1000)
  a <- throughline:::model_parameters(fit, "m")
  above <- function(t) rowMeans(pnorm((a[, 1] + a[, 2] * t + outer(a[, 3], data$x)) / a[, 4]))
  exact <- throughline:::model_parameters(fit, "y")[, 3] * (above(1) - above(0))
  error <- sqrt(mean((fit$means[, "11"] - fit$means[, "10"] - exact)^2)) / sd(exact)
  expect_gt(fit$simulation_error, 0)
  expect_lt(fit$simulation_error, 0.05)
  expect_lt(error, 0.05)
})

test_that("sampling the people instead of summing over them changes little", {
  families <- list(m = "logistic", y = "logistic")
  data <- chain_data(families, n = 3000)
  fit <- fit_chain(families, one_mediator, data, iter = 1000)
  exact <- lapply(c(FALSE, TRUE), \(whole) effect_draws(fit, population = whole))
  local_mocked_bindings(gformula_budget = 2e4)
  sampled <- throughline:::potential_means(fit, colnames(fit$means), population = TRUE)
  expect_gt(sampled$error, 0)
  total <- sampled$draws[, "11"] - sampled$draws[, "00"]
  expect_lt(sqrt(mean((total - exact[[1]][, "TE"])^2)) / sd(total), 0.05)
  fit$population_means <- sampled$population
  spread <- apply(effect_draws(fit), 2, sd) / apply(exact[[2]], 2, sd)
  expect_equal(unname(spread), rep(1, 3), tolerance = 4.5 / sqrt(2 * 500))
})

test_that("the Bayesian bootstrap adds the variance that theory gives", {
  data <- chain_data(list(m = "gaussian", y = "gaussian"))
  data$y <- data$y + 3 * data$t * (data$g == "a")
  fit <- fit_chain(list(m = "gaussian", y = "gaussian"), list(y ~ t * g + m), data, iter = 8000)
  added <- (effect_draws(fit) - effect_draws(fit, population = FALSE))[, "TE"]
  b <- throughline:::coefficient_draws(fit)
  people <- outer(b[, "t:gb"], data$g == "b") + outer(b[, "t:gc"], data$g == "c")
  expected <- mean(rowMeans((people - rowMeans(people))^2)) / (nrow(data) + 1)
  expect_lt(abs(mean(added^2) - expected), 4.5 * sd(added^2) / sqrt(4000))
})

test_that("a count too large to sum over, in one row, is simulated instead", {
  data <- chain_data(list(m = "poisson", y = "logistic"))
  data$w <- c(2000, rep(1, 199))
  data$m[1] <- 2000
  formulas <- list(m ~ t + offset(log(w)), y ~ t + log(m + 1))
  fit <- fit_chain(list(m = "poisson", y = "logistic"), formulas, data, iter = 60)
  expect_gt(fit$simulation_error, 0)
  expect_plain_means(fit, data, formulas)
})
