# The formulas of a chain of regressions. They are built from symbols and never from text, so that
# any column name is safe in them.

# `predictors` are column names or expressions.
regression_formula <- function(response, predictors) {
  terms <- lapply(predictors, function(term) if (is.character(term)) as.name(term) else term)
  right <- Reduce(function(sum, term) call("+", sum, term), terms) %||% 1
  rlang::new_formula(as.name(response), right, baseenv())
}

# The user's `formulas` as a list named by response.
as_formula_list <- function(formulas) {
  if (rlang::is_formula(formulas)) {
    formulas <- list(formulas)
  }
  is_two_sided <- function(formula) rlang::is_formula(formula, scoped = TRUE, lhs = TRUE)
  if (!(is.null(formulas) || is.list(formulas)) || !all(vapply(formulas, is_two_sided, NA))) {
    stop_argument("formulas", "a list of two-sided formulas, such as list(y ~ x + m)", formulas)
  }
  responses <- vapply(formulas, formula_response, "", USE.NAMES = FALSE)
  if (anyDuplicated(responses)) {
    stop_formula("There are two formulas for {.var {responses[duplicated(responses)][1]}}.")
  }
  stats::setNames(as.list(formulas), responses)
}

formula_response <- function(formula) {
  if (!is.name(formula[[2]])) {
    stop_formula(c(
      "The left of a formula must be one column, not {.code {deparse1(formula[[2]])}}.",
      i = "Add a column with those values to the data, and name it."
    ))
  }
  as.character(formula[[2]])
}

# The columns that the formulas name. A name that `data` lacks is a constant, such as a spline's
# degrees of freedom, if it is a short vector where the formula was written and is no term itself.
formula_variables <- function(formulas, data = NULL) {
  of_formula <- function(formula) {
    check_no_contrasts(formula)
    is_constant <- function(name) {
      value <- get0(name, environment(formula))
      is.atomic(value) && length(value) > 0 && length(value) != NROW(data)
    }
    others <- if (!is.null(data)) setdiff(all.vars(formula), c(names(data), bare_names(formula)))
    setdiff(all.vars(formula), c(".", Filter(is_constant, others)))
  }
  as.character(unique(unlist(lapply(as_formula_list(formulas), of_formula))))
}

# A column may be called C too, so count its uses as a function.
check_no_contrasts <- function(formula) {
  if (sum(all.names(formula) == "C") > sum(all.vars(formula, unique = FALSE) == "C")) {
    stop_formula(c(
      "{.code {deparse1(formula)}} sets contrasts with {.fn C}, which is not supported.",
      i = coding_advice
    ))
  }
}

bare_names <- function(expression) {
  if (rlang::is_call(expression, c("~", "+", "-", "*", ":", "("))) {
    unlist(lapply(as.list(expression)[-1], bare_names))
  } else if (is.name(expression)) {
    as.character(expression)
  }
}

# `defaults` is named by response, in causal order. A dot in a user's formula is the default model.
model_formulas <- function(defaults, formulas) {
  formulas <- as_formula_list(formulas)
  unknown <- setdiff(names(formulas), names(defaults))
  if (length(unknown) > 0) {
    stop_formula(c(
      "There is a formula for {.var {unknown[1]}}, which is neither a mediator nor the outcome.",
      i = "The models are of {.var {names(defaults)}}."
    ))
  }
  for (response in names(formulas)) {
    formula <- formulas[[response]]
    dot <- list(. = call("(", defaults[[response]][[3]]))
    formula[[3]] <- do.call(substitute, list(formula[[3]], dot))
    check_causal_order(formula, response, names(defaults))
    defaults[[response]] <- formula
  }
  defaults
}

check_causal_order <- function(formula, response, responses) {
  later <- responses[seq(match(response, responses), length(responses))]
  misplaced <- intersect(all.vars(formula[[3]]), later)
  if (length(misplaced) > 0) {
    stop_formula(c(
      "The model of {.var {response}} uses {.var {misplaced}}, which breaks the causal order.",
      i = "A model can use only what comes before its variable:
           {paste(responses, collapse = ' -> ')}."
    ))
  }
}

stop_formula <- function(message, parent = NULL, env = parent.frame()) {
  stop_throughline(message, "throughline_error_formula", parent, env)
}
