#' Effects along each path through ordered mediators
#'
#' Fits a Bayesian regression for each mediator and for the outcome, and splits the exposure's
#' total effect into the paths by g-computation. By default the regressions bend where the data
#' ask, and the intervals do not assume the errors. With two Gaussian mediators and
#' `model = "linear"` it is the method of Gao and Albert (2019). Any mediator and the outcome may
#' also be two-valued, ordinal or a count, and the outcome a survival time.
#'
#' The effects are causal if the covariates include every common cause of any two of the exposure,
#' the mediators and the outcome, and the exposure affects none of them.
#'
#' @param data A data frame. Rows with a missing value in any column used are dropped from every
#'   model. To impute instead, give a `mids` object of the mice package or a list of completed data
#'   frames: see [imputed_data].
#' @param exposure,outcome Column names.
#' @param mediators The names of 1 to 12 columns, in causal order.
#' @param covariates The names of the columns to adjust for. One that only a formula names enters
#'   the default models too, in the terms that the formula gives it. A column that was computed from
#'   the exposure or a mediator is refused: write it as a term in `formulas`.
#' @param formulas A list of two-sided formulas, each replacing the default model of the variable
#'   on its left. By default a variable depends on the exposure, the earlier mediators, the
#'   exposure's interaction with each of them, and the covariates; a `.` on the right stands for
#'   that, with the curves and products of `model`.
#'   Terms such as `log()`, `poly()`, `splines::ns()` and `offset()` are recomputed for
#'   counterfactual values. A term may multiply a function of one mediator by anything.
#' @param family One family for all models, or a list named by variable: `"gaussian"`,
#'   `"logistic"`, `"probit"`, `"ordinal"`, `"poisson"`, `"negative_binomial"`, `"hurdle"` or
#'   `"weibull"`. By default a two-valued column is logistic, an ordered factor ordinal, a
#'   [survival::Surv()] column Weibull, and any other number Gaussian.
#' @param contrast `c(reference, exposed)`, in the exposure's own units or levels. By default the
#'   second of two values is compared with the first, and a continuous exposure moves up by one
#'   standard deviation from each person's own value. An exposure with three to seven values, all
#'   whole numbers, has a level for each, and by default the second is compared with the first.
#' @param prior `NULL` for weakly informative priors that follow the data's scale, the result of
#'   [priors()], or `"published"` for those of Gao and Albert's dental analysis, which are in the
#'   data's units: normal with variance 1,000, inverse-gamma(0.001, 0.001) and
#'   inverse-Wishart(2, 2I).
#' @param ... Must be empty: later arguments are given by name.
#' @param model `"adaptive"` lets each default model add curves and products, shrunk towards zero;
#'   integrates each mediator over the errors that its residuals show; and calibrates the intervals,
#'   so that they hold under unequal variances and overdispersion. A formula without a `.` gets no
#'   further terms, and the fit warns if one that it lacks would move an effect. `"linear"` is the
#'   plain regressions with their own posterior, which `prior = "published"` and `prior_only` imply.
#' @param dag A causal diagram, as [dag_bayes_logit()] takes it. The fit then warns of whatever in
#'   it would break identification, such as a confounder that is left out or that the exposure
#'   affects, and [check_dag()] and `summary()` test it against the data.
#' @param horizon,measure For a survival outcome, the time at which it is compared, and whether by
#'   the chance of `"survival"` or by the restricted mean survival time, `"rmst"`. [at_horizon()]
#'   changes either afterwards. If the times were time differences, `horizon` may be one.
#' @param chains,iter,warmup The number of chains, the iterations of each, and how many of these are
#'   warm-up: by default, half.
#' @param prior_only Whether to draw from the priors alone.
#' @param seed A whole number, which leaves R's generator alone, or `NULL` to take one from it.
#' @param cores The most threads to use: by default `getOption("mc.cores", 4)`. The draws do not
#'   depend on it. Later calls on the fit, such as [sensitivity()], follow that option.
#' @return A fit. `print()` and [mediation_effects()] give its effects.
#' @references Gao T and Albert JM (2019). Bayesian causal mediation analysis with multiple ordered
#'   mediators. *Statistical Modelling* 19, 634-652.
#' @family fitting
#' @examples
#' fit <- bayes_med_ordered(
#'   dental_simulated,
#'   exposure = "ses", mediators = c("visit", "ohi"), outcome = "dmftd",
#'   covariates = c("SEX", "race"), seed = 1
#' )
#' fit
#' mediation_effects(fit, scale = "ratio")
#' @export
bayes_med_ordered <- function(data, exposure, mediators, outcome, covariates = NULL,
                              formulas = NULL, family = NULL, contrast = NULL, prior = NULL, ...,
                              model = c("adaptive", "linear"), dag = NULL, horizon = NULL,
                              measure = c("survival", "rmst"), chains = 4, iter = 2000,
                              warmup = NULL, prior_only = FALSE, seed = NULL, cores = NULL) {
  check_dots_empty(...)
  check_given(c("data", "exposure", "mediators", "outcome"))
  if (is_imputed(data)) {
    return(pool_imputations(bayes_med_ordered, as.list(environment())))
  }
  check_mediator_count(mediators)
  check_column_names(covariates, "covariates")
  sampler <- regression_sampler(chains, iter, warmup, seed, prior_only)
  model <- resolve_model(model, prior, prior_only)
  prior <- resolve_prior(prior, published = dental_priors())

  check_data_frame(data)
  formulas <- as_formula_list(formulas)
  named <- setdiff(formula_variables(formulas, data), c(exposure, mediators, outcome, covariates))
  sample <- prepare_sample(data, exposure, mediators, outcome, c(covariates, named), contrast)
  variables <- list(
    exposure = unname(exposure), mediators = unname(mediators), outcome = unname(outcome),
    covariates = unname(c(covariates, named))
  )
  check_derived_covariates(sample, data, variables)
  added <- confounder_terms(formulas, named, c(exposure, mediators, outcome))
  adjusted <- c(covariates, added$terms)
  defaults <- ordered_formulas(exposure, mediators, outcome, adjusted, added$scope)
  written <- written_responses(formulas)
  formulas <- model_formulas(defaults, formulas)
  dag <- if (!is.null(dag)) with_columns(read_dag(dag), data)
  doubts <- if (!is.null(dag)) {
    dag_doubts(dag, exposure, mediators, outcome, lapply(formulas, formula_predictors, data))
  }
  fit_regressions(
    "throughline_ordered", sample, variables,
    contrast = resolve_contrast(sample, exposure, contrast),
    formulas = formulas, family = family, prior = prior, model = model, written = written,
    sampler = sampler, cores = cores, standardize = FALSE, doubts = doubts, dag = dag,
    survival = resolve_survival(sample, outcome, horizon, measure)
  )
}

check_mediator_count <- function(mediators) {
  if (!length(mediators) %in% seq_len(most_mediators)) {
    stop_throughline(
      "{.arg mediators} must name 1 to {most_mediators} columns, not {length(mediators)}.",
      c("throughline_error_limit", "throughline_error_argument")
    )
  }
}

ordered_formulas <- function(exposure, mediators, outcome, covariates, scope = baseenv()) {
  responses <- c(mediators, outcome)
  formulas <- lapply(seq_along(responses), function(position) {
    earlier <- lapply(mediators[seq_len(position - 1)], as.name)
    sum <- Reduce(function(sum, mediator) call("+", sum, mediator), earlier)
    if (length(earlier) > 1) {
      sum <- call("(", sum)
    }
    causes <- if (is.null(sum)) exposure else call("*", as.name(exposure), sum)
    regression_formula(responses[[position]], c(list(causes), covariates), scope)
  })
  stats::setNames(formulas, responses)
}
