# sensitivity() beside mediation::medsens on the same grid, and on large fits.

source("tools/benchmarks/timing.R")

jobs <- example_data("jobs")
jobs$employed <- as.numeric(jobs$work1 == "psyemp")
covariates <- c("econ_hard", "sex", "age")

against_medsens <- function(job, mediator, outcome, families) {
  formulas <- list(
    reformulate(c("treat", covariates), mediator),
    reformulate(c("treat", mediator, covariates), outcome)
  )
  ours <- function(model) {
    fit <- bayes_med_ordered(
      jobs, "treat", mediator, outcome, covariates, formulas,
      family = setNames(as.list(families), c(mediator, outcome)), model = model, seed = 1
    )
    cpu_time(sensitivity(fit))
  }
  models <- Map(function(formula, family) {
    if (family == "gaussian") lm(formula, jobs) else glm(formula, binomial("probit"), jobs)
  }, formulas, families)
  peer <- mediation::mediate(models[[1]], models[[2]], 100, treat = "treat", mediator = mediator)
  baseline <- cpu_time(mediation::medsens(peer, rho.by = 0.1, effect.type = "both"), 1)
  report_models(job, ours, baseline, 10)
}

against_medsens("jobs J1, 19 correlations (s)", "job_seek", "depress2", c("gaussian", "gaussian"))
against_medsens("jobs, probit mediator (s)", "job_dich", "depress2", c("probit", "gaussian"))
against_medsens("jobs, probit outcome (s)", "job_seek", "employed", c("gaussian", "probit"))

set.seed(1)
for (width in c(5, 50)) {
  data <- as.data.frame(matrix(rnorm(10000 * width), 10000))
  x <- names(data)
  data$t <- rbinom(10000, 1, plogis(data$V1))
  data$m <- data$t + data$V1 + rnorm(10000)
  data$y <- 0.5 * (data$t + data$m + data$V2) + rnorm(10000)
  data[c("m_binary", "y_binary")] <- 1 * (data[c("m", "y")] > 0.5)
  fitters <- list(
    Gaussian = \() bayes_med_ordered(data, "t", "m", "y", x, model = chosen_model, seed = 1),
    logistic = function() {
      bayes_med_ordered(data, "t", "m_binary", "y_binary", x, model = chosen_model, seed = 1)
    },
    hmbart = \() hmbart(data, x, "t", "m", "y_binary")
  )
  for (name in names(fitters)) {
    fitting <- system.time(fit <- suppressWarnings(fitters[[name]]()))[["user.self"]]
    for (to in c("confounding", "e_value", if (name != "hmbart") "prior")) {
      job <- sprintf("%s, 10,000 x %d: %s, against the fit or 2 (s)", name, width, to)
      report(job, cpu_time(sensitivity(fit, to), 1), max(fitting, 2), 1)
    }
  }
}
