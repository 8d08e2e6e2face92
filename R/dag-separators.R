# Finds the sets that d-separate variables. They are the vertex cuts of the moral graph of the
# variables' ancestors (Tian, Paz and Pearl 1998). There can be exponentially many, and dagitty
# does not stop at the number asked for.

moral_graph <- function(arrows, ends, given) {
  relevant <- ancestors(arrows, c(ends, given))
  arrows <- arrows[relevant, relevant, drop = FALSE]
  free <- setdiff(relevant, given)
  (arrows | t(arrows) | tcrossprod(arrows) > 0)[free, free, drop = FALSE]
}

# The fewest of `allowed` that d-separate `from` and `to` together with `given`, or NULL if none
# do. They are a minimum vertex cut, found by maximum flow without listing the separators. Of the
# minimum cuts this is the one nearest `to`, which is the most precise of them (Rotnitzky and
# Smucler 2020).
smallest_separator <- function(arrows, from, to, allowed, given = NULL) {
  moral <- moral_graph(arrows, c(from, to), given)
  free <- rownames(moral)
  n <- length(free)
  # Each variable is an entrance i and an exit n + i, joined by a pipe that one unit fills.
  room <- matrix(0, 2 * n, 2 * n)
  room[n + seq_len(n), seq_len(n)][moral] <- Inf
  room[cbind(seq_len(n), n + seq_len(n))] <- ifelse(free %in% setdiff(allowed, c(from, to)), 1, Inf)
  sources <- which(free %in% to)
  sinks <- which(free %in% from)
  if (!all(is.na(search_from(room == Inf, sources)[sinks]))) {
    return(NULL)
  }
  repeat {
    previous <- search_from(room > 0, sources)
    reached <- !is.na(previous)
    if (!any(reached[sinks])) {
      return(free[reached[seq_len(n)] & !reached[n + seq_len(n)]])
    }
    route <- route_to(previous, sinks[reached[sinks]][1])
    pipes <- cbind(utils::head(route, -1), route[-1])
    room[pipes] <- room[pipes] - 1
    room[pipes[, 2:1, drop = FALSE]] <- room[pipes[, 2:1, drop = FALSE]] + 1
  }
}

# The members of `allowed` that `to` touches, directly or by way of variables that are not allowed.
nearest_separator <- function(arrows, from, to, allowed, given) {
  links <- moral_graph(arrows, c(from, to), given)
  stops <- rownames(links) %in% c(from, allowed)
  intersect(allowed, descendants(without_arrows(links, stops), to))
}

# Up to `most` of the minimal sets of `allowed` that d-separate two variables together with `given`.
# Each is found from another by pushing one of its members towards `to` (Kloks and Kratsch 1998).
minimal_separators <- function(arrows, from, to, allowed, given, most) {
  links <- moral_graph(arrows, c(from, to), given)
  kept <- rownames(links) %in% c(from, to, allowed)
  for (barred in which(!kept)) {
    links[links[barred, ], links[barred, ]] <- TRUE
  }
  links <- links[kept, kept]
  if (links[from, to]) {
    return(list())
  }
  variables <- rownames(links)
  # The members of a cut that touch the part in which `to` lies.
  trim <- function(cut) {
    part <- descendants(without_arrows(links, cut), to)
    variables[cut & variables %in% part]
  }
  found <- list(trim(links[from, ] & variables != from))
  done <- 0
  while (done < length(found) && length(found) < most) {
    cut <- found[[done <- done + 1]]
    pushed <- lapply(
      cut[!links[cut, to]], function(member) trim(variables %in% cut | links[member, ])
    )
    found <- unique(c(found, pushed))
  }
  utils::head(found, most)
}
