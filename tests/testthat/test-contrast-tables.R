people <- withr::with_seed(1, {
  people <- data.frame(z = rnorm(1500), level = sample(3, 1500, TRUE), dose = runif(1500, 1, 5))
  people$a <- as.double(people$level > 1)
  people$y <- rbinom(1500, 1, plogis(with(people, c(-1, 1, 0)[level] + log(dose) + a * z)))
  people
})

exposure_rows <- function(exposure, ..., data = people) {
  data$x <- exposure
  fit <- dag_bayes_logit(data, "x -> y; z -> y", "x", "y", ..., iter = 600, seed = 1)
  table <- odds_ratios(fit)
  testthat::expect_equal(plot(fit, "odds_ratios")$data$odds_ratio[1], table$odds_ratio[1])
  table[table$role == "exposure", ]
}

expect_log_odds <- function(rows, wanted) {
  found <- rows[seq_along(wanted), ]
  testthat::expect_lt(max(abs(log(found$odds_ratio) - wanted) / found$sd), 0.3)
}

test_that("the odds ratio of a two-valued exposure is that of the contrast in any coding", {
  right <- coef(glm(y ~ a, binomial, people))[["a"]]
  words <- c("no", "yes")[people$a + 1]
  for (coded in list(people$a + 1, 5 * people$a, words, ordered(words))) {
    expect_log_odds(exposure_rows(coded), right)
    reversed <- exposure_rows(coded, contrast = rev(sort(unique(as.vector(coded)))))
    expect_equal(nrow(reversed), 1)
    expect_log_odds(reversed, -right)
  }
  expect_equal(reversed$per, "no vs yes")
})

test_that("it compares the two chosen levels or values, through any terms", {
  by_level <- coef(glm(y ~ factor(level), binomial, people))
  for (coded in list(factor(people$level), ordered(people$level))) {
    expect_log_odds(exposure_rows(coded, contrast = c("3", "2")), by_level[[2]] - by_level[[3]])
  }
  for (formula in c(y ~ x, y ~ log(x), y ~ poly(x, 2))) {
    peer <- glm(formula, binomial, transform(people, x = dose))
    rows <- exposure_rows(people$dose, contrast = c(4, 2), formulas = formula, model = "linear")
    expect_log_odds(rows, diff(predict(peer, data.frame(x = c(4, 2)))))
  }
})

test_that("with an interaction it is the people's average, and the interaction follows it", {
  people$z <- people$z + 3
  peer <- coef(glm(y ~ a * z, binomial, people))
  rows <- exposure_rows(people$a, contrast = 1:0, formulas = list(y ~ x * z), data = people)
  expect_equal(rows$term, c("x", "x:z"))
  expect_log_odds(rows, -c(peer[["a"]] + peer[["a:z"]] * mean(people$z), peer[["a:z"]]))
})

test_that("the forests' printout gives the chance of the exposed level", {
  fit <- short_hmbart(contrast = 1:0)
  limits <- sprintf("%.2f", range(1 - fit$propensity))
  expect_match(propensity_words(fit), paste("= 0 ranges from", limits[1], "to", limits[2]))
})
