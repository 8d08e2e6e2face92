test_that("a projection is the least-squares fit in every draw, with the sandwich variance added", {
  fit <- known_example()
  found <- project_effects(fit, "NIE", ~ support * sex + site)
  model <- lm(t(known_draws(fit, "NIE")) ~ support * sex + site, fit$sample$data)
  expect_identical(found$term, rownames(coef(model)))
  expect_equal(found$estimate, unname(rowMeans(coef(model))))
  design <- model.matrix(model)
  scores <- (design * rowMeans(residuals(model))) %*% solve(crossprod(design))
  variance <- apply(coef(model), 1, var) + colSums(scores^2)
  expect_equal(found$sd, unname(sqrt(variance)), tolerance = 0.03)
  expect_output(print(found), "support:sex")
})

test_that("projections name aliased and unusable terms", {
  fit <- known_example()
  expect_message(project_effects(fit, "NDE", ~ age + I(2 * age)), "2 \\* age")
  expect_error(project_effects(fit, "NDE", ~ log(sex)), "not finite", class = "throughline_error")
  expect_error(project_effects(fit, "NDE", y ~ age), "one-sided", class = "throughline_error")
  expect_error(project_effects(fit, "ACME"), "NIE", class = "throughline_error")
})

test_that("moderationpredict() carries the posterior's uncertainty", {
  fit <- known_example(2000, sd = 0.1)
  sites <- data.frame(age = c(28, NA, 55), site = c("north", "east", "east"))
  expect_message(
    found <- moderationpredict(fit, names(sites), sites, "support", data.frame(support = c(3, 7))),
    "Dropped 1"
  )
  expect_named(found$NDE_pred, c("NDE", "NDE.l", "NDE.u"))
  expect_equal(found$NDE_pred$NDE, c(0.5, NA, 1), tolerance = 0.05)
  curve <- mean((fit$sample$data$age - 45)^2 / 500)
  expect_equal(found$NIE_pred$NIE, -0.3 + 0.16 * c(3, 7) + 0.3 * curve, tolerance = 0.03)
  width <- 2 * qnorm(0.975) * 0.1 * sqrt(1 + c(3, 7)^2 + curve^2)
  expect_equal(found$NIE_pred$NIE.u - found$NIE_pred$NIE.l, width, tolerance = 0.1)
})

test_that("with every covariate, moderationpredict() is the model's own prediction", {
  fit <- known_example()
  people <- fit$sample$data[1:2, fit$variables$covariates]
  found <- moderationpredict(fit, NIE_moderator_values = people, num_trees = 10, k = 3)
  expect_equal(found$NIE_pred, fit$h_effects[1:2, 7:9], ignore_attr = TRUE)
  expect_null(found$NDE_pred)
  at_age <- function(age) moderationpredict(fit, "age", data.frame(age = age))
  expect_warning(beyond <- at_age(c(-50, 999)), "extrapolation")
  expect_equal(beyond, at_age(range(fit$sample$data$age)))
  expect_error(moderationpredict(fit, "age", data.frame(sex = 1)), "NDE_moderator_values")
  expect_error(moderationpredict(fit, "age", people, trees = 1), "trees")
})

test_that("dependentplot() gives each category's average and draws within its limits", {
  fit <- known_example()
  data <- dependentplot(fit, "site", draw = FALSE)
  expected <- tapply(fit$h_effects$NDE[-3], fit$sample$data$site, mean)
  expect_equal(data$trend$estimate[data$trend$effect == "NDE"], as.vector(expected))
  withr::local_pdf(NULL)
  panels <- dependenceplot(fit, "pct%s {a}", ylims_NIE = c(-1, 1), plot_each = TRUE)
  expect_identical(panels$NIE$coordinates$limits$y, c(-1, 1))
  expect_s3_class(dependentplot(fit, "sex", categorical = TRUE, TE = TRUE), "ggplot")
  expect_error(dependentplot(fit, "age", TRUE), "too many", class = "throughline_error")
})

test_that("summary() has the paper's Table 2, and plot() each person's effect", {
  fit <- known_example()
  people <- fit$h_effects[-3, ]
  table <- spread_table(fit, 0.95)
  expect_equal(unlist(table[3, -1]), c(
    mean(people$NIE), sd(people$NIE), quantile(people$NIE, c(0.025, 0.975)),
    100 * mean(people$NIE.l > 0 | people$NIE.u < 0)
  ), ignore_attr = TRUE)
  plot <- plot_people(fit, effects = "PIE", prob = 0.5)
  expect_equal(plot$data$estimate, sort(people$NIE))
  expect_true(all(plot$data$upper < people$NIE.u[order(people$NIE)]))
})
