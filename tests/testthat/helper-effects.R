# A fit around given draws of the potential-outcome means, to test what reads them.
fit_of_means <- function(means, mediators, chains = 4, levels = list(), ...) {
  variables <- list(exposure = "t", mediators = mediators, outcome = "y", covariates = NULL)
  data <- list2DF(lapply(stats::setNames(nm = unlist(variables)), function(name) c(0, 1, 0, 1)))
  means <- means[, throughline:::stored_worlds(length(mediators)), drop = FALSE]
  throughline:::new_fit(
    "throughline_test", variables,
    sample = list(data = data, rows = 1:4, n_given = 5, missing = c(y = 1), levels = levels),
    contrast = list(kind = "levels", reference = 0, exposed = 1, label = "t: 1 against 0"),
    sampler = list(chains = chains, draws = nrow(means) / chains, warmup = 0, seed = 1),
    means = means, population_means = means, ...
  )
}

random_means <- function(n_mediators, draws = 2000) {
  worlds <- throughline:::stored_worlds(n_mediators)
  matrix(stats::runif(draws * length(worlds), 0.2, 0.8), draws, dimnames = list(NULL, worlds))
}
