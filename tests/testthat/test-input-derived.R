# Covariates computed from the exposure or a mediator, and sound ones that resemble them.

derived_study <- function(n = 600, seed = 1) {
  withr::with_seed(seed, {
    data <- data.frame(
      z = rnorm(n, 50, 10), w = rbinom(n, 1, 0.4), g = sample(c("p", "q", "r"), n, TRUE),
      t = rbinom(n, 1, 0.5), dose = rexp(n)
    )
    data$m <- 10 + data$t + rnorm(n)
    data$m2 <- data$m / 2 + rnorm(n)
    data$y <- data$m + rnorm(n)
    data
  })
}

search_derived <- function(data, covariates, exposure = "t") {
  variables <- list(exposure = exposure, mediators = c("m", "m2"), outcome = "y", covariates)
  names(variables)[4] <- "covariates"
  sample <- overheard(do.call(prepare_sample, c(list(data), variables)))$value
  check_derived_covariates(sample, data, variables)
}

test_that("a computed covariate is refused, with the term to write", {
  centre <- function(values) values - mean(values)
  made <- alist(
    "m \\* w" = m * w, "m \\* z" = m * z, "m \\* z" = centre(m) * centre(z), "t \\* z" = t * z,
    "t \\* z" = c(scale(t) * scale(z)), "t \\* w" = t * w, "m \\* g" = m * (g == "q"),
    "t \\* g" = t * (g == "r"), "m \\* m2|m2 \\* m" = m * m2, "t \\* m|m \\* t" = t * m,
    "I\\(m\\^2\\)" = m^2, "I\\(m\\^2\\)" = centre(m)^2, "log\\(m" = log(m),
    "I\\(m > 1" = as.numeric(m > median(m)), "I\\(m > 1" = m > 12, "ns\\(m|I\\(m >" = cut(m, 4),
    "ns\\(m, 4" = abs(m - 10.5), "ns\\(m, 4" = sin(3 * m), "m \\* I\\(1/z" = m / z,
    "\\. \\+ z" = m - z, "Leave" = c(scale(m)), "m \\* other" = m * (z > 55),
    "t \\* other" = t * z * dose, "log\\(m\\) \\* z" = log(m) * z
  )
  for (index in seq_along(made)) {
    data <- derived_study()
    data$made <- eval(made[[index]], data)
    expect_refused(search_derived(data, "made"), names(made)[index])
    expect_refused(search_derived(data, c("z", "w", "g", "made")), "`made` is a function of")
    saved <- lapply(data, function(column) if (is.double(column)) round(column, 2) else column)
    expect_refused(search_derived(list2DF(saved), "made"), "`made` is a function of")
  }
  data <- transform(derived_study(), high = dose > 1, square = dose^2, amount = dose * w)
  expect_refused(search_derived(data, "w", "amount"), "I\\(amount > ")
  expect_refused(search_derived(data, "high", "dose"), "exposure `dose`.*I\\(dose > ")
  expect_refused(search_derived(data, "square", "dose"), "I\\(dose\\^2\\)")
})

test_that("confounders that are strong, discrete, clustered or few are not mistaken for those", {
  for (seed in 1:12) {
    n <- c(15, 40, 150, 1000)[seed %% 4 + 1]
    data <- derived_study(n, seed)
    withr::local_seed(seed + 100)
    site <- rep_len(1:8, n)
    sound <- list(
      transform(data, m = z + rnorm(n, 0, 0.1)), transform(data, m = 7 * w + rnorm(n)),
      transform(data, m = log(z) + rnorm(n, 0, 0.05)), transform(data, m = z * w + rnorm(n)),
      transform(data, z = round(z), m = round(z + rnorm(n))),
      transform(data, m = rbinom(n, 3, 0.5)),
      transform(data, site, t = site %% 2, w = rbinom(8, 1, 0.5)[site], m = rnorm(8)[site]),
      transform(data, mw = m * w, mz = m * z, tz = (t - 0.5) * z, change = m - z, square = m^2)
    )
    for (study in sound[-7]) {
      expect_null(search_derived(study, c("z", "w", "g")))
    }
    expect_null(search_derived(sound[[7]], "z"))
  }
})

test_doors("a computed covariate is refused", function(door) {
  data <- transform(door_data(), tx = t * x)
  expect_refused(door(data, x = c("x", "tx")), "y ~ . \\+ t \\* x")
})

test_that("the formula that the refusal shows gives the true effect", {
  data <- transform(derived_study(2000), mw = m * w)
  data$y <- data$mw + data$y - data$m
  expect_refused(bayes_med_ordered(data, "t", "m", "y", formulas = y ~ . + mw), "y ~ . \\+ m \\* w")
  effects <- mediation_effects(quiet_ordered(data, "t", "m", "y", formulas = y ~ . + m * w))
  expect_lt(abs(effects$estimate[3] - 0.4), 4 * effects$sd[3])
})

test_that("a product that was imputed as a variable of its own is found", {
  data <- transform(derived_study(), mz = m * z)
  imputed <- lapply(1:2, function(index) within(data, mz[1:200] <- mz[200 * index + 1:200]))
  expect_refused(bayes_med_ordered(imputed, "t", "m", "y", c("z", "mz")), "m \\* z")
})

test_that("body mass index is not held fixed while weight changes", {
  data <- transform(derived_study(), height = z / 30)
  data$bmi <- round(7 * data$m / data$height^2, 1)
  expect_refused(search_derived(data[names(data) != "z"], "bmi"), "m \\* I\\(1/height\\^2")
  expect_refused(search_derived(data, c("height", "bmi")), "`bmi` is a function of")
})
