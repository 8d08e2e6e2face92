# From a DAG and the user's choices to the models that `dag_bayes_logit()` fits.
#
# variables   as a fit keeps them. Mediators that get no model count as covariates.
# formulas    named by response, in causal order
# doubts      from `doubt()`
# adjustment  the `effect`; the `variables` adjusted for; their `source`, which is "smallest",
#             "efficient", "natural" (either, with what natural effects need), "adjust" or
#             "formula"; the `mediators` among them; and the `obstacle` to natural effects, if any
plan_models <- function(dag, question, effect, adjust, formulas, data) {
  exposure <- question$exposure
  outcome <- question$outcome
  formulas <- as_formula_list(formulas)
  adjustment <- settle_adjustment(
    dag, question, effect, adjust, formulas[names(formulas) == outcome], data
  )
  natural <- plan_mediators(dag, question, adjustment$variables)
  adjustment[c("mediators", "obstacle")] <- list(natural$mediators, natural$obstacle)
  defaults <- natural$predictors %||%
    stats::setNames(list(c(exposure, adjustment$variables)), outcome)
  mediators <- setdiff(names(defaults), outcome)
  plan <- list(variables = list(exposure = exposure, mediators = mediators, outcome = outcome))
  plan$adjustment <- adjustment

  formulas <- formulas[!names(formulas) %in% unmodelled_mediators(plan)]
  plan$formulas <- model_formulas(Map(regression_formula, names(defaults), defaults), formulas)
  predictors <- defaults
  predictors[names(formulas)] <- lapply(plan$formulas[names(formulas)], formula_predictors, data)
  check_in_dag(dag, unlist(predictors), "`formulas`")
  plan$variables$covariates <- setdiff(unlist(rev(predictors)), c(exposure, mediators))
  plan$adjustment$variables <- setdiff(predictors[[outcome]], exposure)
  is_extended <- !all(plan$adjustment$variables %in% adjustment$variables)
  if (is_extended && adjustment$source %in% c("smallest", "efficient")) {
    plan$adjustment$source <- "natural"
  }
  if (effect == "total" && adjustment$source == "smallest" && length(formulas) == 0) {
    mention_precise_set(dag, question, adjustment$variables)
  }
  # The engine looks for a determined mediator in that mediator's own model.
  left_out <- lengths(Map(setdiff, defaults[mediators], predictors[mediators])) > 0
  plan$doubts <- c(
    null_effect_doubts(dag, exposure, outcome, effect),
    if (length(mediators) > 0) {
      dag_doubts(dag, exposure, mediators, outcome, predictors)
    } else {
      selection_doubts(dag, outcome)
    },
    determined_doubts(dag, defaults[mediators][left_out])
  )
  plan
}

unmodelled_mediators <- function(plan) {
  setdiff(plan$adjustment$mediators, plan$variables$mediators)
}

# `formulas` holds the user's formula for the outcome, if there is one.
settle_adjustment <- function(dag, question, effect, adjust, formulas, data) {
  check <- function(variables, role) {
    check_adjustment(dag, question$exposure, question$outcome, effect, variables, role)
    variables
  }
  source <- adjustment_source(dag, adjust)
  adjust <- if (source == "adjust") unique(unname(adjust))
  variables <- if (source == "adjust") {
    check(adjust, "`adjust`")
  } else {
    efficient <- if (source == "efficient") {
      efficient_adjustment(dag, question$exposure, question$outcome, effect)
    }
    efficient %||% choose_adjustment(dag, question$exposure, question$outcome, effect)
  }
  if (length(formulas) > 0) {
    default <- regression_formula(question$outcome, c(question$exposure, variables))
    formula <- model_formulas(stats::setNames(list(default), question$outcome), formulas)[[1]]
    used <- formula_predictors(formula, data)
    lacking <- setdiff(c(question$exposure, adjust), used)
    if (length(lacking) > 0) {
      stop_formula(c(
        "The formula for {.var {question$outcome}} leaves out {.var {lacking}}.",
        i = "It must hold the exposure, and everything in {.arg adjust}."
      ))
    }
    if (!setequal(used, c(question$exposure, variables))) {
      variables <- check(setdiff(used, question$exposure), "the outcome's formula")
      source <- "formula"
    }
  }
  list(effect = effect, variables = variables, source = source)
}

adjustment_source <- function(dag, adjust) {
  if (is.null(adjust)) {
    return("smallest")
  }
  is_keyword <- identical(unname(adjust), "efficient") && !adjust %in% rownames(dag$arrows)
  if (is_keyword) "efficient" else "adjust"
}

# The columns in a formula's terms and offsets, so not one that `- x` removes.
formula_predictors <- function(formula, data) {
  terms <- checked_terms(formula)
  variables <- as.list(attr(terms, "variables"))[-1]
  kept <- c(which(rowSums(as.matrix(attr(terms, "factors"))) > 0), attr(terms, "offset"))
  # A dot that is still here is a column's name.
  columns <- c(formula_variables(formula, data), ".")
  intersect(columns, as.character(unlist(lapply(variables[kept], free_variables))))
}
