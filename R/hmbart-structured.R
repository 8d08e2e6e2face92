# The structured estimator's defaults and priors. docs/structured-forests.md explains them.

structured_defaults <- function(rows) {
  list(chains = 4L, warmup = 200L, draws = 250L)
}

# Each part's trees for every tree of a baseline, and its prior scales in SDs of the response: of
# the intercept, of a large slope and of the forest.
structured_parts <- list(
  baseline = c(trees = 1, intercept = 2, slope = 0.5, forest = 0.5),
  exposure = c(trees = 0.5, intercept = 1, slope = 0.5, forest = 0.2),
  mediator = c(trees = 0.5, intercept = 1, slope = 0.3, forest = 0.1),
  interaction = c(trees = 0.25, intercept = 0.25, slope = 0.2, forest = 0.1),
  curves = c(trees = 0.4, intercept = 0, slope = 0, forest = 0.1)
)

structured_tuning <- list(num_trees = 20, k = 2, nu = 1, q = 0.9, alpha = 0.95, beta = 2)

# One regression's priors, from the tuning values that the user gave.
structured_priors <- function(given) {
  tuning <- utils::modifyList(structured_tuning, as.list(given))
  parts <- lapply(structured_parts, function(part) {
    trees <- ceiling(part[["trees"]] * tuning$num_trees)
    c(list(trees = trees), part[c("intercept", "slope", "forest")] / (tuning$k / 2))
  })
  list(
    parts = parts, alpha = tuning$alpha, beta = tuning$beta,
    # With probability `q`, the errors vary less than the response does.
    variance_shape = tuning$nu / 2, variance_scale = stats::qchisq(1 - tuning$q, tuning$nu) / 2
  )
}

fit_structured <- function(people, settings) {
  responses <- c("exposure", "mediator", "outcome")
  priors <- lapply(rlang::set_names(responses), \(name) structured_priors(settings$tuning[[name]]))
  input <- c(list(people = people, priors = priors), settings[c("chains", "warmup", "draws")])
  fitted <- run_core("structured_fit", input, settings$seed, settings$cores, "Sampling")
  df <- lapply(fitted$noise, function(noise) {
    if (isTRUE(is.finite(noise$df))) rep(noise$df, length(noise$sigma))
  })
  c(fitted$model, list(sigma = lapply(fitted$noise, `[[`, "sigma"), df = df, priors = priors))
}
