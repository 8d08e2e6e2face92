# What a DAG-guided fit says of its adjustment set.

#' @export
describe_model.throughline_dag <- function(fit) {
  c(
    paste0("DAG-guided Bayesian logistic regression: ", fit$adjustment$effect, " effect"),
    NextMethod()[-1], adjustment_words(fit)
  )
}

#' @export
describe_methods.throughline_dag <- function(fit) {
  is_chosen <- fit$adjustment$source %in% c("adjust", "formula")
  how <- if (is_chosen) "checked against" else "derived from"
  c(
    paste("The variables to adjust for were", how, "a causal diagram."), adjustment_words(fit),
    NextMethod()
  )
}

adjustment_words <- function(fit) {
  adjustment <- fit$adjustment
  identifies <- paste("identifies the", adjustment$effect, "effect in the DAG")
  reason <- switch(adjustment$source,
    smallest = paste("the smallest set that", identifies),
    efficient = paste("a set chosen for its precision, which", identifies),
    natural = "a set that identifies the natural effects in the DAG",
    adjust = ,
    formula = paste("a set chosen by the analyst, which", identifies),
    stop_unknown(adjustment$source)
  )
  for_mediators <- setdiff(fit$variables$covariates, adjustment$variables)
  c(
    if (length(adjustment$variables) == 0) {
      "No adjustment is needed: the DAG leaves no non-causal path open."
    } else {
      paste0("The outcome's model adjusts for ", and_list(adjustment$variables), ", ", reason, ".")
    },
    if (length(for_mediators) > 0) {
      paste0(
        "For ", and_list(fit$variables$mediators), ", ", and_list(for_mediators),
        if (length(for_mediators) > 1) " are" else " is", " adjusted for as well."
      )
    },
    if (length(fit$dag$selected) > 0 && is.null(selection_doubts(fit$dag, fit$variables$outcome))) {
      paste0(
        "The sample was selected on ", and_list(fit$dag$selected), ", so the effects are those ",
        "among people who are selected."
      )
    },
    if (!is.null(adjustment$obstacle)) controlled_words(adjustment),
    if (adjustment$effect == "direct" && length(adjustment$mediators) == 0) {
      "The DAG has no mediator, so the direct effect is the total effect."
    }
  )
}

controlled_words <- function(adjustment) {
  paste0(
    "This is the controlled direct effect, with ", and_list(adjustment$mediators), " held as ",
    "observed, because natural effects cannot be estimated. ", adjustment$obstacle
  )
}

# What `summary()` shows of any fit that has a DAG.
dag_sections <- function(fit, prob) {
  if (!has_dag(fit)) {
    return(NULL)
  }
  c(
    if (fitted_by(fit, "throughline_dag")) {
      c(odds_ratio_sections(odds_ratios(fit, prob)), adjustment_section(fit))
    },
    independence_sections(fit)
  )
}

adjustment_section <- function(fit) {
  sets <- list_adjustment_sets(fit_analysis(fit))
  lines <- paste0(
    capitalise(sets$effect), " effect: ", vapply(sets$variables, format_set, ""),
    ifelse(sets$used, " (used)", "")
  )
  shown <- stats::ave(seq_along(lines), sets$effect, FUN = seq_along) <= 5 | sets$used
  list("Minimal adjustment sets, smallest first" = c(
    lines[shown], if (!all(shown)) "adjustment_sets() lists more.", attr(sets, "notes")
  ))
}
