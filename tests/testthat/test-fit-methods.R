people <- withr::with_seed(1, {
  people <- data.frame(z = rnorm(300), a = rbinom(300, 1, 0.5))
  people$m <- people$a + rnorm(300)
  people$y <- 0.5 * people$m + people$z + 2 * rnorm(300)
  people$b <- rbinom(300, 1, plogis(2 * people$z))
  people$z[c(2, 5)] <- NA
  people
})
quietly <- function(code) suppressMessages(suppressWarnings(code))
fit <- quietly(bayes_med_ordered(
  people, "a", "m", "y", "z", formulas = list(y ~ a + m + z), seed = 1
))
forests <- quietly(hmbart(people, "z", "a", "m", "y", n_burn_in = 100, n_after_burn_in = 50))

test_that("R's usual methods agree with those of lm()", {
  peer <- lm(y ~ a + m + z, people)
  errors <- sqrt(diag(vcov(peer)))
  expect_equal(dimnames(confint(fit, level = 0.9)), dimnames(confint(peer, level = 0.9)))
  expect_lt(max(abs(confint(fit) - confint(peer)) / errors), 0.25)
  expect_equal(confint(fit, 2:3), confint(fit, c("a", "m")))
  expect_equal(names(fitted(fit)), names(fitted(peer)))
  expect_gt(cor(fitted(fit), fitted(peer)), 0.99)
  expect_equal(unname(fitted(fit) + residuals(fit)), people$y[-c(2, 5)])
  expect_equal(sigma(fit), sigma(peer), tolerance = 0.02)
  expect_equal(sigma(fit, response = "m"), sigma(lm(m ~ a + z, people)), tolerance = 0.02)
  expect_equal(formula(fit), formula(peer), ignore_formula_env = TRUE)
  expect_equal(labels(fit), labels(peer))
  expect_equal(model.frame(fit)[c("y", "a", "m", "z")], model.frame(peer), ignore_attr = TRUE)
  expect_equal(row.names(model.frame(fit)), row.names(model.frame(peer)))
  expect_equal(na.action(fit), na.action(peer))
  expect_equal(sum(weights(fit)), nobs(peer))
  expect_equal(waic(fit)$estimates["waic", 1], AIC(peer), tolerance = 0.003)
})

test_that("every fit gives its draws, their limits and its fitted values", {
  imputed <- lapply(0:1, function(value) replace(people, is.na(people), value))
  pooled <- quietly(bayes_med_ordered(imputed, "a", "m", "y", "z", iter = 400, seed = 1))
  for (one in list(fit, forests, pooled)) {
    expect_equal(as.matrix(one)[, "NIE"], effect_draws(one)[, "NIE"])
    expect_equal(as.data.frame(one)$TE, as.matrix(one, pars = "TE")[, 1])
    expect_equal(posterior_interval(one)["TE", ], quantile(as.matrix(one)[, "TE"], c(0.05, 0.95)))
    expect_equal(c(confint(one, "TE")), c(posterior_interval(one, 0.95, pars = "TE")))
    expect_equal(fitted(one), colMeans(posterior_epred(one)), tolerance = 1e-6)
    for (method in list(logLik, AIC, BIC, deviance, df.residual, model.matrix, update)) {
      expect_error(method(one), class = "throughline_error")
    }
  }
  for (method in list(confint, vcov, sigma, formula, terms)) {
    expect_refused(method(forests), "Forests have no")
  }
  expect_refused(confint(fit, "age"), "`parm` must be")
})

test_that("tidy() ignores only the arguments that cannot change its figures", {
  extra <- list(vcov = NULL, coef_rename = FALSE, effects = "fixed", exponentiate = FALSE)
  expect_equal(rlang::exec(tidy, fit, !!!extra, conf.level = NULL), tidy(fit))
  expect_equal(rlang::exec(tidy, fit, "parameters", !!!extra), tidy(fit, "parameters"))
  expect_equal(glance(fit, gof_map = NULL, metrics = "all"), glance(fit))
  expect_refused(tidy(fit, exponentiate = TRUE), "ratio")
  expect_refused(tidy(fit, vcov = "HC3"), "vcov")
  expect_refused(tidy(fit, populaton = FALSE), "populaton")
})

test_that("a subsample's comparison has the signs and the row numbers of the full one", {
  withr::local_pdf(NULL)
  withr::local_seed(1)
  people$a[c(2, 5)] <- NA
  people[250, c("z", "b")] <- c(-4.5, 1)
  model <- function(dag) quietly(dag_bayes_logit(people, dag, "a", "b", iter = 600, seed = 1))
  models <- list(poor = model("a -> b"), good = model("z -> a -> b <- z"))
  compare <- function(...) {
    utils::capture.output(result <- compare_models_loo(models, ...))
    result
  }
  full <- compare(k = 5)
  some <- compare(k = 5, observations = 100)$comparison
  expect_equal(rownames(some), c("good", "poor"))
  error <- some["poor", "elpd_diff"] - full$comparison["poor", "elpd_diff"]
  expect_lt(abs(error), 4 * some["poor", "subsampling_se_diff"])
  first <- loo(models$good, observations = 100)
  expect_lt(loo::loo_compare(first, loo(models$poor, observations = first))[2, "elpd_diff"], 0)

  k <- loo::pareto_k_values(full$models_loo$good)
  worst <- paste0("(", setdiff(1:300, c(2, 5))[which.max(k)], ")")
  limit <- mean(sort(k, decreasing = TRUE)[1:2])
  for (observations in list(NULL, 280)) {
    warning <- expect_warning(model_loo(models$good, "good", limit, "", observations))
    expect_match(one_line(warning), worst, fixed = TRUE)
  }
})
