# Potential-outcome means for everyone, or within the groups of a covariate.

most_groups <- 50

# A list with a draws x worlds matrix for each group, or one for everyone.
world_means <- function(fit, worlds, population, grouping = NULL, at = NULL) {
  if (is.null(grouping) && all(worlds %in% colnames(fit$means))) {
    return(list(stored_means(fit, population)))
  }
  worlds <- with_totals(n_mediators(fit), worlds)
  pool_draws(fit, function(single) {
    groups <- if (!is.null(grouping)) group_rows(single$sample$data, grouping)
    lapply(group_means(single, worlds, groups, population, at = at), function(means) {
      warn_of_doubts(unlist(simulation_doubt(means$error)))
      means$population %||% means$draws
    })
  })
}

group_rows <- function(data, grouping) {
  column <- data[[grouping$name]]
  group <- if (is.null(grouping$cuts)) {
    match(column, grouping$values)
  } else {
    findInterval(column, grouping$cuts, left.open = TRUE) + 1
  }
  groups <- split(seq_along(group), factor(group, seq_along(grouping$labels), grouping$labels))
  if (any(lengths(groups) == 0)) {
    stop_usage(
      "Nobody is in the group {.val {names(groups)[lengths(groups) == 0][1]}} of {.arg by}."
    )
  }
  groups
}

# The covariate's `name`, the groups' `labels`, and their `values` or the `cuts` between them.
resolve_grouping <- function(fit, by) {
  check_given("by")
  if (is.null(by)) {
    return(NULL)
  }
  has_cuts <- is.list(by) && length(by) == 1 && rlang::is_named(by)
  name <- if (has_cuts) names(by) else by
  check_moderator(fit, name)
  column <- fit$sample$data[[name]]
  values <- sort(unique(column))
  if (length(values) == 1 || (is.factor(column) && length(values) > most_groups)) {
    stop_usage("{.arg by} needs 2 to {most_groups} groups, and {.var {name}} has {length(values)}.")
  }
  if (has_cuts) {
    cuts <- as_sample_numbers(fit$sample, name, by[[1]])
    check_cuts(cuts, column, name)
    cut_grouping(fit, name, cuts, digits = 15)
  } else if (is.factor(column) || length(values) <= 5) {
    values <- as.vector(values)
    labels <- paste(name, "=", number_text(with_dates(fit, name, values)))
    list(name = name, labels = labels, values = values)
  } else {
    thirds <- values[findInterval(stats::quantile(column, 1:2 / 3), values)]
    cut_grouping(fit, name, pmin(thirds, values[length(values) - 1]), digits = 4)
  }
}

# Values of the column `name` for showing. Dates are analysed as days since 1970.
with_dates <- function(fit, name, values) {
  is_date <- identical(fit$sample$units[[name]], "dates")
  if (is_date) .POSIXct(round(86400 * values), "UTC") else values
}

cut_grouping <- function(fit, name, cuts, digits) {
  cuts <- sort(unique(cuts))
  text <- function(cut, digits) {
    format_plain(with_dates(fit, name, cut), digits = digits, scientific = 4)
  }
  shown <- vapply(cuts, text, "", digits)
  if (anyDuplicated(shown)) {
    shown <- vapply(cuts, text, "", 15)
  }
  labels <- c(
    paste(name, "<=", shown[1]),
    sprintf("%s < %s <= %s", shown[-length(shown)], name, shown[-1]),
    paste(name, ">", shown[length(shown)])
  )
  list(name = name, labels = labels, cuts = cuts)
}

check_moderator <- function(fit, name) {
  if (!rlang::is_string(name)) {
    stop_argument("by", "one covariate's name, or cut points as in list(age = c(50, 65))", name)
  }
  covariates <- covariate_names(fit)
  if (!name %in% covariates) {
    stop_usage(c(
      "{.arg by} must be a covariate of the fit, and {.var {name}} is not.",
      i = if (name %in% names(fit$sample$data)) "Groups must be fixed before the exposure acts.",
      i = if (length(covariates) > 0) "The covariates are {.var {covariates}}."
    ))
  }
}

check_cuts <- function(cuts, column, name) {
  if (is.factor(column)) {
    stop_usage(
      "{.var {name}} is categorical, so it takes no cut points: use {.code by = \"{name}\"}."
    )
  }
  if (!is.numeric(cuts) || !length(cuts) %in% seq_len(most_groups - 1) || !all(is.finite(cuts))) {
    stop_argument("by", paste("a list with 1 to", most_groups - 1, "finite cut points"), cuts)
  }
}

# Adds the contrasts between groups to their draws: of every pair, or if there are more than five
# groups, of each with the first.
compare_groups <- function(draws, labels, scale) {
  count <- length(labels)
  pairs <- if (count <= 5) utils::combn(count, 2) else rbind(1, 2:count)
  contrasts <- Map(function(first, second) {
    difference <- draws[[second]] - draws[[first]]
    same <- colSums(abs(difference)) <= 1e-9 * colSums(abs(draws[[first]]))
    difference[, which(same)] <- 0
    difference
  }, pairs[1, ], pairs[2, ])
  operator <- if (is_multiplicative(scale)) "over" else "minus"
  names(contrasts) <- paste(labels[pairs[2, ]], operator, labels[pairs[1, ]])
  c(stats::setNames(draws, labels), contrasts)
}

# Why differences between the groups of a covariate may say nothing of its moderation.
moderation_doubts <- function(fit, name) {
  UseMethod("moderation_doubts", any_completed(fit))
}

#' @export
moderation_doubts.throughline_fit <- function(fit, name) {
  NULL
}
