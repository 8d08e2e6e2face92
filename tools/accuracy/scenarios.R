# The simulated worlds. Each scenario gives
#
# covariates  function(n): a data frame
# logit       function(x): the log odds of exposure
# mediator    function(x, t, p): the mediator's quantile function, which gives both its draws and
#             the true effects
# outcome     function(x, t, m): the outcome's mean
# noise       function(mean, x, t): the outcome, given its mean

scenario <- function(covariates, logit, mediator, outcome, noise = normal_noise) {
  list(
    covariates = covariates, logit = logit, mediator = mediator, outcome = outcome, noise = noise
  )
}

normal_noise <- function(mean, x, t) mean + rnorm(length(mean))

columns <- function(count, draw) {
  function(n) setNames(as.data.frame(matrix(draw(n * count), n)), paste0("x", seq_len(count)))
}

# Liu, Qin, Talisa and Wang's four cases.
published_scenarios <- list(
  "1" = scenario(
    columns(2, rnorm),
    \(x) x$x1 + x$x2,
    \(x, t, p) 0.44 + 0.06 * x$x1 + (0.42 + 0.54 * x$x2) * t + qnorm(p),
    \(x, t, m) {
      0.28 + 0.41 * x$x1 + (0.78 + 0.63 * x$x2) * t + (0.78 + 0.85 * x$x1) * m +
        (0.72 + 0.29 * x$x2) * t * m
    }
  ),
  "2" = scenario(
    columns(2, rnorm),
    \(x) x$x1 + x$x2,
    \(x, t, p) 0.44 + 0.06 * x$x1^2 + (0.54 + 0.42 * x$x2) * t + qnorm(p),
    \(x, t, m) 0.28 + 0.41 * abs(x$x1) + (0.63 + 0.78 * x$x2) * t + (0.78 + 0.85 * sin(x$x1)) * m
  ),
  "3" = scenario(
    columns(5, runif),
    \(x) x$x1 + x$x2 * x$x3 - x$x4 * x$x5,
    \(x, t, p) x$x1^2 + 2 * x$x2 * x$x5 + 2 * t + qnorm(p),
    \(x, t, m) x$x5 + 2 * x$x4 * t + 4 * (x$x3 - 0.5)^2 * m
  ),
  "4" = scenario(
    columns(5, runif),
    \(x) x$x2 * x$x3 - x$x4 * x$x5,
    \(x, t, p) 1 / (x$x1 + 1) + x$x2 + 2 * abs(x$x3 - 0.5) * t + qnorm(p),
    \(x, t, m) {
      x$x5 + 2 * x$x4 * t + 4 * (x$x5 - 0.5)^2 * m^2 + 2 * sin(pi * x$x1 * x$x2) * t * m
    }
  )
)

skewed_covariates <- function(n) {
  slip <- ifelse(runif(n) < 0.01, 50, 1) # A few values typed in the wrong unit.
  data.frame(
    x1 = rlnorm(n, 0, 1.5), x2 = rnorm(n) * slip, x3 = rexp(n), x4 = rpois(n, 1),
    x5 = rt(n, 2), x6 = rlnorm(n)
  )
}

categorical_covariates <- function(n) {
  data.frame(
    site = factor(sample(letters[1:6], n, TRUE, 6:1), letters[1:6]),
    stage = factor(sample(1:3, n, TRUE), 1:3, ordered = TRUE),
    female = rbinom(n, 1, 0.5), smoker = rbinom(n, 1, 0.2), age = rnorm(n)
  )
}

hard_scenarios <- list(
  steps = scenario(
    columns(6, runif),
    \(x) (x$x1 > 0.5) - 0.5,
    \(x, t, p) (x$x3 > 0.3) + (0.3 + 1.2 * (x$x1 > 0.5)) * t + qnorm(p),
    \(x, t, m) {
      (x$x1 > 0.7) + 1.5 * (x$x2 > 0.4 & x$x4 < 0.7) * t + (0.4 + 0.6 * (x$x5 > 0.6)) * m
    }
  ),
  constant = scenario(
    columns(20, rnorm),
    \(x) 0.5 * x$x1 - 0.4 * x$x2,
    \(x, t, p) 0.5 * x$x1 + 0.3 * x$x3 + 0.8 * t + qnorm(p),
    \(x, t, m) 0.6 * x$x1 + sin(x$x2) + 0.4 * x$x4 + 0.5 * t + 0.6 * m
  ),
  confounded = scenario(
    columns(8, rnorm),
    \(x) 1.5 * tanh(x$x1 + x$x2) + 0.7 * x$x3,
    \(x, t, p) 1.5 * tanh(x$x1 + x$x2) + 0.5 * x$x3 + (0.7 + 0.3 * x$x4) * t + qnorm(p),
    \(x, t, m) 2 * tanh(x$x1 + x$x2) + x$x3 + (0.5 + 0.4 * (x$x1 > 0)) * t + 0.5 * m
  ),
  by_indication = scenario(
    columns(6, runif),
    \(x) -2 + 4 * (x$x1 + x$x2 > 1),
    \(x, t, p) 1.5 * (x$x1 + x$x2 > 1) + (0.5 + x$x3) * t + qnorm(p),
    \(x, t, m) -2 * (x$x1 + x$x2 > 1) + x$x4 + 0.8 * t + 0.5 * m
  ),
  many_confounders = scenario(
    columns(20, rnorm),
    \(x) 0.25 * Reduce(`+`, x[1:12]),
    \(x, t, p) 0.15 * Reduce(`+`, x[1:16]) + 0.6 * t + qnorm(p),
    \(x, t, m) 0.15 * Reduce(`+`, x[3:18]) + (0.4 + 0.3 * x$x1) * t + 0.5 * m
  ),
  threshold = scenario(
    columns(5, rnorm),
    \(x) 0.6 * x$x1,
    \(x, t, p) 0.7 * x$x1 + 0.4 * x$x2 + t + qnorm(p),
    \(x, t, m) 0.5 * x$x2 + 0.5 * t + 2 * (m > 1)
  ),
  inert_mediator = scenario(
    columns(8, rnorm),
    \(x) 0.7 * x$x1,
    \(x, t, p) 0.8 * x$x1 + (1 + 0.5 * x$x2) * t + qnorm(p),
    \(x, t, m) x$x1 + 0.5 * x$x3^2 + (0.8 + 0.6 * x$x2) * t
  ),
  unmoved_mediator = scenario(
    columns(8, rnorm),
    \(x) 0.7 * x$x1 - 0.5 * x$x2,
    \(x, t, p) 0.8 * x$x1 + cos(x$x2) + qnorm(p),
    \(x, t, m) x$x1 + (0.8 + 0.6 * x$x2) * t + (1 + 0.4 * x$x3) * m
  ),
  skewed = scenario(
    skewed_covariates,
    \(x) 0.4 * log(x$x1),
    \(x, t, p) 0.4 * log(x$x1) + 0.3 * x$x4 + (0.8 + 0.6 * tanh(x$x2)) * t + qnorm(p),
    \(x, t, m) 0.3 * x$x6 + (0.5 + 0.4 * log(x$x1)) * t + (0.3 + 0.4 * sqrt(x$x3)) * m
  ),
  categorical = scenario(
    categorical_covariates,
    \(x) 0.8 * (x$site %in% c("a", "d")) - 0.6 * x$smoker + 0.3 * x$age,
    \(x, t, p) 0.4 * x$age + (x$site == "a") + (0.4 + 0.8 * x$female) * t + qnorm(p),
    \(x, t, m) {
      c(0, 1, -0.5, 0.7, 0, -1)[x$site] + x$smoker + (0.2 + (x$site %in% c("b", "e"))) * t +
        c(0.3, 0.5, 1)[x$stage] * m
    }
  ),
  heavy_tails = scenario(
    columns(5, rnorm),
    \(x) 0.6 * x$x1,
    \(x, t, p) 0.5 * x$x1 + (0.8 + 0.4 * x$x2) * t + qt(p, 3),
    \(x, t, m) x$x1 + (0.5 + 0.8 * (x$x3 > 0)) * t + (0.6 + 0.3 * tanh(x$x4)) * m,
    \(mean, x, t) mean + rt(length(mean), 3)
  ),
  unequal_errors = scenario(
    columns(5, rnorm),
    \(x) 0.6 * x$x1,
    \(x, t, p) 0.5 * x$x1 + (0.8 + 0.4 * x$x2) * t + (0.6 + 0.8 * t) * qnorm(p),
    \(x, t, m) x$x1 + (0.5 + 0.5 * x$x3) * t + 0.3 * m + 0.6 * pmax(m, 0),
    \(mean, x, t) mean + exp(0.5 * x$x3 + 0.4 * t) * rnorm(length(mean))
  ),
  skewed_errors = scenario(
    columns(5, runif),
    \(x) x$x1 - x$x2,
    \(x, t, p) (1 + x$x1 + (0.3 + x$x3) * t) * qgamma(p, 3, 3),
    \(x, t, m) 1 + x$x2 + (0.3 + x$x4) * t + 1.5 * sqrt(m),
    \(mean, x, t) mean * rgamma(length(mean), 3, 3)
  )
)

binary_scenarios <- list(
  binary_mediator = scenario(
    columns(5, rnorm),
    \(x) 0.6 * x$x1,
    \(x, t, p) as.numeric(p < plogis(-0.7 + 0.6 * x$x1 + (1.2 + 0.8 * x$x2) * t)),
    \(x, t, m) x$x1 + (0.5 + 0.4 * x$x3) * t + (1.2 + 0.6 * (x$x4 > 0)) * m
  ),
  binary_outcome = scenario(
    columns(5, rnorm),
    \(x) 0.6 * x$x1,
    \(x, t, p) 0.5 * x$x1 + (0.8 + 0.4 * x$x2) * t + qnorm(p),
    \(x, t, m) plogis(-1 + 0.6 * x$x1 + (0.5 + 0.7 * x$x3) * t + 0.8 * m),
    \(mean, x, t) rbinom(length(mean), 1, mean)
  )
)

# A sharp boundary, `inside`, confounds everything.
confounded_across <- function(draw, inside, shift) {
  scenario(
    columns(6, draw),
    \(x) -2 + 4 * inside(x),
    \(x, t, p) 2 * inside(x) + (0.8 + 0.3 * x$x4) * t + qnorm(p),
    \(x, t, m) shift * inside(x) + x$x5 + 0.8 * t + 0.5 * m
  )
}

boundary_scenarios <- list(
  chequerboard = scenario(
    columns(5, runif),
    \(x) x$x3 - 0.5,
    \(x, t, p) x$x3 + t + qnorm(p),
    \(x, t, m) x$x4 + (0.5 + 0.75 * sign(x$x1 - 0.5) * sign(x$x2 - 0.5)) * t + 0.5 * m
  ),
  circle = confounded_across(runif, \(x) (x$x1 - 0.5)^2 + (x$x2 - 0.5)^2 < 0.16, -3),
  sphere = confounded_across(rnorm, \(x) x$x1^2 + x$x2^2 + x$x3^2 < 2.4, -2),
  saddle = confounded_across(rnorm, \(x) x$x1 * x$x2 + 0.5 * x$x3^2 > 0.4, 2)
)

scenarios <- c(published_scenarios, hard_scenarios, binary_scenarios, boundary_scenarios)

# One data set, with each person's true effects.
simulate_scenario <- function(scenario, n) {
  x <- scenario$covariates(n)
  t <- rbinom(n, 1, plogis(scenario$logit(x)))
  m <- scenario$mediator(x, t, runif(n))
  y <- scenario$noise(scenario$outcome(x, t, m), x, t)
  grid <- (seq_len(200) - 0.5) / 200
  world <- function(t, t_mediator) {
    at_quantile <- \(p) scenario$outcome(x, t, scenario$mediator(x, t_mediator, p))
    rowMeans(vapply(grid, at_quantile, numeric(n)))
  }
  crossed <- world(1, 0)
  list(
    data = cbind(x, t, m, y), covariates = names(x),
    truth = list(NDE = crossed - world(0, 0), NIE = world(1, 1) - crossed)
  )
}
