# What a formula means, and what a fit keeps of where it was written.

data <- withr::with_seed(1, {
  n <- 500
  data <- data.frame(
    x = rnorm(n), t = rbinom(n, 1, 0.5), k = sample(4, n, TRUE), flag = runif(n) < 0.4,
    text = sample(c("b", "A", "c"), n, TRUE), day = as.Date("2020-01-01") + sample(700, n, TRUE),
    at = as.POSIXct("2020-01-01", "Asia/Tokyo") + 3600 * sample(9000, n, TRUE),
    gappy = factor(sample(c("u", "w", "z"), n, TRUE), c("u", "v", "w", "x", "y", "z"))
  )
  transform(
    data, m = t + rnorm(n), y = x + rnorm(n), until = at + 3600 * sample(c(5, 30, 90), n, TRUE),
    stay = as.difftime(rexp(n), units = "weeks")
  )
})

fit_formula <- function(formula, rows = data, ...) {
  overheard(quiet_ordered(rows, "t", "m", "y", formulas = formula, ...))$value
}

# The columns that the outcome's model makes of `rows`, without the intercept.
columns_of <- function(fit, rows) {
  design <- fit$models$y$design
  people <- prepare_newdata(fit$sample, rows, model_inputs(fit, "y"))$data
  values <- factor_values(design, people)
  unname(sapply(design$columns[-1], function(column) Reduce(`*`, values[column])))
}

test_that("a term is computed on the user's column, as lm() does, in new data too", {
  terms <- alist(
    sin(as.numeric(at) / 5000), I(format(at, "%H") >= "12"), as.numeric(format(day, "%m")),
    weekdays(day), I(as.POSIXlt(at)$hour), I(day > "2020-06-01"), as.numeric(until - at),
    as.numeric(stay, units = "days"), as.numeric(flag), I(2 * flag), ifelse(flag, x, 0), I(!flag),
    startsWith(text, "A"), I(text > "a"), as.integer(gappy), I(day - 5),
    splines::ns(day, 3)
  )
  long <- which(data$until - data$at > 24)[1:3]
  for (term in terms) {
    formula <- eval(bquote(y ~ t + m + .(term)))
    fit <- fit_formula(formula, iter = 20)
    expected <- unname(model.matrix(formula, data)[, -1])
    expect_equal(columns_of(fit, data), expected, label = deparse1(term))
    expect_equal(columns_of(fit, data[long, ]), expected[long, ], label = deparse1(term))
  }
  expect_equal(columns_of(fit_formula(y ~ t + log(stay)), data)[, 2], log(as.numeric(data$stay)))
  skip_if_not_installed("haven")
  data$k <- haven::labelled(c(1, 2, 5, 9)[data$k], c(a = 1, b = 2, c = 5, d = 9))
  fit <- fit_formula(y ~ t + I(k > 2) + I(k^2) + I(haven::as_factor(k) == "b"), data)
  codes <- as.numeric(data$k)
  expect_equal(columns_of(fit, data)[, -1], unname(cbind(codes > 2, codes^2, codes == 2)))
})

test_that("a confounder that one formula names enters the other models, as it was written", {
  withr::local_seed(2)
  risk <- c(0, 2, -2, 0.5)[data$k]
  data$t <- rbinom(500, 1, plogis(risk))
  data$m <- risk + rnorm(500)
  data$y <- data$m + risk + rnorm(500)
  coded <- function(k) factor(k, 1:4)
  for (formula in c(y ~ t + m + factor(k), m ~ t + coded(k), y ~ . + coded(k))) {
    effects <- mediation_effects(fit_formula(formula, data))
    expect_lt(max(abs(effects$estimate / effects$sd)), 4)
  }
  data$y <- data$y > 0
  dag <- "dag { k -> { t m y }; t -> m -> y; t -> y }"
  fit <- overheard(dag_bayes_logit(data, dag, "t", "y", "direct", formulas = y ~ t + m + k))$value
  expect_contains(all.vars(fit$models$m$formula), "k")
  named <- function(formulas, response) all.vars(fit_formula(formulas)$models[[response]]$formula)
  expect_contains(named(list(m ~ ., y ~ t + m:x), "m"), "x")
  expect_equal(named(y ~ t + m + offset(x), "m"), c("m", "t"))
  expect_equal(named(y ~ . - x, "m"), c("m", "t"))
})

test_that("a fit keeps the user's functions as they were, and nothing else from their frame", {
  patients <- transform(data, name = "Secret")
  top <- 1
  settings <- new.env()
  settings$floor <- -1
  settings$note <- "Secret"
  bound <- function(values, times = 1) {
    if (times > 0) bound(pmax(pmin(values, top), settings$floor), times - 1) else values
  }
  cap <- function(values) bound(values) - mean(patients$x)
  curve <- stats::splinefun(-5:5, (-5:5)^3)
  formulas <- c(
    y ~ t + cap(m), y ~ t + m + sapply(x, cap), y ~ t + m + sapply(x, function(v) min(v, top)),
    y ~ t + m + pmax(x, settings$floor) + curve(x), y ~ t + Vectorize(cap)(m)
  )
  fits <- lapply(formulas, fit_formula, patients, iter = 100)
  read <- function(fit) list(predict(fit, data[1:9, ]), effect_draws(fit, "controlled", at = 2))
  before <- lapply(fits, read)
  expect_equal(columns_of(fits[[1]], data)[, 2], cap(data$m))
  top <- -5
  settings$floor <- 3
  bound <- patients <- NULL
  expect_equal(lapply(fits, read), before)
  expect_length(grepRaw("Secret", serialize(fits, NULL)), 0)
})

test_that("a term with a meaning elsewhere has that meaning or is refused", {
  expect_refused(fit_formula(y ~ t + m + cluster(k)), "`cluster\\(k\\)` asks for rows that depend")
  expect_refused(fit_formula(y ~ t + m * survival::strata(k)), "baseline for each stratum")
  expect_refused(fit_formula(y ~ t + m + survival::frailty.gamma(k)), "depend on each other")
  # As text, because the term is refused unread and mgcv need not be installed.
  expect_refused(fit_formula(as.formula("y ~ t + mgcv::s(m, bs = 'cr')")), "splines::ns")
  expect_refused(fit_formula(y ~ t + m + tt(x)), "changes over time")
  expect_equal(
    fit_formula(y ~ t + m + stats::offset(x))$means, fit_formula(y ~ t + m + offset(x))$means
  )
  s <- function(values) values^2
  expect_equal(columns_of(fit_formula(y ~ t + m + s(x)), data)[, 3], data$x^2)
  skip_if_not_installed("survival")
  group <- survival::cluster
  expect_refused(fit_formula(y ~ t + m + group(k)), "depend on each other")
})

test_that("matched sets get no coefficient each where that would inflate the others", {
  sets <- transform(data[1:120, ], pair = rep(1:60, each = 2), four = rep(1:30, each = 4))
  expect_refused(fit_formula(y ~ t + m + factor(pair), sets), "looks like an identifier")
  expect_length(coef(fit_formula(y ~ t + m + factor(four), sets)), 32)
  sets$y <- rep(c(1, 0, 0, 0), 30)
  expect_refused(fit_formula(y ~ t + m + factor(four), sets, iter = 20), "30 levels.*inflate")
  sets$four <- factor(sets$four)
  expect_refused(dag_bayes_logit(sets, "four -> t -> y <- four", "t", "y", iter = 20), "inflate")
  sets$ten <- factor(rep(1:12, each = 10))
  expect_match(fit_formula(y ~ t + m + ten, sets, iter = 20)$doubts[["small_groups"]], "11%")
})

test_that("a term's levels do not depend on the decimal mark", {
  fit <- fit_formula(y ~ t + m + cut(x, c(-9, -0.5, 0.5, 9)))
  before <- predict(fit)
  withr::local_options(OutDec = ",")
  expect_equal(predict(fit), before)
})

test_doors("a column may be called by dots", function(door) {
  clean <- door(door_data())
  for (dots in list(c(m = ".", x = "..1"), c(m = "...", x = "."))) {
    data <- door_data()
    names(data)[match(names(dots), names(data))] <- dots
    fit <- door(data, m = dots[["m"]], x = c(dots[["x"]], "g"))
    expect_same_effects(fit, clean)
    expect_equal(nrow(predict(fit, data[1:2, ])), 2)
    expect_output(print(summary(fit)), "NIE")
  }
})
