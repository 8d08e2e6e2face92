#' Priors for the regression fits
#'
#' `priors()` collects priors for [bayes_med_ordered()] and [dag_bayes_logit()]. Whatever it leaves
#' out keeps its default.
#'
#' Your priors are in the data's units, except that with `dag_bayes_logit(standardize = TRUE)` they
#' are per SD of each continuous variable. The defaults follow the data's scale, so that a change
#' of units changes no result. With the predictors centred and scaled, and a Gaussian response too,
#' each coefficient is normal with SD 2.5, about zero or, for the intercept, about the response's
#' average. A residual SD is exponential with rate 1. [prior_summary()] lists those of a fit.
#'
#' @param coefficients,intercept `prior_normal()` or `prior_student_t()`, for every model.
#' @param sigma For the residual SD of every Gaussian model: `prior_exponential()` for the SD, or
#'   `prior_inverse_gamma()` for its square.
#' @param terms Priors for single coefficients: a list named by term, or by a model's response and
#'   then by term, as in `list(ohi = list(ses = prior_normal(0.5, 0.2)))`. A factor's name stands
#'   for all its coefficients. The term `sigma` is the model's residual SD or, in other families,
#'   its dispersion, its Weibull scale or the gaps between its cutpoints.
#' @param random_effects `prior_inverse_wishart()`, for the covariance of the random intercept and
#'   random slope that link the first of two mediators across worlds. They are used when that
#'   mediator is Gaussian and the exposure has two values.
#' @param correlation Links the first of two mediators across worlds by a Gaussian copula instead:
#'   one number fixes its correlation, and two are the limits of a uniform prior. Where random
#'   effects cannot be used, the default is `c(0, 1)`.
#' @param mean,sd,precision Of a normal prior. Give the SD or the precision, which is one over the
#'   variance. Precision 0 is a flat prior.
#' @param df,location,scale Of a Student t prior.
#' @param rate Of an exponential prior.
#' @param shape With `scale`, of an inverse-gamma prior.
#' @param r,R The degrees of freedom, and the 2 x 2 matrix for which the scale matrix is `R * r`.
#' @return A list to give as `prior`, or one distribution for it.
#' @family fitting
#' @examples
#' sceptical <- priors(
#'   coefficients = prior_student_t(df = 4, scale = 1),
#'   terms = list(dmftd = list(ses = prior_normal(0, 0.2)))
#' )
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", prior = sceptical, seed = 1)
#' prior_summary(fit)
#' @export
priors <- function(coefficients = NULL, intercept = NULL, sigma = NULL, terms = NULL,
                   random_effects = NULL, correlation = NULL) {
  check_distribution(coefficients, "coefficients", coefficient_distributions)
  check_distribution(intercept, "intercept", coefficient_distributions)
  check_distribution(sigma, "sigma", scale_distributions)
  check_distribution(random_effects, "random_effects", "inverse_wishart")
  check_term_priors(terms)
  check_correlation(correlation, random_effects)
  structure(
    list(
      coefficients = coefficients, intercept = intercept, sigma = sigma, terms = terms,
      random_effects = random_effects, correlation = correlation
    ),
    class = "throughline_priors"
  )
}

coefficient_distributions <- c("normal", "student_t")
scale_distributions <- c("exponential", "inverse_gamma")

#' @rdname priors
#' @export
prior_normal <- function(mean = 0, sd = NULL, precision = NULL) {
  check_number(mean, "mean")
  if (is.null(sd) == is.null(precision)) {
    stop_usage("Give one of {.arg sd} and {.arg precision}.")
  }
  if (is.null(precision)) {
    check_number(sd, "sd", above = 0)
  } else if (!is_number(precision) || precision < 0 || precision == Inf) {
    stop_argument("precision", "a finite number, 0 or more", precision)
  }
  new_distribution("normal", location = mean, scale = sd %||% (1 / sqrt(precision)), df = Inf)
}

#' @rdname priors
#' @export
prior_student_t <- function(df = 3, location = 0, scale = 2.5) {
  check_number(df, "df", above = 0)
  check_number(location, "location")
  check_number(scale, "scale", above = 0)
  new_distribution("student_t", location = location, scale = scale, df = df)
}

#' @rdname priors
#' @export
prior_exponential <- function(rate = 1) {
  check_number(rate, "rate", above = 0)
  new_distribution("exponential", rate = rate)
}

#' @rdname priors
#' @export
prior_inverse_gamma <- function(shape = 0.001, scale = 0.001) {
  check_number(shape, "shape", above = 0)
  check_number(scale, "scale", above = 0)
  new_distribution("inverse_gamma", shape = shape, scale = scale)
}

#' @rdname priors
#' @export
prior_inverse_wishart <- function(r = 2, R = diag(2)) { # nolint: object_name_linter.
  check_number(r, "r", above = 1)
  is_square <- is.numeric(R) && identical(dim(R), c(2L, 2L)) && all(is.finite(R))
  if (!is_square || !isSymmetric(unname(R)) || R[1, 1] <= 0 || det(R) <= 0) {
    stop_argument("R", "a symmetric, positive definite 2 x 2 matrix", R)
  }
  new_distribution("inverse_wishart", df = r, scale = r * as.vector(R))
}

new_distribution <- function(name, ...) {
  structure(list(name = name, ...), class = "throughline_distribution")
}

is_distribution <- function(value, names = NULL) {
  inherits(value, "throughline_distribution") && (is.null(names) || value$name %in% names)
}

check_distribution <- function(value, name, allowed) {
  if (!is.null(value) && !is_distribution(value, allowed)) {
    stop_argument(name, paste0("prior_", allowed, "()", collapse = " or "), value)
  }
}

check_term_priors <- function(terms) {
  is_named_list <- function(value, holds) {
    is.list(value) && rlang::is_dictionaryish(value) && all(vapply(value, holds, NA))
  }
  is_prior <- function(value) {
    is_distribution(value, c(coefficient_distributions, scale_distributions))
  }
  is_entry <- function(value) is_prior(value) || is_named_list(value, is_prior)
  if (!is.null(terms) && !is_named_list(terms, is_entry)) {
    stop_argument("terms", "a named list of priors, or of named lists of priors", terms)
  }
}

check_correlation <- function(correlation, random_effects) {
  if (is.null(correlation)) {
    return()
  }
  if (!is.numeric(correlation) || !length(correlation) %in% 1:2 ||
        !isTRUE(all(abs(correlation) <= 1))) {
    stop_argument("correlation", "one or two numbers from -1 to 1", correlation)
  }
  if (!is.null(random_effects)) {
    stop_usage(
      "{.arg random_effects} and {.arg correlation} are two ways to the same link: give one."
    )
  }
}

# What `prior = "published"` stands for: Gao and Albert's priors, and the GLOW500 vignette's.
dental_priors <- function() {
  vague <- prior_normal(0, sqrt(1000))
  priors(
    coefficients = vague, intercept = vague, sigma = prior_inverse_gamma(0.001, 0.001),
    random_effects = prior_inverse_wishart(2, diag(2))
  )
}

vignette_priors <- function() {
  each <- prior_normal(0, 0.7)
  priors(coefficients = each, intercept = each, sigma = prior_exponential(1))
}

#' @export
is_published.throughline_regression <- function(fit) {
  identical(fit$prior, dental_priors()) || identical(fit$prior, vignette_priors())
}

# A fitting function's `prior`, as `priors()` makes it.
resolve_prior <- function(prior, published) {
  if (identical(prior, "published")) {
    return(published)
  }
  if (is_distribution(prior, coefficient_distributions)) {
    return(priors(coefficients = prior))
  }
  if (!is.null(prior) && !inherits(prior, "throughline_priors")) {
    stop_argument("prior", "NULL, \"published\" or the result of priors()", prior)
  }
  prior %||% priors()
}

#' @export
format.throughline_distribution <- function(x, ...) {
  local_decimal_point()
  figures <- function(...) paste(signif(c(...), 3), collapse = ", ")
  switch(x$name,
    normal = if (x$scale == Inf) "flat" else sprintf("normal(%s)", figures(x$location, x$scale)),
    student_t = sprintf("Student t(%s)", figures(x$df, x$location, x$scale)),
    exponential = sprintf("exponential(%s)", figures(x$rate)),
    inverse_gamma = sprintf("inverse-gamma(%s) for the square", figures(x$shape, x$scale)),
    inverse_wishart = sprintf(
      "inverse-Wishart(%s, [%s; %s])", figures(x$df), figures(x$scale[1:2]), figures(x$scale[3:4])
    ),
    stop_unknown(x$name)
  )
}

#' @export
print.throughline_distribution <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}

#' @export
print.throughline_priors <- function(x, ...) {
  describe <- function(value) {
    if (is_distribution(value)) format(value) else if (is.list(value)) lapply(value, describe)
  }
  given <- c(
    unlist(describe(x)),
    correlation = if (!is.null(x$correlation)) paste(number_text(x$correlation), collapse = " to ")
  )
  writeLines(if (length(given) == 0) "Default priors" else paste0(names(given), ": ", given))
  invisible(x)
}
