sorted_sets <- function(sets) {
  sort(vapply(unname(unclass(sets)), function(set) toString(sort(as.character(set))), ""))
}

test_that("d-separation agrees with dagitty, and an open path is a real one", {
  skip_if_not_installed("dagitty")
  withr::local_seed(1)
  separated <- replicate(100, {
    text <- random_dag(7, 0.35, n_latent = 0)
    arrows <- read_dag(text)$arrows
    picked <- sample(letters[1:7], sample(2:5, 1))
    path <- open_path(arrows, picked[1], picked[2], picked[-(1:2)])
    expect_equal(is.null(path), dagitty::dseparated(text, picked[1], picked[2], picked[-(1:2)]))
    if (!is.null(path)) {
      steps <- cbind(utils::head(path, -1), path[-1])
      expect_true(all((arrows | t(arrows))[steps]))
      expect_equal(intersect(path, picked[-(1:2)]), intersect(colliders_on(arrows, path), picked))
    }
    is.null(path)
  })
  expect_gt(min(table(separated)), 20)
})

test_that("the chosen set is a smallest of dagitty's, and all of those are listed", {
  skip_if_not_installed("dagitty")
  withr::local_seed(2)
  for (round in 1:50) {
    text <- random_dag(8, n_latent = round %% 3)
    sets <- suppressMessages(adjustment_sets(text))
    for (effect in c("total", "direct")) {
      expected <- dagitty::adjustmentSets(text, effect = effect)
      ours <- sets$variables[sets$effect == effect]
      expect_equal(sorted_sets(ours), sorted_sets(expected), info = text)
      expect_false(is.unsorted(lengths(ours)))
    }
  }
})

test_that("a user's set is accepted exactly when dagitty accepts it", {
  skip_if_not_installed("dagitty")
  withr::local_seed(3)
  accepted <- replicate(80, {
    text <- random_dag(7)
    dag <- read_dag(text)
    ends <- dag_question(dag, NULL, NULL)
    others <- setdiff(measured_variables(dag), ends)
    adjust <- others[stats::runif(length(others)) < 0.5]
    valid <- tryCatch(
      is.null(check_adjustment(dag, ends$exposure, ends$outcome, "total", adjust, "`adjust`")),
      throughline_error_dag = function(error) FALSE
    )
    # dagitty allows an effect of the outcome when the exposure has none on it.
    if (!any(adjust %in% descendants(dag$arrows, ends$outcome))) {
      expect_equal(valid, dagitty::isAdjustmentSet(text, adjust), info = text)
    }
    valid
  })
  expect_gt(min(table(accepted)), 10)
})

test_that("GLOW500's sets are the published ones, smallest first", {
  sets <- adjustment_sets(glow_dag, "weight", "fracture")
  others <- c("premeno", "priorfrac", "raterisk", "smoke")
  expect_equal(sets$effect, c("total", "total", "direct", "direct"))
  expect_equal(
    sets$variables,
    list(c("age", "height"), c("height", others), c("age", "bmi"), c("bmi", others))
  )
})

test_that("the smallest set is found among a million, and a tie goes to the outcome's side", {
  ladder <- sprintf("x <- a%d -> b%d -> y", 1:20, 1:20)
  text <- paste(c("dag { x -> y", ladder, "x <- { c1 c2 c3 } -> hub -> y }"), collapse = "\n")
  notes <- capture_messages(sets <- adjustment_sets(text, "x", "y"))
  expect_match(notes, "more minimal sets than the 100 listed")
  expect_setequal(sets$variables[[1]], c(paste0("b", 1:20), "hub"))
})

test_that("an invalid set is refused with its reason", {
  dag <- read_dag("dag { c -> { x y }; x -> m -> { y d }; y -> e; x <-> w; w <-> y; u [latent] }")
  check <- function(adjust, effect = "total") {
    check_adjustment(dag, "x", "y", effect, adjust, "`adjust`")
  }
  expect_null(check("c"))
  expect_dag_error(check(character()), "x <- c -> y stays open. Adjust for `c`")
  expect_dag_error(check(c("c", "m")), "`m` is a mediator")
  expect_dag_error(check(c("c", "d")), "consequence of a mediator (m -> d)")
  expect_dag_error(check(c("c", "e")), "consequence of the outcome (y -> e)")
  expect_dag_error(check(c("c", "w")), "Conditioning on `w` opens")
  expect_dag_error(check("c", "direct"), "x -> m -> y stays open")
  expect_dag_error(check("u"), "marks it as latent")
  expect_dag_error(check("x"), "the exposure or the outcome itself")
  expect_dag_error(check("C"), "Did you mean `c`?")
})

test_that("selection is always conditioned on", {
  text <- "dag { s [selected]; x <- a -> s <- b -> y; x -> y }"
  expect_equal(adjustment_sets(text, "x", "y")$variables, list("b", "a", "b", "a"))
  marked <- read_dag('dag { 10 -> 2; 3 [selected]; "a \\"b" [selected,pos="1,2"]; selected }')
  expect_setequal(marked$selected, c("3", 'a "b'))
  by_outcome <- read_dag("dag { s [selected]; x -> y -> s }")
  expect_match(selection_doubts(by_outcome, "y"), "y -> s")
})

natural_plan <- function(text) {
  dag <- read_dag(paste("dag { x -> y;", text, "}"))
  adjust <- choose_adjustment(dag, "x", "y", "direct")
  mediators <- in_causal_order(dag$arrows, intersect(adjust, on_causal_paths(dag$arrows, "x", "y")))
  plan_natural_effects(dag, "x", mediators, "y", adjust)
}

test_that("natural effects get the confounders of exposure and mediator, or a reason", {
  plan <- natural_plan("x -> m -> y; c -> { x m }; d -> { m y }")
  expect_equal(plan$predictors, list(m = c("x", "d", "c"), y = c("x", "d", "m")))
  expect_match(
    natural_plan("x -> m -> y; u -> { x m }; u [latent]")$obstacle, "`u` is not measured"
  )
  expect_named(natural_plan("x -> m2 -> m1 -> y; x -> m1; m2 -> y")$predictors, c("m2", "m1", "y"))
})

test_that("planned models give the true natural effects in linear systems", {
  withr::local_seed(4)
  n_checked <- 0
  for (round in 1:150) {
    dag <- read_dag(random_dag(8, 0.45))
    x <- "c"
    y <- "h"
    if (any(c(x, y) %in% dag$latent)) next
    adjust <- still_needed(effect_separation(dag, x, y, "direct"))
    mediators <- in_causal_order(dag$arrows, intersect(adjust, on_causal_paths(dag$arrows, x, y)))
    plan <- if (length(mediators) > 0) plan_natural_effects(dag, x, mediators, y, adjust)
    if (is.null(plan$predictors)) next
    paths <- dag$arrows * stats::runif(length(dag$arrows), 0.3, 1)
    total <- solve(diag(nrow(paths)) - paths)
    covariance <- crossprod(total)
    fitted <- paths * 0
    for (response in names(plan$predictors)) {
      terms <- plan$predictors[[response]]
      fitted[terms, response] <- solve(covariance[terms, terms], covariance[terms, response])
    }
    expect_equal(fitted[x, y], paths[x, y])
    expect_equal(solve(diag(nrow(paths)) - fitted)[x, y], total[x, y])
    doubts <- model_doubts(dag, c(x, mediators, y), plan$predictors)
    expect_true(all(grepl("split of the indirect effect", doubts)), info = dag$text)
    n_checked <- n_checked + 1
  }
  expect_gt(n_checked, 25)
})

test_that("a mediation analysis is checked against a DAG, naming the variable", {
  doubts <- function(text, covariates = NULL, mediators = "m") {
    dag_doubts(
      read_dag(paste("dag { x -> m -> y; x -> y;", text, "}")), "x", mediators, "y", covariates
    )
  }
  expect_null(doubts("c -> { x m y }", "c"))
  expect_null(doubts("x -> l -> m; m -> k -> y"))
  expect_null(doubts("x -> l -> { m y }", mediators = c("l", "m")))
  expect_null(doubts("c -> { x m }; d -> y", list(m = c("x", "c"), y = c("x", "m", "d"))))
  expect_match(doubts("c -> { m y }"), "`y` leaves out the confounder `c`")
  expect_match(doubts("c -> { x m }"), "`m` leaves out the confounder `c`")
  expect_match(doubts("c -> { m y }", list(m = "x", y = c("x", "m", "c"))), "`m` leaves out `c`")
  expect_match(doubts("x -> l -> { m y }"), "`l` is affected by the exposure")
  expect_match(doubts("x -> l -> { m y }", "l"), "covariate `l` is affected by `x`")
  expect_match(doubts("u -> { m y }; u [latent]"), "`u` is not measured")
  expect_match(doubts("x <-> w; w <-> y", "w"), "Conditioning on `w` opens")
  expect_match(doubts("x -> l -> m", mediators = c("m", "l")), "puts `m` before `l`")
  expect_match(doubts("x -> l -> y; l <-> m", mediators = c("l", "m")), "split of the indirect")
  expect_message(doubts("", "site"), "not in the DAG")
})
