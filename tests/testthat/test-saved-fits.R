saved_files <- list.files(test_path("fixtures"), "^format-.*[.]rds$", full.names = TRUE)
saved_fits <- unlist(lapply(saved_files, readRDS), recursive = FALSE)

test_that("a fit saved in any format opens, and gives what it gave", {
  expect_in(sprintf("format-%d.rds", seq_len(fit_format)), basename(saved_files))
  for (saved in saved_fits) {
    found <- fixture_results(saved$fit)
    if (saved$fit$format == 1 && !inherits(saved$fit, "throughline_hmbart_structured")) {
      # These limits were other kinds of quantile then. The next test covers them.
      is_limit <- grepl("^(lower|upper)$|[.][lu]$", names(predict(saved$fit)))
      found$predictions[, is_limit] <- saved$results$predictions[, is_limit]
    }
    expect_equal(found, saved$results, tolerance = 1e-5)
    expect_output(print(suppressWarnings(summary(saved$fit))), "Estimate")
  }
})

test_that("the limits of its predictions are R's default quantiles of the draws that it had", {
  fit <- saved_fits$ordered$fit
  limits <- apply(posterior_epred(fit), 2, quantile, c(0.025, 0.975))
  expect_equal(as.matrix(predict(fit)[c("lower", "upper")]), t(limits), ignore_attr = TRUE)
  paper <- saved_fits$paper
  expect_equal(fixture_results(paper$fit), paper$results, tolerance = 0.01)
})

test_that("a fit of format 1 gains its population's effects, in each imputation too", {
  for (saved in Filter(function(saved) saved$fit$format == 1, saved_fits)) {
    fit <- open_fit(saved$fit)
    expect_identical(open_fit(fit), fit)
    expect_identical(fit$means, saved$fit$means)
    expect_identical(effect_draws(saved$fit), effect_draws(fit))
    each <- lapply(completed_fits(fit), effect_draws)
    expect_identical(effect_draws(fit), do.call(rbind, each))
    spread <- apply(fit$means, 2, sd)
    expect_lt(max(abs(colMeans(fit$population_means) - colMeans(fit$means)) / spread), 0.25)
  }
})

test_that("every reader passes the door that refuses a later format", {
  takes_fit <- function(name) {
    names(formals(getExportedValue("throughline", name)))[1] %in% c("fit", "hmbart_obj")
  }
  exported <- Filter(takes_fit, getNamespaceExports("throughline"))
  readers <- c(
    mget(exported, asNamespace("throughline")), print, summary, plot, predict, fitted, residuals,
    confint, as.matrix, as.array, nobs, tidy, glance, log_lik, loo, waic, pp_check, prior_summary,
    posterior_epred, posterior_predict, posterior_interval, effects_table, diagnostic_bayes,
    bayesplot::rhat, bayesplot::nuts_params, bayesplot::log_posterior
  )
  expect_in(c("mediation_effects", "sensitivity", "treeplot"), exported)
  for (saved in saved_fits[c("ordered", "pooled", "structured")]) {
    later <- replace(saved$fit, "format", fit_format + 1L)
    for (read in readers) {
      expect_error(read(later), "later version", class = "throughline_error_fit")
    }
  }
  expect_refused(bayesplot::nuts_params(saved_fits$structured$fit), "does not sample forests")
})
