# Fits one simulated data set, and scores the fit against the truth.

# A row for the NDE and a row for the NIE. Each figure is a mean over the people, but for those of
# the average effect, which is scored against the true average of the same people.
score_replicate <- function(name, n, replicate, method, ...) {
  # Both methods see the same data, and each scenario and size has its own.
  set.seed(strtoi(substr(rlang::hash(paste(name, n, replicate)), 1, 7), 16))
  world <- simulate_scenario(scenarios[[name]], n)
  fit <- suppressMessages(suppressWarnings(throughline::hmbart(
    world$data, world$covariates, "t", "m", "y", ...,
    seed = replicate, method = method, cores = 1
  )))
  averages <- throughline::mediation_effects(fit, population = FALSE)
  rows <- lapply(names(world$truth), function(effect) {
    truth <- world$truth[[effect]]
    person <- function(suffix) fit$h_effects[[paste0(effect, suffix)]]
    average <- averages[averages$effect == effect, ]
    data.frame(
      case = name, n = n, method = method, effect = effect, replicate = replicate,
      bias = mean(person("") - truth),
      mse = mean((person("") - truth)^2),
      coverage = mean(person(".l") <= truth & truth <= person(".u")),
      power = mean(person(".l") > 0 | person(".u") < 0),
      width = mean(person(".u") - person(".l")),
      average_coverage = as.numeric(average$lower <= mean(truth) && mean(truth) <= average$upper),
      warned = as.numeric(length(fit$doubts) > 0)
    )
  })
  do.call(rbind, rows)
}

# A row for each scenario, size, method and effect.
summarise_scores <- function(scores) {
  keys <- c("case", "n", "method", "effect")
  cells <- aggregate(scores[setdiff(names(scores), c(keys, "replicate"))], scores[keys], mean)
  cells$replicates <- aggregate(scores["replicate"], scores[keys], length)$replicate
  cells$rmse <- sqrt(cells$mse)
  cells[order(match(cells$case, names(scenarios)), cells$n, cells$effect), names(cells) != "mse"]
}
