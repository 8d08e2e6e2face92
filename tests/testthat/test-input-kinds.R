# Ordinary data that a literal reading would get wrong.

plain_study <- function(n = 600, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(x = rnorm(n), t = rbinom(n, 1, 0.5))
  data$m <- data$t + rnorm(n)
  data$y <- 0.5 * data$m + data$x + rnorm(n)
  data
}

expect_effect <- function(fit, effect, truth, widest = Inf, ...) {
  effects <- mediation_effects(fit, ...)
  row <- effects$effect == effect
  testthat::expect_lt(abs(effects$estimate[row] - truth), 4 * effects$sd[row])
  testthat::expect_lt(effects$sd[row], widest)
}

quick <- function(data, ...) overheard(quiet_ordered(data, "t", "m", "y", ...))$value

# Imputations ----

imputations <- withr::with_seed(1, lapply(1:3, function(index) {
  transform(door_data(), m = m + c(rnorm(40), numeric(110)))
}))
original <- transform(door_data(), m = replace(m, 1:40, NA))
stacked <- function(marker, person = NULL, frames = imputations, first = 1) {
  do.call(rbind, Map(function(frame, number) {
    frame[marker] <- number
    replace(frame, person, list(seq_len(nrow(frame)))[length(person)])
  }, frames, seq_along(frames) - 1 + first))
}

test_doors("stacked imputations give the answer of the list", function(door) {
  stack <- stacked(".imp", ".id", c(list(original), imputations), 0)
  shuffled <- stack[withr::with_seed(1, sample(nrow(stack))), ]
  expect_equal(door(shuffled)$means, door(imputations)$means)
})

test_that("every program's stack is read, whatever a file made of its names", {
  read <- function(data) {
    expect_true(is_imputed(data))
    lapply(suppressMessages(completed_data(data)), `[`, names(original))
  }
  markers <- c(".imp", "Imputation_", "_Imputation_", "_mi_m")
  for (marker in unique(c(markers, make.names(markers)))) {
    expect_equal(read(stacked(marker)), imputations)
    expect_equal(read(stacked(marker, NULL, c(list(original), imputations), 0)), imputations)
  }
  mlong <- stacked("_mi_m", "_mi_id", c(list(original), imputations), 0)
  expect_equal(read(mlong[mlong$`_mi_m` == 0 | mlong$`_mi_id` <= 40, ]), imputations)
  spss <- stacked("Imputation_", NULL, c(list(original), imputations), 0)
  spss$Imputation_ <- factor(spss$Imputation_, 0:3, c("Original data", 1:3))
  shuffled <- read(spss[withr::with_seed(1, sample(nrow(spss))), ])
  expect_equal(shuffled[[3]][c("t", "y", "x", "g")], shuffled[[1]][c("t", "y", "x", "g")])
  expect_equal(sort(shuffled[[3]]$m), sort(imputations[[3]]$m))
  expect_false(is_imputed(stacked(".imp")[1:150, ]))
  chain <- "x -> t -> m"
  expect_equal(check_dag(chain, stacked(".imp")), check_dag(chain, imputations[[1]]))
})

# Exposures ----

test_that("an exposure of a few codes is compared level with level", {
  data <- transform(plain_study(900), t = rep(0:2, 300))
  data$y <- data$y + (data$t == 1)
  expect_effect(quick(data, "x", contrast = 0:1), "TE", 1)
  expect_effect(quick(data, "x", contrast = c(2, 1)), "TE", 1)
  heard <- overheard(bayes_med_ordered(data, "t", "m", "y", "x", iter = 400, seed = 1))
  expect_match(heard$said, "compare 1 with 0")
  expect_effect(heard$value, "TE", 1)
  expect_equal(nrow(predict(heard$value, data[1:3, ])), 3)
  expect_effect(overheard(front_doors$structured(data, x = "x", contrast = 0:1))$value, "TE", 1)
  data$y <- withr::with_seed(2, rbinom(900, 1, 0.2 + 0.4 * (data$t == 1)))
  expect_effect(overheard(dag_bayes_logit(data, "t -> y", "t", "y", seed = 1))$value, "TE", 0.4)
  line <- quick(data, formulas = y ~ as.numeric(t) + m)
  expect_length(coef(line), 3)
  stray <- transform(data, t = replace(pmin(t, 1), 1:5, -9))
  expect_equal(quick(stray)$contrast$label, "t = 1 vs 0")
  expect_equal(quick(transform(data, t = t > 0), contrast = 1:0)$contrast$exposed, "FALSE")
  expect_equal(quick(data, contrast = c(0.5, 1.5))$contrast$kind, "values")
})

test_doors("a shift that leaves the data's range says so", function(door) {
  fit <- door(transform(door_data(), t = rep_len(1:10, 150)))
  expect_match(attr(fit, "said"), "30% of people beyond the range of `t`")
  expect_output(print(fit), "30% go beyond")
}, c("ordered", "dag", "structured"))

test_that("a labelled exposure's levels may be chosen by their codes", {
  skip_if_not_installed("haven")
  data <- plain_study()
  data$t <- haven::labelled(rep(c(1, 2, 5), 200), c(none = 1, some = 2, much = 5))
  fit <- quick(data, contrast = c(1, 5))
  expect_equal(fit$means, quick(data, contrast = c("none", "much"))$means)
  expect_equal(predict(fit, transform(data, t = as.numeric(t))), predict(fit))
  expect_refused(quick(data, contrast = c(1, 3)), "holds 3, which.*codes are 1, 2, and 5")
})

# Wild cells ----

test_doors("a wild cell is named by its row", function(door) {
  for (name in c("m", "x")) {
    data <- door_data()
    data[3, "y"] <- NA
    data[17, name] <- 123.4
    expect_match(attr(door(data), "said"), paste0("`", name, "` is 123.4 in row 17, far"))
  }
})

test_that("slips are found in any role, and long tails are left alone", {
  doubts <- function(data) prepare_sample(data, "t", "m", "y", "x")$doubts
  data <- transform(plain_study(), t = 170 + 9 * x, x = rep(1:5, 120))
  expect_match(doubts(within(data, t[5] <- 1.7)), "`t` is 1.7 in row 5")
  expect_match(doubts(within(data, y[c(2, 9)] <- c(500, 510))), "in rows 2 and 9")
  expect_match(doubts(within(data, x[8] <- 55)), "`x` is 55 in row 8")
  expect_match(doubts(within(data, m[8] <- 9999)), "see row 8")
  withr::local_seed(1)
  honest <- list(
    \(n) rlnorm(n, 0, 2), \(n) rt(n, 3), \(n) rexp(n) * rbinom(n, 1, 0.1), \(n) runif(n)^-1,
    \(n) rnbinom(n, 0.3, mu = 4)
  )
  alarms <- vapply(rep(honest, 120), function(draw) {
    column <- as.double(draw(sample(c(50, 300, 3000), 1)))
    !is.null(wild_cell_doubt(column, "x", range(column), seq_along(column)))
  }, NA)
  expect_lt(mean(alarms), 0.01)
})

# Nearly collinear columns ----

test_that("the combinations that nearly vanish are found, and only those", {
  x <- withr::with_seed(1, matrix(rnorm(3000), 500))
  expect_equal(ncol(near_dependencies(x)), 0)
  x[, 4] <- 2 * x[, 1] - x[, 3] + x[, 4] / 100
  x[, 5] <- x[, 1] + x[, 2]
  found <- near_dependencies(cbind(x, 1))
  expect_equal(attr(found, "column"), 4)
  expect_equal(c(found), c(-2, 0, 1, 1, 0, 0, 0), tolerance = 0.002)
})

for (method in c("structured", "paper")) {
  forest <- function(data, covariates) {
    overheard(hmbart(
      data, covariates, "t", "m", "y", method = method, n_burn_in = 200, n_after_burn_in = 100,
      chains = 1
    ))$value
  }
  test_that(paste0(method, ": the time between two dates is adjusted for"), {
    data <- plain_study()
    withr::local_seed(2)
    stay <- rpois(600, 6)
    data$admitted <- as.Date("2015-01-01") + sample(1826, 600, TRUE)
    data$left <- data$admitted + stay
    data$t <- rbinom(600, 1, plogis(0.4 * (stay - 6)))
    data$y <- 0.4 * stay + rnorm(600)
    fit <- forest(data, c("admitted", "left"))
    expect_effect(fit, "TE", 0, 0.12)
    expect_equal(predict(fit, data[1:9, ]), predict(fit)[1:9, ], tolerance = 1e-5)
    expect_named(shap_values(fit)$values, c("admitted", "left"))
  })
  test_that(paste0(method, ": a mediator and an outcome may be nearly their baselines"), {
    change <- plain_study()
    before <- withr::with_seed(3, matrix(rnorm(1200, 80, 30), 600))
    data <- transform(change, m0 = before[, 1], y0 = before[, 2])
    data <- transform(data, m = m + m0, y = y + y0)
    fit <- forest(data, c("x", "m0", "y0"))
    expect_effect(fit, "NIE", 0.5, 0.1)
    expect_effect(fit, "NDE", 0, 0.15)
    expect_lt(sd(colMeans(posterior_epred(fit)) - data$y), 1.2)
    high <- data$y0 > 80
    means <- group_means(fit, c("00", "11"), list(which(high)), TRUE)[[1]]$population
    expect_equal(mean(means), mean(data$y[high]), tolerance = 0.01)
    expect_equal(sd(means[, 1]), sd(data$y[high]) / sqrt(sum(high)), tolerance = 0.3)
  })
}

# What a fit keeps ----

test_doors("a fit keeps no column or name that it did not analyse", function(door) {
  data <- door_data()
  data$name <- row.names(data) <- paste("Secret", 1:150)
  data$x <- scale(data["x"])
  data <- structure(data, note = "Secret")
  for (given in list(data, list(data, transform(data, m = rev(m))))) {
    expect_length(grepRaw("Secret", serialize(door(given), NULL)), 0)
  }
})

test_that("a forest is read by another column once it is given the data again", {
  data <- transform(door_data(), other = x + seq_len(150) / 150)
  fit <- overheard(front_doors$structured(data))$value
  expect_named(fit$data, c(names(door_data()), "ps", "m0", "m1"))
  expect_equal(fit$data[names(door_data())], door_data())
  expect_refused(moderator_columns(fit, "other"), "fit\\$data <- data")
  fit$data <- data
  expect_equal(suppressMessages(moderator_columns(fit, "other"))$other, data$other)
})

# Types and words ----

test_that("64-bit integers are numbers, without their package", {
  bits <- function(low, high) readBin(writeBin(c(low, high), raw(), endian = "little"), "double")
  column <- c(bits(7L, 0L), bits(-2L, -1L), bits(1L, 2L), bits(0L, NA_integer_))
  expect_equal(plain_column(structure(column, class = "integer64"), "x"), c(7, -2, 2^33 + 1, NA))
})

test_doors("a decimal comma changes nothing", function(door) {
  data <- transform(door_data(), t = t + 0.5)
  clean <- door(data)
  withr::local_options(OutDec = ",")
  fit <- door(data, contrast = c(0.5, 1.5))
  expect_equal(fit[c("means", "contrast", "sample")], clean[c("means", "contrast", "sample")])
})

test_that("time differences serve as horizons, values and cut points, and name their unit", {
  days <- function(values) as.difftime(values, units = "days")
  weeks <- function(values) as.difftime(values, units = "weeks")
  plain <- transform(plain_study(), m = 14 + m, x = 21 + x)
  timed <- transform(plain, m = days(m), x = days(x), y = days(y))
  fits <- lapply(list(plain, timed), quick, "x")
  controlled <- mediation_effects(fits[[2]], "controlled", at = weeks(2))
  expect_equal(controlled$estimate, mediation_effects(fits[[1]], "controlled", at = 14)$estimate)
  expect_match(attr(controlled, "heading"), "mean of y \\(days\\), with m fixed at 14 days")
  grouped <- \(fit, cut) suppressWarnings(mediation_effects(fit, by = list(x = cut)))$estimate
  expect_equal(grouped(fits[[2]], weeks(3)), grouped(fits[[1]], 21))
  expect_refused(grouped(fits[[1]], weeks(3)), "does not know their unit")
  dosed <- quiet_ordered(timed, "x", "m", "y", contrast = weeks(c(20, 21) / 7))
  expect_equal(dosed$contrast$label, "x = 21 days vs 20 days")
  skip_if_not_installed("survival")
  timed$y <- survival::Surv(days(exp(plain$y / 2 + 2)), rep(1, 600))
  fit <- quick(timed, horizon = weeks(1))
  expect_equal(fit$means, quick(timed, horizon = 7)$means)
  expect_match(at_horizon(fit, weeks(2), "rmst")$outcome_scale, "time to 14 days")
  timed$y <- survival::Surv(c(0, exp(plain$y[-1])), rep(1, 600))
  refusal <- conditionMessage(expect_error(quick(timed, horizon = 1), "zero or less"))
  expect_no_match(refusal, "another family")
})
