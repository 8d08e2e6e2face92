# Refuses a covariate that was computed from the exposure or a mediator. Held fixed while they
# change, it would take their effect for its own.
#
# A few rows are searched, all columns at once, and what is found is checked on more. Each column
# is read as `probes`: a matrix of numbers with the `name` and the formula `term` behind each.

derived_rows <- c(searched = 400, checked = 4000)

check_derived_covariates <- function(sample, data, variables, covariates = variables$covariates) {
  if (length(covariates) == 0) {
    return(invisible())
  }
  causes <- c(variables$exposure, variables$mediators)
  observed <- attr(data, "observed_rows")
  observed <- if (!is.null(observed)) which(sample$rows %in% observed)
  rows <- if (length(observed) >= 40) observed else seq_along(sample$rows)
  study <- list(
    sample = sample, data = data, variables = variables, causes = causes,
    listed = c(causes, covariates), rows = evenly_spread(rows, derived_rows[["searched"]])
  )
  probes <- unlist(lapply(unique(names(data)), column_probes, study), recursive = FALSE)
  owners <- vapply(probes, `[[`, "", "name")
  is_plain <- vapply(probes, function(probe) is.null(probe$change), NA)
  values <- vapply(probes, `[[`, numeric(length(study$rows)), "values")
  values <- unit_columns(values - rep(colMeans(values), each = nrow(values)))
  targets <- which(owners %in% covariates & is_plain)
  sources <- which(owners %in% causes)
  partners <- which(is_plain | vapply(probes, is_divisor, NA))
  study$rows <- evenly_spread(rows, derived_rows[["checked"]])
  for (source in sources[is_plain[sources]]) {
    for (target in targets[follows(values[, targets, drop = FALSE], values[, source])]) {
      check_not_function(probes[[target]], probes[[source]], study)
    }
  }
  found <- do.call(rbind, lapply(sources, near_products, values, targets, partners))
  found <- found[owners[found[, 3]] != owners[found[, 1]], , drop = FALSE]
  # Of several readings, the plainest names the column that was made: it is usually the last.
  plainest <- order(-is_plain[found[, 2]] - is_plain[found[, 3]], -found[, 1])
  for (row in utils::head(plainest, 50)) {
    rlang::exec(check_not_combination, !!!probes[found[row, ]], study)
  }
  for (target in targets[vapply(probes[targets], \(probe) isTRUE(probe$heaped), NA)]) {
    lapply(probes[sources[is_plain[sources]]], check_not_switched, probes[[target]], study)
  }
}

# Values in the rows of the `study`, or `NULL` for a column that no covariate can have come from.
study_column <- function(name, study) {
  column <- study$sample$data[[name]]
  if (is.null(column)) {
    column <- if (!is.na(name)) .subset2(study$data, name)
    is_plain <- typeof(column) %in% c("logical", "integer", "double", "character") &&
      length(column) == nrow(study$data) && !inherits(column, "integer64")
    values <- if (is_plain) .subset(column, study$sample$rows[study$rows])
    return(if (is.factor(column)) levels(column)[values] else unname(values))
  }
  if (!is_survival(column)) {
    codes <- if (is.factor(column)) level_codes(study$sample$data, name) %||% levels(column)
    if (is.null(codes)) column[study$rows] else codes[.subset(column, study$rows)]
  }
}

probe_changes <- list(
  inverse = \(x) 1 / x, inverse_square = \(x) 1 / x^2, square = \(x) x^2, log = log
)

# Body mass index divides by a square.
divisors <- c("inverse", "inverse_square")

is_divisor <- function(probe) {
  isTRUE(probe$change %in% divisors)
}

column_probes <- function(name, study) {
  column <- study_column(name, study)
  distinct <- unique(column)
  if (length(distinct) < 2 || anyNA(distinct) || is.numeric(column) && max(abs(distinct)) > 1e100) {
    return(NULL)
  }
  probe <- function(...) {
    probe <- list(name = name, ...)
    c(probe, list(values = probe_values(probe, column)))
  }
  is_few <- length(distinct) <= if (is.numeric(column)) most_level_codes else 30
  levels <- if (is_few && length(distinct) > 2) distinct else if (is_few && !is.numeric(column)) {
    distinct[1]
  }
  is_cause <- name %in% study$causes
  changes <- if (is.numeric(column) && !is_few) {
    c(if (min(distinct) > 1e-50) c(divisors, if (is_cause) "log"), if (is_cause) "square")
  }
  c(
    if (is.numeric(column)) list(probe(heaped = !is_few && is_heaped(column, distinct))),
    lapply(levels, \(level) probe(level = level)), lapply(changes, \(change) probe(change = change))
  )
}

is_heaped <- function(column, distinct) {
  length(distinct) < 0.9 * length(column) &&
    max(tabulate(match(column, distinct))) > 0.1 * length(column)
}

probe_values <- function(probe, column) {
  if (!is.null(probe$level)) {
    as.double(column == probe$level)
  } else if (!is.null(probe$change)) {
    suppressWarnings(probe_changes[[probe$change]](column))
  } else {
    as.double(column)
  }
}

checked_values <- function(probe, study) {
  probe_values(probe, study_column(probe$name, study))
}

unit_columns <- function(columns) {
  columns / rep(pmax(sqrt(colSums(columns^2)), 1e-150), each = nrow(columns))
}

# Whether each column changes little from one value of the `source` to the next.
follows <- function(columns, source) {
  steps <- diff(columns[order(source), , drop = FALSE])
  is_near <- colSums(steps^2) < 1.2
  for (index in which(is_near)) {
    is_near[index] <- sum(abs(steps[, index])) < 20 * diff(range(columns[, index]))
  }
  is_near
}

# Each target, `source` and partner where the last two and their product nearly give the first.
near_products <- function(source, values, targets, partners) {
  own <- values[, source]
  apart <- function(columns) columns - own %*% crossprod(own, columns)
  others <- apart(values[, partners, drop = FALSE])
  is_new <- colSums(others^2) > 1e-12
  others <- unit_columns(others)
  products <- apart(own * values[, partners, drop = FALSE])
  products <- products - rep(colMeans(products), each = length(own))
  products <- products - others * rep(colSums(others * products), each = length(own))
  products <- unit_columns(products) * rep(colSums(products^2) > 1e-20, each = length(own))
  wanted <- unit_columns(apart(values[, targets, drop = FALSE]))
  explained <- crossprod(wanted, others)^2 + crossprod(wanted, products)^2
  pairs <- which(explained > 0.97 & rep(is_new, each = length(targets)), arr.ind = TRUE)
  cbind(targets[pairs[, 1]], rep(source, nrow(pairs)), partners[pairs[, 2]])
}

check_not_function <- function(target, source, study) {
  values <- lapply(list(target, source), checked_values, study)
  if (is_function_of(values[[1]], values[[2]])) {
    term <- do.call(substitute, list(do.call(function_term, values), list(x = probe_term(source))))
    stop_derived(target$name, source$name, if (!is.name(term)) term, study)
  }
}

# A product with an indicator is one value in some rows, and shows its source in the others. So it
# is found even if the data lack its other column.
check_not_switched <- function(source, target, study) {
  values <- lapply(list(target, source), checked_values, study)
  on <- rows_off_mode(values[[1]])
  is_arm <- values[[2]] == values[[2]][on[1]]
  fills_arm <- length(unique(values[[2]])) == 2 && all(is_arm[on]) && sum(!is_arm) >= 20 &&
    length(on) > 0.5 * sum(is_arm) && length(unique(values[[1]])) >= 20
  if (fills_arm || is_smooth_function(values[[1]][on], values[[2]][on])) {
    stop_derived(target$name, source$name, call("*", probe_term(source), quote(other)), study, TRUE)
  }
}

check_not_combination <- function(target, source, partner, study) {
  probes <- list(target, source, partner)
  values <- lapply(probes, checked_values, study)
  names <- vapply(probes, `[[`, "", "name")
  if (!all(is.finite(unlist(values))) || names[2] == names[3]) {
    return()
  }
  kind <- do.call(combination_of, values)
  if (is.null(kind) || could_be_chance(values, study)) {
    return()
  }
  is_ratio <- is_divisor(source) || is_divisor(partner)
  # These can be solved for the partner, which may then be the one that was computed.
  cause <- checked_values(source[names(source) != "change"], study)
  is_reversible <- kind != "product" || is_ratio ||
    !is.null(combination_of(values[[3]], cause, values[[1]]))
  # A mediator may be computed, as body mass index is from the exposure weight and from height.
  is_fixed <- names[3] %in% setdiff(study$listed, if (kind != "sum") study$causes)
  if (!is_reversible || is_fixed || seems_computed(names, values, study)) {
    term <- if (kind != "sum") call("*", probe_term(source), probe_term(partner))
    stop_derived(names[1], names[2:3], term %||% if (!is_fixed) probe_term(partner), study)
  }
}

# Few distinct rows can agree by chance, as when all three are measured on a few clusters.
could_be_chance <- function(values, study) {
  cells <- do.call(paste, values)
  if (length(unique(cells)) >= 12) {
    return(length(rows_off_mode(values[[1]])) < 5)
  }
  is_cluster <- function(name) {
    column <- study_column(name, study)
    count <- length(unique(column))
    count > length(unique(cells)) && count <= min(30, length(cells) / 3) &&
      all(cells == cells[match(column, column)])
  }
  length(cells) < 40 || length(rows_off_mode(values[[1]])) < 8 ||
    any(vapply(names(study$data), is_cluster, NA))
}

# A computed column is added after its sources, and follows them more than they do each other.
seems_computed <- function(names, values, study) {
  tie <- function(other) abs(stats::cor(other, values[[2]], method = "spearman"))
  which.max(match(names, names(study$data))) == 1 &&
    (length(unique(values[[2]])) == 2 || tie(values[[1]]) > tie(values[[3]]))
}

probe_term <- function(probe) {
  name <- as.name(probe$name)
  switch(probe$change %||% "none",
    none = name, inverse = bquote(I(1 / .(name))), square = bquote(I(.(name)^2)),
    inverse_square = bquote(I(1 / .(name)^2)), log = call("log", name), stop_unknown(probe$change)
  )
}

stop_derived <- function(name, sources, term, study, lacks_other = FALSE) {
  role <- if (sources[1] == study$variables$exposure) "exposure" else "mediator"
  formula <- call("~", as.name(study$variables$outcome), call("+", quote(.), term))
  stop_throughline(c(
    paste0(
      "The covariate {.var {name}} is a function of the {role} {.var {sources[1]}}",
      if (length(sources) > 1) " and {.var {sources[2]}}", if (lacks_other) " and another variable",
      ", so it cannot be held fixed while {.var {sources[1]}} changes."
    ),
    i = "Leave {.var {name}} out.",
    i = if (!is.null(term)) {
      "A regression takes it as a term, which is recomputed:
       {.code formulas = list({deparse1(formula)})}. {.fn hmbart} finds curves and products itself."
    }
  ), c("throughline_error_derived", "throughline_error_input"))
}
