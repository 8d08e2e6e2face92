people <- withr::with_seed(1, {
  people <- data.frame(z = rnorm(200), a = rbinom(200, 1, 0.5), years = runif(200, 1, 3))
  people$half <- sample(c(0.5, 1.5), 200, TRUE)
  people$m <- people$a + rnorm(200)
  people$visit <- rbinom(200, 1, plogis(people$m))
  people$y <- rbinom(200, 1, plogis(people$m + people$z))
  people$count <- rpois(200, people$years)
  people
})

paragraph <- function(...) methods_paragraph(quiet_ordered(people, "a", ...))

test_that("the paragraph says what was adjusted for, and what was an offset", {
  formulas <- list(m ~ a + z, count ~ a + m + z + offset(log(years)))
  text <- paragraph("m", "count", c("z", "half"), formulas, list(count = "poisson"))
  expect_match(text, "adjusting for z. ", fixed = TRUE)
  expect_match(text, "with the offset log(years)", fixed = TRUE)
  expect_no_match(text, "200 people")
})

test_that("the paragraph names the priors that the fit has, and no others", {
  expect_no_match(paragraph("visit", "y"), "exponential|Wishart")
  expect_match(paragraph("m", "y"), "exponential(1) for the residual SD of m.", fixed = TRUE)
  expect_match(paragraph(c("m", "visit"), "y"), "inverse-Wishart.* random effects of m")
  expect_no_match(paragraph("m", "y", prior_only = TRUE), "osterior (means|draws)")
})

test_that("the paragraph says where a DAG's set came from", {
  of_dag <- function(dag, ...) {
    methods_paragraph(suppressWarnings(dag_bayes_logit(people, dag, "a", "y", ..., iter = 400)))
  }
  expect_match(of_dag("z -> { a -> y }"), "derived from.*the smallest set")
  expect_match(of_dag("z -> { a -> y }", adjust = "z"), "checked against.*chosen by the analyst")
  controlled <- suppressMessages(of_dag("a -> { m -> y }; a <-> m", "direct"))
  expect_no_match(controlled, "adjusting for m")
})
