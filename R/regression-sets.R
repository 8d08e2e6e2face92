# Many small groups as a factor, as matched sets are. A coefficient for each is harmless in a
# Gaussian or a Poisson model, but in the others it inflates the rest: with pairs, a log odds ratio
# doubles.

# The term with the most coefficients for categories: its `label`, `levels` and the `rows` in each.
smallest_groups <- function(model, n_rows) {
  if (isTRUE(family_traits(model)$takes_sets)) {
    return(NULL)
  }
  design <- model$design
  is_coded <- vapply(design$factors, function(factor) !is.null(factor$coding), NA)
  of_categories <- vapply(design$columns, \(column) length(column) > 0 && all(is_coded[column]), NA)
  terms <- design$terms[of_categories]
  counts <- tabulate(match(terms, terms))
  levels <- max(counts) + 1
  if (levels > 10) list(label = terms[which.max(counts)], levels = levels, rows = n_rows / levels)
}

check_group_sizes <- function(model, n_rows) {
  groups <- smallest_groups(model, n_rows)
  if (!is.null(groups) && groups$levels > 20 && groups$rows < 8) {
    stop_formula(c(
      "{.code {groups$label}} has {groups$levels} levels, with about {round(groups$rows)} rows in
       each. A coefficient for each would inflate the effects in the {family_traits(model)$label}
       model of {.var {model$response}}.",
      i = "For matched sets, adjust for the variables that were matched on. Otherwise merge levels."
    ))
  }
}

small_groups_doubt <- function(model, fit) {
  groups <- smallest_groups(model, nrow(fit$sample$data))
  if (!is.null(groups) && groups$rows < 15) {
    doubt("small_groups", c(
      "{.code {groups$label}} has only about {round(groups$rows)} rows in each level, which can",
      "inflate the coefficients for {.var {model$response}} by about",
      "{round(100 / (groups$rows - 1))}%. Merge levels or, for matched sets, adjust for the",
      "variables that were matched on."
    ))
  }
}
