jobs_fit <- function(interaction = FALSE) {
  covariates <- c("econ_hard", "sex", "age")
  terms <- c(if (interaction) "treat * job_seek" else "treat + job_seek", covariates)
  bayes_med_ordered(
    real_data("jobs"), "treat", "job_seek", "depress2", covariates,
    list(reformulate(terms, "depress2")),
    model = "linear", seed = 1
  )
}

test_that("the tipping point of the jobs data is the correlation of the residuals", {
  found <- sensitivity(jobs_fit())
  tipping <- found$tipping[found$tipping$effect == "NIE", ]
  standard_error <- (1 - 0.2735^2) / sqrt(899)
  expect_lt(abs(tipping$rho + 0.2735), 4 * standard_error / sqrt(1000))
  expect_equal(tipping$upper - tipping$lower, 3.92 * standard_error, tolerance = 0.1)
  expect_identical(found$tipping$effect, c("NDE", "NIE"))
  expect_output(print(found), "NIE vanishes at rho = -0.27")
})

test_that("the curves are those of medsens, with an interaction too", {
  skip_if_not_installed("mediation")
  jobs <- real_data("jobs")
  peer <- mediation::medsens(mediation::mediate(
    lm(job_seek ~ treat + econ_hard + sex + age, jobs),
    lm(depress2 ~ treat * job_seek + econ_hard + sex + age, jobs),
    treat = "treat", mediator = "job_seek", sims = 2
  ), rho.by = 0.4)
  table <- sensitivity(jobs_fit(TRUE), rho = peer$rho, type = "all")$table
  for (effect in list(list("NIE", peer$d1), list("PIE", peer$d0))) {
    own <- table[table$effect == effect[[1]], ]
    error <- (own$upper - own$lower) / 3.92 / sqrt(4000)
    expect_lt(max(abs(own$estimate - c(effect[[2]])) / error), 5)
  }
})

# The estimate is within 4 posterior SDs of the truth, and the fit's own is further than that.
expect_recovered <- function(effects) {
  sd <- (effects$upper - effects$lower) / 3.92
  testthat::expect_lt(max(abs(effects$estimate - effects$truth) / sd), 4)
  testthat::expect_gt(max(abs(effects$naive - effects$truth) / sd), 4)
}

test_that("the analysis at the true correlation recovers the truth in each kind of regression", {
  pairs <- list(
    c("gaussian", "logistic"), c("logistic", "gaussian"), c("probit", "probit"),
    c("ordinal", "gaussian"), c("poisson", "gaussian"), c("gaussian", "poisson"),
    c("gaussian", "weibull")
  )
  withr::local_seed(10)
  for (families in pairs) {
    expect_recovered(recovery(2500, families, chains = 1, iter = 500))
  }
})

test_that("it does so for each of two mediators", {
  for (families in list(rep("gaussian", 3), c("logistic", "gaussian", "logistic"))) {
    for (confounded in 1:2) {
      withr::with_seed(2, {
        expect_recovered(recovery(2500, families, confounded, chains = 1, iter = 250))
      })
    }
  }
})

test_that("it does so for forests", {
  cases <- list(
    structured = c("gaussian", "gaussian"), structured = c("probit", "probit"),
    paper = c("probit", "gaussian")
  )
  for (index in seq_along(cases)) {
    withr::with_seed(3, expect_recovered(recovery(
      2000, cases[[index]],
      method = names(cases)[index], chains = 1, n_burn_in = 150, n_after_burn_in = 150
    )))
  }
})

test_that("the yardstick is the correlation that leaving the covariate out causes", {
  data <- withr::with_seed(1, {
    data <- data.frame(z = rnorm(5000), t = rbinom(5000, 1, 0.5))
    data[["u {1}"]] <- 0.8 * data$z + rnorm(5000)
    data$m <- data$t + 0.8 * data[["u {1}"]] + rnorm(5000)
    data$y <- 1000 * (data$t + 0.5 * data$m - data[["u {1}"]] + rnorm(5000))
    data
  })
  found <- sensitivity(bayes_med_ordered(data, "t", "m", "y", c("z", "u {1}"), seed = 1))
  expect_identical(found$yardstick$covariate, c("u {1}", "z"))
  expect_lt(max(abs(found$yardstick$rho - c(-0.8 / sqrt(1.64 * 2), 0))), 3 / sqrt(5000))
  without <- bayes_med_ordered(data, "t", "m", "y", "z", seed = 1)
  indirect <- sensitivity(without, rho = found$yardstick$rho[[1]])$table[3, ]
  expect_true(indirect$lower < 500 && 500 < indirect$upper)
  expect_output(print(found), "{1})", fixed = TRUE)
  withr::local_pdf(NULL)
  expect_no_warning(print(plot(found)))
})

test_that("no confounding gives the fit's own effects, and the paths keep their sum", {
  fit <- suppressWarnings(bayes_med_ordered(
    dental_simulated, "ses", c("visit", "ohi"), "dmftd",
    chains = 2, iter = 1200, seed = 1
  ))
  found <- sensitivity(fit, rho = c(0, 0.4))
  table <- as.data.frame(found)
  expect_equal(table$estimate[table$rho == 0], rep(mediation_effects(fit)$estimate, 2))
  estimates <- matrix(table$estimate, 5)
  expect_equal(colSums(estimates[-1, ]), estimates[1, ])
  withr::local_pdf(NULL)
  expect_no_warning(print(plot(found)))
  expect_output(print(found), "confounding of ohi")
  expect_refused(sensitivity(fit, rho = 1), "rho")
  expect_refused(sensitivity(fit, mediator = "ses"), "visit")
  expect_refused(sensitivity(fit, "e_value", rho = 0.1), "does not use")
})

test_that("imputations are pooled", {
  sets <- list(heterogeneous_simulated[1:300, ], heterogeneous_simulated[1:300, ])
  sets[[2]]$coping[1:50] <- rev(sets[[2]]$coping[1:50])
  expect_warning(
    fit <- bayes_med_ordered(sets, "therapy", "coping", "wellbeing", "age", iter = 600, seed = 1),
    class = "throughline_imputations"
  )
  estimates <- function(fit, ...) sensitivity(fit, ...)$table$estimate
  expect_equal(estimates(fit), rowMeans(sapply(fit$imputations, estimates)))
  expect_equal(estimates(fit, "prior"), rowMeans(sapply(fit$imputations, estimates, "prior")))
})

test_that("a fit with no covariates, or one that cannot change, prints and plots", {
  withr::local_pdf(NULL)
  fit_with <- function(formula) {
    suppressWarnings(bayes_med_ordered(
      heterogeneous_simulated, "therapy", "coping", "wellbeing",
      formulas = list(formula), iter = 500, seed = 1
    ))
  }
  expect_no_warning(print(plot(sensitivity(fit_with(coping ~ therapy)))))
  found <- sensitivity(fit_with(coping ~ age))
  expect_output(print(found), "No effect can change")
  expect_no_warning(print(plot(found)))
})
