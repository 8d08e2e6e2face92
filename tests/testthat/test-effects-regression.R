moderated_data <- simulate_mediation(n = 600, seed = 1, mediation_design(
  sex ~ ifelse(bernoulli(0.4) == 1, "male", "female"), age ~ uniform(20, 80), t ~ bernoulli(0.5),
  m ~ normal(t + t * (sex == "male"), 1),
  y ~ normal(t + m + 0.5 * t * m + 0.05 * t * age, 1),
  exposure = "t", mediators = "m", outcome = "y"
))

moderated_fit <- function() {
  formulas <- list(m ~ t * sex + age, y ~ t * m + t * age + sex)
  bayes_med_ordered(moderated_data, "t", "m", "y", c("sex", "age"), formulas = formulas, seed = 1)
}

test_that("effects by a covariate are the products of coefficients within each group", {
  fit <- moderated_fit()
  m <- coefficient_draws(fit, "m")
  y <- coefficient_draws(fit, "y")
  expect_no_warning(draws <- effect_draws(fit, by = "sex"))
  slope <- y[, "m"] + y[, "t:m"]
  expect_equal(draws[, "NIE | sex = female"], slope * m[, "t"])
  expect_equal(draws[, "NIE | sex = male minus sex = female"], slope * m[, "t:sexmale"])

  table <- mediation_effects(fit, by = list(age = c(60, 40)))
  expect_equal(unique(table$group)[1:4], c(
    "age <= 40", "40 < age <= 60", "age > 60", "40 < age <= 60 minus age <= 40"
  ))
  shares <- c(table(cut(moderated_data$age, c(0, 40, 60, 100)))) / 600
  totals <- table$estimate[table$effect == "TE"][1:3]
  expect_equal(sum(shares * totals), mediation_effects(fit)$estimate[1])
  expect_equal(length(unique(mediation_effects(fit, by = "age")$group)), 3 + 3)
  expect_refused(mediation_effects(fit, by = list(age = 100)), "Nobody")
  expect_refused(mediation_effects(fit, by = list(sex = 1)), "categorical")
  expect_refused(mediation_effects(fit, by = "Sex"), "covariates are")
})

test_that("groups warn if no model lets the effects differ between them", {
  fit <- quiet_ordered(moderated_data, "t", "m", "y", c("sex", "age"))
  expect_warning(mediation_effects(fit, by = "sex"), class = "throughline_moderation")
})

test_that("the default model finds how groups differ", {
  fit <- bayes_med_ordered(moderated_data, "t", "m", "y", c("sex", "age"), iter = 500, seed = 1)
  draws <- expect_no_warning(effect_draws(fit, by = "sex"))[, "NIE | sex = male minus sex = female"]
  expect_lt(abs(mean(draws) - 1.5) / sd(draws), 3.5)
})

test_that("the population's effect adds the variance of a sample mean", {
  fit <- moderated_fit()
  m <- colMeans(coefficient_draws(fit, "m"))
  y <- colMeans(coefficient_draws(fit, "y"))
  # The part of each person's indirect effect that varies between people.
  individual <- (y[["m"]] + y[["t:m"]]) * m[["t:sexmale"]] * (moderated_data$sex == "male")
  added <- effect_draws(fit)[, "NIE"] - effect_draws(fit, population = FALSE)[, "NIE"]
  expect_equal(stats::sd(added), stats::sd(individual) / sqrt(600), tolerance = 0.08)
  expect_output(print(mediation_effects(fit)), "population")
  expect_output(print(fit, population = FALSE), "people in the\\s+data")
})

test_that("the four-way decomposition is VanderWeele's for linear models", {
  fit <- quiet_ordered(moderated_data, "t", "m", "y")
  m <- coefficient_draws(fit, "m")
  y <- coefficient_draws(fit, "y")
  parts <- cbind(
    CDE = y[, "t"] + 2 * y[, "t:m"], INTref = y[, "t:m"] * (m[, "(Intercept)"] - 2),
    INTmed = y[, "t:m"] * m[, "t"], PIE = y[, "m"] * m[, "t"]
  )
  expect_equal(effect_draws(fit, "four_way", at = 2), cbind(TE = rowSums(parts), parts))
  expect_equal(effect_draws(fit, "controlled", at = 2), parts[, "CDE", drop = FALSE])
  expect_refused(mediation_effects(fit, "controlled"), "fixed at")
  expect_refused(mediation_effects(fit, "four_way", "ratio", at = 1), "excess_ratio")
  expect_warning(mediation_effects(fit, "controlled", at = 50), class = "throughline_extrapolation")
})

test_that("a two-valued mediator is fixed by its own values, however it is coded", {
  controlled <- function(coding, at) {
    data <- transform(moderated_data, m = coding[1 + (m > 1)])
    fit <- bayes_med_ordered(data, "t", "m", "y", iter = 500, seed = 1)
    effect_draws(fit, "controlled", at = at)
  }
  expect_equal(controlled(c("No", "Yes"), "Yes"), controlled(0:1, 1))
  expect_equal(controlled(1:2, NULL), controlled(0:1, 0))
  expect_refused(controlled(1:2, 0), "at")
})

test_that("interventional effects equal their closed forms", {
  data <- simulate_mediation(n = 500, seed = 1, mediation_design(
    t ~ bernoulli(0.5), a ~ bernoulli(0.3 + 0.4 * t), b ~ normal(t + a + 2 * t * a, 1),
    y ~ normal(t + a + b + a * b, 1), exposure = "t", mediators = c("a", "b"), outcome = "y"
  ))
  fit <- bayes_med_ordered(data, "t", c("a", "b"), "y", formulas = list(y ~ t + a * b), seed = 1)
  a <- coefficient_draws(fit, "a")
  b <- coefficient_draws(fit, "b")
  y <- coefficient_draws(fit, "y")
  p <- stats::plogis(cbind(a[, 1], a[, 1] + a[, "t"]))
  slope <- cbind(b[, "a"], b[, "a"] + b[, "t:a"])
  mean_b <- cbind(b[, 1], b[, 1] + b[, "t"]) + slope * p
  covariance <- slope * p * (1 - p)
  parts <- cbind(
    IDE = y[, "t"], IIE1 = (p[, 2] - p[, 1]) * (y[, "a"] + y[, "a:b"] * mean_b[, 1]),
    IIE2 = (mean_b[, 2] - mean_b[, 1]) * (y[, "b"] + y[, "a:b"] * p[, 2]),
    IIEdep = y[, "a:b"] * (covariance[, 2] - covariance[, 1])
  )
  expect_equal(
    effect_draws(fit, "interventional"), cbind(TE = rowSums(parts), parts), tolerance = 1e-5
  )
})

test_that("groups are labelled with the cut points as given, and dates as dates", {
  data <- moderated_data
  data$day <- as.Date("2020-01-01") + seq_len(600)
  fit <- bayes_med_ordered(data, "t", "m", "y", c("age", "day"), iter = 500, seed = 1)
  first_group <- function(by) resolve_grouping(fit, by)$labels[[1]]
  expect_equal(first_group(list(age = 40.125)), "age <= 40.125")
  expect_equal(first_group("day"), paste("day <=", data$day[200]))
  grouping <- resolve_grouping(fit, list(day = data$day[31]))
  expect_equal(group_rows(fit$sample$data, grouping)[["day <= 2020-02-01"]], 1:31)
  expect_refused(mediation_effects(fit, by = day), "in quotes")
})
