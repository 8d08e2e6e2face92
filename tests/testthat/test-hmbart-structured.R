fit_structured_briefly <- function(data, ...) {
  x <- c("x1", "x2")
  withCallingHandlers(
    hmbart(data, x, "t", "m", "y", chains = 2, n_burn_in = 100, n_after_burn_in = 150, ...),
    throughline_convergence = function(warning) invokeRestart("muffleWarning")
  )
}

two_covariates <- function(n, seed) {
  withr::local_seed(seed)
  data <- data.frame(x1 = rnorm(n), x2 = runif(n), noise_m = rnorm(n), noise_y = rnorm(n))
  data$t <- rbinom(n, 1, plogis(0.7 * data$x1))
  data
}

# The posterior is about normal, so a right estimate is within four of its SDs of the truth.
expect_recovered <- function(fit, truth) {
  effects <- mediation_effects(fit, type = "all")
  effects <- effects[match(names(truth), effects$effect), ]
  expect_lt(max(abs(effects$estimate - truth) / effects$sd), 4)
  expect_lt(max(effects$sd / abs(truth)), 0.25)
}

test_that("each person's effects are found, through a curved mediator", {
  data <- two_covariates(1500, 1)
  data$m <- with(data, 0.5 * x1 + (0.5 + x2) * t + noise_m)
  data$y <- with(data, x1 + (0.5 + (x2 > 0.5)) * t + 0.4 * m^2 + 0.5 * noise_y)
  truth <- with(data, list(
    NDE = 0.5 + (x2 > 0.5), NIE = 0.4 * ((0.5 * x1 + 0.5 + x2)^2 - (0.5 * x1)^2)
  ))
  fit <- fit_structured_briefly(data)
  expect_recovered(fit, sapply(truth, mean))
  for (effect in names(truth)) {
    expect_lt(mean((fit$h_effects[[effect]] - truth[[effect]])^2), 0.15 * var(truth[[effect]]))
  }
})

test_that("a threshold in a sum of covariates does not pass for an effect", {
  data <- two_covariates(2000, 11)
  at_risk <- with(data, x1 + 3.5 * x2 > 2)
  data$t <- withr::with_seed(1, rbinom(2000, 1, ifelse(at_risk, 0.85, 0.15)))
  data$m <- with(data, 4 * at_risk + t + noise_m)
  data$y <- with(data, 6 * at_risk + t + 0.5 * m + 0.5 * noise_y)
  expect_recovered(fit_structured_briefly(data), c(NDE = 1, NIE = 0.5))
})

test_that("an effect that switches with two covariates jointly is found and covered", {
  data <- two_covariates(600, 2)
  truth <- with(data, 1 + sign(x1) * sign(x2 - 0.5))
  data$m <- data$t + data$noise_m
  data$y <- with(data, x2 + truth * t + 0.5 * m + 0.7 * noise_y)
  people <- fit_structured_briefly(data)$h_effects
  # The best smooth product of the two leaves half of the variance.
  expect_lt(mean((people$NDE - truth)^2), 0.15 * var(truth))
  expect_gt(mean(people$NDE.l <= truth & truth <= people$NDE.u), 0.9)
})

test_that("chains that disagree run on, and the report says so", {
  data <- two_covariates(300, 3)
  data$m <- data$t + data$noise_m
  data$y <- with(data, 3 * sin(2 * x1) * (x2 > 0.3) + t + m + 0.2 * noise_y)
  cold <- function(draws) {
    suppressWarnings(
      hmbart(data, c("x1", "x2"), "t", "m", "y", n_burn_in = 0, n_after_burn_in = draws),
      classes = "throughline_convergence"
    )
  }
  fit <- cold(100)
  length <- fit$model$lengths$outcome
  expect_gt(length$thinning, 1)
  expect_equal(length$warmup, 100 * (length$thinning - 1))
  expect_identical(nrow(fit$means), 400L)
  expect_match(methods_paragraph(fit), "outcome's chains did not agree at first")
  expect_equal(cold(20)$model$lengths$outcome, list(warmup = 0, thinning = 1))
})

test_that("an effect on the mediator's spread alone is an indirect effect", {
  data <- two_covariates(1500, 2)
  data$m <- with(data, (0.5 + t) * noise_m)
  data$y <- with(data, x1 + t + abs(m) + 0.5 * noise_y)
  fit <- fit_structured_briefly(data)
  expect_recovered(fit, c(NDE = 1, NIE = sqrt(2 / pi)))
  # The spread of these replicates has a relative error of well under a tenth.
  spread <- apply(posterior_predict(fit, response = "m"), 2, sd)
  expect_equal(as.vector(tapply(spread, data$t, mean)), c(0.5, 1.5), tolerance = 0.1)
})

test_that("effects equal a plain simulation from the fitted models", {
  data <- two_covariates(800, 3)
  data$m <- with(data, x1 + t + noise_m)
  data$y <- with(data, as.numeric(0.5 * t + 1.5 * (m > 0.5) - 1 + noise_y > 0))
  fit <- fit_structured_briefly(data)
  person <- data[rep(1, 500), ]
  mean_outcome <- function(exposure, mediator_exposure) {
    person$t <- mediator_exposure
    person$m <- as.vector(posterior_predict(fit, person[1:2, ], response = "m", seed = 1))[1:500]
    person$t <- exposure
    colMeans(posterior_epred(fit, person))
  }
  direct <- mean_outcome(1, 0) - mean_outcome(0, 0)
  indirect <- mean_outcome(1, 1) - mean_outcome(1, 0)
  expect_lt(abs(mean(direct) - fit$h_effects$NDE[1]), 4 * sd(direct) / sqrt(500))
  expect_lt(abs(mean(indirect) - fit$h_effects$NIE[1]), 4 * sd(indirect) / sqrt(500))
})

test_that("a binary mediator and outcome give risk differences", {
  data <- two_covariates(3000, 4)
  chance <- function(t) pnorm(0.3 * data$x1 + 1.4 * t - 0.7)
  risk <- function(t, m) pnorm(0.5 * data$x1 + 0.7 * t + 1.2 * m - 1)
  data$m <- as.numeric(pnorm(data$noise_m) < chance(data$t))
  data$y <- as.numeric(pnorm(data$noise_y) < risk(data$t, data$m))
  world <- function(a, b) mean(chance(b) * risk(a, 1) + (1 - chance(b)) * risk(a, 0))
  expect_recovered(fit_structured_briefly(data), c(
    NDE = world(1, 0) - world(0, 0), NIE = world(1, 1) - world(1, 0),
    TDE = world(1, 1) - world(0, 1), PIE = world(0, 1) - world(0, 0)
  ))
})

test_that("a continuous exposure may have a curved effect", {
  data <- two_covariates(1500, 5)
  data$t <- 10 + 0.5 * data$x1 + withr::with_seed(1, rnorm(1500))
  data$m <- with(data, x1 + 2 * tanh(t - 10) + noise_m)
  data$y <- with(data, x1 + 0.5 * (t - 10)^2 + 0.7 * m + noise_y)
  fit <- fit_structured_briefly(data, contrast = c(10, 11.5))
  expect_recovered(fit, c(NDE = 0.5 * 1.5^2, NIE = 1.4 * tanh(1.5)))
})

test_that("any two of an exposure's levels can be compared, in either order", {
  data <- two_covariates(1500, 6)
  data$t <- cut(data$x1 + withr::with_seed(1, rlogis(1500)), c(-Inf, -1, 0, 1, Inf), letters[1:4])
  data$m <- with(data, x1 + c(0, 3, 1.5, -1)[t] + noise_m)
  data$y <- with(data, x1 + c(0, -2, 1, 4)[t] + 0.8 * m + noise_y)
  fit <- fit_structured_briefly(data, contrast = c("c", "a"))
  expect_recovered(fit, c(NDE = -1, NIE = -1.2))
  expect_gt(cor(fit$propensity, data$x1), 0.8)
})

test_that("outliers in the outcome and in a covariate cost little", {
  data <- two_covariates(600, 7)
  data$m <- with(data, 0.5 * x1 + t + noise_m)
  data$y <- with(data, x1 + 2 * x2 * t + 0.5 * m + noise_y)
  data$y[1:6] <- data$y[1:6] + c(-40, 40)
  truth <- 2 * data$x2
  data$x2[7] <- 1e6
  expect_warning(fit <- fit_structured_briefly(data), "in row 7")
  expect_true(is.finite(fit$model$df$outcome[1]))
  expect_null(fit$model$df$mediator)
  expect_lt(mean((fit$h_effects$NDE - truth)[-7]^2), 0.4 * var(truth))
})

test_that("effects on a skewed outcome are effects on its mean", {
  data <- two_covariates(2000, 8)
  data$m <- data$t + data$noise_m
  data$y <- with(data, exp(t + 0.8 * noise_y))
  expect_recovered(fit_structured_briefly(data), c(TE = (exp(1) - 1) * exp(0.32)))
})

test_that("an outcome that is mostly zero does not pull the effect to zero", {
  data <- two_covariates(1500, 12)
  data$m <- data$t + data$noise_m
  data$y <- with(data, (pnorm(noise_y) < 0.05 + 0.25 * t) * withr::with_seed(1, rexp(1500, 0.5)))
  fit <- fit_structured_briefly(data)
  expect_recovered(fit, c(TE = 0.5))
  expect_gt(min(mediation_effects(fit)$ess), 100)
})

test_that("the largest values of a skewed outcome do not pass for large effects", {
  data <- two_covariates(1000, 5)
  data$m <- data$t + data$noise_m
  data$y <- withr::with_seed(1, rbinom(1000, 1, 0.2) * rlnorm(1000, 0, 1.2))
  expect_lt(max(abs(fit_structured_briefly(data)$h_effects$TE)), sd(data$y))
})

test_that("a mediator that only the exposed can have is fitted", {
  data <- two_covariates(800, 9)
  data$m <- with(data, t * (2 + noise_m))
  data$y <- with(data, x1 + t + 0.5 * m + noise_y)
  expect_recovered(suppressWarnings(fit_structured_briefly(data)), c(TE = 2, NIE = 1))
})

test_that("the tuning arguments count only where they are given", {
  data <- two_covariates(100, 10)
  data$m <- data$t + data$noise_m
  data$y <- data$m + data$noise_y
  default <- fit_structured_briefly(data)
  tuned <- fit_structured_briefly(data, num_trees = 40, argY = list(k = 200))
  ratio <- function(role, figure) {
    both <- sapply(list(tuned, default), \(fit) fit$model$priors[[role]]$parts$exposure[[figure]])
    both[1] / both[2]
  }
  expect_equal(ratio("mediator", "trees"), 2)
  expect_equal(ratio("mediator", "forest"), 1)
  expect_equal(ratio("outcome", "forest"), 0.01)
  expect_lt(abs(tuned$p_effects$NIE), abs(default$p_effects$NIE))
})

test_that("the portable path and any number of cores give the same draws", {
  script <- withr::local_tempfile(fileext = ".R")
  saved <- withr::local_tempfile(fileext = ".rds")
  call <- quote(suppressWarnings(throughline::hmbart(
    throughline::heterogeneous_simulated[1:150, ], c("age", "sex"), "therapy", "coping",
    "wellbeing", n_burn_in = 20, n_after_burn_in = 20, cores = cores
  ))$effects)
  writeLines(deparse(bquote({
    cores <- 1
    saveRDS(.(call), .(saved))
  })), script)
  libraries <- paste(.libPaths(), collapse = .Platform$path.sep)
  withr::with_envvar(c(THROUGHLINE_PORTABLE = "1", R_LIBS = libraries), {
    system2(file.path(R.home("bin"), "Rscript"), shQuote(script))
  })
  expect_identical(readRDS(saved), eval(call, list(cores = 2)))
})

test_that("a damaged model gets an error", {
  data <- two_covariates(100, 11)
  data$m <- data$t + data$noise_m
  data$y <- data$m + data$noise_y
  fit <- fit_structured_briefly(data)
  for (field in list("atoms", "scalings", c("outcome", "noise"), c("mediator", "cut_counts"))) {
    damaged <- fit
    damaged$model[[field]] <- damaged$model[[field]][1]
    expect_error(predict(damaged, data[1:2, ]), class = "throughline_error")
  }
  # Cut short, too few draws, and a term that the frame does not have.
  for (splines in list(c(2, 1, 0), 0, rep(c(1, 1, 0, 1, 999, 0, 0), 300))) {
    fit$model$outcome$parts[[1]]$splines <- splines
    expect_error(predict(fit, data[1:2, ]), "damaged", class = "throughline_error")
  }
})
