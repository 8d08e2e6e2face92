# Graph logic on `arrows`, a logical matrix named by variable that is TRUE at [cause, effect].
# dagitty can answer most of this, but one of its calls costs half as much as sampling a small
# model, and a fit makes a dozen. The tests hold these functions to its answers.

# The variables themselves count, here and in `ancestors()`.
descendants <- function(arrows, variables) {
  found <- frontier <- rownames(arrows) %in% variables
  while (any(frontier)) {
    frontier <- colSums(arrows[frontier, , drop = FALSE]) > 0 & !found
    found <- found | frontier
  }
  rownames(arrows)[found]
}

ancestors <- function(arrows, variables) {
  descendants(t(arrows), variables)
}

# The variables strictly between the two on some directed path.
on_causal_paths <- function(arrows, from, to) {
  setdiff(intersect(descendants(arrows, from), ancestors(arrows, to)), c(from, to))
}

without_arrows <- function(arrows, from, to = colnames(arrows)) {
  arrows[from, to] <- FALSE
  arrows
}

# The length of the longest chain of causes behind each variable: NA on or after a cycle.
causal_depth <- function(arrows) {
  depth <- stats::setNames(rep(NA_integer_, nrow(arrows)), rownames(arrows))
  for (step in seq_along(depth)) {
    ready <- is.na(depth) & colSums(arrows[is.na(depth), , drop = FALSE]) == 0
    if (!any(ready)) break
    depth[ready] <- step - 1L
  }
  depth
}

in_causal_order <- function(arrows, variables) {
  variables[order(causal_depth(arrows)[variables])]
}

# Breadth-first search of a logical matrix. Gives the index from which each one was reached: 0 for
# a start, NA if never.
search_from <- function(links, starts) {
  previous <- rep(NA_integer_, nrow(links))
  previous[starts] <- 0L
  frontier <- starts
  while (length(frontier) > 0) {
    unseen <- which(is.na(previous))
    steps <- which(links[frontier, unseen, drop = FALSE]) - 1L
    reached <- unseen[steps %/% length(frontier) + 1L]
    previous[rev(reached)] <- rev(frontier[steps %% length(frontier) + 1L])
    frontier <- unique(reached)
  }
  previous
}

route_to <- function(previous, end) {
  route <- end
  while (previous[route[1]] > 0) {
    route <- c(previous[route[1]], route)
  }
  route
}

# Walks the paths from `from` that are open given `given`. Of n variables, state i has left or may
# leave variable i by an arrow's head, and state n + i has arrived at it by one.
walk_open_paths <- function(arrows, from, given) {
  variables <- rownames(arrows)
  passes <- !variables %in% given
  collides <- variables %in% ancestors(arrows, given)
  back <- t(arrows)
  links <- rbind(cbind(back & passes, arrows & passes), cbind(back & collides, arrows & passes))
  search_from(links, which(variables %in% from))
}

connected_to <- function(arrows, from, given) {
  reached <- matrix(!is.na(walk_open_paths(arrows, from, given)), ncol = 2)
  setdiff(rownames(arrows)[rowSums(reached) > 0], given)
}

# The variables along a shortest open path, or NULL if `given` d-separates `from` and `to`.
open_path <- function(arrows, from, to, given) {
  previous <- walk_open_paths(arrows, from, given)
  states <- rep(rownames(arrows), 2)
  routes <- lapply(which(states %in% to & !is.na(previous)), route_to, previous = previous)
  if (length(routes) > 0) states[routes[[which.min(lengths(routes))]]]
}

points_forward <- function(arrows, path) {
  arrows[cbind(utils::head(path, -1), path[-1])]
}

colliders_on <- function(arrows, path) {
  forward <- points_forward(arrows, path)
  path[c(FALSE, forward) & c(!forward, FALSE)]
}

format_path <- function(arrows, path) {
  paste0(path, c(ifelse(points_forward(arrows, path), " -> ", " <- "), ""), collapse = "")
}

# A shortest directed path as text, or NULL if there is none.
directed_path <- function(arrows, from, to) {
  previous <- search_from(arrows, match(from, rownames(arrows)))
  end <- match(to, rownames(arrows))
  if (!is.na(previous[end])) format_path(arrows, rownames(arrows)[route_to(previous, end)])
}
