# Under the usual 5%, so that a sound analysis stays under that with the fit's own checks added.
independence_level <- 0.03

#' Check a causal diagram against the data
#'
#' Says in plain words what speaks against a DAG, or against an analysis that rests on it. It tests
#' the conditional independences that the DAG implies, which is too slow to do with every fit, and
#' adds what the fit's own checks of the DAG found. `summary()` of a fit shows the same tests.
#'
#' Each missing arrow says that two variables are independent given some others. Both are regressed
#' on those others, with splines and products where the rows allow, and the residuals are tested for
#' correlation. Unordered factors are tested by their indicators and ordered ones for a trend. An
#' independence fails if its p value, corrected by Holm's method, is under 0.03, so that a true DAG
#' is doubted in fewer than 5% of data sets. The tests use at most 5,000 rows, evenly spread. A DAG
#' that implies more than 200 independences is tested by one for each missing arrow.
#'
#' Passing does not make a DAG true: the data cannot show an unmeasured confounder of two variables
#' that an arrow joins, nor the direction of many arrows.
#'
#' @inheritParams adjustment_sets
#' @param data A data frame. For a fit, by default the data that it was given. Of [imputed_data],
#'   the first imputation is tested.
#' @return A list that prints itself. `doubts` holds the findings as text, and is empty if there are
#'   none. `independences` is a data frame with a row for each test: the variables `x` and `y`,
#'   those `given`, the size of their partial `correlation`, the `p_value`, `p_holm`, and whether it
#'   `fails`. `notes` says what could not be tested.
#' @family causal diagrams
#' @examples
#' dag <- "dag {
#'   age -> weight; height -> { weight bmi }; weight -> bmi
#'   { age bmi } -> fracture
#' }"
#' check_dag(dag, glow_simulated, "weight", "fracture")
#' @export
check_dag <- function(dag, data = NULL, exposure = NULL, outcome = NULL) {
  analysis <- dag_analysis(dag, exposure, outcome, question_needed = FALSE)
  # As for a fit. Stacked imputations would pass for that many times the people.
  if (is_imputed(data)) {
    data <- suppressMessages(completed_data(data))[[1]]
  }
  if (!is.null(data) || is.null(analysis$dag$columns)) {
    analysis$dag <- with_columns(analysis$dag, data)
  }
  check <- check_independences(analysis$dag)
  of_design <- if (!is.null(analysis$doubts)) {
    analysis$doubts[grepl("^dag_|^determined", names(analysis$doubts))]
  } else if (!is.null(analysis$exposure)) {
    design_doubts(analysis)
  }
  check$doubts <- c(of_design, check$doubts)
  check$notes <- c(direct_effect_notes(analysis, check$doubts), check$notes)
  structure(check, class = "throughline_dag_check")
}

# What can be said of a question before any model is chosen.
design_doubts <- function(analysis) {
  dag <- analysis$dag
  found <- common_adjustment(effect_separations(dag, analysis$exposure, analysis$outcome, "total"))
  c(
    if (!is.null(found$obstacle)) {
      doubt("dag_not_identified", "{no_set_for('total')} {found$obstacle}")
    },
    null_effect_doubts(dag, analysis$exposure, analysis$outcome, "total"),
    selection_doubts(dag, analysis$outcome)
  )
}

# Neither is a reason to doubt a total effect, but both bear on splitting it.
direct_effect_notes <- function(analysis, doubts) {
  if (is.null(analysis$exposure)) {
    return(NULL)
  }
  dag <- analysis$dag
  adjust <- still_needed(effect_separation(dag, analysis$exposure, analysis$outcome, "direct"))
  natural <- plan_mediators(dag, analysis, adjust)
  notes <- c(
    null_effect_doubts(dag, analysis$exposure, analysis$outcome, "direct"),
    determined_doubts(dag, utils::head(natural$predictors, -1))
  )
  unname(notes[!names(notes) %in% names(doubts)])
}

check_independences <- function(dag) {
  tested <- test_independences(dag)
  tests <- tested$tests
  tests$fails <- !is.na(tests$p_holm) & tests$p_holm < independence_level
  failed <- tests[tests$fails, ]
  pairs <- unique(sprintf("`%s` and `%s`", failed$x, failed$y))
  pairs <- paste(c(utils::head(pairs, 8), if (length(pairs) > 8) "and others"), collapse = "; ")
  n_skipped <- sum(is.na(tests$p_value))
  list(
    doubts = if (nrow(failed) > 0) {
      doubt("dag_independences", c(
        "The data contradict",
        if (nrow(tests) == 1) "the one independence" else "{nrow(failed)} of the {nrow(tests)}",
        if (nrow(tests) > 1) "independences", "that the DAG implies, after Holm's correction.",
        "It may lack an arrow, or a common cause, between {pairs}."
      ))
    },
    independences = tests,
    notes = c(
      if (length(tested$untested) > 0) paste("Left out of the tests:", tested$untested),
      if (n_skipped > 0) {
        plain_text("{n_skipped} independence{?s} had too few rows or too little variation to test.")
      },
      if (tested$rows < max(vapply(dag$columns, NROW, 0))) {
        paste("The tests used", big_number(tested$rows), "of the rows, evenly spread.")
      }
    )
  )
}

#' @export
print.throughline_dag_check <- function(x, ...) {
  writeLines(cli::style_bold("The DAG against the data"))
  write_wrapped(c(independence_verdict(x), x$notes), 2, 4)
  if (any(x$independences$fails)) {
    write_heading("Independences that fail")
    write_table(failed_independences(x))
  }
  write_doubts(x$doubts)
  invisible(x)
}

independence_verdict <- function(check) {
  n_tested <- sum(!is.na(check$independences$p_value))
  n_failed <- sum(check$independences$fails)
  if (n_tested == 0) {
    "The DAG implies no independence that these data can test."
  } else {
    failures <- if (n_failed == 0) "none fails" else plain_text("{n_failed} fail{?s/}")
    plain_text(c(
      "{n_tested} implied independence{?s} {?was/were} tested, and {failures} after Holm's ",
      "correction."
    ))
  }
}

failed_independences <- function(check) {
  local_decimal_point()
  failed <- utils::head(check$independences[check$independences$fails, ], 20)
  data.frame(
    variables = paste(failed$x, "and", failed$y),
    given = ifelse(failed$given == "", "nothing", cli::ansi_strtrim(failed$given, 42)),
    correlation = round(failed$correlation, 2),
    p_holm = format.pval(failed$p_holm, digits = 1, eps = 0.001)
  )
}

independence_sections <- function(fit) {
  check <- check_independences(fit_analysis(fit)$dag)
  if (n_completed(fit) > 1) {
    check$notes <- c(check$notes, "The tests used the first imputation.")
  }
  verdict <- unname(c(check$doubts %||% independence_verdict(check), check$notes))
  failed <- if (any(check$independences$fails)) failed_independences(check)
  Filter(length, list("The DAG against the data" = verdict, "Independences that fail" = failed))
}
