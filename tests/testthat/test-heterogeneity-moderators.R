test_that("true moderators are found with their shapes, in any unit", {
  found <- find_moderators(known_example())
  expect_setequal(found$moderators$NDE, c("age", "site"))
  expect_setequal(found$moderators$NIE, c("age", "support"))
  terms <- found$terms[found$terms$effect == "NIE", ]
  expect_identical(terms$shape[match(c("age", "support"), terms$term)], c("curved", "rising"))
  expect_output(print(found), "It varies with age and site")
  for (unit in c(1e-6, 1e6)) {
    expect_equal(find_moderators(known_example(unit = unit))$terms$p_flat, found$terms$p_flat)
  }
})

test_that("with flat priors and no moderator, at most 5% of posteriors raise an alarm", {
  withr::local_seed(1)
  data <- as.data.frame(matrix(runif(200 * 5), 200))
  slopes <- reformulate(names(data))
  alarms <- replicate(60, {
    # An unshrunk posterior is centred one standard error from the truth.
    means <- list(NDE = rnorm(6, sd = 0.1), NIE = rnorm(6, sd = 0.1))
    find_moderators(known_fit(data, slopes, slopes, means, 0.1, draws = 200))$varies
  })
  expect_lte(sum(alarms), qbinom(0.999, 120, 0.05))
})

test_that("a pure interaction is found, and twins are not told apart", {
  withr::local_seed(1)
  data <- data.frame(a = rnorm(600), b = rnorm(600), c = rnorm(600))
  data$twin <- data$c + rnorm(600, sd = 0.05)
  means <- list(NDE = c(0, 1), NIE = c(0, 1, 0))
  fit <- known_fit(data, ~ a:b, ~ I(c + twin) + I(50 * (c - twin)), means)
  expect_identical(find_moderators(fit)$moderators$NDE, c("a", "b"))
  found <- find_moderators(fit, "NIE")
  expect_true(found$varies[["NIE"]])
  expect_length(found$moderators$NIE, 0)
  expect_output(print(found), "cannot tell")
})

test_that("a sparse prior is not adjusted again for the number of covariates", {
  terms <- list(covariates = list("a", "b"), nominal = c(FALSE, FALSE), chosen = c(1, 1))
  p_flat <- function(sparse) {
    # Term a has a trend of 2.2 SDs, and term b a bend of 2.5.
    test_terms(c(2.2, 0, 0, 2.5), diag(4), diag(4), 100, c(1, 1, 2, 2), terms, sparse)$p_flat
  }
  expect_equal(p_flat(TRUE), 2 * pnorm(-c(2.2, 2.5)))
  expect_equal(p_flat(FALSE), c(2 * 2 * pnorm(-2.2) / 0.7, exp(-2.5^2 / 2) / 0.3))
})
