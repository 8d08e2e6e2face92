# Effects are defined here, once, as contrasts of potential outcomes.
#
# A world is a row of a table:
#
# paths    whether the exposure is switched on along each path: the direct one, and then those
#          that enter each mediator. With two mediators, the first one's path is split: (a, b, c, d)
#          is Y(a, M1(b), M2(c, M1(d))).
# arms     the exposure (0 reference, 1 exposed) that each model sees, in causal order
# twin     the exposure behind a second copy of the first mediator, which the outcome sees; or NA
# linked   whether that copy is the same person's, and not an independent draw
# fixed    whether the mediator is held at a value
# loading  the strength of any unmeasured confounding
# label    what names its column of means: the paths, with "~" if not linked and "@" where fixed

new_worlds <- function(paths, n_mediators, linked = TRUE, fixed = FALSE, loading = 0) {
  count <- nrow(paths)
  worlds <- lapply(list(linked = linked, fixed = fixed, loading = loading), rep_len, count)
  worlds$paths <- paths
  worlds$arms <- paths[, if (n_mediators == 2) c(4, 3, 1) else c(seq_len(n_mediators) + 1, 1),
                       drop = FALSE]
  worlds$twin <- rep(NA, count)
  if (n_mediators == 2) {
    worlds$twin <- ifelse(paths[, 2] != paths[, 4] | !worlds$linked, paths[, 2], NA)
  }
  paths[worlds$fixed, -1] <- "@"
  worlds$label <- paste0(path_text(paths), ifelse(worlds$linked, "", "~"))
  worlds
}

subset_worlds <- function(worlds, rows) {
  lapply(worlds, function(column) {
    if (is.matrix(column)) column[rows, , drop = FALSE] else column[rows]
  })
}

path_text <- function(paths) {
  do.call(paste0, lapply(seq_len(ncol(paths)), function(path) paths[, path]))
}

n_paths <- function(n_mediators) {
  if (n_mediators == 2) 4 else n_mediators + 1
}

# The paths of the worlds that a fit keeps, from all off to all on: every world with up to two
# mediators, and beyond that those of one decomposition.
stored_paths <- function(n_mediators) {
  count <- n_paths(n_mediators)
  if (n_mediators > 2) {
    return(rbind(paths_before(default_order(n_mediators)), 1))
  }
  outer(seq_len(2^count) - 1, count - seq_len(count), function(row, place) row %/% 2^place %% 2)
}

stored_worlds <- function(n_mediators) {
  path_text(stored_paths(n_mediators))
}

# The rows of the worlds that have these labels.
find_worlds <- function(n_mediators, labels) {
  paths <- stored_paths(n_mediators)
  is_copy <- rep(c(FALSE, TRUE), each = nrow(paths))
  worlds <- new_worlds(
    rbind(paths, paths), n_mediators,
    linked = !is_copy | n_mediators != 2, fixed = is_copy & n_mediators == 1
  )
  rows <- match(labels, worlds$label)
  if (anyNA(rows)) {
    stop_unknown(labels[is.na(rows)][1])
  }
  subset_worlds(worlds, rows)
}

# Every matrix of means starts with the world where nobody is exposed, and ends with the one where
# everybody is. This puts labels in that order, and adds those two.
with_totals <- function(n_mediators, labels) {
  stored <- stored_worlds(n_mediators)
  totals <- total_worlds(stored)
  c(totals[1], setdiff(c(intersect(stored, labels), labels), totals), totals[2])
}

total_worlds <- function(labels) {
  labels[c(1, length(labels))]
}

# Whether each world holds the first mediator under both exposures at once.
is_cross_world <- function(worlds) {
  !is.na(worlds$twin) & worlds$twin != worlds$arms[, 1]
}

# One row for each effect: E[Y] in the world `to` against the world `from`. `path` is the one that
# is switched on between them, and 0 for the total.
effect_table <- function(n_mediators, type = "paths") {
  count <- n_paths(n_mediators)
  path <- default_order(n_mediators)
  from <- paths_before(path)
  if (type == "all" && n_mediators %in% 1:2) {
    every <- stored_paths(n_mediators)
    off <- which(every == 0, arr.ind = TRUE)
    path <- c(if (n_mediators == 1) path, off[, "col"])
    from <- rbind(if (n_mediators == 1) from, every[off[, "row"], ])
  }
  effects <- list(
    effect = c("TE", effect_names(path, from, n_mediators)),
    path = c(0, path),
    from = path_text(rbind(numeric(count), from)),
    to = path_text(rbind(rep(1, count), replace(from, cbind(seq_along(path), path), 1)))
  )
  list2DF(lapply(effects, `[`, !duplicated(paste(effects$from, effects$to))))
}

# The outcome's model first, then the mediators' from the last to the first.
default_order <- function(n_mediators) {
  if (n_mediators == 2) c(1, 3, 2, 4) else c(1, rev(seq_len(n_mediators)) + 1)
}

# Every order in which the paths can be switched on: each is a decomposition of the total.
all_orders <- function(paths) {
  if (length(paths) == 1) {
    return(list(paths))
  }
  starting_with <- function(first) {
    lapply(all_orders(setdiff(paths, first)), function(rest) c(first, rest))
  }
  do.call(c, lapply(paths, starting_with))
}

# The paths before each step, as the exposure is switched on in one after another.
paths_before <- function(order) {
  1 * outer(seq_along(order), match(seq_along(order), order), `>`)
}

effect_names <- function(path, from, n_mediators) {
  others <- path_text(replace(from, cbind(seq_along(path), path), ""))
  if (n_mediators == 1) {
    unname(c("10" = "NDE", "11" = "TDE", "20" = "PIE", "21" = "NIE")[paste0(path, others)])
  } else if (n_mediators == 2) {
    paste0(path_names(2)[path], "(", others, ")")
  } else {
    path_names(n_mediators)[path]
  }
}

path_names <- function(n_mediators) {
  c("D", paste0("I", seq_len(n_mediators)), if (n_mediators == 2) "I12")
}

# Effects that take more than two worlds, as each world's weight ----

# VanderWeele (2014).
four_way_weights <- list(
  TE = c("11" = 1, "00" = -1),
  CDE = c("1@" = 1, "0@" = -1),
  INTref = c("10" = 1, "00" = -1, "1@" = -1, "0@" = 1),
  INTmed = c("11" = 1, "10" = -1, "01" = -1, "00" = 1),
  PIE = c("01" = 1, "00" = -1)
)

# Vansteelandt and Daniel (2017).
interventional_weights <- list(
  TE = c("1111" = 1, "0000" = -1),
  IDE = c("1000" = 1, "0000" = -1),
  IIE1 = c("1100~" = 1, "1000~" = -1),
  IIE2 = c("1111~" = 1, "1100~" = -1),
  IIEdep = c("1111" = 1, "1111~" = -1, "1000" = -1, "1000~" = 1)
)
