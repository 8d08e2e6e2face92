# bayes_med_ordered() beside MCMCpack, lm(), mediation and rstanarm.

source("tools/benchmarks/timing.R")
set.seed(1)

dental <- example_data("dental")
dental_formulas <- list(
  visit ~ ses + nbw + SEX + race,
  ohi ~ ses * visit + nbw + SEX + race,
  dmftd ~ ses * visit + ohi + nbw + SEX + race
)
fit_dental <- function(...) {
  bayes_med_ordered(dental, "ses", c("visit", "ohi"), "dmftd", formulas = dental_formulas, ...)
}

# The paper's analysis: three samplers, then the 16 worlds simulated for each person and draw.
dental_by_mcmcpack <- function() {
  dental$id <- seq_len(nrow(dental))
  utils::capture.output(first <- MCMCpack::MCMChregress(
    dental_formulas[[1]], ~ses, "id", dental, 1000, 10000, 1,
    verbose = 0, Vbeta = 1000, r = 2, R = diag(2)
  )$mcmc)
  later <- lapply(dental_formulas[-1], MCMCpack::MCMCregress, dental, 1000, 10000, B0 = 1e-3)
  covariates <- as.matrix(dental[c("nbw", "SEX", "race")])
  errors <- function(variance) stats::rnorm(nrow(dental), 0, sqrt(variance))
  own <- lapply(c("b.(Intercept).", "b.ses."), paste0, dental$id)
  own <- lapply(own, match, colnames(first))
  worlds <- expand.grid(a = 0:1, b = 1:2, c = 0:1, d = 1:2)
  vapply(seq_len(10000), function(draw) {
    b <- first[draw, ]
    g <- later[[1]][draw, ]
    a <- later[[2]][draw, ]
    visit <- b[1] + drop(covariates %*% b[3:5]) + b[own[[1]]] + errors(b[["sigma2"]])
    visit <- list(visit, visit + b[2] + b[own[[2]]])
    ohi <- g[1] + drop(covariates %*% g[4:6]) + errors(g[8])
    dmftd <- a[1] + drop(covariates %*% a[5:7]) + errors(a[9])
    mapply(function(ya, yb, mc, md) {
      second <- ohi + g[2] * mc + (g[3] + g[7] * mc) * visit[[md]]
      mean(dmftd + a[2] * ya + (a[3] + a[8] * ya) * visit[[yb]] + a[4] * second)
    }, worlds$a, worlds$b, worlds$c, worlds$d)
  }, numeric(16))
}
report(
  "Dental, Gaussian, 11,000 iterations: MCMCpack (s)",
  cpu_time(
    fit_dental(family = "gaussian", prior = "published", chains = 1, iter = 11000, warmup = 1000), 5
  ),
  cpu_time(dental_by_mcmcpack(), 1), 30
)

dental_by_rstanarm <- function() {
  Map(function(formula, family) {
    rstanarm::stan_glm(formula, family, dental, refresh = 0, cores = 1)
  }, dental_formulas, c("binomial", "gaussian", "binomial"))
}
report_models(
  "Dental, logistic: rstanarm's regressions (s)", \(model) cpu_time(fit_dental(model = model), 5),
  cpu_time(dental_by_rstanarm()), 20
)

rows <- 1e6
large <- data.frame(age = stats::rnorm(rows), sex = stats::rbinom(rows, 1, 0.5))
large$income <- stats::rexp(rows)
large$t <- stats::rbinom(rows, 1, stats::plogis(large$age))
large$m1 <- large$t + large$age + stats::rnorm(rows)
large$m2 <- large$t + large$m1 + large$sex + stats::rnorm(rows)
large$y <- large$t + large$m1 + large$m2 + large$income + stats::rnorm(rows)
large_formulas <- list(
  m1 ~ t + age + sex + income, m2 ~ t * m1 + age + sex + income,
  y ~ t * (m1 + m2) + age + sex + income
)
fit_large <- \(...) bayes_med_ordered(large, "t", c("m1", "m2"), "y", names(large)[1:3], ...)
report_models(
  "Gaussian, 1,000,000 rows: three lm() fits (s)", \(model) cpu_time(fit_large(model = model), 1),
  cpu_time(lapply(large_formulas, stats::lm, large)), 1 / 3
)
rm(large)

jobs <- example_data("jobs")
jobs$work <- as.integer(jobs$work1) - 1
covariates <- c("econ_hard", "sex", "age")
by_ours <- \(...) bayes_med_ordered(jobs, "treat", ..., covariates = covariates)
by_mediate <- function(mediator, outcome) {
  regress <- function(response, causes) {
    formula <- stats::reformulate(c(causes, covariates), response)
    if (all(jobs[[response]] %in% 0:1)) {
      stats::glm(formula, "binomial", jobs)
    } else {
      stats::lm(formula, jobs)
    }
  }
  models <- list(regress(mediator, "treat"), regress(outcome, paste("treat *", mediator)))
  mediation::mediate(models[[1]], models[[2]], treat = "treat", mediator = mediator)
}
invisible(loadNamespace("mediation"))
mediators <- c(Gaussian = "job_seek", binary = "job_dich")
outcomes <- c(Gaussian = "depress2", binary = "work")
for (outcome in names(outcomes)) {
  for (mediator in names(mediators)) {
    report_models(
      sprintf("JOBS II, %s mediator, %s outcome: mediate() (s)", mediator, outcome),
      \(model) cpu_time(by_ours(mediators[[mediator]], outcomes[[outcome]], model = model), 5),
      cpu_time(by_mediate(mediators[[mediator]], outcomes[[outcome]])), 10
    )
  }
}
