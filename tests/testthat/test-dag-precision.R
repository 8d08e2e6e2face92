efficient_set <- function(text, effect = "total") {
  efficient_adjustment(read_dag(paste("a -> y;", text)), "a", "y", effect)
}

test_that("the efficient set holds the other causes of the outcome and of the mediators", {
  expect_equal(efficient_set("i -> a"), character())
  expect_equal(efficient_set("c -> { a p }; p -> y; q -> m; a -> m -> y"), c("p", "q"))
  expect_equal(efficient_set("c -> a; u [latent]; c -> u -> y; q -> u"), c("c", "q"))
  expect_equal(efficient_set("a <-> w <-> y; p -> y"), "p")
  expect_equal(efficient_set("a -> m -> y; q -> m; p -> y", "direct"), c("m", "p"))
  expect_null(efficient_set("a <-> y; p -> y"))
})

# In a linear normal model, the exposure's coefficient and its variance come from the covariance.
test_that("it gives the true effect, and with no latent variable no valid set is more precise", {
  withr::local_seed(1)
  checked <- 0
  for (round in 1:80) {
    has_latent <- round %% 2 == 0
    dag <- read_dag(random_dag(6, 0.5, n_latent = has_latent + 0, two_headed = has_latent))
    ends <- unlist(dag_question(dag, NULL, NULL))
    separation <- effect_separation(dag, ends[[1]], ends[[2]], "total")
    efficient <- efficient_adjustment(dag, ends[[1]], ends[[2]], "total")
    expect_equal(is.null(efficient), is.null(still_needed(separation)))
    totals <- solve(diag(nrow(dag$arrows)) - dag$arrows * runif(length(dag$arrows), 0.5, 1))
    if (is.null(efficient) || totals[ends[[1]], ends[[2]]] == 0) next
    regress <- function(set) {
      precision <- solve(crossprod(totals[, c(ends, set)]))
      of_exposure <- solve(crossprod(totals[, c(ends[[1]], set), drop = FALSE]))[1, 1]
      c(slope = -precision[1, 2], variance = of_exposure) / precision[2, 2]
    }
    expect_equal(regress(efficient)[["slope"]], totals[ends[[1]], ends[[2]]])
    subsets <- Reduce(\(sets, name) c(sets, lapply(sets, c, name)), separation$allowed, list(NULL))
    valid <- Filter(function(set) is_separated(separation, set), subsets)
    rivals <- if (has_latent) list(still_needed(separation)) else valid
    expect_lte(regress(efficient)[[2]], min(vapply(rivals, \(set) regress(set)[[2]], 0)) + 1e-9)
    checked <- checked + 1
  }
  expect_gt(checked, 30)
})

test_that("the fit says when the efficient set is clearly more precise, and by how much", {
  withr::local_seed(1)
  people <- data.frame(c = rnorm(2000), p = rnorm(2000), idle = rnorm(2000))
  people$a <- rbinom(2000, 1, plogis(people$c))
  people$y <- rbinom(2000, 1, plogis(people$a + 0.5 * people$c + 2.5 * people$p))
  fit <- function(dag, ...) dag_bayes_logit(people, dag, "a", "y", ..., iter = 1000, seed = 1)
  dag <- "c -> { a -> y }; p -> y"
  said <- expect_message(smallest <- fit(dag), class = "throughline_message_efficient")
  efficient <- expect_no_message(fit(dag, adjust = "efficient"))
  expect_equal(efficient$adjustment$variables, c("c", "p"))
  expect_match(methods_paragraph(efficient), "chosen for its precision")
  narrowing <- 1 - mediation_effects(efficient)$sd / mediation_effects(smallest)$sd
  expect_lt(abs(as.double(sub(".*about ([0-9]+)%.*", "\\1", one_line(said))) - 100 * narrowing), 8)
  expect_no_message(fit("c -> { a -> y }; idle -> y"))
  people$p[1:1200] <- NA
  expect_no_message(fit(dag))
})
