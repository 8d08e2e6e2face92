# Numbers and tables as text.

percent <- function(prob) {
  sprintf("%g%%", 100 * prob)
}

# Shows `values` to the second digit of a typical one of `spreads`, since later digits are noise.
format_figures <- function(values, spreads) {
  local_decimal_point()
  spreads <- spreads[is.finite(spreads) & spreads > 0]
  decimals <- if (length(spreads) == 0) 2 else 1 - floor(log10(stats::median(spreads)))
  if (decimals > 6 || any(abs(values) > 1e12, na.rm = TRUE)) {
    return(formatC(values, digits = 3, format = "g", width = 1))
  }
  # Adding zero turns a rounded -0 into 0.
  decimals <- max(decimals, 0)
  formatC(round(values, decimals) + 0, digits = decimals, format = "f", big.mark = ",", width = 1)
}

# These take rows of `summarise_columns()`. An SD says little of a heavy-tailed ratio, so the
# intervals set the digits.
format_estimate <- function(summary, column = "estimate") {
  format_figures(summary[[column]], (summary$upper - summary$lower) / 4)
}

format_interval <- function(summary) {
  paste(format_estimate(summary, "lower"), "to", format_estimate(summary, "upper"))
}

format_probability <- function(probability) {
  text <- sprintf("%.2f", probability)
  text[which(probability > 0.99)] <- ">0.99"
  text[which(probability < 0.01)] <- "<0.01"
  text
}

# An effect that the model fixes has no probability to show.
format_direction <- function(summary) {
  replace(format_probability(summary$p_positive), which(summary$lower == summary$upper), "")
}

# Any table of results: figures that belong together get the same digits.
format_columns <- function(table) {
  text <- lapply(table, function(column) {
    if (is.numeric(column)) format_plain(column, digits = 3) else as.character(column)
  })
  if (all(c("estimate", "lower", "upper") %in% names(table))) {
    for (column in intersect(c("estimate", "sd", "lower", "upper"), names(table))) {
      text[[column]] <- format_estimate(table, column)
    }
  }
  formats <- list(
    p_positive = format_probability,
    rhat = function(rhat) sprintf("%.2f", rhat),
    ess = function(ess) sprintf("%.0f", ess)
  )
  for (column in intersect(names(formats), names(table))) {
    text[[column]] <- formats[[column]](table[[column]])
  }
  if (all(c("p_positive", "lower", "upper") %in% names(table))) {
    text$p_positive <- format_direction(table)
  }
  list2DF(text)
}

# The lines of a table of text. The columns that `left` marks are flush left, the others right.
table_lines <- function(text, left) {
  columns <- Map(function(name, column, left) {
    format(c(name, column), justify = if (left) "left" else "right")
  }, names(text), text, left)
  sub(" +$", "", do.call(paste, c(unname(columns), sep = "  ")))
}

format_table <- function(table) {
  paste0("  ", table_lines(format_columns(table), !vapply(table, is.numeric, NA)))
}

write_table <- function(table) {
  writeLines(format_table(table))
}

write_wrapped <- function(text, indent = 0, exdent = indent) {
  width <- min(getOption("width"), 100)
  writeLines(strwrap(text, width, indent = indent, exdent = exdent))
}

write_heading <- function(text) {
  writeLines(c("", cli::style_bold(strwrap(text, min(getOption("width"), 100)))))
}

write_doubts <- function(doubts) {
  if (length(doubts) > 0) {
    write_heading("Reasons for doubt")
    write_wrapped(paste("!", doubts), 2, 4)
  }
}

capitalise <- function(text) {
  paste0(toupper(substr(text, 1, 1)), substring(text, 2))
}

and_list <- function(words) {
  cli::ansi_collapse(words, last = " and ")
}
