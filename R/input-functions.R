# Tells whether one column was computed from others, allowing for rounding, from one that only
# follows them closely.

# The unit in the last decimal place of `values`, or 0 if they show no rounding.
rounding_unit <- function(values) {
  values <- utils::head(unique(values), 50)
  Find(function(unit) all(abs(values / unit - round(values / unit)) < 1e-6), 10^-(0:6)) %||% 0
}

# An SD that neither a wild value nor a heap of zeros decides.
robust_spread <- function(values) {
  stats::IQR(unique(values)) / 1.35
}

misfit <- function(target, ...) {
  sqrt(mean(stats::.lm.fit(cbind(1, scale(cbind(...), scale = FALSE)), target)$residuals^2))
}

# The misfit that rounding explains, given each source's `slopes`. Whole numbers are taken as exact.
rounding_misfit <- function(target, sources, slopes) {
  units <- vapply(sources, rounding_unit, 0)
  own <- rounding_unit(target)
  if (own == 1 && (all(units == 1) || length(unique(target)) < 10)) {
    own <- 0
  }
  variance <- own^2 + sum((units * (units < 1))^2 * vapply(slopes, \(slope) mean(slope^2), 0))
  spread <- robust_spread(target)
  max(1e-6 * spread, min(1.3 * sqrt(variance / 12), 0.15 * spread))
}

rows_off_mode <- function(values) {
  first <- match(values, values)
  which(first != which.max(tabulate(first)))
}

is_function_of <- function(target, source) {
  count <- length(unique(source))
  if (count < 2 || length(rows_off_mode(target)) < 5) {
    return(FALSE)
  }
  # Anything measured on clusters is constant within a cluster's value, so only a score counts.
  is_score <- count == 2 || rounding_unit(source) == 1 && diff(range(source)) < 2 * count
  if (is_score && length(source) >= 4 * count) {
    return(all(target == target[match(source, source)]))
  }
  marks_heap(target, source) || is_step_function(target, source) ||
    is_smooth_function(target, source)
}

# As "any use" does of an amount that is often zero.
marks_heap <- function(target, source) {
  rest <- rows_off_mode(source)
  length(source) - length(rest) >= 10 && length(unique(source[rest])) >= 20 &&
    length(unique(target)) == 2 && all(target[rest] == target[rest[1]]) &&
    !any(target[-rest] == target[rest[1]])
}

# The usual functions, each as its columns and its term in a formula.
usual_functions <- list(
  list(columns = identity, term = quote(x)),
  list(columns = \(x) log(x), term = quote(log(x))),
  list(columns = \(x) log1p(x), term = quote(log(x + 1))),
  list(columns = \(x) sqrt(x), term = quote(sqrt(x))),
  list(columns = \(x) exp(x - max(x)), term = quote(exp(x))),
  list(columns = \(x) 1 / x, term = quote(I(1 / x))),
  list(columns = abs, term = quote(abs(x))),
  list(columns = \(x) outer(x - mean(x), 1:2, `^`), term = quote(I(x^2))),
  list(columns = \(x) outer(x - mean(x), 1:3, `^`), term = quote(poly(x, 3)))
)

usual_misfits <- function(target, source) {
  vapply(usual_functions, function(usual) {
    columns <- suppressWarnings(usual$columns(source))
    if (all(is.finite(columns))) misfit(target, columns) else Inf
  }, 0)
}

is_smooth_function <- function(target, source) {
  count <- min(length(unique(source)), length(unique(target)))
  if (count < 5) {
    return(FALSE)
  }
  misfits <- usual_misfits(target, source)
  slope <- stats::sd(target) / stats::sd(source)
  allowed <- if (count >= 10) rounding_misfit(target, list(source), list(slope))
  allowed <- allowed %||% (1e-6 * stats::sd(target))
  is_curved <- misfits[1] > min(3 * min(misfits), 0.15 * stats::sd(target))
  misfits[1] <= allowed || min(misfits) < min(2 * allowed, misfits[1] / 8) ||
    is_curved && seldom_turns(target, source)
}

# Along a sorted source, a function changes direction a few times, and noise does at most steps.
seldom_turns <- function(target, source) {
  group <- match(source, sort(unique(source)))
  means <- drop(rowsum(target, group)) / tabulate(group)
  steps <- diff(means)
  steps <- steps[abs(steps) > 1e-9 * stats::sd(target)]
  within <- sqrt(mean((target - means[group])^2))
  room <- if (rounding_unit(source) == 1) 1e-9 * stats::sd(target) else stats::median(abs(steps))
  length(steps) >= 25 + 10 * sum(diff(sign(steps)) != 0) && within <= room
}

is_step_function <- function(target, source) {
  if (length(unique(target)) > 30) {
    return(FALSE)
  }
  # Rounding can put a value on both sides of a cut.
  mixed <- unique(source[target != target[match(source, source)]])
  sorted <- setdiff(order(source), which(source %in% mixed))
  target <- target[sorted]
  source <- source[sorted]
  sizes <- rle(target)$lengths
  counts <- table(target[!duplicated(source)])
  if (length(sizes) < 2 || length(sizes) > length(counts) + 2 || length(mixed) >= length(sizes)) {
    return(FALSE)
  }
  log_chance <- lchoose(sum(counts) - 1, length(sizes) - 1) + lfactorial(length(counts)) +
    sum(lfactorial(counts)) - lfactorial(sum(counts))
  runs <- split(source, rep(seq_along(sizes), sizes))
  log_chance < log(1e-6) &&
    any(unlist(Map(is_cut, runs[-length(runs)], runs[-1], 2 * rounding_unit(source))))
}

# Groups that differ greatly, as the sexes do in a hormone, thin out before they meet. The two sides
# of a cut are as dense there as elsewhere, so that bell curves fitted to them would overlap.
is_cut <- function(below, above, slack) {
  below <- rev(below)
  crossing <- function(own, other) {
    length(own) * stats::pnorm(-abs(other[1] - mean(own)) / stats::sd(own))
  }
  reach <- max(1, min(length(below), length(above)) %/% 5)
  middle <- above[reach] - below[reach]
  beside <- max(above[3 * reach] - above[reach], below[reach] - below[3 * reach])
  is_dense <- reach < 3 ||
    middle <= 2 * beside + slack && above[1] - below[1] <= 6 * middle / reach + slack
  is_dense && isTRUE(crossing(below, above) + crossing(above, below) >= 3.5)
}

# The term in `x` that a function of one column is, as nearly as it can be named.
function_term <- function(target, source) {
  if (length(unique(source)) > 2 && length(unique(target)) == 2) {
    side <- target == target[which.max(source)]
    if (max(source[!side]) <= min(source[side])) {
      return(bquote(I(x > .(signif((max(source[!side]) + min(source[side])) / 2, 4)))))
    }
  }
  misfits <- usual_misfits(target, source) / stats::sd(target)
  best <- which(misfits <= 1.2 * min(misfits) + 1e-8)[1]
  if (misfits[best] < 0.1) usual_functions[[best]]$term else quote(splines::ns(x, 4))
}

# "product" or "sum" if the `target` is that of `first` and `second`, each in any origin and unit.
# A product of columns that vary little is "nearly a sum".
combination_of <- function(target, first, second) {
  first <- list(values = first, centred = first - mean(first))
  second <- list(values = second, centred = second - mean(second))
  columns <- cbind(1, first$centred, second$centred, first$centred * second$centred)
  fitted <- stats::lm.fit(columns, target)
  b <- replace(fitted$coefficients, is.na(fitted$coefficients), 0)
  allowed <- rounding_misfit(
    target, list(first$values, second$values),
    list(b[2] + b[4] * second$centred, b[3] + b[4] * first$centred)
  )
  left <- max(sqrt(mean(fitted$residuals^2)), 1e-8 * stats::sd(target))
  as_sum <- misfit(target, columns[, 2:3])
  alone <- min(misfit(target, columns[, 2]), misfit(target, columns[, 3]))
  if (as_sum > 2 * left && left <= max(allowed, 1e-3 * robust_spread(target))) {
    if (as_sum > 8 * left) "product" else "nearly a sum"
  } else if (as_sum <= allowed && alone > 5 * max(as_sum, left)) {
    "sum"
  }
}
