# Matches a DAG's variables with the roles and the columns that the user gives.

measured_variables <- function(dag) {
  setdiff(rownames(dag$arrows), c(dag$latent, dag$selected))
}

# `role` says where the names came from, such as "`adjust`".
check_in_dag <- function(dag, variables, role) {
  unknown <- setdiff(variables, rownames(dag$arrows))
  if (length(unknown) > 0) {
    nearest <- nearest_name(unknown[1], measured_variables(dag))
    stop_dag(c(
      "{.var {unknown}} {?is/are} in {role} but not in the DAG.",
      i = if (length(nearest) > 0) "Did you mean {.var {nearest}}?",
      i = "Add {cli::qty(unknown)}{?it/them} to the DAG, with {?its/their} causes and effects."
    ))
  }
  unusable <- setdiff(variables, measured_variables(dag))
  if (length(unusable) > 0) {
    mark <- if (unusable[1] %in% dag$latent) "latent" else "selected"
    stop_dag(c(
      "{.var {unusable[1]}} is in {role}, but the DAG marks it as {mark}.",
      i = "If it was measured and varies in the data, remove {.code [{mark}]} from the DAG."
    ))
  }
}

check_dag_in_data <- function(dag, data) {
  absent <- setdiff(measured_variables(dag), names(data))
  if (length(absent) > 0) {
    nearest <- nearest_name(absent[1], setdiff(names(data), rownames(dag$arrows)))
    example <- paste(encodeString(absent[1], quote = '"'), "[latent]")
    stop_dag(c(
      "{.var {absent}} {?is/are} in the DAG but not in the data.",
      i = if (length(nearest) > 0) "Did you mean {.var {nearest}}?",
      i = "Mark a variable that was not measured by adding {.code {example}} to the DAG."
    ))
  }
}

# The exposure and the outcome: those named, or else those marked in the DAG.
dag_question <- function(dag, exposure, outcome) {
  marked <- if (is.null(exposure) || is.null(outcome)) parse_dag(dag$text)$marked
  question <- list(exposure = exposure %||% marked$exposure, outcome = outcome %||% marked$outcome)
  for (role in names(question)) {
    if (!rlang::is_string(question[[role]])) {
      stop_argument(role, "the name of one variable", question[[role]])
    }
    check_in_dag(dag, question[[role]], paste0("`", role, "`"))
  }
  if (question$exposure == question$outcome) {
    stop_dag("{.var {question$exposure}} cannot be both the exposure and the outcome.")
  }
  path <- directed_path(dag$arrows, question$outcome, question$exposure)
  if (!is.null(path)) {
    stop_dag(c(
      "In the DAG the outcome causes the exposure: {path}.",
      i = "Check the order of {.arg exposure} and {.arg outcome}, and the direction of the arrows."
    ))
  }
  question
}

# What the tools that take either a DAG or a fit work on: the `dag`, and as far as they are known
# the `exposure`, `outcome`, `mediators`, `adjust` and `effect`.
dag_analysis <- function(x, exposure, outcome, question_needed = TRUE) {
  if (inherits(x, "throughline_fit")) {
    if (is.null(exposure) && is.null(outcome)) {
      return(fit_analysis(x))
    }
    dag <- fit_analysis(x)$dag
    exposure <- exposure %||% x$variables$exposure
    outcome <- outcome %||% x$variables$outcome
  } else {
    dag <- read_dag(x)
  }
  is_asked <- question_needed || !is.null(c(exposure, outcome)) ||
    all(lengths(parse_dag(dag$text)$marked[c("exposure", "outcome")]) == 1)
  c(list(dag = dag), if (is_asked) dag_question(dag, exposure, outcome))
}

has_dag <- function(fit) {
  !is.null(any_completed(fit)[["dag"]])
}

fit_analysis <- function(fit) {
  fit <- open_fit(fit)
  single <- any_completed(fit)
  if (!has_dag(fit)) {
    stop_dag("This fit has no DAG. Fit it again with {.arg dag}.")
  }
  if (!is.list(single$dag) || !is.matrix(single$dag$arrows) || !is.list(single$dag$columns)) {
    stop_throughline("This fit's DAG is damaged. Fit it again.", "throughline_error_fit")
  }
  c(
    list(dag = single$dag, doubts = c(character(), fit$doubts), effect = single$adjustment$effect),
    fit$variables[c("exposure", "mediators", "outcome")],
    list(adjust = single$adjustment$variables %||% covariate_names(fit))
  )
}

# A fit keeps the data of all the DAG's variables, for the checks that run later. The columns are
# shared with the user's until those change, except for a data.table's, which change in place.
with_columns <- function(dag, data) {
  check_data_frame(data)
  check_dag_in_data(dag, data)
  columns <- lapply(pick_columns(data, measured_variables(dag)), bare_column)
  dag$columns <- if (inherits(data, "data.table")) rlang::duplicate(columns) else columns
  dag
}
