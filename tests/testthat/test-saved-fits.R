test_that("a fit saved in any format opens, and gives what it gave", {
  files <- list.files(test_path("fixtures"), "^format-.*[.]rds$", full.names = TRUE)
  expect_length(files, throughline:::fit_format)
  for (saved in unlist(lapply(files, readRDS), recursive = FALSE)) {
    expect_equal(fixture_results(saved$fit), saved$results, tolerance = 1e-5)
    expect_output(print(suppressWarnings(summary(saved$fit))), "Estimate")
    expect_true(all(is.finite(effect_draws(saved$fit, population = TRUE))))
  }
})
