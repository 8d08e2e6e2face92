# The default models against truths that the plain ones miss, and against independent arithmetic.

trial <- function(n, seed = 1) {
  withr::local_seed(seed)
  data.frame(x = rnorm(n), z = rnorm(n), a = rbinom(n, 1, 0.5), e = rnorm(n), f = rnorm(n))
}

fit_trial <- function(data, ..., covariates = c("x", "z"), model = "adaptive", iter = 1200) {
  quiet_ordered(data, "a", "m", "y", covariates, ..., model = model, iter = iter)
}

# How many posterior SDs each effect is from the truth.
misses <- function(fit, truth, ...) {
  effects <- mediation_effects(fit, ...)
  abs(effects$estimate - truth) / effects$sd
}

hc2 <- function(model) {
  x <- model.matrix(model)
  scores <- x * residuals(model, "working") * model$weights / sqrt(1 - hatvalues(model))
  bread <- solve(crossprod(x * sqrt(model$weights)))
  sqrt(diag(bread %*% crossprod(scores) %*% bread))
}

test_that("a curve in a covariate is not taken for mediation", {
  data <- transform(trial(2000), m = 0.5 * a + 0.6 * x^2 + e, y = 0.3 * a + 0.5 * x^2 + f)
  fit <- fit_trial(data)
  expect_lt(max(misses(fit, c(0.3, 0.3, 0))), 3.5)
  expect_gt(misses(fit_trial(data, model = "linear"), c(0.3, 0.3, 0))[3], 5)
  expect_match(paste(describe_model(fit), collapse = " "), "a curve in x \\(for m\\)")
  expect_match(methods_paragraph(fit), "curve in x.*sandwich.*errors of m ")
  curve <- subset(plot(fit, "curves")$data, response == "y" & variable == "x" & abs(value) < 2)
  expect_lt(max(abs(curve$estimate - 0.5 * (curve$value^2 - 1))), 0.25)
})

test_that("every family finds a curved confounder, under its own terms and names", {
  for (family in names(regression_families)) {
    data <- withr::with_seed(3, {
      data <- transform(trial(1500), a = rbinom(1500, 1, plogis(x^2 - 1)), m = e)
      data$y <- draw_column(family, pmin(data$x^2, 4) - 1)
      data
    })
    fits <- lapply(c("adaptive", "linear"), function(model) {
      horizon <- if (family == "weibull") 1
      fit_trial(data, family = list(y = family), horizon = horizon, model = model, iter = 500)
    })
    expect_lt(misses(fits[[1]], 0)[1], 3.5, label = family)
    expect_gt(misses(fits[[2]], 0)[1], 5, label = family)
    expect_named(coef(fits[[1]]), names(coef(fits[[2]])))
  }
})

test_that("a mediator is integrated over the shape and the spread of its residuals", {
  data <- withr::with_seed(2, {
    transform(trial(6000), m = exp(0.5 * a + (0.6 + 0.4 * a) * e), y = 0.4 * f)
  })
  data$y <- data$y + log(data$m)
  expect_lt(max(misses(fit_trial(data), c(0.5, 0, 0.5))), 3.5)

  data <- transform(trial(4000), m = (1 + a) * e)
  data$y <- 0.25 * data$m^2 + data$f
  fit <- fit_trial(data)
  expect_lt(max(misses(fit, c(0.75, 0, 0.75))), 3.5)
  # The variance of a mean of squares, with the curve all but known.
  expect_equal(mediation_effects(fit)$sd[3], 0.25 * sqrt((2 + 32) / 2000), tolerance = 0.3)
  simulated <- posterior_predict(fit, response = "m", ndraws = 20, seed = 1)
  spreads <- tapply(apply(simulated, 2, var), data$a, mean)
  expect_equal(as.vector(spreads), as.vector(tapply(data$m, data$a, var)), tolerance = 0.05)
})

test_that("an overdispersed Poisson mediator is integrated over its overdispersion", {
  data <- trial(3000)
  data$m <- qnbinom(pnorm(data$e), 0.7, mu = exp(0.5 + data$a))
  data$y <- 2 * (data$m > 0) + data$f / 2
  truth <- -2 * diff(dnbinom(0, 0.7, mu = exp(0.5 + 0:1)))
  fit <- fit_trial(data, family = list(m = "poisson"), formulas = y ~ a + I(m > 0))
  expect_lt(misses(fit, truth)[3], 3.5)
})

test_that("a written formula has the estimates of lm() and glm(), with sandwich errors", {
  data <- transform(trial(3000), a = as.numeric(z > 1), m = e)
  data$y <- data$a + (1 + 2 * data$a + abs(data$x)) * data$f
  data$k <- qnbinom(pnorm(data$f), 1, mu = exp(1 + 0.3 * data$a))
  peers <- list(glm(y ~ a + m + x, gaussian, data), glm(k ~ a + m + x, poisson, data))
  for (peer in peers) {
    response <- all.vars(formula(peer))[1]
    fit <- quiet_ordered(
      data, "a", "m", response, "x", formula(peer), setNames(list(family(peer)), response),
      model = "adaptive", iter = 4000
    )
    expect_lt(max(abs(coef(fit) - coef(peer)) / hc2(peer)), 0.1)
    expect_lt(max(abs(sqrt(diag(vcov(fit))) / hc2(peer) - 1)), 0.06)
  }
})

test_that("a written formula's misfit is named if it moves an effect, and a dot mends it", {
  data <- transform(trial(1500), m = 0.5 * a + 0.6 * x^2 + e, y = 0.3 * a + 0.5 * x^2 + f)
  expect_warning(
    bayes_med_ordered(data, "a", "m", "y", "x", y ~ a + m + x, seed = 1),
    "a curve in x in the model of y, which would move NIE", class = "throughline_misfit"
  )
  for (formula in c(y ~ . + z, y ~ a + m + x + I(x^2))) {
    fit <- expect_no_warning(bayes_med_ordered(data, "a", "m", "y", "x", formula, seed = 1))
    expect_lt(max(misses(fit, c(0.3, 0.3, 0))), 3.5)
  }
  harmless <- transform(data, m = 0.5 * a + e, y = 0.3 * a + 0.2 * z^2 + f)
  expect_no_warning(bayes_med_ordered(harmless, "a", "m", "y", "z", y ~ a + m + z, seed = 1))
})

test_that("both functions fit the same default, and keep their own coefficients", {
  data <- transform(trial(1500), m = a + e)
  data$y <- as.numeric(pnorm(data$f) < plogis(data$a * data$m - 1))
  dag <- "{x z} -> {a m y}; a -> {m y}; m -> y"
  ordered <- fit_trial(data, iter = 2000)
  guided <- dag_bayes_logit(data, dag, "a", "y", "direct", chains = 2, seed = 1)
  effects <- lapply(list(ordered, guided), mediation_effects)
  expect_lt(max(abs(effects[[1]]$estimate - effects[[2]]$estimate) / effects[[1]]$sd), 0.2)
  expect_setequal(names(coef(guided)), c("(Intercept)", "a", "m", "x", "z"))
  expect_setequal(names(coef(ordered)), c(names(coef(guided)), "a:m"))
})

test_that("the odds ratio of a contrast follows the exposure's curve", {
  data <- trial(4000)
  data$y <- as.numeric(pnorm(data$f) < plogis(0.6 * data$x^2 - 1))
  ratio <- odds_ratios(dag_bayes_logit(data, "x -> y", "x", "y", contrast = c(0, 1.5), seed = 1))
  expect_lt(abs(ratio$coefficient[1] - 0.6 * 1.5^2) / ratio$sd[1], 3.5)
})

test_that("the default priors do not depend on how close columns are coded", {
  data <- transform(trial(600), start = 500 * x, stay = 2 * z)
  data <- transform(data, end = start + stay, a = as.numeric(pnorm(e) < plogis(stay / 2)))
  data$m <- withr::with_seed(5, rnorm(600))
  outcomes <- list(data$stay / 2 + data$f, as.numeric(pnorm(data$f) < plogis(data$stay / 2)))
  for (y in outcomes) {
    data$y <- y
    for (model in c("linear", "adaptive")) {
      effects <- lapply(list(c("start", "end"), c("start", "stay")), function(covariates) {
        mediation_effects(fit_trial(data, covariates = covariates, model = model))
      })
      expect_lt(max(abs(effects[[1]]$estimate - effects[[2]]$estimate) / effects[[2]]$sd), 0.3)
    }
  }
})

test_that("overlap is judged on continuous covariates, along curves too", {
  data <- transform(trial(800), m = e, y = f)
  expect_no_warning(bayes_med_ordered(data, "a", "m", "y", "x", iter = 400, seed = 1))
  data$a[abs(data$x) > 1] <- 1
  expect_warning(
    bayes_med_ordered(data, "a", "m", "y", "x", iter = 400, seed = 1), class = "throughline_overlap"
  )
})

test_that("loo() agrees with leaving rows out, and prefers the model that bends", {
  data <- transform(trial(300), m = a + e, y = 0.5 * x^2 + (1 + a) * f)
  fit <- fit_trial(data)
  elpd <- suppressWarnings(loo(fit))$pointwise[, "elpd_loo"]
  held_out <- function(fold) {
    rows <- which(1:300 %% 10 == fold)
    sum(log(colMeans(exp(log_lik(fit_trial(data[-rows, ], iter = 400), data[rows, ])))))
  }
  expect_lt(abs(sum(elpd) - sum(vapply(0:9, held_out, 0))), 8)
  plain <- suppressWarnings(loo(fit_trial(data, model = "linear")))$pointwise[, "elpd_loo"]
  expect_gt(sum(elpd - plain), 30)
})

test_that("intervals cover in samples of a real cohort with unequal variances", {
  skip_if_not_installed("survival")
  cohort <- na.omit(with(survival::flchain, {
    data.frame(age, a = as.numeric(creatinine > 1.5), m = kappa, y = lambda)
  }))
  effects <- function(data) mediation_effects(fit_trial(data, covariates = "age", iter = 300))
  truth <- effects(cohort)$estimate
  covered <- withr::with_seed(1, replicate(40, {
    found <- effects(cohort[sample.int(nrow(cohort), 1000, TRUE), ])
    found$lower < truth & truth < found$upper
  }))
  expect_gte(min(rowSums(covered)), qbinom(0.001, 40, 0.93))
})

test_that("the published priors imply the plain models", {
  data <- transform(trial(100), m = a + e, y = f)
  fit <- bayes_med_ordered(
    data, "a", "m", "y", c("x", "z"), prior = "published", chains = 2, iter = 1200, seed = 1
  )
  expect_identical(fit$means, fit_trial(data, prior = "published", model = "linear")$means)
  expect_error(fit_trial(data, prior = "published", model = "adaptive"), "plain regressions")
  expect_error(fit_trial(data, model = "flexible"), class = "throughline_error_argument")
})

test_that("every reader takes a fit that bent, with each kind of mediator and imputed", {
  withr::local_pdf(NULL)
  data <- transform(trial(300), m = exp(0.4 * a + 0.6 * e), k = rpois(300, exp(0.3 * z + e / 2)))
  data$y <- as.numeric(pnorm(data$f) < plogis(data$x^2 + log(data$m) + 0.2 * data$k - 1))
  imputed <- list(data, transform(data, m = replace(m, 1:20, rev(m[1:20]))))
  fits <- list(
    fit_trial(data, iter = 200), fit_trial(imputed, iter = 100),
    quiet_ordered(
      data, "a", c("k", "m"), "y", "x", NULL, list(k = "poisson"), model = "adaptive", iter = 100
    )
  )
  for (fit in fits) suppressMessages(suppressWarnings({
    effects <- mediation_effects(fit)
    expect_output(print(summary(fit)), "curve in x")
    expect_s3_class(plot(fit, "curves"), "ggplot")
    expect_s3_class(plot(fit, "prior"), "ggplot")
    expect_true("curves and products" %in% prior_summary(fit)$term)
    total <- predict(fit, data[1:32, ], type = "effects")$TE
    expect_lt(abs(mean(total) - effects$estimate[1]), effects$sd[1])
    expect_equal(sensitivity(fit, mediator = "m", rho = 0)$table$estimate, effects$estimate)
    expect_lt(max(abs(sensitivity(fit, "prior", widths = 2)$table$move)), 0.6)
  }))
})

test_that("confounding of a skewed mediator is undone at its true strength", {
  data <- transform(trial(4000), m = a + expm1(e / 2))
  error <- (data$m - data$a - mean(data$m - data$a)) / sd(data$m - data$a)
  data$y <- 0.3 * data$m + 0.5 * data$x^2 + 0.5 * error + sqrt(0.75) * data$f
  fit <- fit_trial(data)
  found <- subset(sensitivity(fit, rho = 0.5)$table, effect == "NIE")
  expect_gt(misses(fit, 0.3)[3], 10)
  expect_lt(abs(found$estimate - 0.3), found$upper - found$lower)
})

test_that("a prior on a mediator's coefficient is not undone by the shape of its errors", {
  data <- transform(trial(400), m = a + e, y = a + e + f)
  tight <- priors(terms = list(m = list(a = prior_normal(0, 0.01))))
  expect_lt(abs(mediation_effects(fit_trial(data, prior = tight))$estimate[3]), 0.06)
})

test_that("taking out a product that moves an effect is warned of", {
  doubts <- function(product) {
    data <- transform(trial(400), m = a + e, y = (1 + product * a) * (a + e) + x^2 + f)
    fit_trial(data, formulas = y ~ . - a:m)$doubts
  }
  expect_match(doubts(1)[["misfit"]], "product of a and m.*to the formula[.]$")
  expect_false("misfit" %in% names(doubts(0)))
})

test_that("a spline beside its own line raises no doubt, but a confounded level does", {
  data <- transform(trial(300), m = a + e, y = e + f)
  expect_null(fit_trial(data, formulas = y ~ . + splines::ns(m, 3))$doubts)
  data <- transform(data, a = factor(a + 2 * (z > 1) + 2 * (z < -1)), z = abs(z) > 1)
  expect_true("aliased" %in% names(fit_trial(data, contrast = c("0", "1"))$doubts))
})

test_that("dates are drawn as years, and come back from model.frame() as dates", {
  data <- transform(trial(100), m = e, y = f, x = as.Date("2020-07-01") + round(30 * x))
  fit <- fit_trial(data)
  expect_equal(unique(floor(subset(plot(fit, "curves")$data, variable == "x")$value)), 2020)
  expect_equal(predict(fit, model.frame(fit)), predict(fit, data), ignore_attr = TRUE)
})

test_that("small samples never get intervals far wider than the linear model's", {
  widths <- withr::with_seed(1, replicate(12, {
    data <- as.data.frame(matrix(rnorm(40 * 20), 40))
    covariates <- names(data)
    data$a <- rep(0:1, 20)
    data$m <- 0.5 * data$a + rnorm(40)
    data$y <- 0.3 * data$a + 0.5 * data$m + rnorm(40)
    vapply(c("adaptive", "linear"), function(model) {
      fit <- suppressWarnings(
        bayes_med_ordered(data, "a", "m", "y", covariates, model = model, chains = 1, iter = 600)
      )
      sd(effect_draws(fit)[, "NDE"])
    }, 0)
  }))
  expect_lt(max(widths[1, ] / widths[2, ]), 2)
})

test_that("a mediator's outlier does not blow up the mean of a count", {
  data <- withr::with_seed(3, {
    a <- rep(0:1, 250)
    m <- c(0.5 * a[-500] + rnorm(499), 5.5)
    data.frame(a, m, y = rnbinom(500, 2, mu = exp(0.4 + 0.3 * a + 0.3 * m + 0.03 * m^2)))
  })
  spread <- vapply(c("adaptive", "linear"), function(model) {
    fit <- bayes_med_ordered(
      data, "a", "m", "y", family = list(y = "negative_binomial"), model = model, seed = 1
    )
    sd(effect_draws(fit)[, "NIE"])
  }, 0)
  expect_lt(spread[[1]], 2 * spread[[2]])
})
