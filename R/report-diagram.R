# The path diagram. Each path is drawn whole, in a colour of its own, and carries its effect on
# the arrow that no other path uses.

box_half <- c(x = 0.9, y = 0.36)

plot_diagram <- function(fit, scale = "difference", prob = 0.95, population = NULL, ...) {
  check_dots_empty(...)
  table <- mediation_effects(fit, "paths", scale, prob, population = population)
  effects <- as.data.frame(mark_cross_world(table))
  effects$text <- paste0(format_estimate(effects), " (", format_interval(effects), ")")
  whole <- sub("total", "total effect", effects$label[1])
  count <- n_mediators(fit)
  paths <- if (count == 0) effects else effects[-1, ]
  nodes <- diagram_nodes(unlist(fit$variables[c("exposure", "mediators", "outcome")]))
  routes <- diagram_routes(count)
  arrows <- diagram_arrows(routes, nodes)
  arrows$label <- paths$label[arrows$path]
  paths <- cbind(paths, diagram_marks(arrows[arrows$marked, ], count))

  ggplot2::ggplot(paths, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$xend, yend = .data$yend, colour = .data$label), arrows,
      linewidth = 0.7, linejoin = "mitre",
      arrow = ggplot2::arrow(20, ggplot2::unit(2.5, "mm"), type = "closed")
    ) +
    ggplot2::geom_tile(
      data = nodes, width = 2 * box_half[["x"]], height = 2 * box_half[["y"]],
      fill = "grey96", colour = "grey30", linewidth = 0.4
    ) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$name), nodes,
      size = nodes$size, lineheight = 0.85, fontface = "bold"
    ) +
    ggplot2::geom_label(
      ggplot2::aes(
        label = paste(.data$effect, .data$text, sep = if (count > 2) ": " else "\n"),
        colour = .data$label
      ),
      size = 2.9, lineheight = 0.9, show.legend = FALSE
    ) +
    ggplot2::scale_colour_manual(
      NULL, values = path_colours(fit, paths$label), breaks = paths$label,
      guide = if (count == 0) "none" else ggplot2::guide_legend(ncol = 2)
    ) +
    ggplot2::coord_cartesian(ylim = range(nodes$y, 2.5, if (count == 0) -2.5) + c(-0.4, 0.4)) +
    ggplot2::labs(
      title = wrap_text(paste0(fit$contrast$label, ": ", whole, " ", effects$text[1]), 65),
      subtitle = wrap_text(paste0(attr(table, "heading"), ", with ", percent(prob), " intervals")),
      caption = wrap_text(c(
        if (count > 0) "Each figure is the effect along a whole path, not along one arrow.",
        cross_world_caption(table)
      )),
      x = NULL, y = NULL
    ) +
    theme_throughline() +
    ggplot2::theme(panel.grid = ggplot2::element_blank(), axis.text = ggplot2::element_blank())
}

# The exposure, the mediators and the outcome. Three or more mediators stand in a column.
diagram_nodes <- function(names) {
  count <- length(names) - 2
  names <- gsub("([^\n]{18})([^\n])", "\\1\n\\2", vapply(names, wrap_text, "", 14))
  widest <- vapply(strsplit(names, "\n"), function(lines) max(nchar(lines, "width")), 0)
  data.frame(
    name = names, size = pmin(3.8, 36 / widest), row.names = NULL,
    x = c(0, if (count == 2) c(2, 8) else rep(if (count == 1) 5 else 7, count), 10),
    y = c(0, if (count <= 2) rep(4, count) else 1.3 * rev(seq_len(count)), 0)
  )
}

# Each path of the default decomposition as the `nodes` that it visits, and its `marked` arrow.
diagram_routes <- function(count) {
  lapply(default_order(count), function(digit) {
    through <- if (count == 2 && digit == 4) 2:3 else setdiff(digit, 1)
    list(nodes = c(1, through, count + 2), marked = if (count == 2 && digit %in% c(2, 4)) 2 else 1)
  })
}

diagram_arrows <- function(routes, nodes) {
  arrows <- do.call(rbind, Map(function(route, path) {
    steps <- seq_along(route$nodes[-1])
    marked <- steps == route$marked
    data.frame(path, from = route$nodes[steps], to = route$nodes[-1], marked)
  }, routes, seq_along(routes)))
  if (nrow(nodes) > 4) {
    # A path that starts at one mediator goes on through the later ones.
    from <- 2:(nrow(nodes) - 2)
    onward <- data.frame(path = nrow(nodes) + 1 - from, from, to = from + 1, marked = FALSE)
    arrows <- rbind(arrows, onward)
  }
  dx <- nodes$x[arrows$to] - nodes$x[arrows$from]
  dy <- nodes$y[arrows$to] - nodes$y[arrows$from]
  # The share of each arrow that lies under a box, and a little more.
  hidden <- pmin((box_half[["x"]] + 0.06) / abs(dx), (box_half[["y"]] + 0.06) / abs(dy))
  rise <- hidden * dy
  if (nrow(nodes) > 4) {
    # Arrows meet a column of boxes at its sides.
    hidden <- ifelse(dx == 0, hidden, (box_half[["x"]] + 0.06) / abs(dx))
    rise <- ifelse(dx == 0, rise, dy * box_half[["y"]] / max(nodes$y))
  }
  lane <- stats::ave(dx, arrows$from, arrows$to, FUN = function(shared) {
    0.25 * (seq_along(shared) - mean(seq_along(shared)))
  })
  arrows$x <- nodes$x[arrows$from] + hidden * dx + lane
  arrows$y <- nodes$y[arrows$from] + rise
  arrows$xend <- nodes$x[arrows$to] - hidden * dx + lane
  arrows$yend <- nodes$y[arrows$to] - rise
  arrows
}

# Where the effects are written. With two mediators two marked arrows cross, so keep off the middle.
diagram_marks <- function(marked, count) {
  along <- if (count == 2) c(0.5, 0.3, 0.7, 0.5) else c(0.5, rep(0.6, count))
  data.frame(
    x = marked$x + along * (marked$xend - marked$x), y = marked$y + along * (marked$yend - marked$y)
  )
}
