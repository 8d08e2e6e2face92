# Rscript tools/moderator-study.R [REPLICATES] [METHOD]: how often find_moderators() names a
# covariate that moderates nothing, and how often it finds one that does.

library(throughline)
source("tools/accuracy/scenarios.R")
options(cli.progress_show_after = Inf, width = 120)
given <- commandArgs(trailingOnly = TRUE)
replicates <- if (length(given) > 0) as.numeric(given[[1]]) else 100
method <- if (length(given) > 1) given[[2]] else "structured"

# Constant effects where strong, curved confounding could pass for moderation.
scenarios$flat_confounded <- scenario(
  columns(5, rnorm),
  \(x) 1.5 * tanh(x$x1 + x$x2) + 0.7 * x$x3,
  \(x, t, p) 1.5 * tanh(x$x1 + x$x2) + 0.5 * x$x3^2 + 0.8 * t + qnorm(p),
  \(x, t, m) 2 * tanh(x$x1 + x$x2) + abs(x$x3) + 0.5 * t + 0.6 * m
)
linear_moderator <- function(slope) {
  scenario(
    columns(2, rnorm), \(x) 0 * x$x1, \(x, t, p) (1 + slope * x$x1) * t + qnorm(p),
    \(x, t, m) 0.6 * m
  )
}
scenarios$small_flat <- linear_moderator(0)
scenarios$small_linear <- linear_moderator(0.55)
true_moderators <- list(
  small_flat = list(NDE = NULL, NIE = NULL),
  small_linear = list(NDE = NULL, NIE = "x1"),
  constant = list(NDE = NULL, NIE = NULL),
  flat_confounded = list(NDE = NULL, NIE = NULL),
  inert_mediator = list(NDE = "x2", NIE = NULL),
  steps = list(NDE = c("x2", "x4"), NIE = c("x1", "x5")),
  "3" = list(NDE = "x4", NIE = "x3"),
  "4" = list(NDE = c("x1", "x2", "x4"), NIE = c("x1", "x2", "x3", "x5"))
)

score <- function(name, replicate) {
  set.seed(replicate)
  world <- simulate_scenario(scenarios[[name]], if (startsWith(name, "small")) 200 else 500)
  fit <- suppressWarnings(hmbart(
    world$data, world$covariates, "t", "m", "y",
    seed = replicate, method = method, cores = 1
  ))
  found <- find_moderators(fit)
  vapply(c("NDE", "NIE"), function(effect) {
    truth <- true_moderators[[name]][[effect]]
    named <- found$moderators[[effect]]
    c(
      says_it_varies = found$varies[[effect]], names_a_false_one = any(!named %in% truth),
      true_ones_found = mean(truth %in% named)
    )
  }, numeric(3))
}

for (name in names(true_moderators)) {
  rates <- Reduce(`+`, lapply(seq_len(replicates), score, name = name)) / replicates
  truth <- vapply(true_moderators[[name]], toString, "")
  print(data.frame(scenario = name, effect = names(truth), truth, t(rates)), row.names = FALSE)
}
