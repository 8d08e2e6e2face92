#' Print or summarise a fit
#'
#' `print()` gives the answer: what was compared, in whom, the mean outcome under each exposure,
#' the effect along each path, and any reason to doubt it. `summary()` adds the other scales, the
#' diagnostics of the chains, and the details of the models.
#'
#' @param x,object A fit of `bayes_med_ordered()`, `hmbart()` or `dag_bayes_logit()`.
#' @inheritParams mediation_effects
#' @return `print()` returns the fit, invisibly. `summary()` returns a list that prints itself: its
#'   `effects` are those of [mediation_effects()], and its `sections` are the other tables.
#' @family reading a fit
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' fit
#' summary(fit, prob = 0.9)
#' @export
print.throughline_fit <- function(x, ..., prob = 0.95, population = NULL) {
  write_overview(fit_overview(open_fit(x), prob, population))
  write_doubts(x$doubts)
  invisible(x)
}

#' @rdname print.throughline_fit
#' @export
summary.throughline_fit <- function(object, prob = 0.95, ..., population = NULL) {
  check_dots_empty(...)
  object <- open_fit(object)
  population <- resolve_population(object, population)
  overview <- fit_overview(object, prob, population)
  sections <- summary_sections(averaged_over(object, population), prob)
  structure(
    c(overview, list(sections = sections, doubts = object$doubts)),
    class = "throughline_summary"
  )
}

#' @export
print.throughline_summary <- function(x, ...) {
  write_overview(x)
  for (index in seq_along(x$sections)) {
    section <- x$sections[[index]]
    write_heading(names(x$sections)[index])
    if (is.data.frame(section)) write_table(section) else write_wrapped(section, 2, 4)
  }
  write_doubts(x$doubts)
  invisible(x)
}

fit_overview <- function(fit, prob, population) {
  population <- resolve_population(fit, population)
  effects <- mediation_effects(fit, prob = prob, population = population)
  means <- stored_means(fit, population)[, total_worlds(colnames(fit$means)), drop = FALSE]
  list(
    model = describe_model(fit),
    question = c(
      Exposure = fit$contrast$label,
      Outcome = outcome_words(fit),
      Mediators = if (n_mediators(fit) > 0) paste(fit$variables$mediators, collapse = ", then "),
      Rows = rows_words(fit$sample)
    ),
    means = cbind(exposure = arm_words(fit), summarise_for_fit(fit, means, prob)),
    answer = answer_words(fit, effects),
    effects = effects
  )
}

write_overview <- function(overview) {
  writeLines(cli::style_bold(overview$model[1]))
  write_wrapped(overview$model[-1], 2, 4)
  writeLines(c("", paste(format(paste0(names(overview$question), ":")), overview$question), ""))
  write_wrapped(overview$answer)

  interval <- paste(percent(attr(overview$effects, "prob")), "interval")
  means <- overview$means
  write_heading(capitalise(overview$question[["Outcome"]]))
  text <- list(means$exposure, format_estimate(means), format_interval(means))
  names(text) <- c("", "Estimate", interval)
  writeLines(paste0("  ", table_lines(text, c(TRUE, FALSE, FALSE))))

  write_heading(attr(overview$effects, "heading"))
  text <- effects_table(overview$effects)
  writeLines(paste0("  ", table_lines(text, names(text) %in% c("Effect", "Path"))))
  write_cross_world_note(overview$effects)
}

rows_words <- function(sample) {
  used <- length(sample$rows)
  missing <- sample$missing[sample$missing > 0]
  paste0(
    big_number(used), " used, ",
    if (sample$n_given == used) "none" else big_number(sample$n_given - used), " dropped",
    if (length(missing) > 0) {
      paste0(" (missing: ", paste(names(missing), big_number(missing), collapse = ", "), ")")
    }
  )
}

arm_words <- function(fit) {
  contrast <- fit$contrast
  exposure <- fit$variables$exposure
  if (contrast$kind == "shift") {
    change <- paste("raised by", format_step(contrast$shift, fit$sample$units[[exposure]]))
    return(paste("with", exposure, c("as observed", change)))
  }
  values <- c(contrast$reference, contrast$exposed)
  text <- if (is.character(values)) {
    values
  } else if (contrast$kind == "levels" && !is.null(fit$sample$pairs[[exposure]])) {
    fit$sample$levels[[exposure]][match(values, fit$sample$pairs[[exposure]])]
  } else {
    format_in_units(values, fit$sample$units[[exposure]])
  }
  paste("if everyone had", exposure, "=", text)
}

# The first effect in a sentence.
answer_words <- function(fit, effects) {
  figures <- unlist(as.data.frame(effects)[1, c("estimate", "lower", "upper")])
  if (!all(is.finite(figures))) {
    return("The effect could not be estimated.")
  }
  in_points <- outcome_scale(fit) == "risk"
  figures <- figures * if (in_points) 100 else 1
  size <- format_figures(abs(figures), diff(figures[-1]) / 4)
  direction <- ifelse(figures < 0, "lower", "higher")
  arms <- arm_words(fit)
  paste0(
    if (isTRUE(fit$sampler$prior_only)) "Under the prior alone, the " else "The ",
    outcome_words(fit), " would be ", size[1], if (in_points) " percentage points", " ",
    direction[1], " ", arms[2], " than ", arms[1],
    if (effects$effect[1] == "CDE") ", with the mediators held fixed",
    " (", percent(attr(effects, "prob")), " credible interval: ",
    paste(size[-1], direction[-1], collapse = " to "), ")."
  )
}

#' @export
summary_sections.throughline_fit <- function(fit, prob) {
  table <- function(type, scale, columns) {
    as.data.frame(mark_cross_world(mediation_effects(fit, type, scale, prob)))[columns]
  }
  figures <- c("effect", "label", "estimate", "lower", "upper")
  sections <- list()
  if (outcome_scale(fit) == "risk" && isTRUE(all(fit$means > 0 & fit$means < 1))) {
    sections[["Risk ratios"]] <- table("paths", "ratio", figures)
    sections[["Odds ratios"]] <- table("paths", "odds_ratio", figures)
  }
  if (n_mediators(fit) %in% 1:2) {
    heading <- sprintf("Each path's average over the %d decompositions", c(2, 24)[n_mediators(fit)])
    sections[[heading]] <- table("average", "difference", figures)
  }
  if (n_mediators(fit) > 0) {
    sections[["Proportion of the total effect"]] <- tryCatch(
      table("paths", "proportion", figures)[-1, ],
      throughline_proportion = function(warning) cli::ansi_strip(conditionMessage(warning))
    )
  }
  sections[[paste0("Chains (", chains_words(fit), ")")]] <-
    table("paths", "difference", c("effect", "rhat", "ess"))
  c(sections, dag_sections(fit, prob))
}

chains_words <- function(fit) {
  sampler <- any_completed(fit)$sampler
  paste0(
    sampler$chains, " of ", big_number(sampler$draws), " draws after ", big_number(sampler$warmup),
    " of warm-up", if (n_completed(fit) > 1) ", in each imputation"
  )
}
