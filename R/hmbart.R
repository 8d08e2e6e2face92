#' Each person's direct and indirect effect
#'
#' Estimates how the natural direct and indirect effects of an exposure vary between people, with
#' Bayesian additive regression trees for the mediator and the outcome. The arguments are those of
#' the HMBART package, in its order.
#'
#' `method = "structured"` gives each effect its own splines and forest of smooth trees, and
#' integrates the mediator's error out. `method = "paper"` is the method of Liu, Qin, Talisa and
#' Wang. Its intervals for individuals also hold the mediator's own noise, which makes them wider.
#'
#' In the structured method, `num_trees` sizes the baseline forests and the others in proportion,
#' and `k` divides the prior scales as `k / 2`.
#'
#' @param data A data frame. Rows with a missing value in a column that is used are dropped.
#'   To impute them instead, see [imputed_data].
#' @param X The names of the covariates, which may be numbers or categories.
#' @param t The name of the exposure. The paper's method needs it to have two values.
#' @param m,y The names of the mediator and the outcome, each continuous or with two values. With
#'   a two-valued outcome the effects are risk differences.
#' @param CV Whether to choose each model's prior by five-fold cross-validation.
#' @param num_trees The number of trees in a forest.
#' @param num_tree_cvs,k_cvs,nu_q_cvs With `CV = TRUE`, the candidates for `num_trees`, `k`, and
#'   the pair `c(nu, q)`.
#' @param emb_shrink Whether to move each estimate towards those of similar people, by empirical
#'   Bayes. By default only the paper's method does.
#' @param cluster_size The average number of similar people in a cluster, for `emb_shrink`.
#' @param n_burn_in,n_after_burn_in The draws that each chain discards and keeps. The paper's
#'   method keeps one sweep in ten, so that its draws are less alike. If the structured method's
#'   chains disagree, it warms up further and draws again, keeping one sweep in two, and then if
#'   need be one in four. That needs at least 400 draws in all.
#' @param n_process_samples,fix Accepted so that HMBART scripts run. They do nothing.
#' @param seed A whole number, or `NULL` to take one from R's generator.
#' @param argT,argM,argY Lists of prior settings for the exposure's, the mediator's and the
#'   outcome's model: `num_trees`; `k` (2), of which more shrinks more; `nu` (3) and `q` (0.9), for
#'   the error variance; and `alpha` (0.95) and `beta` (2), for the depth of trees. bartMachine's
#'   options that would change nothing here, such as `mem_cache_for_speed`, get a message.
#' @param ... Must be empty.
#' @param method `"structured"` or `"paper"`.
#' @param contrast The two exposures to compare, as `c(reference, exposed)`. By default a
#'   continuous exposure moves up by one standard deviation.
#' @param dag A causal diagram to check the analysis against, as in [bayes_med_ordered()].
#' @param chains The number of chains.
#' @param cores The most threads to use. Results do not depend on it.
#' @return A fit, for [mediation_effects()], [predict()][predict.throughline_fit], `summary()`
#'   and `plot()`. It has HMBART's fields:
#'   * `h_effects`: a row for each row of `data`, with the total effect `TE`, the natural direct
#'     effect `NDE` and the natural indirect effect `NIE`, and their 95% limits (`.l`, `.u`);
#'   * `p_effects`: the mean of those estimates, with their 2.5% and 97.5% quantiles. These show
#'     the spread between people. For a credible interval of the mean, use [mediation_effects()];
#'   * `data`: the columns that were analysed, and unless their names are taken, the propensity
#'     score `ps` and the mediator's expected values `m0` and `m1` under the two exposures, in its
#'     own units;
#'   * `X_name`.
#'
#'   It also has `propensity`, each analysed person's expected exposure. With three or more levels
#'   that is the chance of the later of the two compared levels, given one of them. With
#'   `CV = TRUE`, `cross_validation` holds each candidate's mean squared error.
#' @family fitting
#' @examples
#' fit <- hmbart(
#'   heterogeneous_simulated[1:300, ],
#'   X = c("age", "sex", "severity", "support"), t = "therapy", m = "coping", y = "wellbeing"
#' )
#' fit
#' head(fit$h_effects)
#' @export
# nolint start: object_name_linter. The names are HMBART's.
hmbart <- function(data, X, t, m, y, CV = FALSE, num_trees = if (method == "paper") 50 else 20,
                   num_tree_cvs = if (CV) num_trees, k_cvs = if (CV) c(2, 3, 5),
                   nu_q_cvs = if (CV && method == "paper") list(c(3, 0.9), c(3, 0.99), c(10, 0.75)),
                   emb_shrink = method == "paper", cluster_size = if (emb_shrink) 5,
                   n_burn_in = if (method == "paper") 2000 else 200,
                   n_after_burn_in = if (method == "paper") 500 else 250, n_process_samples = NULL,
                   seed = 42, fix = NULL, argT = list(), argM = list(), argY = list(), ...,
                   method = c("structured", "paper"), contrast = NULL, dag = NULL,
                   chains = if (method == "paper") 1 else 4, cores = NULL) {
  # nolint end
  check_dots_empty(...)
  method <- check_choice(method, "method", c("structured", "paper"))
  check_given(c("data", "X", "t", "m", "y"))
  check_flag(CV, "CV")
  check_flag(emb_shrink, "emb_shrink")
  tuning_checks$num_trees(num_trees, "num_trees")
  settings <- hmbart_settings(
    method, chains %||% eval(formals()$chains), n_burn_in, n_after_burn_in, if (!CV) num_trees,
    list(argT = argT, argM = argM, argY = argY)
  )
  settings$cores <- resolve_cores(cores)
  mention_unused(c("n_process_samples", "fix"), "here")
  if (CV) {
    settings$candidates <- tuning_candidates(num_tree_cvs, k_cvs, nu_q_cvs)
  } else {
    mention_unused(c("num_tree_cvs", "k_cvs", "nu_q_cvs"), "without `CV = TRUE`")
  }
  if (emb_shrink) {
    check_number(cluster_size, "cluster_size", above = 0)
    settings$cluster_size <- cluster_size
  } else {
    mention_unused("cluster_size", "without `emb_shrink = TRUE`")
  }
  variables <- list(exposure = t, mediators = m, outcome = y, covariates = X)
  fit_hmbart(data, variables, contrast, settings, seed, dag)
}

fit_hmbart <- function(data, variables, contrast, settings, seed, dag) {
  if (is_imputed(data)) {
    return(pool_imputations(fit_hmbart, as.list(environment())))
  }
  settings$seed <- resolve_seed(seed)
  check_column_names(variables$mediators, "mediator", single = TRUE)
  sample <- rlang::inject(prepare_sample(data, !!!unname(variables), contrast = contrast))
  check_forest_variables(sample, variables, settings$method)
  check_derived_covariates(sample, data, variables)
  dag <- if (!is.null(dag)) with_columns(read_dag(dag), data)
  doubts <- c(sample$doubts, if (!is.null(dag)) rlang::inject(dag_doubts(dag, !!!variables)))
  contrast <- resolve_contrast(sample, variables$exposure, contrast)
  coding <- list(variables = variables, sample = sample, contrast = contrast)
  covariates <- code_covariates(sample$data[variables$covariates])
  mention_aliased_covariates(covariates, variables$covariates)
  coding$scales <- variable_scales(sample, variables, covariates$x)
  coding$differences <- covariate_differences(covariates$x)
  people <- code_people(coding, sample$data)
  check_forests_fit_memory(settings, nrow(people$x))

  scores <- if (!is.null(settings$candidates)) cross_validate(people, settings)
  settings$tuning <- chosen_tuning(settings$tuning, scores)
  model <- fit_model(people, settings)
  sampler <- settings[c("chains", "draws", "warmup", "seed")]
  forests <- structure(
    c(coding, list(model = model, sampler = sampler, cores = settings$cores)),
    class = "throughline_hmbart"
  )
  summaries <- summarise_people(forests, effect_choices(forests), 0.95, population = TRUE)
  means <- summaries$means
  propensity <- summaries$propensity
  shrinkage <- learn_shrinkage(people$x, summaries$effects, settings$cluster_size)
  effects <- shrink(summaries$effects, shrinkage)
  published <- effects[limit_names(c("TE", "NDE", "NIE"))]

  new_fit(
    c(paste0("throughline_hmbart_", settings$method), "throughline_hmbart"),
    variables, sample, contrast, sampler, means$draws, means$population,
    doubts = c(
      doubts, model$doubts, overlap_doubts(coding, in_units(propensity, coding$scales$exposure)),
      support_doubts(coding, model)
    ),
    dag = dag,
    data = with_expected_values(analysed_columns(data, sample), forests, people, propensity),
    X_name = variables$covariates,
    h_effects = align_rows(sample, published), p_effects = spread_between_people(published),
    effects = effects, propensity = in_units(propensity, coding$scales$exposure),
    model = model, scales = coding$scales, differences = coding$differences,
    tuning = settings$tuning, shrinkage = shrinkage, cross_validation = scores,
    cores = settings$cores
  )
}

# Fits are shared, and the other columns may hold names.
analysed_columns <- function(data, sample) {
  columns <- lapply(pick_columns(data, intersect(names(data), names(sample$data))), bare_column)
  `row.names<-`(new_frame(rlang::duplicate(columns), nrow(data)), sample$row_names)
}

# An idle argument is `NULL` unless it was given.
mention_unused <- function(idle, when, env = parent.frame()) {
  unused <- names(Filter(Negate(is.null), mget(idle, env)))
  if (length(unused) > 0) {
    inform_throughline(
      "{.arg {unused}} {?is/are} not needed, and {?does/do} nothing {when}.",
      "throughline_message_unused"
    )
  }
}
