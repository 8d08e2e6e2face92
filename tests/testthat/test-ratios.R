# Risks whose posteriors are independent betas: so few events that a ratio's mean is far out.
rare_means <- function() {
  withr::local_seed(1)
  events <- c("00" = 1.5, "10" = 6, "01" = 3, "11" = 12)
  vapply(events, function(count) rbeta(4000, count, 200), numeric(4000))
}

test_that("every quotient is summarised by its posterior median", {
  fit <- fit_of_means(rare_means(), "m", levels = list(y = c("no", "yes")))
  for (scale in c("ratio", "odds_ratio", "excess_ratio")) {
    medians <- unname(apply(effect_draws(fit, "all", scale), 2, median))
    expect_equal(mediation_effects(fit, "all", scale)$estimate, medians)
    expect_equal(tidy(fit, "all", scale = scale)$estimate, medians)
    expect_equal(plot(fit, effects = "all", scale = scale)$data$estimate, medians)
  }
  # The odds of a beta variable are a ratio of gammas, so this is close to an F distribution.
  total <- mediation_effects(fit, scale = "odds_ratio")$estimate[1]
  expect_equal(total, 12 / 1.5 * qf(0.5, 24, 3), tolerance = 0.06)
  expect_equal(mediation_effects(fit)$estimate, unname(colMeans(effect_draws(fit))))
})

test_that("reversing the contrast inverts a ratio and keeps its E-value", {
  means <- rare_means()
  fits <- lapply(list(colnames(means), rev(colnames(means))), function(worlds) {
    fit_of_means(`colnames<-`(means, worlds), "m", levels = list(y = c("no", "yes")))
  })
  ratios <- vapply(fits, \(fit) mediation_effects(fit, scale = "ratio")$estimate[1], 0)
  expect_equal(prod(ratios), 1, tolerance = 1e-5)
  e_values <- vapply(fits, \(fit) sensitivity(fit, "e_value")$table$e_value[1], 0)
  expect_equal(e_values, rep(ratios[1] + sqrt(ratios[1] * (ratios[1] - 1)), 2), tolerance = 1e-5)
})

test_that("groups, sensitivity analyses, summaries and the paragraph give the same medians", {
  data <- dental_simulated[1:90, ]
  fit <- bayes_med_ordered(data, "ses", "ohi", "dmftd", "SEX", iter = 500, seed = 1)
  ratios <- unname(apply(effect_draws(fit, scale = "ratio"), 2, median))
  expect_equal(summary(fit)$sections[["Risk ratios"]]$estimate, ratios)
  prior <- sensitivity(fit, "prior", widths = 1, scale = "ratio")
  expect_equal(prior$table$estimate, ratios)
  confounded <- sensitivity(fit, rho = 0, scale = "ratio")
  expect_equal(confounded$table$estimate, ratios)
  of_groups <- function(reader) suppressWarnings(reader(fit, scale = "ratio", by = "SEX"))
  expect_equal(
    of_groups(mediation_effects)$estimate, unname(apply(of_groups(effect_draws), 2, median))
  )
  expect_match(methods_paragraph(fit, scale = "ratio"), "posterior medians")
  expect_match(methods_paragraph(fit), "posterior means")
})
