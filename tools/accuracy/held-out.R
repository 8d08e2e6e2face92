# Scenarios that played no part in choosing the default's model or priors. One that comes to be
# tuned on moves to scenarios.R.

correlated <- function(count, correlation) {
  root <- chol(correlation^abs(outer(seq_len(count), seq_len(count), `-`)))
  function(n) {
    x <- columns(count, rnorm)(n)
    setNames(as.data.frame(as.matrix(x) %*% root), names(x))
  }
}

clinic_covariates <- function(n) {
  data.frame(
    clinic = factor(sample(12, n, TRUE), 1:12), age = round(runif(n, 18, 85)),
    income = round(rlnorm(n, 10, 0.9)), visits = rnbinom(n, 1, mu = 3), male = rbinom(n, 1, 0.4)
  )
}

frailty <- function(x) pmax(0.7 * x$x1 + 0.5 * x$x2 - 0.5 * x$x3 + 0.3, 0)

held_out_scenarios <- list(
  correlated = scenario(
    correlated(12, 0.7),
    \(x) 0.5 * x$x2 + 0.5 * x$x7,
    \(x, t, p) 0.5 * x$x2 - 0.4 * x$x9 + (0.9 + 0.4 * x$x3) * t + qnorm(p),
    \(x, t, m) exp(x$x7 / 2) + 0.4 * x$x1 + (0.4 - 0.5 * x$x8) * t + 0.7 * m
  ),
  wide = scenario(
    columns(50, runif),
    \(x) 2 * (x$x1 - x$x2),
    \(x, t, p) 2 * x$x1 + sin(4 * x$x3) + t + qnorm(p),
    \(x, t, m) 2 * x$x2 + 3 * (x$x4 - 0.5)^2 + 0.7 * t + 0.4 * m
  ),
  rare_exposure = scenario(
    columns(5, rnorm),
    \(x) -2.2 + 0.7 * x$x1,
    \(x, t, p) 0.6 * x$x1 + (1 + 0.5 * x$x2) * t + qnorm(p),
    \(x, t, m) x$x1 + 0.5 * abs(x$x4) + (0.8 + 0.5 * x$x3) * t + 0.6 * m
  ),
  frailty = scenario(
    columns(8, rnorm),
    \(x) 1.5 * frailty(x) - 0.8,
    \(x, t, p) frailty(x) + (0.8 + 0.4 * x$x5) * t + qnorm(p),
    \(x, t, m) frailty(x)^2 / 2 + sin(2 * x$x4) + (0.6 + 0.3 * x$x6) * t + 0.5 * m
  ),
  worse_of_two = scenario(
    columns(6, runif),
    \(x) 7 * (pmax(x$x1, x$x2) - 0.67),
    \(x, t, p) 3 * pmax(x$x1, x$x2) + 0.8 * t + qnorm(p),
    \(x, t, m) 4 * pmax(x$x1, x$x2)^2 + (0.3 + x$x3) * t + (0.3 + 0.5 * x$x4) * m
  ),
  opposite_signs = scenario(
    columns(6, rnorm),
    \(x) 0.5 * x$x1,
    \(x, t, p) 0.5 * x$x1 + t + qnorm(p),
    \(x, t, m) x$x1 + c(-0.8, 0, 1.2)[cut(x$x3, c(-Inf, -0.6, 0.8, Inf))] * t + 0.6 * sign(x$x2) * m
  ),
  saturating = scenario(
    columns(5, rnorm),
    \(x) 0.6 * x$x1,
    \(x, t, p) x$x1 + 1.2 * t + qnorm(p),
    \(x, t, m) 0.5 * x$x2 + 0.4 * t + (1 + (x$x3 > 0)) * pmin(m, 0.5)
  ),
  clinics = scenario(
    clinic_covariates,
    \(x) (x$age - 50) / 25 + 0.2 * (x$visits > 2),
    \(x, t, p) 0.5 * log(x$income) + sin(as.integer(x$clinic)) + (1.6 - x$age / 60) * t + qnorm(p),
    \(x, t, m) {
      x$age / 30 + sqrt(x$visits) + (0.6 + 0.5 * cos(2 * as.integer(x$clinic))) * t +
        (0.4 + 0.4 * x$male) * m
    }
  ),
  contaminated = scenario(
    columns(5, runif),
    \(x) 2 * x$x1 - 1,
    \(x, t, p) x$x1 + (0.4 + 1.2 * x$x2) * t + qlogis(p) / 1.5,
    \(x, t, m) 2 * x$x1 + sin(pi * x$x3) * t + 0.6 * m,
    \(mean, x, t) mean + rnorm(length(mean)) * ifelse(runif(length(mean)) < 0.05, 8, 1)
  )
)

scenarios <- c(scenarios, held_out_scenarios)
