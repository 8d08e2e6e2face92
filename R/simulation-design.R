#' Describe how data arise, and simulate them
#'
#' `mediation_design()` states a truth as one formula for each variable, in causal order.
#' `simulate_mediation()` draws a data set from it, and `true_effects()` gives the effects that an
#' analysis of such data should find.
#'
#' The right side of a formula is ordinary R code in the earlier variables, not a model formula.
#' It takes its randomness from `normal(mean, sd)`, `bernoulli(prob)`, `uniform(min, max)`,
#' `poisson(mean)` and `negative_binomial(mean, size)`. A person keeps the same quantile of each of
#' these under either exposure. Use `latent` variables to link the two worlds otherwise, as the
#' example's random slope does, or to add unmeasured confounding.
#'
#' @param ... Formulas, as in `m ~ normal(2 * t + x, 1)`.
#' @param exposure,mediators,outcome The names of the variables in these roles, with the mediators
#'   in causal order.
#' @param latent The names of variables to leave out of the data.
#' @param contrast The reference and the exposed value of the exposure.
#' @param design A design from `mediation_design()`.
#' @param n The number of people.
#' @param seed A whole number, or `NULL` to take one from R's generator.
#' @param type `"paths"`, `"all"`, `"means"`, `"decompositions"` or `"average"`, as in
#'   [mediation_effects()].
#' @inheritParams mediation_effects
#' @return `mediation_design()` returns a design, and `simulate_mediation()` a data frame.
#'   `true_effects()` returns a data frame with each `effect`, its `label`, its `truth` in the
#'   population, and that figure's Monte Carlo standard error, `truth_se`. It follows half a million
#'   people through every world.
#' @family simulation
#' @examples
#' # The simulation of Gao and Albert (2019), whose total effect is 52.6.
#' design <- mediation_design(
#'   x ~ bernoulli(0.6),
#'   t ~ bernoulli(0.5),
#'   b0 ~ normal(0, 1),
#'   b1 ~ normal(-0.5 * b0, sqrt(0.75)),
#'   m1 ~ normal(2 * t + x + b0 + b1 * t, 1),
#'   m2 ~ normal(3 * t + 2 * m1 + x + 4 * t * m1, 1),
#'   y ~ normal(4 * t + 3 * m1 + 2 * m2 + x + 3 * t * m1, 1),
#'   exposure = "t", mediators = c("m1", "m2"), outcome = "y", latent = c("b0", "b1")
#' )
#' simulate_mediation(design, n = 5, seed = 1)
#' true_effects(design)
#' @export
mediation_design <- function(..., exposure, mediators = NULL, outcome, latent = NULL,
                             contrast = c(0, 1)) {
  equations <- list()
  for (formula in rlang::list2(...)) {
    equation <- read_equation(formula, names(equations))
    equations[[equation$name]] <- equation
  }
  if (missing(exposure) || missing(outcome)) {
    stop_design("Name the design's {.arg exposure} and {.arg outcome}.")
  }
  check_design_roles(names(equations), exposure, mediators, outcome, latent)
  if (!is.numeric(contrast) || length(unique(contrast)) != 2 || length(contrast) != 2 ||
        !all(is.finite(contrast))) {
    stop_argument("contrast", "two different numbers, c(reference, exposed)", contrast)
  }
  downstream <- c(exposure, mediators, outcome)
  # What the exposure or a mediator affects is no covariate, and is computed anew in each world.
  for (equation in equations) {
    downstream <- union(downstream, if (any(equation$parents %in% downstream)) equation$name)
  }
  design <- list(
    equations = equations, latent = latent, contrast = contrast, downstream = downstream,
    variables = list(
      exposure = exposure, mediators = mediators, outcome = outcome,
      covariates = setdiff(names(equations), c(downstream, latent))
    )
  )
  structure(design, class = "throughline_design")
}

stop_design <- function(message, parent = NULL, env = parent.frame()) {
  stop_throughline(message, "throughline_error_design", parent, env)
}

check_design <- function(design) {
  if (!inherits(design, "throughline_design")) {
    stop_argument("design", "a design from mediation_design()", design)
  }
}

# An equation keeps the values of the user's objects that it names, so that it can travel to other
# machines and does not change when they do.
read_equation <- function(formula, earlier) {
  if (!rlang::is_formula(formula, lhs = TRUE) || !is.name(formula[[2]])) {
    stop_argument("...", "formulas with one variable on the left, as in m ~ normal(t, 1)", formula)
  }
  name <- as.character(formula[[2]])
  if (name %in% earlier) {
    stop_design("{.var {name}} has two formulas.")
  }
  code <- formula[[3]]
  look_up <- function(names, mode) {
    found <- mget(names, environment(formula), mode, ifnotfound = list(NULL), inherits = TRUE)
    Filter(Negate(is.null), found)
  }
  used <- free_variables(code)
  constants <- Filter(Negate(is.function), look_up(setdiff(used, earlier), "any"))
  unknown <- setdiff(used, c(earlier, names(constants)))
  if (length(unknown) > 0) {
    stop_design("The formula of {.var {name}} uses {.var {unknown}}, which no earlier one defines.")
  }
  list(
    name = name, code = code, parents = intersect(used, earlier), constants = constants,
    functions = look_up(setdiff(all.names(code), names(distributions(NULL))), "function")
  )
}

check_design_roles <- function(defined, exposure, mediators, outcome, latent) {
  roles <- names(column_roles(exposure, mediators, outcome, NULL))
  undefined <- setdiff(c(roles, latent), defined)
  if (length(undefined) > 0) {
    stop_design("{.var {undefined}} {?has/have} no formula.")
  }
  if (any(latent %in% roles)) {
    stop_design("{.var {intersect(latent, roles)}} must be observed, and so cannot be latent.")
  }
  if (is.unsorted(match(roles, defined))) {
    stop_design("The formulas must be in causal order: {.var {roles}}.")
  }
}

#' @export
print.throughline_design <- function(x, ...) {
  writeLines(paste0(
    "A design for the effect of ", contrast_label(x$variables$exposure, x$contrast), " on ",
    x$variables$outcome
  ))
  names <- names(x$equations)
  role <- ifelse(names %in% x$latent, "latent", ifelse(names %in% x$downstream, "", "covariate"))
  role[names %in% x$variables$mediators] <- "mediator"
  role[match(c(x$variables$exposure, x$variables$outcome), names)] <- c("exposure", "outcome")
  code <- vapply(x$equations, function(equation) deparse1(equation$code), "")
  writeLines(paste0("  ", format(role), "  ", format(names, justify = "right"), " ~ ", code))
  invisible(x)
}

#' @rdname mediation_design
#' @export
simulate_mediation <- function(design, n, seed = NULL) {
  check_design(design)
  check_count(n, "n", max = input_limits[["rows"]])
  check_memory(16 * n * length(design$equations), paste("Simulating", big_number(n), "people"))
  values <- with_r_seed(resolve_seed(seed), {
    solve_equations(design$equations, list(), new_noise(n, stats::runif))
  })
  list2DF(values[setdiff(names(values), design$latent)])
}

# Each takes its people's quantiles from `quantiles()`.
distributions <- function(quantiles) {
  list(
    normal = function(mean = 0, sd = 1) stats::qnorm(quantiles(), mean, sd),
    bernoulli = function(prob) {
      as.double(quantiles() < replace(prob, prob < 0 | prob > 1, NA))
    },
    uniform = function(min = 0, max = 1) stats::qunif(quantiles(), min, max),
    poisson = function(mean) stats::qpois(quantiles(), mean),
    negative_binomial = function(mean, size) stats::qnbinom(quantiles(), size, mu = mean)
  )
}

# The randomness of `n` people. `quantiles(name)` starts a pass over that variable's formula, and
# every pass gets the same uniforms in the same order.
new_noise <- function(n, draw_uniforms) {
  drawn <- list()
  quantiles <- function(name) {
    calls <- 0
    function() {
      calls <<- calls + 1
      key <- paste(calls, name)
      drawn[[key]] <<- drawn[[key]] %||% draw_uniforms(n)
      drawn[[key]]
    }
  }
  list(n = n, quantiles = quantiles)
}

# Adds to `values` each variable of `equations` that it lacks.
solve_equations <- function(equations, values, noise) {
  for (name in setdiff(names(equations), names(values))) {
    equation <- equations[[name]]
    functions <- c(distributions(noise$quantiles(name)), equation$functions)
    value <- tryCatch(
      suppressWarnings(eval(
        equation$code, c(values[equation$parents], equation$constants),
        list2env(functions, parent = emptyenv())
      )),
      error = function(error) stop_design("The formula of {.var {name}} failed.", error)
    )
    if (!is.atomic(value) || !length(value) %in% c(1, noise$n) || anyNA(value) ||
          any(is.infinite(value))) {
      stop_design(c(
        "The formula of {.var {name}} must give one finite value for each person.",
        i = "Check that probabilities lie between 0 and 1, and that SDs and counts' means are not
             negative."
      ))
    }
    values[[name]] <- if (length(value) == 1) rep(value, noise$n) else value
  }
  values
}
