# People whose outcome shares an error with one mediator, so that the errors have the correlation
# `rho`. `families` are the mediators' and then the outcome's. The true path effects come from
# simulating every world with the same errors.
confounded_study <- function(n, families, confounded = 1, rho = 0.5) {
  count <- length(families) - 1
  outcome <- families[[count + 1]]
  simulate <- function(n) {
    x <- stats::rnorm(n)
    scores <- matrix(stats::rnorm(n * (count + 1)), n)
    mediator <- function(k, t, earlier = 0) {
      family_quantile(families[[k]], -0.4 + 0.9 * t + 0.4 * x + 0.4 * earlier, scores[, k])
    }
    first <- function(t) mediator(1, t)
    world <- function(a, b, c, d, loading) {
      second <- if (count == 2) mediator(2, c, first(d)) else 0
      predictor <- -0.5 + 0.3 * a + 0.3 * x + 0.2 * first(b) + 0.25 * second
      family_quantile(outcome, predictor + loading * scores[, confounded], scores[, count + 1])
    }
    t <- stats::rbinom(n, 1, stats::plogis(0.5 * x))
    list(
      data = data.frame(x, t, m1 = first(t), m2 = mediator(count, t, first(t))), world = world,
      observed = function(loading) world(t, t, t, t, loading)
    )
  }
  many <- simulate(max(n, 1e5))
  # A count's error is defined by its mean, which depends on the loading in turn.
  loading <- 0
  for (step in 1:if (outcome %in% c("poisson", "negative_binomial")) 4 else 1) {
    loading <- tan(asin(rho)) * latent_sd(outcome, mean(many$observed(loading)))
  }
  mean_in <- function(world) {
    digits <- as.list(rep_len(as.integer(strsplit(world, "")[[1]]), 4))
    values <- do.call(many$world, c(digits, loading))
    mean(if (outcome == "weibull") values > 1 else values)
  }
  paths <- if (count == 1) c("00", "10", "11") else c("0000", "1000", "1010", "1110", "1111")
  study <- simulate(n)
  y <- study$observed(loading)
  study$data$y <- if (outcome == "weibull") survival::Surv(pmin(y, 3), y < 3) else y
  list(data = study$data, truth = diff(vapply(paths, mean_in, 0, USE.NAMES = FALSE)))
}

family_quantile <- function(family, predictor, score) {
  p <- stats::pnorm(score)
  switch(family,
    gaussian = predictor + score,
    probit = as.double(predictor + score > 0),
    logistic = as.double(predictor + stats::qlogis(p) > 0),
    ordinal = findInterval(predictor + stats::qlogis(p), c(-1, 0.3, 1.5)),
    poisson = stats::qpois(p, exp(predictor)),
    negative_binomial = stats::qnbinom(p, 4, mu = exp(predictor)),
    hurdle = {
      beyond <- pmax(p - stats::plogis(-predictor), 0) / stats::plogis(predictor)
      zero <- stats::dnbinom(0, 4, mu = exp(predictor))
      (beyond > 0) * stats::qnbinom(zero + beyond * (1 - zero), 4, mu = exp(predictor))
    },
    weibull = stats::qweibull(p, 1.5, exp(predictor))
  )
}

latent_sd <- function(family, mean) {
  switch(family,
    logistic = ,
    ordinal = pi / sqrt(3),
    poisson = sqrt(log1p(1 / mean)),
    negative_binomial = sqrt(log1p(1 / mean + 1 / 4)),
    weibull = pi / sqrt(6) / 1.5,
    1
  )
}

# The path effects: the truth, the fit's `naive` estimate, and the analysis at the true `rho`.
recovery <- function(n, families, confounded = 1, rho = 0.5, method = NULL, ...) {
  study <- confounded_study(n, families, confounded, rho)
  mediators <- paste0("m", seq_len(length(families) - 1))
  fit <- suppressWarnings(if (is.null(method)) {
    bayes_med_ordered(
      study$data, "t", mediators, "y", "x",
      family = stats::setNames(as.list(families), c(mediators, "y")),
      horizon = if ("weibull" %in% families) 1, ...
    )
  } else {
    hmbart(study$data, "x", "t", "m1", "y", method = method, ...)
  })
  table <- sensitivity(fit, mediator = mediators[confounded], rho = c(0, rho))$table
  table <- table[table$effect != "TE", ]
  cbind(
    table[table$rho == rho, c("effect", "estimate", "lower", "upper")],
    truth = study$truth, naive = table$estimate[table$rho == 0]
  )
}
