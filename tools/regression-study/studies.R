# The studies. In the `plain` ones the linear model is right, so they show what the default costs.
# The default's settings were chosen on the `plain` and `tuned` ones, never on the `held_out` ones.

linear_predictor <- \(d) 0.3 * d$a + 0.5 * d$m + 0.3 * d$x1
two_mediators <- list(
  m1 = \(d, u) 0.7 * d$a + 0.3 * d$x1 + qnorm(u), m2 = \(d, u) 0.4 * d$a + 0.4 * d$m1 + qnorm(u)
)
skewed_covariates <- \(n) transform(normal_covariates(3)(n), x1 = exp(x1))

# An outcome with four levels, whose mean level is `mean`.
level_shares <- \(predictor) plogis(outer(predictor, c(-1, 0.3, 1.5), "-"))
ordinal_study <- function(n, predictor, ...) {
  study(
    n, outcome = \(d) 1 + rowSums(level_shares(predictor(d))), ...,
    observe = \(mean, d) 1 + rowSums(runif(nrow(d)) < level_shares(predictor(d))),
    family = list(y = "ordinal")
  )
}

# Weibull times, compared by survival to time 1.
survival_study <- function(n, predictor, ...) {
  observe <- function(mean, d) {
    time <- rweibull(nrow(d), 1.4, exp(predictor(d)))
    end <- runif(nrow(d), 0.5, 4)
    survival::Surv(pmin(time, end), time < end)
  }
  study(
    n, outcome = \(d) pweibull(1, 1.4, exp(predictor(d)), lower.tail = FALSE), ...,
    observe = observe, family = list(y = "weibull"), horizon = 1
  )
}

plain <- list(
  rows_40 = study(40), rows_200 = study(200), rows_2000 = study(2000),
  covariates_30 = study(400, covariates = normal_covariates(30)),
  covariates_20_rows_40 = study(40, covariates = normal_covariates(20)),
  rare_exposure = study(400, exposure = chance(\(d) d$x1 - 2)),
  two_mediators = study(300, two_mediators, \(d) 0.2 * d$a + 0.3 * d$m1 + 0.4 * d$m2),
  logistic = study(500, outcome = \(d) plogis(linear_predictor(d) - 1.5), observe = events),
  binary_mediator = study(400, list(m = \(d, u) as.numeric(u < plogis(d$a + 0.4 * d$x1 - 0.5)))),
  poisson = study(
    300, outcome = \(d) exp(linear_predictor(d) / 2), observe = counts(1e9),
    family = list(y = "poisson")
  )
)

tuned <- list(
  idle_mediator = study(
    800, list(m = \(d, u) 0.5 * d$a + 0.6 * d$x1^2 + qnorm(u)), \(d) 0.2 * d$a + 0.5 * d$x1^2,
    randomised
  ),
  threshold_confounder = study(
    800, outcome = \(d) 0.2 * d$a + 0.4 * d$m + (d$x1 > 0.7),
    exposure = chance(\(d) 1.5 * (d$x1 > 0.7) - 0.5)
  ),
  product_confounder = study(
    600, outcome = \(d) 0.2 * d$a + 0.4 * d$m + 0.4 * d$x1 * d$x2,
    exposure = chance(\(d) 0.6 * d$x1 * d$x2)
  ),
  log_confounder = study(
    600, list(m = \(d, u) 0.5 * d$a + 0.5 * log(d$x1) + qnorm(u)),
    \(d) 0.2 * d$a + 0.4 * d$m + 0.6 * log(d$x1), chance(\(d) 0.7 * log(d$x1)), skewed_covariates
  ),
  saturating_mediator = study(
    500, list(m = \(d, u) 1.2 * d$a + qnorm(u)), \(d) 0.2 * d$a + tanh(d$m) + 0.3 * d$x1
  ),
  curves_among_30 = study(
    500, outcome = \(d) 0.2 * d$a + 0.4 * d$m + 0.4 * d$x7^2 + 0.4 * d$a * d$x1,
    exposure = chance(\(d) 0.6 * d$x1 + 0.4 * d$x7^2 - 0.8), covariates = normal_covariates(30)
  ),
  unequal_variances_40 = study(
    40, exposure = chance(\(d) -0.7), observe = \(mean, d) rnorm(length(mean), mean, 1 + d$a)
  ),
  mediators_multiply = study(500, two_mediators, \(d) 0.2 * d$a + 0.3 * d$m1 * d$m2 + 0.3 * d$m2),
  overdispersed_poisson = study(
    400, outcome = \(d) exp(0.8 + linear_predictor(d) / 2), observe = counts(1.5),
    family = list(y = "poisson")
  ),
  overdispersed_mediator = study(
    600, list(m = \(d, u) qnbinom(u, 1.2, mu = exp(0.5 + 0.6 * d$a + 0.2 * d$x1))),
    \(d) 0.2 * d$a + log1p(d$m), family = list(m = "poisson")
  ),
  negative_binomial_curve = study(
    500, outcome = \(d) exp(0.3 * d$a + 0.3 * d$m + 0.5 * abs(d$x1)), observe = counts(2),
    exposure = chance(\(d) abs(d$x1) - 0.8), family = list(y = "negative_binomial")
  ),
  ordinal_curve = ordinal_study(
    600, \(d) linear_predictor(d) + 0.5 * d$x2^2 - 0.5, exposure = chance(\(d) 0.6 * d$x2^2 - 0.6)
  ),
  weibull_moderated = survival_study(600, \(d) linear_predictor(d) / 2 + 0.4 * d$a * d$x1),
  dag_skewed_mediator = study(
    800, list(m = \(d, u) qgamma(u, 2, 2 / exp(0.5 * d$a + 0.2 * d$x1))),
    \(d) plogis(0.3 * d$a + 1.5 * sqrt(d$m) - 2.5), observe = events, dag = TRUE
  )
)

held_out <- list(
  wave_confounder = study(
    1000, outcome = \(d) 0.2 * d$a + 0.4 * d$m + 0.6 * sin(2.5 * d$x1),
    exposure = chance(\(d) sin(2.5 * d$x1))
  ),
  hinge_mediator = study(600, outcome = \(d) 0.2 * d$a + pmax(d$m - 0.5, 0) + 0.3 * d$x1),
  curved_moderator = study(
    800, list(m = \(d, u) d$a * (0.2 + 0.4 * d$x1^2) + qnorm(u)), exposure = chance(\(d) d$x1 - 0.5)
  ),
  heavy_tails = study(
    300, list(m = \(d, u) 0.6 * d$a + qt(u, 3)), observe = \(mean, d) mean + rt(length(mean), 3)
  ),
  many_zeros = study(
    600, list(m = \(d, u) qexp(pmax(1 - (1 - u) / plogis(d$a - 0.3), 0)) * exp(0.2 * d$x1)),
    \(d) plogis(0.3 * d$a + 0.9 * pmin(d$m, 2) - 1.3), observe = events
  ),
  dose_spreads_mediator = study(
    600, list(m = \(d, u) 0.4 * d$a + exp(0.3 * d$a) * qnorm(u)), \(d) 0.2 * d$a + 0.25 * d$m^2,
    \(d) rnorm(nrow(d), 0.4 * d$x1)
  ),
  three_mixed = study(
    700, c(two_mediators, m3 = \(d, u) as.numeric(u < plogis(0.5 * d$a + 0.3 * d$m2^2 - 1))),
    \(d) 0.2 * d$a + 0.2 * d$m1 + 0.3 * d$m2 * d$x2 + 0.6 * d$m3
  ),
  probit_product = study(
    900, outcome = \(d) pnorm(0.2 * d$a + d$m * (0.25 + 0.4 * d$x3) - 0.7), observe = events,
    family = list(y = "probit")
  ),
  hurdle_zero_inflated = study(
    600, outcome = \(d) 0.6 * exp(0.6 + 0.3 * d$a + 0.5 * tanh(d$m) + 0.2 * d$x1),
    observe = \(mean, d) rbinom(length(mean), 1, 0.6) * rnbinom(length(mean), 4, mu = mean / 0.6),
    family = list(y = "hurdle")
  ),
  ordinal_mediator = study(
    600, list(m = \(d, u) findInterval(qlogis(u) + d$a + 0.6 * d$x1^2, c(0, 1, 2.2))),
    \(d) 0.2 * d$a + 0.15 * d$m^2 + 0.3 * d$x1^2, family = list(m = "ordinal")
  ),
  weibull_curve = survival_study(
    700, \(d) linear_predictor(d) / 2 - 0.3 * d$x2^2 + 0.3,
    exposure = chance(\(d) 0.5 * d$x2^2 - 0.5)
  )
)

studies <- unlist(list(plain = plain, tuned = tuned, held_out = held_out), recursive = FALSE)
