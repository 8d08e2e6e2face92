# The printouts and plots of `sensitivity()`.

write_sensitivity_heading <- function(x, title) {
  write_heading(title)
  write_wrapped(paste0(
    "Effects are ", attr(x, "units"), ", with ", percent(attr(x, "prob")), " intervals."
  ))
}

# A row for each setting and a column for each effect or term, in as many blocks as that needs.
write_by_setting <- function(table, setting, name = "effect") {
  cells <- character(nrow(table))
  for (rows in split(seq_len(nrow(table)), table[[name]])) {
    cells[rows] <- paste0(format_estimate(table[rows, ]), " (", format_interval(table[rows, ]), ")")
  }
  settings <- in_order(format_plain(table[[setting]]))
  cells <- tapply(cells, list(settings, in_order(table[[name]])), `[`, 1)
  widest <- max(nchar(c(cells, colnames(cells)))) + 2
  width <- max(1, (min(getOption("width"), 100) - 8) %/% widest)
  for (columns in split(colnames(cells), (seq_len(ncol(cells)) - 1) %/% width)) {
    text <- c(stats::setNames(list(rownames(cells)), setting), as.data.frame(cells)[columns])
    writeLines(c("", paste0("  ", table_lines(text, FALSE))))
  }
}

format_rho <- function(rho) {
  sprintf("%.2f", round(rho, 2) + 0)
}

#' @export
print.throughline_sensitivity_confounding <- function(x, ...) {
  for (mediator in unique(x$table$mediator)) {
    own <- lapply(unclass(x), function(table) table[table$mediator == mediator, ])
    write_sensitivity_heading(x, paste("Unmeasured confounding of", mediator, "and the outcome"))
    write_wrapped("rho is the correlation of their errors, which the fit takes to be 0.")
    rho <- unique(own$table$rho)
    shown <- own$table$rho %in% evenly_spread(rho, 7) & own$table$effect %in% own$tipping$effect
    if (!any(shown)) {
      write_wrapped("No effect can change with it in this model.")
      next
    }
    write_by_setting(own$table[shown, ], "rho")
    writeLines("")
    write_wrapped(tipping_words(own$tipping, null_effect(x)), 2, 4)
    write_wrapped(yardstick_words(own$yardstick), 2, 4)
  }
  invisible(x)
}

null_effect <- function(x) {
  as.numeric(is_multiplicative(attr(x, "scale")))
}

tipping_words <- function(tipping, null) {
  vanishes <- ifelse(
    is.na(tipping$rho), "does not vanish at any rho",
    paste0(
      "vanishes at rho = ", format_rho(tipping$rho), " (", format_rho(tipping$lower), " to ",
      format_rho(tipping$upper), ")"
    )
  )
  unclear <- ifelse(
    tipping$unclear == 0, "even without confounding",
    paste("from rho =", format_rho(tipping$unclear))
  )
  unclear <- paste0(" Its interval includes ", null, " ", unclear, ".")
  paste0(tipping$effect, " ", vanishes, ".", ifelse(is.na(tipping$unclear), "", unclear))
}

yardstick_words <- function(yardstick) {
  strongest <- utils::head(yardstick, 3)
  if (nrow(strongest) > 0) {
    paste0(
      "For comparison, leaving out a measured covariate would give rho = ",
      paste0(format_rho(strongest$rho), " (", strongest$covariate, ")", collapse = ", "),
      if (nrow(yardstick) > 3) ", or less", "."
    )
  }
}

#' @export
print.throughline_sensitivity_e_value <- function(x, ...) {
  write_heading("E-values")
  write_wrapped(paste0("Effects are ", x$basis, "."))
  table <- x$table
  text <- list(
    table$effect, table$label, format_estimate(table), format_interval(table),
    sprintf("%.2f", table$e_value), sprintf("%.2f", table$e_value_limit)
  )
  interval <- paste(percent(attr(x, "prob")), "interval")
  names(text) <- c("Effect", "Path", "Ratio", interval, "E-value", "of limit")
  writeLines(c("", paste0("  ", table_lines(text, seq_along(text) <= 2)), ""))
  write_wrapped(paste(
    "To explain an effect away, or to move its interval to 1, an unmeasured confounder needs risk",
    "ratios as large as the E-value with the outcome and with the exposure. For a direct or",
    "indirect effect it is a confounder of mediator and outcome, and the second ratio is among",
    "people with the same value of the mediator."
  ), 2)
  invisible(x)
}

#' @export
print.throughline_sensitivity_cross_world <- function(x, ...) {
  write_sensitivity_heading(x, "Cross-world correlation (rho) of the first mediator")
  table <- x$table[x$table$depends & x$table$rho %in% evenly_spread(unique(x$table$rho), 6), ]
  if (nrow(table) > 0) {
    write_by_setting(table, "rho")
    writeLines("")
  }
  others <- if (nrow(table) > 0) "No other effect depends on it." else "No effect depends on it."
  write_wrapped(others, 2)
  invisible(x)
}

#' @export
print.throughline_sensitivity_prior <- function(x, ...) {
  write_sensitivity_heading(x, "Narrower and wider priors")
  write_wrapped("width multiplies the priors' SDs; the fit has 1.")
  write_by_setting(x$table, "width")
  worst <- x$table[which.max(abs(x$table$move)), ]
  writeLines("")
  write_wrapped(sprintf(
    "%s moves most: by %.2f of its posterior SD, at width %s.", worst$effect, abs(worst$move),
    format_plain(worst$width)
  ), 2)
  if (!is.null(x$coefficients)) {
    write_heading("Coefficients in the outcome's model, in the units of their priors")
    write_by_setting(x$coefficients, "width", "term")
  }
  invisible(x)
}

# Each effect against the setting that was varied, which is the column `x` of `data`.
plot_curves <- function(result, data, x) {
  data$panel <- in_order(paste0(data$effect, "\n", vapply(data$label, wrap_text, "", 30)))
  band <- ggplot2::aes(ymin = .data$lower, ymax = .data$upper)
  colour <- plot_colours[[1]]
  ggplot2::ggplot(data, ggplot2::aes(.data[[x]], .data$estimate)) +
    ggplot2::geom_hline(yintercept = null_effect(result), colour = "grey45") +
    (if (length(unique(data[[x]])) > 5) {
      list(
        ggplot2::geom_ribbon(band, fill = colour, alpha = 0.2),
        ggplot2::geom_line(colour = colour, linewidth = 0.9)
      )
    } else {
      ggplot2::geom_pointrange(band, colour = colour)
    }) +
    (if (null_effect(result) == 1) ggplot2::scale_y_log10()) +
    ggplot2::facet_wrap(~panel, scales = "free_y") +
    ggplot2::labs(
      y = paste("Estimate and", percent(attr(result, "prob")), "credible interval"),
      subtitle = wrap_text(capitalise(attr(result, "units")))
    ) +
    theme_throughline()
}

#' @export
plot.throughline_sensitivity_confounding <- function(x, ...) {
  check_dots_empty(...)
  tipping <- x$tipping
  key <- function(table) paste(table$mediator, table$effect)
  data <- x$table[key(x$table) %in% key(tipping) | nrow(tipping) == 0, ]
  if (length(unique(data$mediator)) > 1) {
    data$label <- paste0("with ", data$mediator, " confounded")
  }
  plot <- plot_curves(x, data, "rho")
  tipping$panel <- plot$data$panel[match(key(tipping), key(data))]
  tipping$estimate <- rep(null_effect(x), nrow(tipping))
  strongest <- x$yardstick[!duplicated(x$yardstick$mediator), ]
  strongest <- merge(strongest, tipping[c("mediator", "panel")])
  plot +
    lapply(c(-1, 1), function(side) {
      ggplot2::geom_vline(
        ggplot2::aes(xintercept = side * .data$rho), strongest,
        linetype = "dashed", colour = "grey35"
      )
    }) +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper), tipping[!is.na(tipping$rho), ],
      colour = plot_colours[[2]], size = 0.3, linewidth = 0.8
    ) +
    ggplot2::labs(
      title = "Unmeasured confounding of mediator and outcome", x = "Correlation of their errors",
      caption = paste0("Orange: the tipping point and its interval.", if (nrow(strongest) > 0) {
        paste0(" Dashed: as strong as ", paste(unique(strongest$covariate), collapse = " or "), ".")
      })
    )
}

#' @export
plot.throughline_sensitivity_cross_world <- function(x, ...) {
  check_dots_empty(...)
  plot_curves(x, x$table[x$table$depends | !any(x$table$depends), ], "rho") +
    ggplot2::labs(
      title = "Cross-world correlation",
      x = "Correlation of the first mediator's values with and without the exposure"
    )
}

#' @export
plot.throughline_sensitivity_prior <- function(x, ...) {
  check_dots_empty(...)
  plot_curves(x, x$table, "width") +
    ggplot2::scale_x_log10(breaks = unique(x$table$width)) +
    ggplot2::labs(title = "Narrower and wider priors", x = "The priors' SDs, over the fit's own")
}

#' @export
plot.throughline_sensitivity_e_value <- function(x, ...) {
  check_dots_empty(...)
  rows <- ggplot2::aes(.data$e_value, in_order(paste(.data$label, " ", .data$effect)))
  ggplot2::ggplot(x$table, rows) +
    ggplot2::geom_vline(xintercept = 1, colour = "grey45") +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$e_value_limit, xmax = .data$e_value),
      colour = plot_colours[[1]], linewidth = 0.8
    ) +
    ggplot2::scale_y_discrete(NULL, limits = rev) +
    ggplot2::labs(
      title = "E-values", subtitle = wrap_text(capitalise(x$basis)),
      x = "E-value of the estimate (point) and of the limit nearest to 1 (line)"
    ) +
    theme_throughline()
}
