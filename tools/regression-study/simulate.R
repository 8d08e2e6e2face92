# A simulated study, its data and its true effects.
#
# covariates  gives n people's covariates
# exposure    gives their exposure `a`, of which 1 is compared with 0
# mediators   a function for each, of the data so far and a uniform rank
# outcome     the outcome's mean, about which `observe` draws it
# ...         further arguments of the fit
study <- function(n, mediators = list(m = \(d, u) 0.6 * d$a + 0.3 * d$x1 + qnorm(u)),
                  outcome = \(d) 0.2 * d$a + 0.5 * d$m + 0.3 * d$x1 - 0.3 * d$x2,
                  exposure = chance(\(d) 0.6 * d$x1), covariates = normal_covariates(3),
                  observe = \(mean, d) rnorm(length(mean), mean), dag = FALSE, ...) {
  c(as.list(environment()), list(arguments = list(...)))
}

chance <- function(log_odds) \(d) rbinom(nrow(d), 1, plogis(log_odds(d)))
randomised <- chance(\(d) 0)
events <- function(mean, d) rbinom(length(mean), 1, mean)
counts <- function(size) \(mean, d) rnbinom(length(mean), size, mu = mean)

# Correlated by 0.3; the third has two values.
normal_covariates <- function(count) {
  function(n) {
    x <- sqrt(0.7) * matrix(rnorm(n * count), n) + sqrt(0.3) * rnorm(n)
    x[, 3] <- x[, 3] > 0
    setNames(as.data.frame(x), paste0("x", seq_len(count)))
  }
}

draw_data <- function(study) {
  data <- study$covariates(study$n)
  data$a <- study$exposure(data)
  for (name in names(study$mediators)) {
    data[[name]] <- study$mediators[[name]](data, runif(study$n))
  }
  data$y <- study$observe(study$outcome(data), data)
  data
}

# The total effect, the direct one, and the one whose first step goes to each mediator, last first.
true_values <- function(study, n = 1e6) {
  people <- study$covariates(n)
  ranks <- lapply(study$mediators, \(mediator) runif(n))
  count <- length(ranks)
  mean_with <- function(exposed) {
    for (index in seq_len(count)) {
      people$a <- as.numeric(count + 2 - index <= exposed)
      people[[names(ranks)[index]]] <- study$mediators[[index]](people, ranks[[index]])
    }
    people$a <- as.numeric(exposed > 0)
    mean(study$outcome(people))
  }
  means <- vapply(0:(count + 1), mean_with, 0)
  c(means[count + 2] - means[1], diff(means))
}

# The same effects' 95% limits, as two rows.
fitted_limits <- function(study, data, ...) {
  mediators <- names(study$mediators)
  covariates <- setdiff(names(data), c("a", mediators, "y"))
  arguments <- c(study$arguments, list(..., contrast = 0:1, chains = 1, iter = 1300, warmup = 300))
  fit <- if (study$dag) {
    dag <- sprintf("{%s} -> {a m y}; a -> {m y}; m -> y", paste(covariates, collapse = " "))
    rlang::exec(dag_bayes_logit, data, dag, "a", "y", "direct", !!!arguments)
  } else {
    rlang::exec(bayes_med_ordered, data, "a", mediators, "y", covariates, !!!arguments)
  }
  draws <- effect_draws(fit)
  if (length(mediators) == 2) {
    draws <- cbind(draws[, 1:3], draws[, 4] + draws[, 5])
  }
  apply(draws, 2, quantile, c(0.025, 0.975))
}

# With its usual models, where it has them; otherwise `NULL`.
peer_limits <- function(study, data) {
  if (length(study$mediators) > 1 || length(study$arguments) > 0) {
    return(NULL)
  }
  covariates <- setdiff(names(data), c("a", "m", "y"))
  regress <- function(response, terms) {
    formula <- reformulate(c(terms, covariates), response)
    if (all(data[[response]] %in% 0:1)) glm(formula, binomial, data) else lm(formula, data)
  }
  models <- list(regress("m", "a"), regress("y", "a * m"))
  fit <- mediation::mediate(models[[1]], models[[2]], 300, treat = "a", mediator = "m")
  cbind(fit$tau.ci, fit$z0.ci, fit$d1.ci)
}
