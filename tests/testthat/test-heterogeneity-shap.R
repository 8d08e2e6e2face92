test_that("SHAP values add up to each person's estimate, on the user's rows", {
  fit <- known_example()
  for (effect in c("TE", "NDE", "NIE")) {
    shap <- shap_values(fit, effect)
    expect_equal(unname(shap$baseline + rowSums(shap$values)), fit$h_effects[[effect]])
    expect_gt(shap$fidelity, 0.99)
  }
  expect_true(all(is.na(shap$values[3, ])))
  expect_identical(names(shap$importance)[1:2], c("support", "age"))
})

test_that("SHAP values match brute force on the effect function itself", {
  data <- expand.grid(a = 1:4, b = c(0, 1), g = factor(c("u", "v", "w")), copy = 1:10)
  data <- data[!(data$a > 2 & data$b == 0 & data$copy > 3), c("a", "b", "g")]
  means <- list(NDE = c(0, 1), NIE = c(1, 0.5, -1, 2, -1, 0.7))
  fit <- known_fit(data, ~a, ~ a * b + g, means, draws = 4)
  worth <- function(person, known) {
    data[known] <- data[person, known]
    mean(known_draws(fit, "NIE", data))
  }
  orders <- list(1:3, c(1, 3, 2), c(2, 1, 3), c(2, 3, 1), c(3, 1, 2), 3:1)
  expected <- t(vapply(1:24, function(person) {
    rowMeans(vapply(orders, function(players) {
      diff(vapply(0:3, function(k) worth(person, players[seq_len(k)]), 0))[order(players)]
    }, numeric(3)))
  }, numeric(3)))
  found <- as.matrix(shap_values(fit)$values[1:24, ])
  # Boosting stops at an error of 1% of the SD.
  expect_lt(sqrt(mean((found - expected)^2)), 0.01 * sd(fit$h_effects$NIE))
})

test_that("an effect that is the same for all has no SHAP values, and still draws", {
  fit <- known_fit(data.frame(x = 1:40, z = 1), ~1, ~1, list(NDE = 1, NIE = 0))
  expect_lt(max(abs(shap_values(fit, "NDE")$values)), 1e-12)
  withr::local_pdf(NULL)
  expect_s3_class(shapplot(fit), "ggplot")
  expect_s3_class(treeplot(fit), "ggplot")
  expect_s3_class(subgroupplot(fit), "ggplot")
  expect_s3_class(dependentplot(fit, "x"), "ggplot")
  expect_output(print(subgroup_effects(fit)), "everyone")
  expect_false(any(find_moderators(fit)$varies))
})

test_that("shapplot() shows the named covariates without crediting them with the others' work", {
  fit <- known_example()
  data <- shapplot(fit, c("sex", "pct%s {a}"), TE = TRUE, draw = FALSE)
  expect_setequal(data$moderator, c("sex", "pct%s {a}"))
  expect_identical(unique(data$effect), c("TE", "NDE", "NIE"))
  expect_lt(mean(abs(data$shap)), 0.01)
  withr::local_pdf(NULL)
  expect_named(expect_invisible(shapplot(fit, plot_each = TRUE)), c("NDE", "NIE"))
  expect_error(shapplot(lm(dist ~ speed, cars)), class = "throughline_error")
})
