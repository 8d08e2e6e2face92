# What every call pays before it fits anything: loading the package, and checking the data.
source("tools/benchmarks/timing.R")

start_r <- function(code) system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)))
loading <- cpu_time(start_r("library(throughline)"), 5) - cpu_time(start_r("invisible()"), 5)
report("library(throughline), s, against a budget", loading, 0.5, 1)

set.seed(1)
n <- 1e6
numbers <- data.frame(t = rbinom(n, 1, 0.5), matrix(rnorm(6 * n), n))
untidy <- transform(
  numbers,
  t = c("No", "Yes")[t + 1], X4 = sample(letters, n, replace = TRUE),
  X5 = replace(X5, sample(n, n / 20), NA)
)
prepare <- function(data) {
  throughline:::prepare_sample(data, "t", c("X1", "X2"), "X3", c("X4", "X5", "X6"))
}
one_lm <- cpu_time(lm(X3 ~ ., numbers))
report("Checking 1,000,000 x 7 numbers, s, against one lm()", cpu_time(prepare(numbers)), one_lm, 4)
report("The same with text and missing values, s", cpu_time(prepare(untidy)), one_lm)
