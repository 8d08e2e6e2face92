#' Logistic regression guided by a causal diagram
#'
#' Finds in a DAG what must be adjusted for, fits a Bayesian logistic regression, and gives the
#' exposure's effect on the risk by g-computation.
#'
#' For the total effect it adjusts for the smallest set that closes every non-causal path. For the
#' direct effect the set also holds mediators. If the DAG identifies natural effects, each mediator
#' gets a model too, with the confounders of exposure and mediator in it, and the total is split
#' into direct and indirect effects. Otherwise the fit says why not, and gives the controlled direct
#' effect alone, with everyone's mediators held at their observed values.
#'
#' The fit warns if the DAG says that the effect is zero, if a formula leaves out a confounder, or
#' if a mediator has almost no variation of its own. [check_dag()] and `summary()` also test the
#' DAG against the data. Besides the plots of every fit, `plot(fit, type)` draws the `"dag"` and the
#' [regression_plots].
#'
#' @param dag A dagitty object or its text, such as that of dagitty's web editor, of at
#'   most 200 variables and 3,000 arrows. Every variable must be a column of `data`, or be marked
#'   `[latent]` or `[selected]`. `a <-> b` is an unmeasured common cause.
#' @param exposure,outcome Column names. The outcome has two values.
#' @param effect `"total"` or `"direct"`.
#' @param adjust The names of the variables to adjust for, mediators included, or `character()` for
#'   none. It is an error if they do not identify the effect. By default, the first of
#'   [adjustment_sets()]. `"efficient"` takes the valid set that should give the narrowest interval.
#' @param formulas A list of two-sided formulas, each replacing the default model of the outcome or
#'   of a mediator. The defaults have main effects, with the curves and products of `model`; a `.`
#'   on the right stands for them. The
#'   variables in the outcome's formula are checked as `adjust` is.
#' @param prior `NULL` for weakly informative priors that follow the data's scale, the result of
#'   [priors()], or `"published"` for those of CLRtools' vignette: normal with SD 0.7 for every
#'   coefficient, and exponential with rate 1 for a residual SD. Those cover the intercept too, and
#'   so overstate the risk of a rare outcome.
#' @param standardize Whether the priors that you give are per SD of each continuous variable,
#'   rather than in the data's units. Results are given in both.
#' @param family The family of every mediator's model, or a list named by mediator: see
#'   [bayes_med_ordered()].
#' @inheritParams bayes_med_ordered
#' @return A fit. `print()` and [mediation_effects()] give its effects, and [odds_ratios()] its
#'   coefficients.
#' @family fitting
#' @examples
#' dag <- "dag {
#'   age -> { weight priorfrac fracture }; priorfrac -> fracture
#'   weight -> { armassist fracture }; armassist -> fracture
#' }"
#' total <- dag_bayes_logit(glow_simulated, dag, "weight", "fracture", seed = 1)
#' total
#' direct <- dag_bayes_logit(glow_simulated, dag, "weight", "fracture", "direct", seed = 1)
#' mediation_effects(direct, scale = "ratio")
#' @export
dag_bayes_logit <- function(data, dag, exposure, outcome, effect = c("total", "direct"),
                            adjust = NULL, formulas = NULL, contrast = NULL, prior = NULL,
                            standardize = TRUE, ..., model = c("adaptive", "linear"), family = NULL,
                            chains = 4, iter = 2000, warmup = NULL, prior_only = FALSE,
                            seed = NULL, cores = NULL) {
  check_dots_empty(...)
  check_given(c("data", "dag", "exposure", "outcome"))
  if (is_imputed(data)) {
    return(pool_imputations(dag_bayes_logit, as.list(environment())))
  }
  effect <- check_choice(effect, "effect", c("total", "direct"))
  check_flag(standardize, "standardize")
  check_column_names(adjust, "adjusted variables")
  model <- resolve_model(model, prior, prior_only)
  prior <- resolve_prior(prior, published = vignette_priors())
  sampler <- regression_sampler(chains, iter, warmup, seed, prior_only)

  dag <- with_columns(read_dag(dag), data)
  question <- dag_question(dag, unname(exposure), unname(outcome))
  plan <- plan_models(dag, question, effect, adjust, formulas, data)
  variables <- plan$variables
  sample <- rlang::inject(prepare_sample(data, !!!variables, contrast = contrast))
  held <- setdiff(variables$covariates, plan$adjustment$mediators)
  check_derived_covariates(sample, data, variables, held)
  check_binary_outcome(sample, variables$outcome)
  is_controlled <- !is.null(plan$adjustment$obstacle)
  if (is_controlled) {
    inform_throughline("{controlled_words(plan$adjustment)}", "throughline_message_controlled")
  }
  fit_regressions(
    "throughline_dag", sample, variables, resolve_contrast(sample, variables$exposure, contrast),
    plan$formulas, mediator_families(family, plan), prior, sampler, cores, model,
    written_responses(formulas), standardize, doubts = plan$doubts, dag = dag,
    adjustment = plan$adjustment,
    effect_name = if (is_controlled) "CDE"
  )
}

check_binary_outcome <- function(sample, outcome) {
  if (is.null(sample$levels[[outcome]])) {
    stop_input(c(
      "The outcome {.var {outcome}} must have two values for a logistic regression.",
      i = "For other outcomes, {.fn bayes_med_ordered} and {.fn hmbart} take a {.arg dag} too."
    ))
  }
}

# The user's `family` as a list named by mediator, which leaves the outcome logistic.
mediator_families <- function(family, plan) {
  outcome <- plan$variables$outcome
  if (!is.null(family) && is_one_family(family)) {
    if (length(plan$adjustment$mediators) == 0 && family_name(family) != "logistic") {
      stop_argument("family", "left out where there is no mediator to model", family)
    }
    family <- sapply(plan$variables$mediators, function(mediator) family, simplify = FALSE)
  }
  if (outcome %in% names(family) && family_name(family[[outcome]]) != "logistic") {
    stop_argument("family", "\"logistic\" for the outcome", family[[outcome]])
  }
  family <- family[!rlang::names2(family) %in% unmodelled_mediators(plan)]
  if (length(family) > 0) family
}
