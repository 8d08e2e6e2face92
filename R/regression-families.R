# The families of the regression models. A model's `family` is its `name`, with what the core needs.
#
# label     for printing
# values    what it models: "numbers", "binary", "levels", "counts" or "times"
# typical   the intercepts and then the scales of a model without predictors, given the response
#           as `core_response()` codes it and the mean of `exp(offset)`
# parts     the prefix of each linear predictor's terms
# link      words for the first linear predictor, unless it is the mean
# latent_sd the SD of its error on that scale, in which shrunk terms are sized; 1 unless given
# scale     the name of its positive parameters
# prior_rate  the rate of their default exponential prior; 1 unless given
# error_sd  the SD of the error of its first linear predictor, given the draws of those parameters
#           and the mean response. A count has no latent error, so it gets that of a log-normal
#           variable with its mean and variance (Nakagawa and Schielzeth 2013).
# takes_sets  whether a coefficient for each of many small groups leaves the others unbiased
regression_families <- list(
  gaussian = list(
    label = "Gaussian", values = "numbers", scale = "sigma", takes_sets = TRUE,
    error_sd = function(scales, mean) colMeans(utils::head(scales, 2)),
    typical = function(observed, exposure) c(0, 1)
  ),
  logistic = list(
    label = "logistic", values = "binary", latent_sd = 1.8, link = "log odds of",
    error_sd = function(scales, mean) pi / sqrt(3),
    typical = function(observed, exposure) stats::qlogis(mean(observed$response)) - log(exposure)
  ),
  probit = list(
    label = "probit", values = "binary", link = "probit of", error_sd = function(scales, mean) 1,
    typical = function(observed, exposure) stats::qnorm(mean(observed$response)) - log(exposure)
  ),
  ordinal = list(
    label = "ordinal (proportional odds)", values = "levels", scale = "gap", latent_sd = 1.8,
    link = "log odds of higher", prior_rate = 0.5, error_sd = function(scales, mean) pi / sqrt(3),
    typical = function(observed, exposure) {
      below <- cumsum(tabulate(observed$response + 1)) / length(observed$response)
      cutpoints <- stats::qlogis(below[-length(below)])
      c(-cutpoints[1] - log(exposure), diff(cutpoints))
    }
  ),
  poisson = list(
    label = "Poisson", values = "counts", link = "log of mean", takes_sets = TRUE,
    error_sd = function(scales, mean) sqrt(log1p(1 / mean)),
    typical = function(observed, exposure) log(mean(observed$response) / exposure)
  ),
  negative_binomial = list(
    label = "negative binomial", values = "counts", scale = "dispersion", link = "log of mean",
    error_sd = function(scales, mean) sqrt(log1p(1 / mean + scales[1, ])),
    typical = function(observed, exposure) c(log(mean(observed$response) / exposure), 0.5)
  ),
  hurdle = list(
    label = "hurdle negative binomial", values = "counts", scale = "dispersion",
    parts = c("count_", "zero_"), link = "log count of",
    error_sd = function(scales, mean) sqrt(log1p(1 / mean + scales[1, ])),
    typical = function(observed, exposure) {
      any <- observed$response > 0
      c(log(mean(observed$response[any]) / exposure), stats::qlogis(mean(any)), 0.5)
    }
  ),
  weibull = list(
    label = "Weibull", values = "times", scale = "scale", link = "log time of",
    error_sd = function(scales, mean) scales[1, ] * pi / sqrt(6),
    typical = function(observed, exposure) {
      c(log(sum(observed$response) / sum(observed$flag) / exposure), 1)
    }
  )
)

family_traits <- function(model) {
  regression_families[[model$family$name]]
}

is_gaussian <- function(model) model$family$name == "gaussian"

is_ordinal <- function(model) family_traits(model)$values == "levels"

# The name of each response's family, from the user's `family`.
resolve_families <- function(family, sample, responses) {
  chosen <- vapply(responses, default_family, "", sample)
  if (is.null(family)) {
    return(chosen)
  } else if (is_one_family(family)) {
    chosen[] <- family_name(family)
    return(chosen)
  }
  if (!rlang::is_dictionaryish(family) || !all(names(family) %in% responses)) {
    stop_usage(c(
      "{.arg family} must be one family, or a list that is named by variable.",
      i = "The models are of {.var {responses}}."
    ))
  }
  replace(chosen, names(family), vapply(family, family_name, ""))
}

is_one_family <- function(family) {
  inherits(family, "family") || (!is.list(family) && is.null(names(family)))
}

default_family <- function(response, sample) {
  column <- sample$data[[response]]
  if (is_survival(column)) {
    "weibull"
  } else if (!is.null(sample$levels[[response]])) {
    "logistic"
  } else if (is.factor(column)) {
    "ordinal"
  } else {
    "gaussian"
  }
}

# R's own families are understood too, as objects, functions or names.
family_name <- function(family) {
  if (is.function(family)) {
    family <- tryCatch(family(), error = function(error) family)
  }
  if (inherits(family, "family")) {
    family <- sprintf("%s(%s)", family$family, family$link)
  }
  synonyms <- c(
    "gaussian(identity)" = "gaussian", "binomial(logit)" = "logistic", binomial = "logistic",
    "binomial(probit)" = "probit", "poisson(log)" = "poisson", negbin = "negative_binomial"
  )
  if (!rlang::is_string(family)) {
    stop_argument("family", "the name of one family, or a list named by variable", family)
  }
  name <- gsub("[ .-]", "_", tolower(family))
  check_choice(if (name %in% names(synonyms)) synonyms[[name]] else name, "family",
               names(regression_families))
}

# `survival` holds the `horizon` and the `measure` of a Weibull outcome.
new_family <- function(name, sample, response, survival) {
  column <- sample$data[[response]]
  problem <- range_problem(name, column, !is.null(sample$levels[[response]]))
  if (!is.null(problem)) {
    usual <- stats::setNames(list(default_family(response, sample)), response)
    is_usual <- usual[[1]] == name
    stop_input(c(
      "{.var {response}} cannot have the {regression_families[[name]]$label} family: {problem}.",
      i = if (!is_usual) {
        "Correct the column, or give it another family, as in {.code family = {deparse1(usual)}}."
      } else if (name == "ordinal") {
        "Merge some levels, or give them scores as {.code as.integer(x)} does."
      }
    ))
  }
  settings <- list(
    numbers = list(by_arm = FALSE), times = survival,
    levels = if (name == "ordinal") list(scores = sort(unique(as.double(column))))
  )
  c(list(name = name), settings[[regression_families[[name]]$values]])
}

most_ordinal_levels <- 50

range_problem <- function(name, column, two_valued) {
  values <- regression_families[[name]]$values
  if (xor(values == "times", is_survival(column))) {
    return(if (values == "times") "it is not a `Surv()` column" else "it is a survival time")
  }
  if (is.factor(column) && !two_valued && values %in% c("numbers", "counts")) {
    return("it holds categories, not numbers")
  }
  switch(values,
    binary = if (!two_valued) "it has more than two values",
    levels = if (length(unique(column)) > most_ordinal_levels) {
      paste("it has more than", most_ordinal_levels, "values")
    },
    counts = count_problem(name, if (is.factor(column)) 0:1 else column),
    times = survival_problem(column),
    numbers = NULL,
    stop_unknown(values)
  )
}

count_problem <- function(name, column) {
  if (any(column < 0 | column != round(column))) {
    paste("it holds", column[column < 0 | column != round(column)][1], "and that is no count")
  } else if (max(column) > 1e7) {
    "it holds counts above 10,000,000"
  } else if (name == "hurdle" && (min(column) > 0 || max(column) < 2)) {
    if (min(column) > 0) "it has no zeros" else "it has no counts above one"
  }
}

survival_problem <- function(column) {
  if (any(survival_times(column) <= 0)) {
    "some times are zero or less; give those who left at once a small time, such as half a day"
  } else if (!any(survival_events(column) == 1)) {
    "every time in the rows used is censored; check the events given to `Surv()`"
  }
}

# The response's values before any scaling: level numbers from zero, or the numbers themselves.
response_codes <- function(model, sample, column = sample$data[[model$response]]) {
  if (is_survival(column)) {
    survival_times(column)
  } else if (is.factor(column) || family_traits(model)$values == "binary") {
    as_codes(sample, model$response, column)
  } else if (is_ordinal(model)) {
    match(column, model$family$scores) - 1
  } else {
    column
  }
}
