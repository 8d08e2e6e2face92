test_that("the implied independences are dagitty's", {
  skip_if_not_installed("dagitty")
  withr::local_seed(1)
  statement <- function(x, y, given) {
    paste(toString(sort(c(x, y))), "|", toString(sort(unlist(given))))
  }
  for (text in c(glow_dag, replicate(20, random_dag(7, 0.35)))) {
    ours <- implied_independences(read_dag(text))
    theirs <- dagitty::impliedConditionalIndependencies(dagitty::dagitty(text))
    expect_setequal(
      as.character(Map(statement, ours$x, ours$y, ours$given)),
      vapply(theirs, function(one) statement(one$X, one$Y, one$Z), "", USE.NAMES = FALSE)
    )
  }
})

test_that("the shorter list for large DAGs holds only true independences", {
  skip_if_not_installed("dagitty")
  withr::local_seed(2)
  text <- random_dag(24, 0.15, n_latent = 3)
  ours <- implied_independences(read_dag(text))
  expect_gt(nrow(ours), 100)
  some <- ours[sample(nrow(ours), 40), ]
  expect_true(all(unlist(Map(dagitty::dseparated, text, some$x, some$y, some$given))))
})

test_that("a true DAG is seldom doubted", {
  withr::local_seed(3)
  doubted <- vapply(1:120, function(round) {
    dag <- read_dag(random_dag(6))
    data <- simulate_from_dag(dag, 400, curved = round %% 2 == 0)
    any(check_independences(with_columns(dag, data))$independences$fails)
  }, NA)
  expect_lte(sum(doubted), qbinom(0.99, 120, independence_level))
})

test_that("a missing arrow is found, also between factors with no trend", {
  withr::local_seed(4)
  z <- rnorm(600)
  a <- sample(c("p", "q", "r"), 600, TRUE)
  data <- data.frame(z, a, b = rbinom(600, 1, plogis(z + 1.5 * (a == "q"))), w = z^2 + rnorm(600))
  check <- check_dag("dag { a; z -> { b w } }", data)
  failed <- check$independences[check$independences$fails, ]
  expect_setequal(c(failed$x, failed$y), c("a", "b"))
  expect_output(print(check), "a and b")
  expect_length(check_dag("dag { a -> b; z -> { b w } }", data)$doubts, 0)
})

test_that("without conditions the test is that of a correlation, whatever the units", {
  withr::local_seed(5)
  data <- data.frame(a = rnorm(2000))
  data$b <- 0.05 * data$a + rnorm(2000)
  test <- check_dag("dag { a b }", data)$independences
  expect_equal(test$correlation, abs(cor(data$a, data$b)))
  expect_equal(log(test$p_value), log(cor.test(data$a, data$b)$p.value), tolerance = 0.1)
  expect_equal(check_dag("dag { a b }", data * 1e-6 + 1)$independences, test, tolerance = 1e-6)
})

test_that("columns that cannot be tested are named, and the rest are tested", {
  withr::local_seed(6)
  data <- data.frame(
    a = rnorm(100), b = replace(rnorm(100), 1:30, NA), same = 1, id = paste0("p", 1:100), none = NA
  )
  check <- check_dag("dag { a b same id none }", data)
  expect_equal(sum(!is.na(check$independences$p_value)), 1)
  expect_match(paste(check$notes, collapse = " "), "`id`.*`none`.*too little variation")
  expect_output(print(check_dag("a -> b", data)), "implies no independence")
})
