# hmbart(method = "paper") beside dbarts, on the paper's third case with five idle covariates added.
# Set THROUGHLINE_PORTABLE to time it without the vector instructions chosen at run time.

source("tools/benchmarks/timing.R")

covariates <- paste0("x", 1:10)

simulate <- function(rows) {
  set.seed(rows)
  x <- stats::setNames(as.data.frame(matrix(stats::runif(10 * rows), rows)), covariates)
  x$t <- stats::rbinom(rows, 1, stats::plogis(x$x1 + x$x2 * x$x3 - x$x4 * x$x5))
  x$m <- x$x1^2 + 2 * x$x2 * x$x5 + 2 * x$t + stats::rnorm(rows)
  x$y <- x$x5 + 2 * x$x4 * x$t + 4 * (x$x3 - 0.5)^2 * x$m + stats::rnorm(rows)
  x
}

fit_ours <- function(data, ...) {
  hmbart(data, covariates, "t", "m", "y", method = "paper", ...)
}

# The same three forests on the same variables. The clever covariates are ready made, no draws are
# kept and no effects are computed.
fit_dbarts <- function(data, warmup, draws) {
  ps <- stats::plogis(data$x1 + data$x2 * data$x3 - data$x4 * data$x5)
  m0 <- data$x1^2 + 2 * data$x2 * data$x5
  x <- cbind(as.matrix(data[covariates]), ps, t = data$t, m0, m1 = m0 + 2, m = data$m)
  for (model in list(list("t", 10), list("m", 12), list("y", 15))) {
    dbarts::bart(
      x[, seq_len(model[[2]])], data[[model[[1]]]],
      ntree = 50, nskip = warmup, ndpost = draws, keeptrainfits = FALSE, verbose = FALSE
    )
  }
}

# Two lengths of warm-up tell the sweeps' time apart from the rest of the call.
sweep_time <- function(fit, sweeps) {
  1000 * (cpu_time(fit(sweeps + 100)) - cpu_time(fit(100))) / sweeps
}

for (rows in c(1000, 10000)) {
  data <- simulate(rows)
  ours <- function(warmup) {
    fit_ours(data, n_burn_in = warmup, n_after_burn_in = 2, emb_shrink = FALSE, chains = 1)
  }
  report(
    sprintf("Paper's three forests, %d rows: ms a sweep, against dbarts", rows),
    sweep_time(ours, 2400), sweep_time(function(warmup) fit_dbarts(data, warmup, 2), 2.4e6 / rows),
    target = 10
  )
}

data <- simulate(1000)
report("Paper's method, 1000 rows: MB", peak_memory(fit_ours(data)), 200, target = 1)
report(
  "Paper's method, 1000 rows: s, against three bare dbarts fits",
  cpu_time(fit_ours(data)), cpu_time(fit_dbarts(data, 2000, 500)),
  target = 0.5
)
