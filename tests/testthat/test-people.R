# Each person's effects, from every kind of fit.

fit_people <- function(families, formulas, data = chain_data(families), iter = 400) {
  mediators <- utils::head(names(families), -1)
  quiet_ordered(data, "t", mediators, "y", NULL, formulas, families, chains = 1, iter = iter)
}

# `draws` is draws x people. The gaps are in units of each person's posterior SD.
expect_summaries <- function(found, effect, draws, within = c(1e-4, 1e-4)) {
  sd <- apply(draws, 2, stats::sd)
  limits <- t(apply(draws, 2, stats::quantile, c(0.025, 0.975)))
  testthat::expect_lt(max(abs(found[[effect]] - colMeans(draws)) / sd), within[1])
  testthat::expect_lt(mean(abs(as.matrix(found[limit_names(effect)[-1]]) - limits) / sd), within[2])
}

test_that("linear models give each person the product of their coefficients", {
  data <- chain_data(list(m = "gaussian", y = "gaussian"))
  fit <- fit_people(list(m = "gaussian", y = "gaussian"), list(m ~ t * x, y ~ t + m), data)
  a <- model_parameters(fit, "m")
  b <- model_parameters(fit, "y")
  found <- predict(fit, type = "effects")
  expect_named(found, limit_names(mediation_effects(fit, "all")$effect))
  expect_summaries(found, "NIE", b[, "m"] * (a[, "t"] + outer(a[, "t:x"], data$x)))
  expect_equal(mean(found$TE), mediation_effects(fit)$estimate[1], tolerance = 1e-6)

  new <- suppressMessages(predict(fit, data.frame(x = c(data$x[5], NA)), type = "effects"))
  expect_equal(new[1, ], found[5, ], ignore_attr = TRUE)
  expect_true(all(is.na(new[2, ])))
  expect_refused(predict(fit, type = "effect"), "effects")
  expect_refused(predict(fit, response = "m", type = "effects"), "only for")
})

test_that("a normal mediator of a probit outcome has its closed form", {
  families <- list(m = "gaussian", y = "probit")
  data <- chain_data(families, n = 60)
  fit <- fit_people(families, list(m ~ t + x, y ~ t + m + x), data)
  a <- model_parameters(fit, "m")
  b <- model_parameters(fit, "y")
  risk <- function(outer, inner) {
    mediator <- a[, 1] + a[, "t"] * inner + outer(a[, "x"], data$x)
    predictor <- b[, 1] + b[, "t"] * outer + b[, "m"] * mediator + outer(b[, "x"], data$x)
    pnorm(predictor / sqrt(1 + (b[, "m"] * a[, "sigma"])^2))
  }
  found <- predict(fit, type = "effects")
  expect_summaries(found, "NIE", risk(1, 1) - risk(1, 0), c(0.01, 0.01))
  expect_summaries(found, "TDE", risk(1, 1) - risk(0, 1), c(0.01, 0.01))
})

test_that("where the mediator is simulated, a person's effects are still accurate", {
  # A step in a normal mediator defeats quadrature, yet has a closed form.
  families <- list(m = "gaussian", y = "gaussian")
  data <- chain_data(families, n = 300)
  fit <- fit_people(families, list(m ~ t + x, y ~ t + I(m > 0)), data, iter = 1000)
  expect_gt(fit$simulation_error, 0)
  a <- model_parameters(fit, "m")
  above <- function(t) pnorm((a[, 1] + a[, 2] * t + outer(a[, 3], data$x)) / a[, 4])
  exact <- model_parameters(fit, "y")[, 3] * (above(1) - above(0))
  expect_summaries(predict(fit, type = "effects"), "NIE", exact, c(0.1, 0.15))
  slopes <- drop(effect_sums(fit, cbind(data$x), "NIE")$NIE)
  expected <- drop(exact %*% data$x)
  expect_lt(sqrt(mean((slopes - expected)^2)) / sd(expected), 0.2)
})

test_that("several mediators of mixed families match a plain simulation of one person", {
  families <- list(m1 = "poisson", m2 = "gaussian", m3 = "ordinal", y = "logistic")
  data <- chain_data(families)
  formulas <- list(m1 ~ t + x, m2 ~ t + m1 + x, m3 ~ t + m2 + x, y ~ t + m1 + I(m2 > 0) + m3 + x)
  fit <- fit_people(families, formulas, data, iter = 60)
  found <- predict(fit, data[7, ], type = "effects")
  expect_named(found, limit_names(mediation_effects(fit)$effect))
  withr::local_seed(1)
  totals <- vapply(all_draws(fit), function(draw) {
    models <- Map(plain_model, list(fit), names(families), formulas, list(data), draw)
    scores <- replicate(4, rnorm(3000), simplify = FALSE)
    outcome <- function(t) {
      crowd <- data.frame(x = rep(data$x[7], 3000), t = t)
      for (k in 1:4) crowd[[names(families)[k]]] <- models[[k]](crowd, scores[[k]])
      crowd$y
    }
    outcome(1) - outcome(0)
  }, numeric(3000))
  expect_lt(abs(found$TE - mean(totals)), 4.5 * sd(totals) / sqrt(length(totals)))
  expect_equal(found$TE, sum(found[c("D", "I1", "I2", "I3")]), tolerance = 1e-5)
})

test_that("every tool for heterogeneity reads a regression, with any number of mediators", {
  withr::local_pdf(NULL)
  families <- list(m1 = "gaussian", m2 = "gaussian", y = "gaussian")
  data <- chain_data(families, n = 400)
  data$m1 <- data$m1 + 1.5 * data$t * data$x
  data$y <- data$y + data$m1
  fit <- fit_people(families, list(m1 ~ t * x + g, m2 ~ t + m1, y ~ t + m1 + m2), data)
  moderated <- model_parameters(fit, "m1")[, "t:x"] * model_parameters(fit, "y")[, "m1"]
  slope <- project_effects(fit, "I1(110)", "x")[2, ]
  expect_equal(c(slope$estimate, slope$sd), c(mean(moderated), sd(moderated)), tolerance = 1e-5)
  expect_true(all(project_effects(fit, "I1(110)", c("x", "g"))[3:4, c("estimate", "sd")] == 0))
  expect_message(found <- find_moderators(fit), "everyone the same D\\(000\\)")
  expect_identical(found$moderators[["I1(110)"]], "x")
  expect_false(found$varies[["D(000)"]])
  suppressMessages({
    expect_output(print(subgroup_effects(fit)), "Path I12")
    expect_equal(names(shap_values(fit, "I1(110)")$importance)[1], "x")
    for (draw in list(shapplot, treeplot, subgroupplot, \(fit) plot(fit, "people"))) {
      expect_s3_class(draw(fit), "ggplot")
    }
    expect_s3_class(dependentplot(fit, "x", TE = TRUE), "ggplot")
    at <- moderationpredict(fit, NIE_moderator_values = data.frame(x = 0:1))$NIE_pred
  })
  expect_equal(diff(at[["I1(110)"]]), mean(moderated), tolerance = 1e-4)
  expect_refused(project_effects(fit, "NIE"), "effects")
  expect_refused(dependentplot(fit, "age"), "no column")

  total <- suppressWarnings(dag_bayes_logit(
    dental_simulated, "SEX -> { ses dmftd }; ses -> dmftd", "ses", "dmftd", iter = 200, seed = 1
  ))
  expect_named(predict(total, type = "effects"), limit_names("TE"))
  expect_identical(unique(project_effects(total)$effect), "TE")
})

for (method in c("structured", "paper")) {
  test_that(paste("forests hold the mediator at a value, with the method", method), {
    data <- forest_data()
    coarse <- transform(data, m = c("low", "high")[1 + (m > 1.5)], y = y > 3.5)
    coarse$m <- factor(coarse$m, c("low", "high"))
    for (case in list(list(data, 1.3), list(coarse, "high"))) {
      fit <- short_hmbart(case[[1]], method = method, chains = 1)
      mean_if <- function(t) {
        rowMeans(posterior_epred(fit, replace(case[[1]], c("t", "m"), list(t, case[[2]]))))
      }
      parts <- effect_draws(fit, "four_way", at = case[[2]], population = FALSE)
      expect_equal(parts[, "CDE"], mean_if(1) - mean_if(0), tolerance = 1e-4)
      expect_equal(rowSums(parts[, -1]), parts[, "TE"])
      expect_equal(effect_draws(fit, "four_way", at = case[[2]])[, 1], effect_draws(fit)[, 1],
                   tolerance = 1e-5)
      means <- predict(fit, type = "response")
      expect_equal(means$estimate, unname(colMeans(posterior_epred(fit))))
    }
  })
}

test_that("forests' averages include the trend that was taken out of a mediator or an outcome", {
  data <- transform(forest_data(), m = m + 2 * age, y = y + 3 * age)
  fit <- suppressWarnings(short_hmbart(data, method = "structured", chains = 1))
  expect_false(is.null(fit$scales$mediator$trend) || is.null(fit$scales$outcome$trend))
  expect_equal(mean(fit$means), mean(data$y), tolerance = 0.01)
  added <- (fit$population_means - fit$means)[, "00"]
  expect_equal(sd(added), sd(data$y) / sqrt(201), tolerance = 4 / sqrt(2 * 60))
  held <- potential_means(fit, "1@", at = 90)$draws
  plain <- rowMeans(posterior_epred(fit, transform(data, t = 1, m = 90)))
  expect_equal(drop(held), plain, tolerance = 1e-5)
})
