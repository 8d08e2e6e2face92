# Where a DAG's boxes and arrows go. Both layouts give `boxes` (`name`, `x`, `y`), `curves`
# (`arrow`, `x`, `y`, in the order of `which(arrows)`), and a box's `width` and `height`.

dag_layout <- function(dag) {
  drawn <- parse_dag(dag$text)
  if (anyNA(drawn$positions)) layered_layout(dag$arrows) else drawn_layout(dag, drawn)
}

# Causes stand left of their effects. An arrow that skips a layer takes a slot in it, so that no
# arrow passes behind a box (Sugiyama, Tagawa and Toda 1981). igraph's version gives such a slot
# the room of a box, which made its drawings twice as tall with no fewer crossings.
layered_layout <- function(arrows) {
  layer <- variable_layers(arrows)
  ends <- which(arrows, arr.ind = TRUE)
  n_boxes <- nrow(arrows)
  skipped <- layer[ends[, 2]] - layer[ends[, 1]] - 1
  first_slot <- n_boxes + cumsum(skipped) - skipped + 1
  slots <- Map(seq, first_slot, length.out = skipped)
  routes <- Map(c, ends[, 1], slots, ends[, 2])
  layer <- c(layer, rep(layer[ends[, 1]], skipped) + sequence(skipped))
  steps <- matrix(
    as.integer(unlist(c(lapply(routes, utils::head, -1), lapply(routes, `[`, -1)))), ncol = 2
  )
  # Many slots in one layer share the room of a few boxes.
  slot_room <- min(0.3, 6 / max(tabulate(layer[-seq_len(n_boxes)] + 1), 1))
  y <- untangle(layer, steps, ifelse(seq_along(layer) <= n_boxes, 1, slot_room))
  size <- list(
    width = min(0.68, 0.15 * (max(layer) + 1)), height = min(0.85, 0.5 + diff(range(y)) / 50)
  )

  # Arrows meet a box side by side, in the order in which they arrive.
  port <- function(box, neighbour) {
    place <- stats::ave(y[neighbour], box, FUN = function(heights) {
      rank(heights, ties.method = "first") / (length(heights) + 1)
    })
    y[box] + (place - 0.5) * size$height
  }
  leaves <- port(ends[, 1], vapply(routes, `[`, 0, 2))
  arrives <- port(ends[, 2], vapply(routes, function(route) route[length(route) - 1], 0))
  curves <- Map(function(route, first, last) {
    level_curve(layer[route], c(first, y[route[-c(1, length(route))]], last), size$width / 2)
  }, routes, leaves, arrives)
  boxes <- data.frame(name = rownames(arrows), x = layer[seq_len(n_boxes)], y = y[seq_len(n_boxes)])
  c(list(boxes = boxes, curves = curve_table(curves)), size)
}

# A variable with more arrows out than in stands as far right as its effects allow.
variable_layers <- function(arrows) {
  layer <- unname(causal_depth(arrows))
  for (variable in order(-layer)) {
    if (sum(arrows[variable, ]) > sum(arrows[, variable])) {
      layer[variable] <- min(layer[arrows[variable, ]]) - 1
    }
  }
  layer
}

# Sweeps back and forth, moving each item towards the mean height of its neighbours.
untangle <- function(layer, steps, room) {
  y <- numeric(length(layer))
  members <- split(seq_along(layer), layer)
  neighbours <- function(from, to) split(from, factor(to, seq_along(layer)))
  before <- neighbours(steps[, 1], steps[, 2])
  after <- neighbours(steps[, 2], steps[, 1])
  sweeps <- c(rep(list(before, after), 2), rep(list(Map(c, before, after)), 4))
  for (sweep in seq_along(sweeps)) {
    for (items in if (sweep %% 2 == 1) members else rev(members)) {
      pulls <- sweeps[[sweep]][items]
      wanted <- vapply(pulls, function(near) sum(y[near]), 0) / lengths(pulls)
      y[items] <- spread_out(ifelse(is.nan(wanted), y[items], wanted), room[items])
    }
  }
  y
}

# The heights nearest to those wanted at which the items do not overlap.
spread_out <- function(wanted, room) {
  rank <- order(wanted)
  stacked <- cumsum(room[rank]) - room[rank] / 2
  wanted[rank] <- stats::isoreg(wanted[rank] - stacked)$yf + stacked
  wanted
}

# Level through each layer, and an S between one layer and the next.
level_curve <- function(x, y, half_width) {
  along <- seq(0, 1, length.out = 12)
  gaps <- seq_along(x[-1])
  rise <- outer(along^2 * (3 - 2 * along), diff(y)) + rep(y[gaps], each = length(along))
  run <- outer(along * (0.94 - 2 * half_width), x[gaps] + half_width, "+")
  cbind(c(run, x[length(x)] - half_width), c(rise, y[length(y)]))
}

curve_table <- function(curves) {
  points <- do.call(rbind, c(list(matrix(0, 0, 2)), curves))
  data.frame(
    arrow = rep(seq_along(curves), vapply(curves, nrow, 0)), x = points[, 1], y = points[, 2]
  )
}

# The positions and bends from dagitty's editor, whose y runs downwards.
drawn_layout <- function(dag, drawn) {
  unit <- function(values, along) (values - min(along)) / max(diff(range(along)), 1e-9)
  place <- function(x, y) cbind(unit(x, drawn$positions[, 1]), -unit(y, drawn$positions[, 2]))
  edges <- drawn$edges
  at <- place(drawn$positions[, 1], drawn$positions[, 2])
  bends <- place(edges$x, edges$y)
  middles <- (at[edges$from, , drop = FALSE] + at[edges$to, , drop = FALSE]) / 2
  two_headed <- edges$two_headed
  common_causes <- ifelse(is.na(bends), sweep(middles, 2, c(0, 0.15), "+"), bends)
  at <- rbind(at, common_causes[two_headed, , drop = FALSE])
  at <- at[match(rownames(dag$arrows), c(drawn$variables, common_cause_names(edges))), ]
  size <- c(0.18, 0.14)
  nearest <- min(stats::dist(sweep(at, 2, size, "/"), "maximum"))
  size <- size * min(1, max(0.5, 0.8 * nearest))
  ends <- which(dag$arrows, arr.ind = TRUE)
  variables <- rownames(dag$arrows)
  curves <- Map(function(from, to) {
    bend <- bends[!two_headed & edges$from == variables[from] & edges$to == variables[to], ]
    if (length(bend) == 0 || anyNA(bend)) {
      bend <- (at[from, ] + at[to, ]) / 2
    }
    bent_curve(at[from, ], bend, at[to, ], size)
  }, ends[, 1], ends[, 2])
  boxes <- data.frame(name = variables, x = unname(at[, 1]), y = unname(at[, 2]))
  list(boxes = boxes, curves = curve_table(curves), width = size[1], height = size[2])
}

# A quadratic Bezier curve, cut off where it enters the box at its head.
bent_curve <- function(from, bend, to, size) {
  along <- seq(0, 1, length.out = 200)
  points <- outer((1 - along)^2, from) + outer(2 * along * (1 - along), bend) + outer(along^2, to)
  outside <- abs(points[, 1] - to[1]) > size[1] / 2 | abs(points[, 2] - to[2]) > size[2] / 2
  points[outside | along < 0.01, ]
}
