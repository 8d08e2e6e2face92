# Empirical Bayes shrinkage of each person's estimate towards those of similar people (Liu, Qin,
# Talisa and Wang). Effects come as `summarise_people()` gives them.

# Complete linkage needs every distance, so larger samples are first halved into parts of this size.
most_clustered <- 2000

# The people's `clusters`, and for each shrunk effect the clusters' `mean` and `variance`.
learn_shrinkage <- function(x, effects, cluster_size) {
  if (is.null(cluster_size)) {
    return(NULL)
  }
  clusters <- cluster_people(x, cluster_size)
  sizes <- tabulate(clusters)
  within <- lapply(effects[c("NDE", "NIE", "PIE")], function(effect) {
    mean <- as.vector(rowsum(effect[, "estimate"], clusters)) / sizes
    squares <- as.vector(rowsum((effect[, "estimate"] - mean[clusters])^2, clusters))
    # A person who is alone is not shrunk.
    list(mean = mean, variance = ifelse(sizes > 1, squares / (sizes - 1), Inf))
  })
  list(cluster_size = cluster_size, clusters = clusters, within = within)
}

# A data frame of estimates and limits. Both splits of the total still add up to it.
shrink <- function(effects, shrinkage, clusters = shrinkage$clusters) {
  if (is.null(shrinkage)) {
    return(limits_frame(effects))
  }
  shifts <- Map(function(effect, within) {
    own <- effect[, "sd"]^2
    pull <- ifelse(own > 0, own / (own + within$variance[clusters]), 0)
    pull * (within$mean[clusters] - effect[, "estimate"])
  }, effects[names(shrinkage$within)], shrinkage$within)
  shifts$TE <- shifts$NDE + shifts$NIE
  shifts$TDE <- shifts$TE - shifts$PIE
  limits_frame(Map(`+`, effects, shifts[names(effects)]))
}

cluster_people <- function(x, cluster_size) {
  x <- scale_like(x, x)
  clusters <- integer(nrow(x))
  for (part in halve_people(x, x[0, , drop = FALSE])) {
    rows <- part$rows
    count <- min(max(round(length(rows) / cluster_size), 1), length(rows))
    clusters[rows] <- max(clusters) + if (part$alike) {
      1L
    } else {
      stats::cutree(stats::hclust(stats::dist(x[rows, , drop = FALSE]), "complete"), count)
    }
  }
  clusters
}

# For each row of `new`, the cluster of the nearest row of `x` in its part.
nearest_clusters <- function(x, new, clusters) {
  new <- scale_like(new, x)
  x <- scale_like(x, x)
  nearest <- integer(nrow(new))
  for (part in halve_people(x, new)) {
    rows <- if (part$alike) part$rows[1] else part$rows
    known <- x[rows, , drop = FALSE]
    known <- cbind(known, -rowSums(known^2) / 2)
    for (batch in split(part$new_rows, seq_along(part$new_rows) %/% 500)) {
      closeness <- tcrossprod(cbind(new[batch, , drop = FALSE], 1), known)
      nearest[batch] <- rows[max.col(closeness, "first")]
    }
  }
  clusters[nearest]
}

scale_like <- function(new, x) {
  sds <- vapply(seq_len(ncol(x)), function(column) stats::sd(x[, column]), 1)
  scale(new[, sds > 0, drop = FALSE], colMeans(x)[sds > 0], sds[sds > 0])
}

# Splits at the median of the most spread column until each part is small, or its people `alike`.
halve_people <- function(x, new, rows = seq_len(nrow(x)), new_rows = seq_len(nrow(new))) {
  spreads <- vapply(seq_len(ncol(x)), function(column) {
    values <- x[rows, column]
    if (all(values == values[1])) 0 else mean(abs(values - mean(values)))
  }, 1)
  if (length(rows) <= most_clustered || all(spreads == 0)) {
    return(list(list(rows = rows, new_rows = new_rows, alike = all(spreads == 0))))
  }
  column <- which.max(spreads)
  values <- x[rows, column]
  cut <- min(stats::median(values), max(values[values < max(values)]))
  new_low <- new[new_rows, column] <= cut
  c(
    halve_people(x, new, rows[values <= cut], new_rows[new_low]),
    halve_people(x, new, rows[values > cut], new_rows[!new_low])
  )
}
