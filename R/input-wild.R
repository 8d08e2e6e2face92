# Cells so far from the rest of their column that they can decide the result alone.

wild_limits <- c(cells = 3, share = 0.1, chance = 5e-4)

wild_cell_doubt <- function(column, name, range, rows, show = format_values) {
  if (!may_hold_wild(column, range)) {
    return(NULL)
  }
  distance <- abs(column - stats::median(evenly_spread(column, 1001)))
  # A long column's far cells are found without sorting all of it.
  some <- sort.int(evenly_spread(distance, 1001), decreasing = TRUE)
  far <- which(distance > 0 & distance >= some[min(length(some), 30)])
  far <- utils::head(far[order(distance[far], decreasing = TRUE)], 25)
  count <- count_wild(distance[far], some[length(some) %/% 2], length(column))
  wild <- sort(far[seq_len(count)])
  share <- if (count > 0) sum(distance[wild]^2) / stats::var(column) / (length(column) - 1) else 0
  if (share > wild_limits[["share"]]) {
    doubt("wild_cell", c(
      "{.var {name}} is {unique(show(column[wild]))} in {row_words(rows[wild])}, far from its",
      "other values ({paste(show(range(column[-wild])), collapse = ' to ')}), and that alone can",
      "decide the effects. Correct any slip, or set it to {.code NA}. If it is right, report the",
      "effects with and without it."
    ))
  }
}

# Spares nearly every column the sorting, and a long one any pass over its rows.
may_hold_wild <- function(column, range) {
  n_rows <- length(column)
  cells <- wild_limits[["cells"]]
  if (n_rows > 1e4) {
    least <- min(stats::var(column[1:500]), stats::var(column[n_rows - 0:499])) / 4
    if (cells * diff(range)^2 < wild_limits[["share"]] * n_rows * least) {
      return(FALSE)
    }
  }
  # Five SDs of the other rows, in SDs that the wild cells have inflated.
  reach <- 0.7 / (1 / 25 + cells / n_rows)
  n_rows >= 12 && max(abs(range - mean(column)))^2 > reach * stats::var(column)
}

# How many of the `largest` distances lie beyond a gap that the rest of the tail cannot explain.
# Even in a tail as long as Pareto's, the gaps between their logs, each times its rank, are
# exponential with one mean. So skewness alone raises no doubt.
count_wild <- function(largest, typical, n_rows) {
  gaps <- -diff(log(largest))
  is_wild <- function(count) {
    rest <- utils::head((seq_along(gaps) * gaps)[-seq_len(count)], max(5, n_rows / 5))
    quantile <- stats::qf(wild_limits[["chance"]], 2, 2 * length(rest), lower.tail = FALSE)
    needed <- quantile * max(mean(rest), 0.15) / count
    # A small sample says little of its tail, but one that ends near the middle is not skewed.
    has_short_tail <- largest[count + 1] < 6 * typical
    gaps[count] > max(log(4), min(needed, if (has_short_tail) log(4 + 200 / n_rows)))
  }
  max(0, Filter(is_wild, seq_len(max(0, min(wild_limits[["cells"]], length(gaps) - 3)))))
}

row_words <- function(rows) {
  more <- if (length(rows) > 3) paste(length(rows) - 3, "more")
  shown <- c(sprintf("%d", utils::head(rows, 3)), more)
  paste(if (length(rows) == 1) "row" else "rows", cli::ansi_collapse(shown))
}
