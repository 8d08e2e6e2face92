fit_glow <- function(effect = "total", ..., data = real_data("glow500")) {
  suppressWarnings(
    dag_bayes_logit(
      data, glow_dag, "weight", "fracture", effect, prior = "published", seed = 1, ...
    )
  )
}

# The reference effects are given to three decimals, from chains of their own.
expect_effects <- function(fit, estimate, lower = NULL, upper = NULL) {
  effects <- mediation_effects(fit)
  error <- effects$sd / sqrt(effects$ess)
  testthat::expect_true(all(abs(effects$estimate - estimate) < 0.0005 + 4 * sqrt(2) * error))
  limits <- abs(c(effects$lower - lower, effects$upper - upper))
  testthat::expect_true(all(limits < 0.0005 + 0.2 * effects$sd, na.rm = TRUE))
}

test_that("GLOW500's coefficients are the exact posterior's", {
  exact <- list(
    direct = rbind(
      mean = c("(Intercept)" = -1.14493, age = 0.46393, bmi = 0.61943, weight = -0.52354),
      sd = c(0.10727, 0.10863, 0.26157, 0.26714)
    ),
    total = rbind(
      mean = c("(Intercept)" = -1.15093, age = 0.4529, height = -0.28103, weight = 0.1336),
      sd = c(0.10785, 0.10895, 0.11503, 0.11467)
    )
  )
  for (effect in names(exact)) {
    draws <- coefficient_draws(fit_glow(effect), standardized = TRUE)
    expect_setequal(colnames(draws), colnames(exact[[effect]]))
    for (term in colnames(draws)) {
      chains <- matrix(draws[, term], ncol = 4)
      expect_lt(abs(mean(chains) - exact[[effect]]["mean", term]), 4 * posterior::mcse_mean(chains))
      expect_lt(abs(sd(chains) - exact[[effect]]["sd", term]), 4 * posterior::mcse_sd(chains))
    }
  }
})

test_that("GLOW500's risk differences and elpd are the reference ones", {
  total <- fit_glow()
  direct <- fit_glow("direct")
  vignette <- fit_glow("direct", formulas = list(bmi ~ weight))
  expect_effects(total, 0.0249, -0.015, 0.067)
  expect_effects(vignette, c(0.010, -0.080, 0.091), c(NA, -0.145, 0.023), c(NA, -0.004, 0.153))
  expect_effects(direct, c(0.023, -0.080, 0.104), c(NA, NA, 0.026), c(NA, NA, 0.176))
  slope <- coefficient_draws(vignette, "bmi", standardized = TRUE)[, "weight"]
  expect_lt(max(abs(c(mean(slope), sd(slope)) - c(0.937, 0.016))), 0.0015)
  elpd <- function(fit) loo(fit)$estimates["elpd_loo", "Estimate"]
  expect_lt(max(abs(c(elpd(direct), elpd(total)) - c(-270.6, -271.2))), 0.2)
})

test_that("the vignette's analysis is told its four faults, and the total effect none", {
  vignette <- fit_glow("direct", formulas = list(bmi ~ weight), iter = 600)
  expect_named(vignette$doubts, c("dag_no_effect", "dag_confounder", "determined"))
  doubts <- check_dag(vignette)$doubts
  expect_match(doubts[1], "no arrow from `weight` to `fracture`")
  expect_match(doubts[2], "`bmi` leaves out the confounder `height`")
  expect_match(doubts[3], "`bmi` is almost determined by `weight` and `height`")
  expect_match(doubts[4], "of the 54 independences.*`age` and `armassist`.*`raterisk`")
  expect_output(
    print(summary(vignette)), "Direct effect: age, bmi \\(used\\).*Independences that fail"
  )
  expect_named(fit_glow("direct", iter = 600)$doubts, c("dag_no_effect", "determined"))
  expect_null(fit_glow(iter = 600)$doubts)
})

mediated <- withr::with_seed(1, {
  n <- 1500
  data <- data.frame(c = rnorm(n), u = rnorm(n))
  data$x <- rbinom(n, 1, plogis(data$c + data$u))
  data$m <- rpois(n, exp(0.5 * data$x + 0.4 * data$u))
  data$y <- rbinom(n, 1, plogis(-1 + 0.6 * data$x + 0.4 * data$m + 0.5 * data$c))
  data
})
mediated_dag <- "c -> { x y }; u -> { x m }; x -> m -> y; x -> y"

fit_mediated <- function(..., dag = mediated_dag, data = mediated[1:400, ]) {
  dag_bayes_logit(data, dag, "x", "y", ..., iter = 500, seed = 1)
}

risk <- function(x, m) plogis(-1 + 0.6 * x + 0.4 * m + 0.5 * mediated$c)

test_that("natural effects are right with a confounded count mediator", {
  fit <- expect_no_warning(fit_mediated("direct", family = "poisson", data = mediated))
  expect_setequal(all.vars(fit$models$m$formula), c("m", "x", "c", "u"))
  expect_setequal(all.vars(fit$models$y$formula), c("y", "x", "c", "m"))
  world <- function(x, behind_m) {
    rate <- exp(0.5 * behind_m + 0.4 * mediated$u)
    sum(vapply(0:40, function(m) mean(dpois(m, rate) * risk(x, m)), 0))
  }
  truth <- c(world(1, 1) - world(0, 0), world(1, 0) - world(0, 0), world(1, 1) - world(1, 0))
  effects <- mediation_effects(fit)
  expect_lt(max(abs(effects$estimate - truth) / effects$sd), 3)
})

test_that("with a latent cause of exposure and mediator only the controlled effect is given", {
  expect_message(
    fit <- fit_mediated("direct", dag = paste(mediated_dag, "; u [latent]"), data = mediated[-2]),
    class = "throughline_message_controlled"
  )
  effects <- mediation_effects(fit)
  expect_equal(effects$effect, "CDE")
  expect_lt(abs(effects$estimate - mean(risk(1, mediated$m) - risk(0, mediated$m))), 3 * effects$sd)
  expect_match(paste(describe_model(fit), collapse = " "), "`u` is not measured")
  expect_dag_error(fit_mediated(dag = paste(mediated_dag, "; u [latent]")), "No set of measured")
})

test_that("a mediator that no family fits leaves the controlled effect", {
  data <- transform(mediated[1:400, ], m = c("a", "b", "c")[pmin(m, 2) + 1])
  expect_message(fit <- fit_mediated("direct", data = data), "controlled")
  expect_equal(mediation_effects(fit)$effect, "CDE")
})

test_that("needing no adjustment, or having no mediator, is a result", {
  fit <- expect_no_warning(fit_mediated("direct", dag = "x -> y"))
  expect_equal(names(coef(fit)), c("(Intercept)", "x"))
  expect_match(paste(describe_model(fit), collapse = " "), "No adjustment is needed.*no mediator")
  expect_output(print(summary(fit)), "none needed \\(used\\)")
})

test_that("formulas and `adjust` are held to the DAG", {
  fit <- fit_mediated(formulas = y ~ . + I(c^2))
  expect_setequal(names(coef(fit)), c("(Intercept)", "x", "c", "u", "I(c^2)"))
  expect_dag_error(fit_mediated(formulas = y ~ . - c), "Adjust for `c`")
  expect_dag_error(fit_mediated(formulas = y ~ . + m), "`m` is a mediator")
  expect_dag_error(fit_mediated(formulas = y ~ c + u), "leaves out `x`")
  expect_dag_error(fit_mediated(adjust = character()), "Smallest valid set: c, u")
  expect_dag_error(fit_mediated(data = mediated[-1]), "`c` is in the DAG but not in the data")
  expect_dag_error(fit_mediated(family = "poisson"), "`family` must be")
  expect_dag_error(dag_bayes_logit(mediated, mediated_dag, "x", "m"), "must have two values")
  expect_dag_error(fit_mediated(weights = 1), "Unknown argument")
})

test_that("odd names change nothing", {
  data <- stats::setNames(mediated[1:400, ], c("\u00e2ge", "a-b", "x %s", "{m}", "the y"))
  dag <- '\u00e2ge -> { "x %s" "the y" }; a-b -> { "x %s" "{m}" }; "x %s" -> { "{m}" -> "the y" }'
  odd <- dag_bayes_logit(data, dag, "x %s", "the y", "direct", iter = 500, seed = 1)
  plain <- mediation_effects(fit_mediated("direct"))
  expect_lt(
    max(abs(mediation_effects(odd)$estimate - plain$estimate) / plain$sd), 4 * sqrt(2 / 500)
  )
  expect_output(print(summary(odd)), "x %s -> {m} -> the y", fixed = TRUE)
  for (type in c("dag", "prior", "dose_response", "odds_ratios")) {
    expect_s3_class(ggplot2::ggplot_build(plot(odd, type)), "ggplot_built")
  }
})

test_that("odds ratios agree with glm(), per unit and per SD, with the exposure apart", {
  fit <- fit_mediated(data = mediated)
  table <- odds_ratios(fit)
  expect_equal(table$role, c("exposure", rep("other", 4)))
  per_unit <- table[table$per == "unit", ]
  peer <- coef(summary(glm(y ~ x + c + u, binomial, mediated)))[per_unit$term, ]
  expect_lt(max(abs(per_unit$coefficient - peer[, 1]) / peer[, 2]), 0.2)
  expect_equal(per_unit$odds_ratio, exp(per_unit$coefficient))
  expect_equal(table$coefficient[2] / table$coefficient[3], sd(mediated$c))
  expect_output(print(table), "of the exposure.*not causal effects")
})

test_that("the dose-response curve is the standardised risk", {
  fit <- dag_bayes_logit(
    mediated[1:400, ], "x -> { m y }; m -> y", "m", "y", model = "linear", iter = 500, seed = 1
  )
  curve <- plot(fit, "dose_response", values = c(0, 2, 5))$data
  draws <- coefficient_draws(fit)
  by_hand <- vapply(curve$value, function(m) {
    mean(plogis(draws[, c("(Intercept)", "m", "x")] %*% rbind(1, m, mediated$x[1:400])))
  }, 0)
  expect_equal(curve$estimate, by_hand, tolerance = 1e-3)
})

test_that("the prior plot shows the priors and not the data", {
  fit <- dag_bayes_logit(mediated, "c -> y", "c", "y", prior = "published", iter = 500, seed = 1)
  lines <- plot(fit, "prior", ndraws = 1000)$data
  at_end <- qlogis(lines$mean[lines$value == max(mediated$c)])
  spread <- 0.7 * sqrt(1 + max(scale(mediated$c))^2)
  expect_lt(abs(mean(at_end)), 4 * spread / sqrt(500))
  expect_lt(abs(sd(at_end) / spread - 1), 4 / sqrt(2 * 400))
})

test_that("imputations are pooled, and keep their DAG", {
  imputed <- lapply(1:2, function(shift) transform(mediated[1:300, ], c = replace(c, 1, shift)))
  fit <- fit_mediated("direct", data = imputed)
  expect_equal(nrow(fit$means), 2000)
  expect_equal(sum(adjustment_sets(fit)$used), 1)
  expect_output(print(summary(fit)), "odds ratio of the exposure.*first imputation")
  expect_equal(nrow(plot(fit, "dose_response")$data), 2)
})

test_that("the other two fits check a DAG", {
  data <- mediated[1:200, ]
  ordered <- function(...) {
    bayes_med_ordered(data, "x", "m", "y", ..., dag = mediated_dag, iter = 500, seed = 1)
  }
  fit <- expect_no_warning(ordered(c("c", "u")))
  expect_s3_class(plot(fit, "dag"), "ggplot")
  expect_warning(ordered("c"), "`u`", class = "throughline_dag_confounder")
  forest <- suppressWarnings(hmbart(
    data, "u", "x", "m", "y",
    dag = mediated_dag, method = "paper", n_burn_in = 20, n_after_burn_in = 20
  ))
  expect_match(forest$doubts[["dag_confounder"]], "`y` leaves out the confounder `c`")
  expect_equal(nrow(check_dag(forest)$independences), nrow(check_dag(fit)$independences))
})
