# dag_bayes_logit() against rstanarm and MCMCpack: CPU seconds of the whole call for each effective
# draw of the worst coefficient. Every function runs at its default settings, on one core.
source("tools/benchmarks/timing.R")
source("tests/testthat/helper-dag.R")

# `fit()` runs the call, and `draws()` gives its coefficients as iterations x chains x terms.
seconds_per_draw <- function(fit, draws, times) {
  result <- NULL
  keep <- function() result <<- fit()
  seconds <- cpu_time(keep(), times)
  seconds / min(apply(draws(result), 3, posterior::ess_bulk))
}

ours <- function(data, dag, exposure, outcome, effect, model, times) {
  seconds_per_draw(
    \() dag_bayes_logit(data, dag, exposure, outcome, effect, model = model, seed = 1, cores = 1),
    function(fit) {
      draws <- as.array(fit)
      draws[, , startsWith(dimnames(draws)[[3]], paste0(outcome, ":"))]
    },
    times
  )
}

stan <- function(formula, data, times) {
  seconds_per_draw(
    function() rstanarm::stan_glm(formula, stats::binomial(), data, seed = 1, refresh = 0),
    as.array, times
  )
}

metropolis <- function(formula, data, times) {
  seconds_per_draw(
    function() MCMCpack::MCMClogit(formula, data),
    function(draws) array(draws, c(nrow(draws), 1, ncol(draws))), times
  )
}

glow <- example_data("glow500")
coded <- transform(glow, fracture = as.numeric(fracture == "Yes"))
formulas <- list(total = fracture ~ weight + age + height, direct = fracture ~ weight + age + bmi)
for (effect in names(formulas)) {
  report_models(
    paste0("GLOW500, ", effect, " effect, against the better peer (s per ESS)"),
    \(model) ours(glow, glow_dag, "weight", "fracture", effect, model, 9),
    min(stan(formulas[[effect]], coded, 2), metropolis(formulas[[effect]], coded, 5)), 5
  )
}

set.seed(1)
confounders <- paste0("z", 1:19)
large <- as.data.frame(matrix(stats::rnorm(20000 * 19), 20000, dimnames = list(NULL, confounders)))
large$x <- rowSums(large) / 10 + stats::rnorm(20000)
large$y <- stats::rbinom(20000, 1, stats::plogis(as.matrix(large) %*% stats::rnorm(20, 0, 0.2) - 1))
dag <- paste("dag { {", paste(confounders, collapse = " "), "} -> { x y }; x -> y }")
report_models(
  "Logistic, 20,000 rows x 20, against rstanarm (s per ESS)",
  \(model) ours(large, dag, "x", "y", "total", model, 1), stan(y ~ ., large, 1), 20
)
