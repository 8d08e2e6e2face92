data <- chain_data(list(m = "gaussian", y = "logistic"))
fit_with <- function(..., rows = data, covariates = "x") {
  bayes_med_ordered(rows, "t", "m", "y", covariates, ..., chains = 2, iter = 1000, seed = 1)
}
doubts_of <- function(...) suppressWarnings(fit_with(...))$doubts

test_that("a formula that cannot be used is refused with its cause", {
  expect_refused(fit_with(m ~ t + y), "breaks the causal order")
  expect_refused(fit_with(y ~ t + m + (1 | g)), "random effect")
  expect_refused(fit_with(log(m) ~ t), "must be one column")
  expect_refused(fit_with(x ~ t), "neither a mediator nor the outcome")
  expect_refused(fit_with(list(y ~ t, y ~ m)), "two formulas")
  expect_refused(fit_with(y ~ 0 + t + m), "needs its intercept")
  expect_refused(fit_with(y ~ t + I(m - x)), "mixes a mediator")
  expect_refused(fit_with(y ~ t + log(m)), "not defined where m = -")
  expect_refused(fit_with(y ~ t + rank(m)), "depends on the other rows")
  expect_refused(fit_with(y ~ t + cut(m, 3)), "depends on the other rows")
  expect_refused(fit_with(y ~ t + nothing(m)), "could not be computed")
  expect_refused(fit_with(y ~ t + m + xx), "xx")
  expect_refused(bayes_med_ordered(data, weight, "m", "y"), "Put column names in quotes")
  expect_refused(bayes_med_ordered(data, "t", "m"), "`outcome` must be given")
  expect_refused(fit_with("y ~ t"), "two-sided formulas")
  expect_refused(fit_with(y ~ t + poly(x, 25):poly(m, 22)), "limit is 500")
})

test_that("a family or a prior that does not fit is refused with its cause", {
  expect_refused(fit_with(family = "logistic"), "`m` cannot have the logistic family")
  expect_refused(fit_with(family = list(m = "poisson")), "is no count")
  expect_refused(fit_with(family = list(x = "gaussian")), "named by variable")
  expect_refused(fit_with(family = Gamma()), "gamma")
  unused <- priors(terms = list(age = prior_normal(0, 1)))
  expect_refused(fit_with(prior = unused), "prior for `age`")
  expect_refused(fit_with(prior = prior_normal(precision = 0), prior_only = TRUE), "flat prior")
  expect_refused(priors(sigma = prior_normal(0, 1)), "prior_exponential")
  expect_refused(prior_inverse_wishart(3, matrix(c(1, 2, 2, 1), 2)), "positive definite")
  expect_refused(bayes_med_ordered(data, "t", "m", "y", iter = 1e9), "would need about")
})

test_that("an aliased covariate is named and changes nothing, but an aliased cause is refused", {
  more <- transform(data, double = 2 * x + 1, copy = 1 - t, source = m - x)
  expect_message(fit <- fit_with(rows = more, covariates = c("x", "double")), "double")
  expect_equal(fit$means, fit_with()$means)
  expect_refused(fit_with(rows = more, covariates = "copy"), "function of the exposure `t`")
  expect_refused(fit_with(rows = more, covariates = c("x", "source")), "of the mediator `m`")
})

test_that("sound data raise no doubt, and each kind of trouble raises its own", {
  expect_null(doubts_of())
  separated <- transform(data, y = ifelse(g == "c", 0, y))
  expect_match(doubts_of(rows = separated, covariates = "g")[["separation"]], "`gc`")
  expect_match(doubts_of(rows = transform(data, m = x + m / 50))[["determined"]], "`m` is almost")
  empty <- doubts_of(rows = transform(data, m = t * (m > 0)))
  expect_match(empty[["aliased"]], "`t:m`")
  expect_match(empty[["small_cell"]], "t = 0 and m = 1")
  expect_match(doubts_of(rows = transform(data, x = x + 4 * t))[["overlap"]], "almost determine")
  unexposed <- transform(data, t = t * (g != "a"))
  expect_match(doubts_of(rows = unexposed, covariates = "g")[["overlap"]], "g = a")
  skewed <- transform(data, m = exp(m))
  plain <- doubts_of(y ~ t + log(m), rows = skewed, model = "linear")
  expect_match(plain[["domain"]], "log(m)", fixed = TRUE)
})

test_that("a rare outcome keeps its low risk under the default prior", {
  rare <- chain_data(list(m = "gaussian"), n = 500)
  rare$y <- as.integer(seq_len(500) %% 100 == 0)
  fit <- suppressWarnings(fit_with(rows = rare))
  # The prior of the intercept is worth under a third of an event.
  expect_equal(mean(predict(fit)$estimate), 0.01, tolerance = 0.3 / 5 + 4.5 / sqrt(5 * 1000))
})
