selection_sets <- function(text, effect = "total") {
  sets <- suppressMessages(adjustment_sets(paste("s [selected]; a -> y;", text), "a", "y"))
  lapply(sets$variables[sets$effect == effect], sort)
}

test_that("the sets close the paths that selection opens, or there are none", {
  expect_equal(selection_sets("a -> s"), list(character()))
  expect_equal(selection_sets("a -> s <- z -> y"), list("z"))
  expect_setequal(selection_sets("a -> w -> s <- z -> y"), list("z", "w"))
  expect_equal(selection_sets("a -> s <-> y"), list())
  expect_equal(selection_sets("a -> m -> { s y }"), list())
  expect_equal(selection_sets("a -> m -> { s y }; z -> { s y }", "direct"), list("m"))
  expect_equal(selection_sets("a -> m -> y; a -> s <- z -> y", "direct"), list(c("m", "z")))
  expect_equal(selection_sets("a -> s -> y"), list())
  expect_equal(selection_sets("a -> s <- y"), list())
  expect_equal(selection_sets("y -> s <- w -> a"), list("w"))
  expect_message(adjustment_sets("s [selected]; a -> y -> s", "a", "y"), "conditional odds ratio")
  expect_message(adjustment_sets("s [selected]; a -> m -> {s y}", "a", "y"), "mediator `m`")
})

# Linear normal variables, in which selection on `s` is a regression on it. The exposure's
# coefficient given a valid set and `s` must be the sum over the causal paths.
test_that("every listed set gives the true effect in random linear models", {
  withr::local_seed(1)
  checked <- 0
  for (round in 1:60) {
    causes <- paste(sample(letters[1:6], 2), collapse = " ")
    text <- sub("}$", paste("s [selected]; {", causes, "} -> s }"), random_dag(6, 0.45))
    dag <- read_dag(text)
    question <- dag_question(dag, NULL, NULL)
    if (length(selected_by_outcome(dag, question$outcome)) > 0) next
    totals <- solve(diag(nrow(dag$arrows)) - dag$arrows * runif(length(dag$arrows), 0.5, 1))
    covariance <- crossprod(totals)
    sets <- suppressMessages(adjustment_sets(text))
    for (set in sets$variables[sets$effect == "total"]) {
      given <- c(question$exposure, set, "s")
      slopes <- solve(covariance[given, given], covariance[given, question$outcome])
      expect_equal(slopes[[1]], totals[question$exposure, question$outcome], info = text)
      checked <- checked + 1
    }
  }
  expect_gt(checked, 20)
})

selected_people <- function(chance) {
  withr::local_seed(1)
  n <- 12000
  people <- data.frame(z = rnorm(n), a = rbinom(n, 1, 0.5), error = rnorm(n))
  people$m <- people$a + people$error
  risk <- function(a, m) plogis(0.5 * a + 0.5 * m + 1.5 * people$z)
  people$y <- rbinom(n, 1, risk(people$a, people$m))
  people$total <- risk(1, 1 + people$error) - risk(0, people$error)
  people$indirect <- risk(1, 1 + people$error) - risk(1, people$error)
  people$controlled <- risk(1, people$m) - risk(0, people$m)
  people[runif(n) < plogis(chance(people)), ]
}

expect_within_error <- function(effects, effect, truth) {
  row <- effects$effect == effect
  testthat::expect_lt(abs(effects$estimate[row] - mean(truth)), 3 * effects$sd[row])
}

test_that("selection by the exposure leaves the effects among the selected", {
  people <- selected_people(function(people) -1.5 + 3 * people$a + 2 * people$z)
  dag <- "s [selected]; a -> { s m y }; z -> { s y }; m -> y"
  fit <- function(...) dag_bayes_logit(people, dag, "a", "y", ..., iter = 400, seed = 1)
  total <- expect_no_warning(fit())
  expect_within_error(mediation_effects(total), "TE", people$total)
  expect_match(methods_paragraph(total), "among people who are selected")
  expect_within_error(mediation_effects(fit("direct")), "NIE", people$indirect)
  expect_dag_error(fit(adjust = character()), "opens the path a -> s <- z -> y")

  doubts <- function(covariates) dag_doubts(read_dag(dag), "a", "m", "y", covariates)
  expect_null(doubts("z"))
  expect_match(doubts(NULL), "a -> s <- z -> y.*Add `z` to the model for `y`")
})

test_that("selection by a mediator leaves only the controlled direct effect", {
  people <- selected_people(function(people) -1 + 2 * people$m + 2 * people$z)
  dag <- "s [selected]; a -> { m y }; m -> { s y }; z -> { s y }"
  fit <- function(...) dag_bayes_logit(people, dag, "a", "y", ..., iter = 400, seed = 1)
  expect_dag_error(fit(), "depends on the mediator `m` (m -> s)")
  expect_message(direct <- fit("direct", adjust = c("m", "z")), "controlled direct effect")
  expect_within_error(mediation_effects(direct), "CDE", people$controlled)
  expect_match(check_dag(dag, people, "a", "y")$doubts, "No set", all = FALSE)
  expect_match(dag_doubts(read_dag(dag), "a", "m", "y", "z"), "No adjustment corrects")

  through <- plan_mediators(read_dag("s [selected]; a -> { s -> y }"), direct$variables, NULL)
  expect_match(through$obstacle, "mediator `s`")
})
