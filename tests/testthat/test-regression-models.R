flat <- priors(prior_normal(precision = 0), prior_normal(precision = 0))

# With flat priors and 2,000 rows, a posterior mean is within a fifth of an SD of the estimate.
expect_near_peer <- function(fit, estimates, errors) {
  testthat::expect_named(coef(fit), names(estimates))
  testthat::expect_lt(max(abs(coef(fit) - estimates) / errors), 0.2 + 4.5 / sqrt(2000))
  testthat::expect_lt(max(abs(sqrt(diag(vcov(fit))) / errors - 1)), 4.5 / sqrt(2000))
}

test_that("coefficients have the names and the values of R's own fits", {
  skip_if_not_installed("MASS")
  skip_if_not_installed("survival")
  formula <- y ~ t * m + g + poly(x, 2) + offset(x / 5)
  peers <- list(
    gaussian = \(data) lm(formula, data),
    logistic = \(data) glm(formula, binomial, data),
    probit = \(data) glm(formula, binomial("probit"), data),
    poisson = \(data) glm(formula, poisson, data),
    negative_binomial = \(data) MASS::glm.nb(formula, data),
    ordinal = \(data) MASS::polr(formula, transform(data, y = ordered(y)), Hess = TRUE),
    weibull = \(data) survival::survreg(formula, data)
  )
  for (family in names(peers)) {
    data <- chain_data(list(m = "gaussian", y = family), n = 2000)
    horizon <- if (family == "weibull") 2
    expect_no_warning(fit <- bayes_med_ordered(
      data, "t", "m", "y", NULL, formula, list(y = family), prior = flat, horizon = horizon,
      model = "linear", chains = 2, iter = 1300, warmup = 300, seed = 1
    ))
    peer <- peers[[family]](data)
    expect_near_peer(fit, coef(peer), sqrt(diag(vcov(peer)))[names(coef(peer))])
    # The deviance exceeds its minimum by a chi-squared with a degree for each parameter.
    excess <- 2 * (as.numeric(logLik(peer)) - mean(rowSums(log_lik(fit, ndraws = 500))))
    count <- ncol(throughline:::model_parameters(fit, "y"))
    expect_lt(abs(excess - count), 4.5 * sqrt(2 * count / 250))
  }
})

test_that("the design equals R's model matrix for awkward formulas", {
  data <- chain_data(list(m = "gaussian", y = "gaussian"))
  data$o <- ordered(rep(1:4, 50))
  data$`a %b` <- cos(1:200)
  knots <- c(-1, 1)
  cube <- function(value) value^3
  formulas <- list(
    y ~ t:g + m, y ~ g / x + o * t + m, y ~ t + m:`a %b` + I(x > 0) + factor(t):m,
    y ~ (t + m + x)^3 + I(x^2), y ~ t + splines::bs(m, knots = knots) + cube(x - mean(x))
  )
  for (formula in formulas) {
    peer <- lm(formula, data)
    fit <- suppressMessages(quiet_ordered(data, "t", "m", "y", NULL, formula, prior = flat))
    model <- fit$models$y
    units <- throughline:::coefficient_units(model, FALSE)
    estimates <- drop(units$map %*% model$least_squares$coefficients + units$shift)
    expect_equal(estimates, coef(peer)[!is.na(coef(peer))], tolerance = 1e-8)
    few <- data[c(5, 9), ]
    expect_equal(unname(colMeans(posterior_epred(fit, few))), predict(fit)$estimate[c(5, 9)])
  }
})

test_that("units and origins change the effects by the unit alone", {
  for (outcome in c("gaussian", "logistic")) {
    data <- chain_data(list(m1 = "gaussian", m2 = "gaussian", y = outcome))
    effects <- function(data) {
      fit <- quiet_ordered(data, "t", c("m1", "m2"), "y", "x", y ~ . + I(m1^2) + m1:m2, iter = 60)
      effect_draws(fit)[1:5, ]
    }
    unit <- if (outcome == "gaussian") 1e6 else 1
    moved <- transform(data, x = x * 1e-6, m1 = m1 + 1e6, m2 = m2 * 1e6, t = t + 1)
    moved$y <- data$y * unit + 1
    expect_equal(effects(moved) / unit, effects(data), tolerance = 1e-4)
  }
})

test_that("the prior alone is returned, in the units in which it was given", {
  data <- chain_data(list(m = "logistic", y = "gaussian"))
  data <- transform(data, x = 10 * x + 50, y = 7 * y + 3)
  prior <- priors(
    coefficients = prior_normal(0.01, 0.02), intercept = prior_normal(-1, precision = 4),
    sigma = prior_exponential(0.5),
    terms = list(g = prior_normal(1, 0.1), y = list(`m:t` = prior_student_t(9, 2, 0.3)))
  )
  fit <- quiet_ordered(
    data, "t", "m", "y", c("x", "g"), prior = prior, prior_only = TRUE, iter = 4000
  )
  expected <- list(
    "m:(Intercept)" = c(-1, 0.5), "m:x" = c(0.01, 0.02), "m:gc" = c(1, 0.1), "y:sigma" = c(2, 2),
    "y:(Intercept)" = c(-1, 0.5), "y:m" = c(0.01, 0.02), "y:t:m" = c(2, 0.3 * sqrt(9 / 7))
  )
  draws <- throughline:::parameter_draws(fit)
  for (name in names(expected)) {
    standard <- (draws[, name] - expected[[name]][1]) / expected[[name]][2]
    moments <- throughline:::summarise_columns(cbind(standard, standard^2 - 1), 2)
    expect_lt(max(abs(moments$estimate) / moments$sd * sqrt(moments$ess)), 4.5)
  }
  expect_equal(
    prior_summary(fit)$prior[prior_summary(fit)$term == "t:m"], "Student t(9, 2, 0.3)"
  )
})

test_that("the inverse-Wishart prior is in the mediator's units", {
  data <- transform(chain_data(list(m1 = "gaussian", m2 = "gaussian", y = "gaussian")), m1 = 9 * m1)
  prior <- priors(random_effects = prior_inverse_wishart(20, matrix(c(4, -1, -1, 1), 2)))
  fit <- quiet_ordered(data, "t", c("m1", "m2"), "y", prior = prior, prior_only = TRUE, iter = 4000)
  draws <- as.data.frame(throughline:::model_parameters(fit, "m1"))
  entries <- with(draws, cbind(
    sd_intercept^2, sd_intercept * sd_slope * intercept_slope_correlation, sd_slope^2
  ))
  moments <- throughline:::summarise_columns(entries, 2)
  distance <- (moments$estimate - c(4, -1, 1) * 20 / 17) / moments$sd * sqrt(moments$ess)
  expect_lt(max(abs(distance)), 4.5)
})

test_that("a seed gives the same draws on any number of cores, and leaves R's generator alone", {
  data <- chain_data(list(m1 = "logistic", m2 = "gaussian", y = "poisson"))
  fit <- function(...) quiet_ordered(data, "t", c("m1", "m2"), "y", family = list(y = poisson), ...)
  withr::local_seed(5)
  before <- .Random.seed
  expect_identical(fit(cores = 1), fit(cores = 2))
  expect_identical(.Random.seed, before)
  expect_false(identical(fit(seed = 2)$means, fit()$means))
})

test_that("simulated values have the model's mean, and a hurdle's share of zeros", {
  data <- chain_data(list(m = "ordinal", y = "hurdle"), n = 500)
  fit <- quiet_ordered(data, "t", "m", "y", "x", family = list(m = "ordinal", y = "hurdle"))
  for (response in c("m", "y")) {
    gaps <- posterior_predict(fit, response = response, seed = 1) -
      posterior_epred(fit, response = response)
    expect_lt(abs(mean(gaps)), 4.5 * sd(gaps) / sqrt(length(gaps)))
  }
  zeros <- rowMeans(posterior_predict(fit, seed = 1) == 0)
  expect_lt(abs(mean(zeros) - mean(data$y == 0)), sd(zeros) / 2)
  expect_s3_class(pp_check(fit, seed = 1), "ggplot")
})

test_that("a subsample estimates leave-one-out", {
  data <- chain_data(list(m = "gaussian", y = "logistic"), n = 600)
  fit <- quiet_ordered(data, "t", "m", "y", "x")
  part <- withr::with_seed(1, loo(fit, observations = 100))$estimates["elpd_loo", ]
  whole <- loo(fit)$estimates["elpd_loo", "Estimate"]
  expect_lt(abs(part[["Estimate"]] - whole), 4.5 * part[["subsampling SE"]])
})

test_that("survival effects recover a simulated truth", {
  skip_if_not_installed("survival")
  withr::local_seed(4)
  world <- function(n, t, mediator_t = t, x = rnorm(n)) {
    m <- rbinom(n, 1, plogis(x + 1.5 * mediator_t - 1))
    data.frame(x, t, m, time = rweibull(n, 1.4, exp(0.3 * t + 0.8 * m - 0.4 * x)))
  }
  data <- world(3000, rbinom(3000, 1, 0.5))
  censored <- runif(3000, 0, 6)
  data$y <- survival::Surv(pmin(data$time, censored), data$time <= censored)
  fit <- quiet_ordered(data, "t", "m", "y", "x", horizon = 2)
  times <- cbind(world(3e5, 0)$time, world(3e5, 1, 0)$time, world(3e5, 1)$time)
  for (measure in c("survival", "rmst")) {
    means <- colMeans(if (measure == "rmst") pmin(times, 2) else times > 2)
    effects <- mediation_effects(at_horizon(fit, measure = measure), population = TRUE)
    expect_lt(max(abs(effects$estimate - c(means[3] - means[1], diff(means))) / effects$sd), 4)
  }
  expect_output(print(summary(fit)), "restricted mean survival time to 2")
  expect_refused(quiet_ordered(data, "t", "m", "y"), "needs a `horizon`")
})
