# The studies of docs/ordered-simulation.md. Run tools/ordered-simulation.
library(throughline)

# Gao and Albert's (2019) models 3.7 to 3.9, with an optional product of the mediators.
published_design <- function(product = 0) {
  mediation_design(
    x ~ bernoulli(0.6),
    t ~ bernoulli(0.5),
    b0 ~ normal(0, 1),
    b1 ~ normal(-0.5 * b0, sqrt(0.75)),
    m1 ~ normal(2 * t + x + b0 + b1 * t, 1),
    m2 ~ normal(3 * t + 2 * m1 + x + 4 * t * m1, 1),
    y ~ normal(4 * t + 3 * m1 + 2 * m2 + x + 3 * t * m1 + product * m1 * m2, 1),
    exposure = "t", mediators = c("m1", "m2"), outcome = "y", latent = c("b0", "b1")
  )
}

true_coefficients <- list(
  m1 = c("(Intercept)" = 0, t = 2, x = 1),
  m2 = c("(Intercept)" = 0, t = 3, m1 = 2, x = 1, "t:m1" = 4),
  y = c("(Intercept)" = 0, t = 4, m1 = 3, m2 = 2, x = 1, "t:m1" = 3)
)

published_prior <- function(accurate = FALSE, precision = 0, rho = -0.5, r = 100) {
  normal <- function(mean) prior_normal(mean, precision = precision)
  priors(
    coefficients = normal(0), intercept = normal(0), sigma = prior_inverse_gamma(0.001, 0.001),
    terms = if (accurate) lapply(true_coefficients, lapply, normal),
    random_effects = prior_inverse_wishart(r, matrix(c(1, rho, rho, 1), 2))
  )
}

# The paper's sampler settings. Its effects are averages over the people in each data set.
published_study <- function(prior, replicates, product = 0, n = c(100, 1000),
                            population = FALSE, ...) {
  formula <- if (product == 0) y ~ t * m1 + m2 + x else y ~ t * m1 + m1 * m2 + x
  simulation_study(
    published_design(product), n, replicates,
    prior = prior, formulas = list(formula), model = "linear", chains = 1, iter = 1500,
    warmup = 500, population = population, seed = 1, ...
  )
}

# The total effect under each row of `settings`, which are arguments of `published_prior()`.
prior_table <- function(settings) {
  rows <- lapply(seq_len(nrow(settings)), function(row) {
    study <- published_study(do.call(published_prior, settings[row, ]), 100)
    figures <- c("n", "estimate", "bias", "bias_percent", "rmse", "posterior_sd", "coverage")
    cbind(settings[row, ], study[study$effect == "TE", figures], row.names = NULL)
  })
  table <- do.call(rbind, rows)
  table[order(table$n), ]
}

table1 <- function() {
  table <- prior_table(expand.grid(precision = c(0, 1, 10, 100), accurate = c(TRUE, FALSE))[2:1])
  table$published <- c(
    52.9, 52.6, 53.1, 52.7, 52.1, 51.5, 39.6, 0.81, 52.6, 52.6, 52.5, 52.7, 52.7, 52.5, 50.5, 38.4
  )
  table$gap <- table$estimate - table$published
  table
}

table2 <- function() {
  prior_table(expand.grid(r = c(2, 5, 10, 100), rho = c(-0.5, 0, 0.5))[2:1])
}

# The truth is the population's effect, so the intervals are for that.
coverage <- function() {
  settings <- expand.grid(n = c(100, 1000), product = 0:1)
  rows <- Map(function(n, product) {
    study <- published_study(published_prior(), 2000, product, n, TRUE, type = "all")
    covered <- stats::setNames(study$coverage, study$effect)
    c(
      product = product, n = n, covered[c("TE", "D(000)", "I2(100)", "I1(110)", "I12(111)")],
      lowest = min(covered), highest = max(covered)
    )
  }, settings$n, settings$product)
  as.data.frame(do.call(rbind, rows))
}

# The mediator goes missing more often the higher the outcome is.
missing <- function() {
  design <- mediation_design(
    x ~ normal(0, 1),
    t ~ bernoulli(plogis(0.5 * x)),
    m ~ normal(t + 0.5 * x, 1),
    y ~ normal(0.5 * t + m + 0.5 * x, 1),
    lost ~ bernoulli(plogis(y - 1.5)),
    exposure = "t", mediators = "m", outcome = "y"
  )
  observed <- function(data) {
    data$m[data$lost == 1] <- NA
    data[c("x", "t", "m", "y")]
  }
  versions <- list(
    "before any loss" = identity,
    "complete cases" = observed,
    "20 imputations" = function(data) {
      mice::mice(observed(data), m = 20, method = "norm", maxit = 1, printFlag = FALSE)
    }
  )
  rows <- Map(function(version, name) {
    analysis <- function(data) {
      bayes_med_ordered(
        version(data), "t", "m", "y", "x", y ~ t + m + x, model = "linear", chains = 1, iter = 600
      )
    }
    study <- simulation_study(design, 500, 200, analysis = analysis, population = FALSE, seed = 1)
    cbind(data = name, study[c("effect", "truth", "bias", "bias_se", "rmse", "coverage")])
  }, versions, names(versions))
  do.call(rbind, unname(rows))
}

studies <- list(table1 = table1, table2 = table2, coverage = coverage, missing = missing)
chosen <- commandArgs(trailingOnly = TRUE)
chosen <- if (length(chosen) > 0) match.arg(chosen, names(studies), TRUE) else names(studies)
future::plan("multisession")
for (name in chosen) {
  time <- system.time(table <- studies[[name]]())
  cat(sprintf("\n%s: %.0f s on %d cores\n", name, time[["elapsed"]], future::nbrOfWorkers()))
  print(knitr::kable(table, digits = 3, row.names = FALSE))
}
