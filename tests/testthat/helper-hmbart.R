# The direct effect has a step in `age`, and the indirect one is `0.8 + 0.4 * (site == "b")`.
forest_data <- function(n = 200, seed = 1) {
  withr::with_seed(seed, {
    data <- data.frame(age = stats::runif(n, 20, 70), site = sample(c("a", "b", "c"), n, TRUE))
    data$t <- stats::rbinom(n, 1, stats::plogis((data$age - 45) / 25))
    data$m <- data$age / 50 + (1 + 0.5 * (data$site == "b")) * data$t + stats::rnorm(n, sd = 0.7)
    data$y <- data$age / 25 + (data$age > 45) * data$t + 0.8 * data$m + stats::rnorm(n, sd = 0.5)
    data
  })
}

# Chains too short to converge, for tests of everything but accuracy.
short_hmbart <- function(data = forest_data(), ..., covariates = c("age", "site"), method = "paper",
                         draws = 60) {
  suppressWarnings(
    hmbart(
      data, covariates, "t", "m", "y",
      n_burn_in = 60, n_after_burn_in = draws, ..., method = method
    ),
    classes = "throughline_convergence"
  )
}
