#' Draw the subgroups of a regression tree
#'
#' `treeplot()` draws the tree of [subgroup_effects()], with each leaf's average effect, its 95%
#' credible interval and its share of the people. `subgroupplot()` shows the spread of the people's
#' estimates in each leaf, with that average and interval below it. Both take HMBART's arguments.
#'
#' @inheritParams heterogeneity_arguments
#' @inheritParams subgroup_effects
#' @param moderator_names The covariates on which the tree may split. By default, all.
#' @param seed Accepted for HMBART's scripts. Nothing here is random.
#' @return Draws and invisibly returns a ggplot, or a list of them with `plot_each`. With
#'   `draw = FALSE`, a data frame with a row for each node (`treeplot()`) or for each person
#'   (`subgroupplot()`).
#' @family heterogeneous effects
#' @examples
#' fit <- hmbart(
#'   heterogeneous_simulated, c("age", "sex", "severity", "support"),
#'   t = "therapy", m = "coping", y = "wellbeing"
#' )
#' treeplot(fit, cp = 0.05)
#' subgroupplot(fit, cp = 0.05)
#' @export
# nolint next: object_name_linter.
treeplot <- function(hmbart_obj, moderator_names = NULL, cp = 0.01, TE = FALSE, plot_each = FALSE,
                     seed = 42, draw = TRUE) {
  fit <- open_fit(hmbart_obj)
  check_plot_arguments(TE, plot_each, draw)
  columns <- moderator_columns(fit, moderator_names)
  trees <- effect_trees(fit, columns, plotted_effects(fit, TE), cp, 0.95)
  data <- stack_effects(names(trees), function(effect) trees[[effect]]$nodes)
  if (!draw) {
    return(data)
  }
  show_panels(lapply(split_effects(data), tree_panel), plot_each, columns = 1)
}

#' @rdname treeplot
#' @export
# nolint next: object_name_linter.
subgroupplot <- function(hmbart_obj, moderator_names = NULL, cp = 0.01, TE = FALSE,
                         plot_each = FALSE, seed = 42, draw = TRUE) {
  fit <- open_fit(hmbart_obj)
  check_plot_arguments(TE, plot_each, draw)
  columns <- moderator_columns(fit, moderator_names)
  trees <- effect_trees(fit, columns, plotted_effects(fit, TE), cp, 0.95)
  leaves <- lapply(trees, function(tree) tree$nodes[!is.na(tree$nodes$subgroup), ])
  data <- stack_effects(names(trees), function(effect) {
    leaf <- as.integer(trees[[effect]]$membership)
    cbind(subgroup = LETTERS[leaf], rule = leaves[[effect]]$rule[leaf], trees[[effect]]$estimates)
  })
  if (!draw) {
    return(data)
  }
  show_panels(Map(subgroup_panel, split_effects(data), leaves), plot_each, columns = 1)
}

# rpart.plot draws no ggplot, and ggdendro's places come without the node numbers that tie them to
# the rules and intervals.
tree_panel <- function(nodes) {
  is_leaf <- !is.na(nodes$subgroup)
  leaves <- nodes$node[is_leaf]
  nodes$x <- vapply(nodes$node, function(node) mean(range(which(descends_from(leaves, node)))), 0)
  nodes$depth <- node_depth(nodes$node)
  bottom <- max(nodes$depth) + 0.6
  nodes$y <- ifelse(is_leaf, bottom, nodes$depth)
  nodes$label <- paste0(
    nodes$subgroup, ": ", round(100 * nodes$n / nodes$n[[1]]), "%\n",
    format_estimate(nodes), "\n",
    sub(" to ", if (length(leaves) > 7) " to\n" else " to ", format_interval(nodes))
  )
  edges <- nodes[-1, ]
  edges$from <- nodes$x[match(edges$node %/% 2, nodes$node)]
  edges$branch <- vapply(edges$branch, wrap_text, "", 22)
  size <- min(3.2, max(1.8, 36 / length(leaves)))
  ggplot2::ggplot(nodes, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$from, y = .data$depth - 1, yend = .data$depth - 1), edges,
      colour = "grey60"
    ) +
    ggplot2::geom_segment(ggplot2::aes(yend = .data$depth - 1), edges, colour = "grey60") +
    ggplot2::geom_label(
      ggplot2::aes(y = .data$depth - 0.75 + 0.3 * .data$node %% 2, label = .data$branch), edges,
      size = size, fill = "white", linewidth = 0, label.padding = ggplot2::unit(0.1, "lines")
    ) +
    ggplot2::geom_label(
      ggplot2::aes(label = .data$label, fill = .data$estimate), nodes[is_leaf, ],
      size = size, lineheight = 0.9, show.legend = FALSE
    ) +
    ggplot2::scale_fill_gradient2(low = "#7fb2d6", high = "#f2a65a") +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(add = 0.7)) +
    ggplot2::scale_y_reverse(expand = ggplot2::expansion(mult = c(0.18, 0.03))) +
    ggplot2::coord_cartesian(clip = "off") +
    ggplot2::labs(
      title = effect_title(nodes$effect[[1]]),
      subtitle = "Share of the people, average effect and its 95% credible interval"
    ) +
    ggplot2::theme_void() +
    ggplot2::theme(plot.margin = ggplot2::margin(6, 6, 6, 6))
}

subgroup_panel <- function(people, leaves) {
  leaves$place <- rank(leaves$estimate, ties.method = "first")
  grid <- range(people$estimate, leaves$lower, leaves$upper)
  ridges <- do.call(rbind, Map(function(values, place) {
    curve <- stats::density(values, bw = diff(grid) / 80 + .Machine$double.xmin, n = 128)
    data.frame(estimate = curve$x, place = place, top = place + 0.7 * curve$y / max(curve$y))
  }, split(people$estimate, people$subgroup), leaves$place))
  labels <- paste0(leaves$subgroup, ": ", leaves$rule, " (n = ", big_number(leaves$n), ")")
  # Many rules fit only in smaller text, with more of it on a line.
  size <- min(9, max(6, 90 / nrow(leaves)))
  labels <- vapply(labels, wrap_text, "", 540 / size, USE.NAMES = FALSE)
  ggplot2::ggplot(people, ggplot2::aes(.data$estimate)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$place, ymax = .data$top, group = .data$place), ridges,
      fill = "#a9cbe3"
    ) +
    ggplot2::geom_pointrange(
      ggplot2::aes(y = .data$place, xmin = .data$lower, xmax = .data$upper), leaves,
      size = 0.25
    ) +
    ggplot2::scale_y_continuous(NULL, leaves$place, NULL, labels = labels) +
    ggplot2::labs(
      title = effect_title(people$effect[[1]]),
      x = "People's estimates (shaded); average with 95% interval"
    ) +
    theme_throughline() +
    ggplot2::theme(axis.text.y = ggplot2::element_text(size = size, lineheight = 0.8))
}
