# The default call of hmbart(), against three bare dbarts fits at HMBART's settings.

source("tools/benchmarks/timing.R")
source("tools/accuracy/scenarios.R")

# The paper's fourth case, with as many covariates as asked.
simulate <- function(rows, covariates) {
  set.seed(1)
  case <- scenarios[["4"]]
  case$covariates <- columns(covariates, runif)
  simulate_scenario(case, rows)$data
}

fit <- function(data) hmbart(data, setdiff(names(data), c("t", "m", "y")), "t", "m", "y")

three_dbarts_fits <- function(data) {
  for (response in c("t", "m", "y")) {
    predictors <- as.matrix(data[seq_len(match(response, names(data)) - 1)])
    dbarts::bart(
      predictors, data[[response]],
      ntree = 50, nskip = 2000, ndpost = 500, keeptrainfits = FALSE, verbose = FALSE
    )
  }
}

for (rows in c(1000, 10000)) {
  data <- simulate(rows, 10)
  baseline <- cpu_time(three_dbarts_fits(data), times = 1)
  report(sprintf("hmbart(), %d rows x 10, seconds", rows), cpu_time(fit(data)), baseline, 2)
}

for (shape in list(c(200, 5), c(200, 50), c(10000, 50))) {
  data <- simulate(shape[1], shape[2])
  seconds <- cpu_time(fit(data), times = 1)
  report(sprintf("hmbart(), %d rows x %d, seconds", shape[1], shape[2]), seconds)
}

data <- simulate(10000, 20)
small <- cpu_time(fit(data), times = 1)
data <- simulate(100000, 20)
megabytes <- peak_memory(large <- system.time(fit(data))[["user.self"]])
report("hmbart(), 100000 rows x 20, seconds, against 10 x 10000 rows", large, 10 * small, 0.8)
report("hmbart(), 100000 rows x 20, MB", megabytes, 2000, 1)
