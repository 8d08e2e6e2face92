# The table that `mediation_effects()` returns, on the console and on the page.

#' @export
print.throughline_effects <- function(x, ...) {
  if (!is_whole_effects(x) || ...length() > 0) {
    return(NextMethod())
  }
  write_wrapped(paste0(attr(x, "heading"), ", with ", percent(attr(x, "prob")), " intervals"))
  table <- as.data.frame(mark_cross_world(x))
  group <- table[["group"]]
  table$group <- NULL
  spare <- intersect(c("ess", "rhat", "sd"), names(table))
  hidden <- NULL
  while (nchar(format_table(table)[1], "width") > getOption("width") && length(spare) > 0) {
    table[[spare[1]]] <- NULL
    hidden <- c(spare[1], hidden)
    spare <- spare[-1]
  }
  lines <- format_table(table)
  starts <- which(group != c("", group[-length(group)]))
  lines[starts + 1] <- paste0(group[starts], "\n", lines[starts + 1])
  writeLines(c(lines, if (length(hidden) > 0) paste("  Not shown:", toString(hidden))))
  write_cross_world_note(x)
  write_doubts(attr(x, "doubts"))
  invisible(x)
}

#' @export
as.data.frame.throughline_effects <- function(x, ...) {
  attributes(x) <- list(names = names(x), row.names = .row_names_info(x, 0L), class = "data.frame")
  as.data.frame(x, ...)
}

# Tables on different scales must not print under the first one's heading.
#' @export
rbind.throughline_effects <- function(...) {
  plain <- function(part) if (is.data.frame(part)) as.data.frame(part) else part
  do.call(rbind, lapply(list(...), plain))
}

mark_cross_world <- function(effects) {
  if (any(effects[["cross_world"]]) && !is.null(effects[["effect"]])) {
    effects$effect <- paste0(effects$effect, ifelse(effects$cross_world, "*", ""))
  }
  effects$cross_world <- NULL
  effects
}

cross_world_caption <- function(effects) {
  if (any(effects[["cross_world"]])) "* Can depend on the cross-world correlation."
}

write_cross_world_note <- function(effects) {
  if (any(effects[["cross_world"]])) {
    write_wrapped(paste(
      "* Can depend on how the first mediator's values with and without the exposure are",
      "correlated within a person. No data can show that, so it comes from the prior."
    ), 2, 4)
  }
}

#' A table of effects for a paper
#'
#' Rounds the effects to the digits that their uncertainty supports, and joins the limits of each
#' interval. Pass the result to `knitr::kable()` or any other maker of tables. In R Markdown and
#' Quarto, the result of [mediation_effects()] prints as this table by itself, with a caption.
#'
#' @param x A fit, or a result of [mediation_effects()].
#' @param ... With a fit, other arguments of [mediation_effects()].
#' @return A data frame of text.
#' @family reporting
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' effects_table(fit, scale = "odds_ratio")
#' @export
effects_table <- function(x, ...) {
  if (is_whole_effects(x)) {
    check_dots_empty(...)
  } else {
    x <- mediation_effects(x, ...)
  }
  effects <- mark_cross_world(x)
  text <- list(
    effects[["group"]], as.character(effects[["decomposition"]]), effects$effect, effects$label,
    format_estimate(effects), format_interval(effects),
    if (!is.null(attr(x, "no_effect"))) format_direction(effects)
  )
  names(text) <- c(
    "Group", "Decomposition", "Effect", "Path", "Estimate",
    paste(percent(attr(x, "prob")), "interval"), paste0("P(> ", attr(x, "no_effect"), ")")
  )
  list2DF(text[lengths(text) > 0])
}

# Taking columns of the effects leaves their class, on what is then an ordinary table.
is_whole_effects <- function(x) {
  inherits(x, "throughline_effects") && !is.null(attr(x, "heading")) && nrow(x) > 0 &&
    all(c("effect", "label", "estimate", "lower", "upper", "p_positive") %in% names(x))
}

#' @exportS3Method knitr::knit_print
knit_print.throughline_effects <- function(x, ...) {
  if (!is_whole_effects(x)) {
    return(NextMethod())
  }
  table <- effects_table(x)
  table[] <- lapply(table, escape_markdown)
  is_figure <- seq_along(table) >= match("Estimate", names(table))
  lines <- knitr::kable(
    table, "pipe",
    align = ifelse(is_figure, "r", "l"), caption = escape_markdown(attr(x, "heading"))
  )
  notes <- escape_markdown(c(cross_world_caption(x), attr(x, "doubts")))
  knitr::asis_output(paste(c("", lines, paste0("\n", notes), ""), collapse = "\n"))
}

# `kable()` escapes the bar itself.
escape_markdown <- function(text) {
  gsub("([][\\\\`*_{}<$^~@&#])", "\\\\\\1", text)
}
