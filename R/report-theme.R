# What every plot shares.

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
plot_colours <- c(
  "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"
)

theme_throughline <- function() {
  ggplot2::theme_minimal() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      plot.title.position = "plot",
      plot.caption.position = "plot",
      plot.caption = ggplot2::element_text(hjust = 0, colour = "grey35"),
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      strip.text = ggplot2::element_text(face = "bold"),
      legend.position = "bottom"
    )
}

in_order <- function(text) {
  factor(text, unique(text))
}

wrap_text <- function(text, width = 80) {
  paste(strwrap(text, width), collapse = "\n")
}

# A path has the same colour in every plot. What is no path is dark grey.
path_colours <- function(fit, labels) {
  paths <- path_estimands(fit, "paths")$rows$label[-1]
  colours <- rep_len(plot_colours, length(paths))[match(labels, paths)]
  stats::setNames(replace(colours, is.na(colours), "grey15"), labels)
}
