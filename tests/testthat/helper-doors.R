# The three fitting functions (hmbart() under both methods) behind one signature, with short
# chains, so that one test can try an input on them all.

mediation_dag <- function(t, m, y, x) {
  from <- c(t, t, m, rep(x, each = 3))
  to <- c(m, y, y, rep(c(t, m, y), length(x)))
  paste0("dag {\n", paste0("\"", from, "\" -> \"", to, "\"", collapse = "\n"), "\n}")
}

forest_door <- function(method) {
  function(data, t = "t", m = "m", y = "y", x = c("x", "g"), ...) {
    hmbart(
      data, x, t, m, y,
      num_trees = 10, n_burn_in = 50, n_after_burn_in = 50, chains = 2, seed = 1, method = method,
      ...
    )
  }
}

front_doors <- list(
  ordered = function(data, t = "t", m = "m", y = "y", x = c("x", "g"), iter = 300, ...) {
    bayes_med_ordered(data, t, m, y, x, chains = 2, iter = iter, seed = 1, ...)
  },
  dag = function(data, t = "t", m = "m", y = "y", x = c("x", "g"), iter = 300,
                 dag = mediation_dag(t, m, y, x), effect = "direct", ...) {
    dag_bayes_logit(data, dag, t, y, effect, chains = 2, iter = iter, seed = 1, ...)
  },
  paper = forest_door("paper"),
  structured = forest_door("structured")
)

door_data <- function(n = 150) {
  withr::with_seed(7, .rng_kind = "Mersenne-Twister", {
    x <- round(stats::rnorm(n), 3)
    g <- factor(sample(c("a", "b", "c"), n, replace = TRUE))
    t <- stats::rbinom(n, 1, stats::plogis(0.4 * x))
    m <- round(t + 0.5 * x + stats::rnorm(n), 3)
    y <- stats::rbinom(n, 1, stats::plogis(-0.8 + 0.6 * t + 0.7 * m + 0.4 * (g == "b")))
    data.frame(t, m, y, x, g)
  })
}

# The value of `code`, and what our messages and warnings `said`. Any other warning passes through.
overheard <- function(code) {
  said <- character()
  hear <- function(condition) {
    said <<- c(said, gsub("\\s+", " ", conditionMessage(condition)))
    tryInvokeRestart(if (inherits(condition, "warning")) "muffleWarning" else "muffleMessage")
  }
  value <- withCallingHandlers(code, throughline_warning = hear, throughline_message = hear)
  list(value = value, said = paste(said, collapse = "\n"))
}

# Runs `check(door)` as a test of its own for each door, whose fits keep quiet.
test_doors <- function(description, check, doors = names(front_doors)) {
  for (name in doors) {
    door <- function(...) {
      heard <- overheard(front_doors[[name]](...))
      structure(heard$value, said = heard$said)
    }
    testthat::test_that(paste0(name, ": ", description), {
      check(door)
    })
  }
}

# Two fits whose effects differ, once `unit` is divided out, by no more than Monte Carlo error.
expect_same_effects <- function(fit, reference, unit = 1) {
  ours <- mediation_effects(fit)
  theirs <- mediation_effects(reference)
  error <- sqrt((ours$sd / unit)^2 / ours$ess + theirs$sd^2 / theirs$ess)
  testthat::expect_lt(max(abs(ours$estimate / unit - theirs$estimate) / error), 4.5)
}
