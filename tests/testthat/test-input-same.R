# Inputs that must give every fit the result of the clean data.

clean <- door_data()

test_doors("containers, row names, column order and empty rows change nothing", function(door) {
  skip_if_not_installed("data.table")
  skip_if_not_installed("readr")
  expected <- door(clean)$means
  untidy <- rbind(NA, clean[5:1], NA)
  row.names(untidy) <- paste("person", seq_len(nrow(untidy)))
  untidy$g <- factor(untidy$g, c("never", "a", "b", "unused", "c"))
  untidy$notes <- as.list(rep(NA, nrow(untidy)))
  tibble <- readr::read_csv(I(readr::format_csv(clean)), show_col_types = FALSE)
  for (data in list(untidy, tibble, data.table::as.data.table(clean))) {
    expect_equal(door(data)$means, expected)
  }
})

test_doors("a binary variable may be written in any way", function(door) {
  binary <- transform(clean, m = as.numeric(m > 0.5), x = as.numeric(x > 0))
  expected <- door(binary)
  forms <- list(c(FALSE, TRUE), c("NO", "yes"), factor(c("b", "a"), c("b", "a")), c(1, 2))
  for (form in forms) {
    data <- binary
    data[c("t", "m", "y", "x")] <- lapply(data[c("t", "m", "y", "x")], function(v) form[v + 1])
    fit <- door(data)
    expect_same_effects(fit, expected)
    printed <- paste(utils::capture.output(print(fit)), collapse = " ")
    expect_match(printed, paste0("t = ", form[2], " vs ", form[1]), fixed = TRUE)
    expect_match(printed, paste0("y = ", form[2]), fixed = TRUE)
    expect_equal(NROW(predict(fit, data[1, ])), 1)
  }
})

test_doors("a reversed contrast reverses the total effect", function(door) {
  forward <- mediation_effects(door(clean))[1, ]
  backward <- mediation_effects(door(clean, contrast = c(1, 0)))[1, ]
  error <- forward$sd * sqrt(1 / forward$ess + 1 / backward$ess)
  expect_lt(abs(forward$estimate + backward$estimate), 4.5 * error)
})

test_doors("labelled, scaled and date columns are their numbers", function(door) {
  skip_if_not_installed("haven")
  plain <- transform(clean, m = c(scale(m)), x = round(100 * x))
  wrapped <- rbind(plain, list(9, 0, 0, 0, "a"))
  wrapped$t <- haven::labelled_spss(wrapped$t, c(no = 0, yes = 1, refused = 9), na_values = 9)
  wrapped$m <- scale(c(clean$m, NA))
  wrapped$x <- as.Date(wrapped$x, origin = "1970-01-01")
  fit <- door(wrapped)
  expect_equal(fit$means, door(plain)$means)
  expect_equal(NROW(predict(fit, wrapped[1:2, ])), 2)
})

test_doors("names stay text", function(door) {
  expected <- door(clean)
  sets <- list(
    c("low income", "pct%s {m}", "d\u00e9c\u00e8s-1", "2nd `visit`", "a:b + (c)"),
    c("y", "ps", "m0", "t", "m")
  )
  for (names in sets) {
    data <- stats::setNames(clean, names)
    fit <- door(data, names[1], names[2], names[3], names[4:5])
    expect_same_effects(fit, expected)
    expect_match(mediation_effects(fit)$label[3], names[2], fixed = TRUE)
    expect_output(print(summary(fit)), names[2], fixed = TRUE)
    expect_equal(NROW(predict(fit, data[1:2, ])), 2)
    groups <- overheard(mediation_effects(fit, by = names[5]))$value$group
    expect_match(groups, names[5], fixed = TRUE, all = FALSE)
    expect_s3_class(ggplot2::ggplot_build(plot(fit, "diagram"))$plot, "ggplot")
  }
})

test_doors("units and origins of the mediator and covariates change nothing", function(door) {
  expected <- door(clean)
  expect_same_effects(door(transform(clean, m = m * 1e6, x = x * 1e-6)), expected)
  expect_same_effects(door(transform(clean, m = m * 1e-6, x = x + 1e6)), expected)
  expect_same_effects(door(transform(clean, m = m + 1e6, x = x * 1e6, t = t * 1e6)), expected)
})

test_doors("effects follow the outcome's unit, and a contrast the exposure's", function(door) {
  data <- transform(clean, t = t + x / 2, y = y + m / 2)
  expected <- door(data, contrast = c(0, 1))
  large <- door(transform(data, y = y * 1e6, t = t + 1e6), contrast = c(0, 1) + 1e6)
  expect_same_effects(large, expected, 1e6)
  small <- door(transform(data, y = y * 1e-6 + 1, t = t * 1e-6), contrast = c(0, 1e-6))
  expect_same_effects(small, expected, 1e-6)
}, c("ordered", "structured"))

test_doors("terms are recomputed for counterfactual values, on the training basis", function(door) {
  data <- transform(clean, code = as.integer(g), e = exp(x))
  expected <- door(data, formulas = list(y ~ t + m + I(m^2) + x + g), iter = 600)
  curved <- list(y ~ t + poly(m, 2) + log(e) + factor(code))
  fit <- door(data, x = c("e", "code"), formulas = c(curved, m ~ t + log(e) + factor(code)))
  expect_same_effects(fit, expected)
  expect_equal(
    colMeans(posterior_epred(fit, newdata = data[3, ])), colMeans(posterior_epred(fit))[3],
    ignore_attr = TRUE
  )
  straight <- door(data, formulas = list(y ~ t + m + x + g), iter = 600)
  spline <- door(data, formulas = list(y ~ t + splines::ns(m, 1) + x + g), iter = 600)
  expect_same_effects(spline, straight)
  shifted <- door(data, formulas = list(y ~ t + m + offset(m / 10) + x + g), iter = 600)
  expect_same_effects(shifted, straight)
}, c("ordered", "dag"))

test_doors("a fit holds nothing of its caller", function(door) {
  inside <- function() {
    data <- clean
    ballast <- stats::runif(1e6)
    fit <- door(data)
    rm(data)
    fit
  }
  fit <- inside()
  expect_identical(fit, door(clean))
  expect_identical(predict(unserialize(serialize(fit, NULL)), clean), predict(fit, clean))
})

test_doors("one covariate, or none, will do", function(door) {
  for (covariates in list("x", "g", NULL)) {
    fit <- door(clean, x = covariates)
    expect_true(all(is.finite(fit$means)))
    expect_equal(NROW(predict(fit, clean[1, ])), 1)
    expect_output(print(summary(fit)), "NIE")
  }
})
