# `mean` and `sd` are from 10,000 draws of an independent Gibbs sampler of the Gaussian model with
# the published priors. The rest are exact risk differences at the maximum-likelihood values of the
# logistic model, under three couplings of the first mediator.
dental_reference <- data.frame(
  effect = c(
    "TE", "D(000)", "D(001)", "D(010)", "D(011)", "D(100)", "D(101)", "D(110)", "D(111)",
    "I1(000)", "I1(001)", "I1(010)", "I1(011)", "I1(100)", "I1(101)", "I1(110)", "I1(111)",
    "I2(000)", "I2(001)", "I2(010)", "I2(011)", "I2(100)", "I2(101)", "I2(110)", "I2(111)",
    "I12(000)", "I12(001)", "I12(010)", "I12(011)", "I12(100)", "I12(101)", "I12(110)",
    "I12(111)"
  ),
  mean = c(
    0.1734, 0.1387, 0.1387, 0.1387, 0.1387, 0.0687, 0.0687, 0.0687, 0.0687, 0.0725, 0.0725,
    0.0725, 0.0725, 0.0025, 0.0025, 0.0025, 0.0025, 0.0326, 0.021, 0.0326, 0.021, 0.0326, 0.021,
    0.0326, 0.021, 0.0111, -5e-04, 0.0111, -5e-04, 0.0111, -5e-04, 0.0111, -5e-04
  ),
  sd = c(
    0.0792, 0.0796, 0.0796, 0.0796, 0.0796, 0.0829, 0.0829, 0.0829, 0.0829, 0.0428, 0.0428,
    0.0428, 0.0428, 0.0162, 0.0162, 0.0162, 0.0162, 0.0199, 0.0173, 0.0199, 0.0173, 0.0199,
    0.0173, 0.0199, 0.0173, 0.0089, 0.0028, 0.0089, 0.0028, 0.0089, 0.0028, 0.0089, 0.0028
  ),
  independent = c(
    0.175612, 0.138787, 0.136447, 0.138493, 0.138603, 0.065751, 0.073647, 0.070801, 0.070438,
    0.075883, 0.06537, 0.070401, 0.070887, 0.002847, 0.00257, 0.002709, 0.002722, 0.03492,
    0.020401, 0.029439, 0.025918, 0.034626, 0.022557, 0.034489, 0.02271, 0.013885, -0.000634,
    0.003373, -0.000148, 0.011546, -0.000523, 0.011269, -0.00051
  ),
  comonotone = c(
    0.175612, 0.138787, 0.138942, 0.138493, 0.138488, 0.068246, 0.073647, 0.070686, 0.070438,
    0.07332, 0.067933, 0.07052, 0.070769, 0.002779, 0.002637, 0.002713, 0.002719, 0.03492,
    0.023082, 0.03212, 0.025918, 0.034626, 0.022628, 0.034559, 0.02271, 0.011322, -0.000515,
    0.005936, -0.000266, 0.011478, -0.00052, 0.011336, -0.000513
  ),
  countermonotone = c(
    0.175612, 0.138787, 0.135581, 0.138493, 0.138643, 0.064885, 0.073647, 0.070841, 0.070438,
    0.076772, 0.06448, 0.07036, 0.070928, 0.00287, 0.002546, 0.002708, 0.002724, 0.03492, 0.01947,
    0.028508, 0.025918, 0.034626, 0.022532, 0.034464, 0.02271, 0.014775, -0.000675, 0.002483,
    -0.000107, 0.011569, -0.000524, 0.011245, -0.000509
  )
)

dental_formulas <- list(
  visit ~ ses + nbw + SEX + race,
  ohi ~ ses * visit + nbw + SEX + race,
  dmftd ~ ses * visit + ohi + nbw + SEX + race
)

fit_dental <- function(...) {
  dental <- real_data("dental")
  quiet_ordered(dental, "ses", c("visit", "ohi"), "dmftd", formulas = dental_formulas, ...)
}

# The fit with every draw of a model at the values of an `lm()` or `glm()` fit.
at_estimates <- function(fit, response, peer) {
  model <- fit$models[[response]]
  units <- throughline:::coefficient_units(model, FALSE)
  sigma <- if (model$family$name == "gaussian") sqrt(mean(stats::residuals(peer)^2)) / model$scale
  fit$models[[response]]$draws[] <- c(solve(units$map, stats::coef(peer) - units$shift), sigma)
  fit
}

test_that("the published dental analysis matches an independent sampler", {
  fit <- fit_dental(family = "gaussian", prior = "published", chains = 4, iter = 5000)
  effects <- mediation_effects(fit, "all")
  effects <- effects[match(dental_reference$effect, effects$effect), ]
  error <- dental_reference$sd * sqrt(1 / effects$ess + 1 / 10000)
  expect_true(all(abs(effects$estimate - dental_reference$mean) < 4.5 * error + 5e-5))
  # Products of coefficients have a kurtosis of up to 9, so an SD is known to sqrt(2) such errors.
  expect_true(all(abs(effects$sd - dental_reference$sd) < 4.5 * sqrt(2) * error + 5e-5))
  correlation <- throughline:::summarise_columns(fit$cross_world$correlation, 4)
  expect_gt(correlation$ess, 10000 / 10)
  expect_false(fit$cross_world$matters)
})

test_that("g-computation of the logistic dental model is exact under three couplings", {
  fit <- fit_dental(chains = 1, iter = 4)
  families <- c("binomial", "gaussian", "binomial")
  peers <- Map(glm, dental_formulas, families, list(real_data("dental")))
  for (index in 1:3) {
    fit <- at_estimates(fit, names(fit$models)[index], peers[[index]])
  }
  couplings <- c(independent = 0, comonotone = 1, countermonotone = -1)
  for (coupling in names(couplings)) {
    fit$cross_world$correlation[] <- couplings[[coupling]]
    draws <- effect_draws(throughline:::with_means(fit, 1), "all", population = FALSE)
    effects <- draws[1, dental_reference$effect]
    expect_lt(max(abs(effects - dental_reference[[coupling]])), 2e-5)
  }
})

test_that("JOBS II matches mediation::mediate() and the plug-in values", {
  jobs <- real_data("jobs")
  covariates <- c("econ_hard", "sex", "age")
  effects <- c("PIE", "NIE", "NDE", "TDE", "TE")
  references <- list(
    list(
      formula = depress2 ~ treat + job_seek + econ_hard + sex + age,
      estimate = c(-0.0155, -0.0155, -0.0419, -0.0419, -0.0574),
      lower = c(-0.0402, -0.0402, -0.1283, -0.1283, -0.1419),
      upper = c(0.0076, 0.0076, 0.0445, 0.0445, 0.0337),
      plugin = c(-0.015745, -0.015745, -0.040265, -0.040265, -0.056009)
    ),
    list(
      formula = depress2 ~ treat * job_seek + econ_hard + sex + age,
      estimate = c(-0.0195, -0.0138, -0.0424, -0.0367, -0.0562),
      lower = c(-0.052, -0.0365, -0.1304, -0.1206, -0.1483),
      upper = c(0.0095, 0.0071, 0.0457, 0.0529, 0.0344),
      plugin = c(-0.019778, -0.014034, -0.041979, -0.036236, -0.056013)
    )
  )
  for (reference in references) {
    expect_no_warning(fit <- bayes_med_ordered(
      jobs, "treat", "job_seek", "depress2", covariates, reference$formula,
      model = "linear", seed = 1
    ))
    ours <- mediation_effects(fit, "all")
    ours <- ours[match(effects, ours$effect), ]
    error <- ours$sd * sqrt(1 / ours$ess + 1 / 1000)
    expect_true(all(abs(ours$estimate - reference$estimate) < 4.5 * error))
    # A 2.5% quantile of a normal has 2.7 times the error of its mean.
    limits <- cbind(ours$lower - reference$lower, ours$upper - reference$upper)
    expect_true(all(abs(limits) < 4.5 * 2.7 * error))

    fit <- at_estimates(fit, "job_seek", lm(job_seek ~ treat + econ_hard + sex + age, jobs))
    fit <- at_estimates(fit, "depress2", lm(reference$formula, jobs))
    plugin <- effect_draws(throughline:::with_means(fit, 1), "all", population = FALSE)[1, effects]
    expect_lt(max(abs(plugin - reference$plugin)), 1e-6)
  }
})

test_that("one mediator agrees with mediation::mediate() for each pair of families", {
  skip_if_not_installed("mediation")
  skip_if_not_installed("MASS")
  skip_on_cran()
  peer_model <- function(formula, family, data) {
    switch(family,
      gaussian = lm(formula, data),
      ordinal = MASS::polr(formula, transform(data, m = ordered(m)), Hess = TRUE),
      logistic = glm(formula, binomial, data),
      probit = glm(formula, binomial("probit"), data),
      poisson = glm(formula, poisson, data)
    )
  }
  sims <- 60
  flat <- priors(prior_normal(precision = 0), prior_normal(precision = 0))
  for (mediator in c("gaussian", "logistic", "probit", "poisson", "ordinal")) {
    for (outcome in c("gaussian", "logistic", "probit", "poisson")) {
      families <- list(m = mediator, y = outcome)
      data <- chain_data(families, n = 400)
      fit <- quiet_ordered(data, "t", "m", "y", "x", family = families, prior = flat, iter = 1000)
      ours <- mediation_effects(fit, "all")
      peer <- withr::with_seed(1, suppressWarnings(mediation::mediate(
        peer_model(m ~ t + x, mediator, data), peer_model(y ~ t * m + x, outcome, data),
        sims = sims, treat = "t", mediator = "m"
      )))
      draws <- with(peer, lapply(list(tau.sims, z0.sims, d1.sims, z1.sims, d0.sims), as.vector))
      error <- sqrt(vapply(draws, var, 0) / sims + ours$sd^2 / ours$ess)
      expect_lt(max(abs(ours$estimate - vapply(draws, mean, 0)) / error), 4.5)
    }
  }
})
