role_fills <- c(
  Exposure = "#9ecae9", Outcome = "#f4a582", Mediator = "#fde391", Adjusted = "#b8e0b0",
  Other = "#ececec", Unmeasured = "white", Selected = "#d9c7e8"
)

#' Draw a causal diagram
#'
#' Draws the DAG with its exposure, outcome, mediators and adjusted variables marked, and the arrows
#' that carry the effect in bold. A DAG from dagitty's web editor keeps its positions and bends. In
#' any other, causes stand left of their effects. A two-headed arrow is drawn as an unmeasured
#' common cause, labelled U.
#'
#' @inheritParams adjustment_sets
#' @param adjust The variables to mark as adjusted. For a fit, those that it adjusted for.
#' @return A ggplot. Its `data` has each variable's position and role.
#' @family causal diagrams
#' @export
#' @examples
#' dag <- "dag {
#'   age -> { weight smoke }; height -> { weight bmi }; weight -> bmi
#'   { weight bmi smoke } -> fracture
#' }"
#' plot_dag(dag, "weight", "fracture", adjust = c("height", "smoke"))
plot_dag <- function(dag, exposure = NULL, outcome = NULL, adjust = NULL) {
  analysis <- dag_analysis(dag, exposure, outcome, question_needed = FALSE)
  check_column_names(adjust, "adjusted variables")
  check_in_dag(analysis$dag, adjust, "`adjust`")
  analysis$adjust <- adjust %||% analysis$adjust
  arrows <- analysis$dag$arrows
  layout <- dag_layout(analysis$dag)
  mediators <- on_causal_paths(arrows, analysis$exposure, analysis$outcome)
  boxes <- layout$boxes
  boxes$role <- variable_roles(analysis, mediators)
  boxes$label <- ifelse(boxes$name %in% analysis$dag$implicit, "U", boxes$name)
  if (label_size(wrap_name(boxes$label), layout) > label_size(boxes$label, layout)) {
    boxes$label <- wrap_name(boxes$label)
  }
  boxes$border <- ifelse(boxes$name %in% analysis$dag$latent, "dashed", "solid")
  boxes$weight <- ifelse(boxes$name %in% analysis$adjust, 0.7, 0.2)
  causal <- boxes$name %in% c(analysis$exposure, mediators, analysis$outcome)
  carries <- (outer(causal, causal, "&") | !any(causal))[arrows][layout$curves$arrow]

  ggplot2::ggplot(boxes, ggplot2::aes(.data$x, .data$y)) +
    arrow_layer(layout$curves[!carries, ], "grey60", 0.4) +
    arrow_layer(layout$curves[carries, ], "grey15", if (any(causal)) 0.7 else 0.4) +
    ggplot2::geom_tile(
      ggplot2::aes(fill = .data$role, linetype = I(.data$border), linewidth = I(.data$weight)),
      width = layout$width, height = layout$height, colour = "grey20"
    ) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$label),
      size = label_size(boxes$label, layout), lineheight = 0.85
    ) +
    ggplot2::scale_fill_manual(
      NULL, values = role_fills, guide = if (any(causal)) "legend" else "none"
    ) +
    ggplot2::expand_limits(y = mean(boxes$y) + c(-3, 3) * layout$height) +
    ggplot2::labs(
      caption = if (length(analysis$adjust) > 0) "A heavy border marks an adjusted variable."
    ) +
    ggplot2::theme_void() +
    ggplot2::theme(legend.position = "bottom", plot.margin = ggplot2::margin(6, 6, 6, 6))
}

# Of a variable's roles, the last in this list shows.
variable_roles <- function(analysis, mediators) {
  variables <- rownames(analysis$dag$arrows)
  holders <- list(
    Other = variables, Adjusted = analysis$adjust, Mediator = c(mediators, analysis$mediators),
    Unmeasured = analysis$dag$latent, Selected = analysis$dag$selected,
    Exposure = analysis$exposure, Outcome = analysis$outcome
  )
  roles <- factor(rep(NA, length(variables)), names(role_fills))
  for (role in names(holders)) {
    roles[variables %in% holders[[role]]] <- role
  }
  roles
}

arrow_layer <- function(curves, colour, width) {
  ggplot2::geom_path(
    ggplot2::aes(group = .data$arrow), curves,
    colour = colour, linewidth = width,
    arrow = ggplot2::arrow(20, ggplot2::unit(1.8, "mm"), type = "closed")
  )
}

# A long name breaks at the space or punctuation nearest its middle.
wrap_name <- function(names) {
  vapply(names, USE.NAMES = FALSE, FUN.VALUE = "", function(name) {
    breaks <- gregexpr("[ _.-].", name)[[1]]
    if (nchar(name) <= 8 || breaks[1] < 0) {
      return(name)
    }
    at <- breaks[which.min(abs(breaks - nchar(name) / 2))]
    paste0(trimws(substr(name, 1, at)), "\n", substring(name, at + 1))
  })
}

# In millimetres, so that the longest label fits its box in a figure of 7 by 4.5 inches.
label_size <- function(labels, layout) {
  lines <- strsplit(labels, "\n", fixed = TRUE)
  points <- rbind(layout$boxes[c("x", "y")], layout$curves[c("x", "y")])
  width <- 160 * layout$width / (diff(range(points$x)) + layout$width)
  height <- 90 * layout$height / (diff(range(points$y)) + layout$height)
  longest <- max(nchar(unlist(lines), "width"))
  max(1.5, min(4, width / (0.63 * longest), height / max(lengths(lines))))
}
