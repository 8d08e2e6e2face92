# The formulas of a chain of regressions. They are built from symbols and never from text, so that
# any column name is safe in them.

# `predictors` are column names or expressions.
regression_formula <- function(response, predictors, scope = baseenv()) {
  terms <- lapply(predictors, function(term) if (is.character(term)) as.name(term) else term)
  right <- Reduce(function(sum, term) call("+", sum, term), terms) %||% 1
  rlang::new_formula(as.name(response), right, scope)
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
  stats::setNames(lapply(formulas, with_plain_terms), responses)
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
# degrees of freedom, if it is no term itself and is, where the formula was written, a short vector,
# a list of settings or the user's own function.
formula_variables <- function(formulas, data = NULL) {
  of_formula <- function(formula) {
    is_constant <- function(name) {
      value <- get0(name, environment(formula))
      is_own_function(value) || is.environment(value) || rlang::is_bare_list(value) ||
        is.atomic(value) && length(value) > 0 && length(value) != NROW(data)
    }
    named <- free_variables(formula)
    others <- if (!is.null(data)) setdiff(named, c(names(data), bare_names(formula)))
    setdiff(named, c(".", Filter(is_constant, others)))
  }
  as.character(unique(unlist(lapply(as_formula_list(formulas), of_formula))))
}

# The terms of the `formulas` that hold a confounder which is `named` nowhere else, and the `scope`
# of their functions and constants. They enter the default models as written: a code that is a
# factor in one model would adjust for little as a line in another. An offset is no confounder.
confounder_terms <- function(formulas, named, causes) {
  scope <- new.env(parent = baseenv())
  of_formula <- function(formula) {
    terms <- explain_failure(deparse1(formula), stats::terms(formula, allowDotAsName = TRUE))
    variables <- as.list(attr(terms, "variables"))[-1]
    holds <- function(expression, names) any(free_variables(expression) %in% names)
    found <- lapply(attr(terms, "term.labels"), function(term) {
      parts <- Filter(\(part) holds(part, named), variables[attr(terms, "factors")[, term] > 0])
      whole <- str2lang(term)
      if (!holds(whole, c(causes, "."))) {
        return(if (length(parts) > 0) whole)
      }
      lapply(parts, function(part) {
        if (holds(part, causes)) lapply(intersect(free_variables(part), named), as.name) else part
      })
    })
    for (name in unique(unlist(lapply(unlist(found), all.names)))) {
      value <- get0(name, environment(formula))
      if (!is.null(value)) scope[[name]] <- value
    }
    found
  }
  terms <- if (length(named) > 0) unique(unlist(lapply(unname(formulas), of_formula)))
  list(terms = terms, scope = scope)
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
    environment(formula) <- with_scope_of(environment(formula), environment(defaults[[response]]))
    check_causal_order(formula, response, names(defaults))
    defaults[[response]] <- formula
  }
  # A dot that is left is a column's name. `terms()` must be told so, and then remembers it.
  lapply(defaults, function(formula) {
    if ("." %in% all.vars(formula[[3]])) stats::terms(formula, allowDotAsName = TRUE) else formula
  })
}

# The default's terms may come from a formula that was written elsewhere.
with_scope_of <- function(own, default) {
  lacking <- if (!identical(default, baseenv())) Filter(\(name) !exists(name, own), names(default))
  if (length(lacking) == 0) own else list2env(mget(lacking, default), parent = own)
}

check_causal_order <- function(formula, response, responses) {
  later <- responses[seq(match(response, responses), length(responses))]
  misplaced <- intersect(free_variables(formula[[3]]), later)
  if (length(misplaced) > 0) {
    stop_formula(c(
      "The model of {.var {response}} uses {.var {misplaced}}, which breaks the causal order.",
      i = "A model can use only what comes before its variable:
           {paste(responses, collapse = ' -> ')}."
    ))
  }
}
