# Imputations of a mediator that is missing for 30 people.
imputations <- function(count = 3, column = "ohi") {
  lapply(seq_len(count), function(index) {
    data <- dental_simulated[c("ses", "ohi", "dmftd", "SEX")]
    data[1:30, column] <- withr::with_seed(index, sample(data[[column]], 30))
    data
  })
}

fit_each <- function(data, ...) {
  bayes_med_ordered(data, "ses", "ohi", "dmftd", "SEX", iter = 600, seed = 1, ...)
}

pooled <- fit_each(imputations(6))

test_that("pooled draws are those of separate fits, shifted, with convergence judged within each", {
  single <- pooled$imputations[[2]]
  again <- bayes_med_ordered(
    imputations()[[2]], "ses", "ohi", "dmftd", "SEX", iter = 600, seed = single$sampler$seed
  )
  moves <- effect_draws(pooled)[1201:2400, ] - effect_draws(again)
  expect_lt(max(apply(moves, 2, sd)), 1e-12)

  apart <- imputations()
  apart[[3]]$dmftd <- 1 - apart[[3]]$dmftd
  expect_warning(fit <- fit_each(apart), "too few", class = "throughline_imputations")
  expect_named(fit$doubts, "imputations")
  each <- lapply(fit$imputations, mediation_effects)
  effects <- mediation_effects(fit)
  expect_equal(effects$rhat, do.call(pmax, lapply(each, `[[`, "rhat")))
  expect_equal(effects$ess, Reduce(`+`, lapply(each, `[[`, "ess")))
})

test_that("a doubt that every imputation shares is raised once", {
  warnings <- testthat::capture_warnings(
    bayes_med_ordered(imputations(), "ses", "ohi", "dmftd", iter = 20, seed = 1)
  )
  expect_gte(sum(grepl("chains", warnings)), 1)
  expect_false(anyDuplicated(warnings) > 0)
  expect_equal(
    merge_doubts(list(c(a = "x", a = "y"), c(a = "z"), NULL)),
    c(a = "In 2 of 3 imputations: x", a = "In 1 of 3 imputations: y")
  )
})

test_that("every method works on a pooled fit", {
  mean_of <- function(read) Reduce(`+`, lapply(pooled$imputations, read)) / 6
  expect_output(print(summary(pooled)), "pooled over 6 imputations")
  expect_equal(coef(pooled), mean_of(coef))
  expect_equal(predict(pooled)$estimate, mean_of(function(fit) predict(fit)$estimate))
  expect_equal(prior_summary(pooled), prior_summary(pooled$imputations[[1]]))
  controlled <- function(fit) mediation_effects(fit, "controlled", at = 1)$estimate
  expect_equal(controlled(pooled), mean_of(controlled))
  by_sex <- function(fit) suppressWarnings(mediation_effects(fit, by = "SEX"))$estimate
  expect_equal(by_sex(pooled), mean_of(by_sex))
  risks <- function(fit) colMeans(posterior_epred(fit))
  expect_equal(risks(pooled), mean_of(risks))
  expect_equal(dim(posterior_predict(pooled, ndraws = 7)), c(7, 400))
  expect_equal(dim(log_lik(pooled, dental_simulated[1:2, ])), c(7200, 2))
  expect_equal(posterior::nchains(posterior::as_draws_array(pooled)), 24)
  expect_equal(unique(bayesplot::nuts_params(pooled)$Chain), 1:24)
  expect_equal(glance(pooled)$imputations, 6)
  expect_equal(raftery_lewis(pooled, accuracy = 0.02)$draws, rep(1200, 6))
  expect_match(methods_paragraph(pooled), "imputed 6 times")
  expect_equal(max(plot(pooled, "trace")$data$draw), 1800)
  pooled$imputations[[2]] <- NULL
  expect_refused(mediation_effects(pooled), "damaged")
})

test_that("an imputed continuous exposure is shifted by the same amount in every imputation", {
  fit <- bayes_med_ordered(imputations(6), "ohi", "SEX", "dmftd", iter = 400, seed = 1)
  shifts <- vapply(fit$imputations, function(single) single$contrast$shift, 0)
  expect_equal(shifts, rep(stats::sd(imputations()[[1]]$ohi), 6))
})

test_that("lists that are not imputations are refused", {
  data <- imputations()
  expect_refused(fit_each(data[1]), "one imputation")
  expect_refused(fit_each(list(data[[1]], data[[2]][-1, ])), "same people")
  expect_refused(fit_each(list(data[[1]], "text")), "not a data frame")
  expect_refused(fit_each(list(data[[1]], data[[2]][-1])), "Imputation 2")
  data[[2]]$dmftd[1] <- 0.4
  expect_refused(fit_each(data), "as a factor")
})

test_that("imputation by mice removes the bias of complete cases", {
  skip_if_not_installed("mice")
  complete <- simulate_mediation(n = 4000, seed = 1, mediation_design(
    t ~ bernoulli(0.5), m ~ normal(t, 1), y ~ normal(0.5 * t + m, 1),
    lost ~ bernoulli(plogis(y - 1)),
    exposure = "t", mediators = "m", outcome = "y"
  ))
  data <- transform(complete, m = ifelse(lost == 1, NA, m))[c("t", "m", "y")]
  distance <- function(data) {
    fit <- suppressMessages(bayes_med_ordered(data, "t", "m", "y", iter = 400, seed = 1))
    total <- mediation_effects(fit)[1, ]
    abs(total$estimate - 1.5) / total$sd
  }
  expect_gt(distance(data), 4)
  expect_lt(distance(mice::mice(data, 20, "norm", maxit = 1, printFlag = FALSE, seed = 1)), 3)
})

test_that("hmbart() pools its average and its individual effects", {
  data <- lapply(imputations(), utils::head, 100)
  fit <- suppressWarnings(hmbart(
    data, "SEX", "ses", "ohi", "dmftd", method = "paper", n_burn_in = 100, n_after_burn_in = 50
  ))
  each <- function(column) sapply(fit$imputations, function(single) single$h_effects[[column]])
  expect_equal(fit$h_effects$NIE, rowMeans(each("NIE")))
  expect_equal(fit$p_effects$NIE, mean(each("NIE")))
  expect_equal(predict(fit)[names(fit$h_effects)], fit$h_effects)
  expect_equal(nrow(mediation_effects(fit, by = "SEX")), 9)
  expect_output(print(summary(fit)), "pooled over 3 imputations")
  expect_refused(coef(fit), "no coefficients")
})

test_that("dag_bayes_logit() pools imputations", {
  dag <- "dag { ses -> ohi -> dmftd; ses -> dmftd }"
  fit <- dag_bayes_logit(imputations(6), dag, "ses", "dmftd", "direct", iter = 400, seed = 1)
  expect_equal(effect_draws(fit), do.call(bind_widened, lapply(fit$imputations, effect_draws)))
  expect_output(print(fit), "pooled over 6 imputations")
})

test_that("pooled limits are close to those of the mixture", {
  means <- stats::qnorm(stats::ppoints(50), sd = 0.7)
  frames <- lapply(means, function(mean) {
    data.frame(estimate = mean, sd = 1, lower = mean - 1.96, upper = mean + 1.96)
  })
  expect_equal(pool_limits(frames, 0.95)$upper, 1.96 * sqrt(1 + 0.7^2), tolerance = 0.01)
})

test_that("the summary of pooled forests has the spread of the pooled people", {
  completed <- lapply(1:2, function(index) {
    data <- heterogeneous_simulated[1:100, ]
    data$coping[index] <- 5
    data
  })
  fit <- suppressWarnings(hmbart(
    completed, "age", "therapy", "coping", "wellbeing",
    n_burn_in = 20, n_after_burn_in = 20, cores = 1
  ))
  spread <- summary(fit)$sections[["Effects from person to person"]]
  expect_equal(spread$sd[[3]], sd(fit$h_effects$NIE))
})

test_that("checks leave out imputed responses, and read each draw in its own imputation", {
  withr::local_pdf(NULL)
  values <- sapply(imputations(6), `[[`, "ohi")
  observed <- which(apply(values, 1, sd) == 0)
  for (response in c("dmftd", "ohi")) {
    each <- do.call(rbind, lapply(pooled$imputations, log_lik, response = response))
    rows <- if (response == "ohi") observed else 1:400
    expect_equal(log_lik(pooled, response = response), each[, rows])
    shown <- pp_check(pooled, "scatter_avg", response, ndraws = 12)$data
    expect_equal(shown$y_obs, imputations()[[1]][[response]][rows])
  }
  few <- suppressWarnings(fit_each(lapply(imputations(6), utils::head, 60)))
  expected <- suppressWarnings(loo::loo(log_lik(few, response = "ohi"), r_eff = 1))
  found <- suppressWarnings(loo(few, "ohi"))
  expect_equal(found$estimates, expected$estimates, tolerance = 0.01)
  expect_identical(nrow(found$pointwise), sum(observed <= 60))
  expect_output(compare_models_loo(a = few, b = few), "elpd_diff")
  expect_output(summarize_results(few), "Rhat")
  expect_lt(max(diagnostic_bayes(few, "ses")$plot_rhat$data$value), 1.05)
  expect_s3_class(compare_bayesm_by_predictor(list(few), var.plot = "ohi")$p_mean, "ggplot")
  expect_s3_class(logit_prob_plot(few), "ggplot")
  for (type in names(plot_types(few))) {
    expect_s3_class(plot(few, type), "ggplot")
  }
})

test_that("the tools for heterogeneity read each draw with its own imputed moderator", {
  withr::local_pdf(NULL)
  sets <- lapply(1:3, function(index) {
    data <- heterogeneous_simulated[1:300, ]
    data$support[1:60] <- withr::with_seed(index, sample(data$support, 60))
    data
  })
  fit <- quiet_ordered(
    sets, "therapy", "coping", "wellbeing", c("support", "sex"),
    list(coping ~ therapy * support + sex, wellbeing ~ therapy * coping + support + sex)
  )
  each <- sapply(fit$imputations, \(single) project_effects(single, "NIE")[2, c("estimate", "sd")])
  each <- matrix(unlist(each), 2)
  slope <- project_effects(fit, "NIE")[2, ]
  expect_equal(slope$estimate, mean(each[1, ]))
  expect_equal(slope$sd^2, mean(each[2, ]^2 + (each[1, ] - slope$estimate)^2), tolerance = 0.01)
  expect_identical(find_moderators(fit)$moderators$NIE, "support")
  people <- predict(fit, type = "effects")
  shap <- shap_values(fit)
  expect_equal(unname(shap$baseline + rowSums(shap$values)), people$NIE)
  nodes <- treeplot(fit, draw = FALSE)
  expect_equal(nodes$estimate[nodes$node == 1], mediation_effects(fit)$estimate[-1])
  expect_identical(dim(subgroup_effects(fit)$membership), c(300L, 2L))
  shown <- dependentplot(fit, "support", draw = FALSE)$people
  expect_equal(shown$value[1:300], rowMeans(sapply(sets, `[[`, "support")))
  for (plot in list(shapplot, subgroupplot, \(fit) dependentplot(fit, "sex"))) {
    expect_s3_class(plot(fit), "ggplot")
  }
  at <- moderationpredict(fit, NIE_moderator_values = sets[[1]][300, c("support", "sex")])
  expect_equal(at$NIE_pred, people[300, 7:9], ignore_attr = TRUE)
})

test_that("pooled draws have the variance of Rubin's rules, and risks stay within their bounds", {
  fit <- suppressWarnings(fit_each(imputations(3, "dmftd")))
  each <- lapply(fit$imputations, mediation_effects)
  column <- function(name) sapply(each, `[[`, name)
  rubin <- rowMeans(column("sd")^2) + (1 + 1 / 3) * apply(column("estimate"), 1, var)
  expect_equal(mediation_effects(fit)$sd^2, rubin, tolerance = 0.002)
  risks <- bind_widened(cbind(c(1e-6, 0.01)), cbind(c(0.99, 1 - 1e-6)))
  expect_true(all(risks > 0 & risks < 1))
})
