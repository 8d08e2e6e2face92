# A fit whose warnings are beside the point of the test. Most tests check the arithmetic of the
# plain models, and `test-regression-adaptive.R` what the default adds.
quiet_ordered <- function(..., model = "linear", chains = 2, iter = 400, seed = 1) {
  suppressWarnings(bayes_med_ordered(..., model = model, chains = chains, iter = iter, seed = seed))
}

# A column of the given family that rises with `predictor`.
draw_column <- function(family, predictor) {
  n <- length(predictor)
  switch(family,
    gaussian = predictor + stats::rnorm(n),
    logistic = stats::rbinom(n, 1, stats::plogis(predictor)),
    probit = stats::rbinom(n, 1, stats::pnorm(predictor)),
    ordinal = 1 + findInterval(predictor + stats::rlogis(n), c(-0.5, 0.7, 1.5)),
    poisson = stats::rpois(n, exp(predictor / 2)),
    negative_binomial = stats::rnbinom(n, 3, mu = exp(predictor / 2)),
    hurdle = stats::rbinom(n, 1, stats::plogis(predictor)) *
      (1 + stats::rnbinom(n, 3, mu = exp(predictor / 3))),
    weibull = {
      time <- stats::rweibull(n, 1.5, exp(predictor / 2))
      survival::Surv(pmin(time, 3), time < 3)
    }
  )
}

# An exposure `t`, covariates `x` and `g`, and a column for each of the named `families` in order.
chain_data <- function(families, n = 200, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(x = stats::rnorm(n), g = factor(sample(c("a", "b", "c"), n, TRUE)))
  data$t <- stats::rbinom(n, 1, stats::plogis(data$x / 2))
  predictor <- data$x / 2 + data$t - 0.5
  for (name in names(families)) {
    data[[name]] <- draw_column(families[[name]], predictor)
    predictor <- predictor / 2 + 0.6 * drop(scale(unclass(data[[name]])[seq_len(n)]))
  }
  data
}

# What follows is g-computation done the slow way, from the reported parameters and R's own model
# matrices and distributions. It shares no code with the package's.

# A function of new data and of normal scores that gives the model's values, or without scores its
# means.
plain_model <- function(fit, response, formula, data, draw) {
  model <- fit$models[[response]]
  theta <- throughline:::model_parameters(fit, response)[draw, ]
  training <- stats::model.frame(formula, data)
  terms <- stats::delete.response(stats::terms(training))
  function(new, score = NULL) {
    frame <- stats::model.frame(terms, new, xlev = stats::.getXlevels(terms, training))
    x <- stats::model.matrix(terms, frame)
    if (model$family$name == "ordinal") x <- x[, -1, drop = FALSE]
    part <- function(prefix) drop(x %*% theta[paste0(prefix, colnames(x))])
    eta <- part(if (model$family$name == "hurdle") "count_" else "")
    eta <- eta + if (is.null(stats::model.offset(frame))) 0 else stats::model.offset(frame)
    plain_family(model$family, eta, part("zero_"), theta, new$t, score)
  }
}

plain_family <- function(family, eta, zero, theta, exposure, score) {
  rank <- stats::pnorm(if (is.null(score)) stats::rnorm(length(eta)) else score)
  size <- theta["dispersion"]^-2
  switch(family$name,
    gaussian = {
      sd <- if (family$by_arm) theta[c("sigma_reference", "sigma_exposed")][exposure + 1]
      stats::qnorm(rank, eta, if (is.null(sd)) theta[["sigma"]] else sd)
    },
    logistic = stats::qbinom(rank, 1, stats::plogis(eta)),
    probit = stats::qbinom(rank, 1, stats::pnorm(eta)),
    ordinal = family$scores[
      1 + findInterval(stats::qlogis(rank, eta), theta[grepl("|", names(theta), fixed = TRUE)])
    ],
    poisson = stats::qpois(rank, exp(eta)),
    negative_binomial = stats::qnbinom(rank, size, mu = exp(eta)),
    hurdle = {
      above <- (1 - rank) / stats::plogis(zero) * (1 - stats::dnbinom(0, size, mu = exp(eta)))
      stats::qnbinom(pmin(above, 1), size, mu = exp(eta), lower.tail = FALSE)
    },
    weibull = {
      time <- stats::qweibull(rank, 1 / theta[["scale"]], exp(eta))
      if (family$measure == "survival") time > family$horizon else pmin(time, family$horizon)
    }
  )
}

# Expects each world's mean in one draw to be within Monte Carlo error of a plain simulation.
expect_plain_means <- function(fit, data, formulas, worlds = colnames(fit$means), draw = 7,
                               means = fit$means, at = NULL, people = 2e4) {
  withr::local_seed(99)
  responses <- names(fit$models)
  models <- Map(plain_model, list(fit), responses, formulas, list(data), draw)
  crowd <- list2DF(lapply(data, `[`, rep(seq_len(nrow(data)), ceiling(people / nrow(data)))))
  arms <- throughline:::exposure_arms(fit$contrast, crowd$t)
  under <- function(crowd, arm) replace(crowd, "t", arms[as.integer(arm) + 1])
  scores <- lapply(seq_len(length(models) + 1), function(index) stats::rnorm(nrow(crowd)))
  simulate_world <- function(world) {
    digits <- strsplit(world, "")[[1]]
    inner <- if (length(models) == 3) digits[c(4, 3)] else digits[-1]
    for (k in seq_along(inner)) {
      crowd[[responses[k]]] <- if (inner[k] == "@") {
        at
      } else {
        models[[k]](under(crowd, inner[k]), scores[[k]])
      }
    }
    if (length(models) == 3 && (digits[2] != digits[4] || endsWith(world, "~"))) {
      rho <- if (endsWith(world, "~")) 0 else fit$cross_world$correlation[draw]
      twin <- rho * scores[[1]] + sqrt(1 - rho^2) * scores[[4]]
      crowd[[responses[1]]] <- models[[1]](under(crowd, digits[2]), twin)
    }
    models[[length(models)]](under(crowd, digits[1]), scores[[length(models)]])
  }
  outcomes <- vapply(worlds, \(world) as.double(simulate_world(world)), numeric(nrow(crowd)))
  # Against the first world too, where the shared scores make the test far sharper.
  both <- function(values) cbind(values, values[, -1, drop = FALSE] - values[, 1])
  posterior <- both(means[, worlds, drop = FALSE])
  error <- sqrt(
    apply(both(outcomes), 2, stats::var) / nrow(crowd) +
      (fit$simulation_error * apply(posterior, 2, stats::sd))^2
  )
  distance <- abs(colMeans(both(outcomes)) - posterior[draw, ]) / (error + 1e-5)
  testthat::expect_lt(max(distance), 4.5)
}
