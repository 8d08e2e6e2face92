withr::local_pdf(NULL)

glow <- glow_simulated[1:300, ]
dag <- "age -> { weight fracture }; weight -> { bmi fracture }; bmi -> fracture"
fit <- function(effect, data = glow) {
  dag_bayes_logit(data, dag, "weight", "fracture", effect, model = "linear", iter = 500, seed = 1)
}
total <- fit("total")
direct <- fit("direct")

# Drawing takes most of the time, and one test of it is enough.
undrawn <- function(code) {
  testthat::local_mocked_bindings(show_plot = ggplot2::ggplot_build, .package = "throughline")
  utils::capture.output(value <- code)
  value
}

test_that("our fits need no other argument, and give CLRtools' names", {
  expect_output(summary <- summarize_results(total), "fracture:weight")
  expect_named(summary, c("posterior_plot", "ppc_pe", "ppc_sd"))
  expect_lt(abs(mean(summary$ppc_pe$data$mean_r) - mean(glow$fracture == "Yes")), 0.01)
  expect_named(
    undrawn(diagnostic_bayes(direct, c(age = "bAGE", "weight"))),
    c("plot_rhat", "plot_neff", "plot_trace", "plot_trank")
  )
  models <- list(total = total, direct = direct)
  expect_named(undrawn(compare_bayesm(models)), c("ppc_pe", "ppc_sd"))
  by_bmi <- undrawn(compare_bayesm_by_predictor(models, var.plot = "bmi", mbreaks = 3))
  expect_named(by_bmi, c("models_summary", "p_mean", "p_sd"))
  expect_named(by_bmi$models_summary, c("E_bin", "draw", "mean_r", "sd_r", "model_name"))
  compared <- undrawn(compare_models_loo(total, with_bmi = direct))
  expect_named(compared, c("p_loo", "comparison", "models_loo"))
  expect_equal(compared$models_loo, list(total = loo(total), with_bmi = loo(direct)))
})

test_that("the data given beside `ypredict` are coded as the fit's were", {
  data <- transform(glow, fracture = 1 + (fracture == "Yes"), age = replace(age, 2, NA))
  model <- suppressMessages(fit("total", data))
  simulated <- posterior_predict(model)
  replicated <- suppressMessages(replicate_outcome(model, simulated, data, "fracture"))
  expect_equal(replicated$observed, data$fracture[-2] - 1)
  expect_lt(abs(mean(simulated) - mean(replicated$observed)), 0.01)
})

test_that("a subsampled comparison scores every model on the same rows", {
  withr::local_seed(1)
  sampled <- undrawn(compare_models_loo(total, direct, observations = 100))$models_loo
  expect_identical(loo::obs_idx(sampled$direct), loo::obs_idx(sampled$total))
  estimate <- sampled$direct$estimates["elpd_loo", ]
  expect_lt(
    abs(estimate[["Estimate"]] - loo(direct)$estimates["elpd_loo", "Estimate"]),
    4 * estimate[["subsampling SE"]]
  )
})

test_that("the risk surface is the model's prediction", {
  surface <- logit_prob_plot(direct, predictors.plot = c("age", "weight"))$data
  corner <- cbind(surface[10000, 1:2], bmi = mean(glow$bmi))
  expect_equal(surface$.predicted[10000], mean(posterior_epred(direct, corner)), tolerance = 0.05)
})

test_that("statistics by group are those of the given simulations", {
  ypredict <- matrix(seq_len(5 * 300) %% 7, 5)
  result <- undrawn(compare_bayesm_by_predictor(
    glow, list(a = total), var.plot = "smoke", ypredict = list(a = ypredict), outcome = "fracture"
  ))$models_summary
  smokers <- ypredict[, glow$smoke == "Yes"]
  expect_equal(result$mean_r[result$E_bin == "Yes"], rowMeans(smokers))
  expect_equal(result$sd_r[result$E_bin == "Yes"], apply(smokers, 1, sd))
})

test_that("they serve ordered-mediator fits", {
  ordered <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 300, seed = 1)
  checked <- undrawn(summarize_results(ordered, outcome = "ohi", var.param = "ohi:ses"))
  expect_lt(abs(mean(checked$ppc_sd$data$sd_r) - sd(dental_simulated$ohi)), 0.03)
  expect_equal(dim(ggplot2::layer_data(logit_prob_plot(ordered)))[1], 200)
})

test_that("what cannot be compared is refused", {
  expect_refused(compare_models_loo(total, fit("total", glow[-1, ])), "same rows")
  expect_refused(compare_models_loo(total), "at least two")
  expect_refused(compare_bayesm(list(total, fit("total", glow[-1, ]))), "same rows")
  expect_refused(summarize_results(total, var.param = "wieght"), "no parameter")
  expect_refused(summarize_results(total, ypredict = matrix(0, 300, 5)), "300 columns")
  expect_refused(summarize_results(lm(age ~ 1, glow)), "a fit from throughline or Stan")
  expect_refused(logit_prob_plot(total, predictors.plot = c("age", "smoke")), "two of the model's")
})

test_that("bayesplot's plots of the sampler take a fit", {
  nuts <- bayesplot::nuts_params(total)
  expect_equal(nrow(nuts), 6 * 1000)
  expect_s3_class(bayesplot::mcmc_nuts_energy(nuts), "ggplot")
  expect_s3_class(
    bayesplot::mcmc_nuts_treedepth(nuts, bayesplot::log_posterior(total)), "bayesplot_grid"
  )
  expect_s3_class(bayesplot::mcmc_trace(total, "TE", np = nuts), "ggplot") |> suppressMessages()
  expect_equal(unname(bayesplot::rhat(total, "TE")), posterior::rhat(as.array(total)[, , "TE"]))
  expect_refused(bayesplot::nuts_params(direct, response = "bmi"), "Gaussian")
})

test_that("a real Stan fit works, as rstanarm's object and as bare draws", {
  skip_if_not_installed("rstanarm")
  withr::local_seed(1)
  stan <- suppressWarnings(rstanarm::stan_glm(
    fracture ~ weight + age, binomial, glow, chains = 2, iter = 1000, seed = 1, refresh = 0
  ))
  map <- c(weight = "weight", age = "age")
  rate <- mean(glow$fracture == "Yes")
  for (model in list(stan, stan$stanfit)) {
    summary <- undrawn(summarize_results(model, NULL, glow, "fracture", "(Intercept)", map))
    expect_lt(abs(mean(summary$ppc_pe$data$mean_r) - rate), 0.01)
    surface <- logit_prob_plot(glow, NULL, model, map, "(Intercept)", "fracture", names(map))$data
    expect_lt(max(abs(surface$.predicted - logit_prob_plot(total)$data$.predicted)), 0.03)
  }
  expect_length(undrawn(diagnostic_bayes(stan$stanfit, map)), 4)
  models <- list(ours = total, stan = stan)
  expect_length(undrawn(compare_bayesm(models, data = glow, outcome = "fracture")), 2)
  by_age <- undrawn(compare_bayesm_by_predictor(glow, models, NULL, "age", outcome = "fracture"))
  expect_setequal(by_age$models_summary$model_name, names(models))

  values <- log_lik(stan)
  program <- posterior::as_draws_array(
    array(values, c(500, 2, 300), list(NULL, NULL, sprintf("ll[%d]", 1:300)))
  )
  compared <- undrawn(compare_models_loo(total, stan, program, name_log = "ll"))$models_loo
  elpd <- vapply(compared, function(result) result$estimates["elpd_loo", "Estimate"], 0)
  expect_lt(max(abs(elpd - loo(stan)$estimates["elpd_loo", "Estimate"])), 0.5)
  expect_refused(compare_models_loo(total, stan$stanfit), "no draws named")

  smoothed <- logit_prob_plot(
    glow, posterior_predict(stan), outcome = "fracture", predictors.plot = names(map)
  )
  expect_lt(mean(abs(smoothed$data$.predicted - surface$.predicted)), 0.02)
})
