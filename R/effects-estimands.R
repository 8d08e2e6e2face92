# Each `type` of `mediation_effects()` as a set of estimands, in the user's variable names:
#
# rows     a data frame with each estimand's `effect` and `label`
# weights  worlds x estimands: the weight of each potential-outcome mean

estimand_types <- function() {
  list(
    paths = function(fit) path_estimands(fit, "paths"),
    all = function(fit) path_estimands(fit, "all"),
    means = mean_estimands,
    decompositions = decomposition_estimands,
    average = average_estimands,
    controlled = function(fit) keep_estimands(four_way_estimands(fit, "controlled"), 2),
    four_way = function(fit) four_way_estimands(fit, "four_way"),
    interventional = interventional_estimands
  )
}

# `weights` has a vector for each estimand, named by world.
new_estimands <- function(effect, label, weights) {
  worlds <- sort(unique(unlist(lapply(weights, names))), method = "radix")
  table <- matrix(0, length(worlds), length(effect), dimnames = list(worlds, effect))
  for (index in seq_along(weights)) {
    table[names(weights[[index]]), index] <- weights[[index]]
  }
  list(rows = list2DF(list(effect = effect, label = label)), weights = table)
}

keep_estimands <- function(estimands, columns) {
  weights <- estimands$weights[, columns, drop = FALSE]
  list(
    rows = list2DF(lapply(estimands$rows, `[`, columns)),
    weights = weights[rowSums(weights != 0) > 0, , drop = FALSE]
  )
}

path_estimands <- function(fit, type) {
  effects <- effect_table(n_mediators(fit), type)
  weights <- lapply(Map(c, effects$to, effects$from), stats::setNames, object = c(1, -1))
  if (identical(fit[["effect_name"]], "CDE")) {
    return(new_estimands("CDE", "controlled direct effect", weights))
  }
  new_estimands(effects$effect, c("total", path_labels(fit))[effects$path + 1], weights)
}

# The words for each of a world's paths.
path_labels <- function(fit) {
  mediators <- fit$variables$mediators
  steps <- if (length(mediators) == 2) {
    c(mediators, paste(mediators, collapse = " -> "))
  } else {
    paste0(mediators, ifelse(seq_along(mediators) < length(mediators), " -> ...", ""))
  }
  paste0(fit$variables$exposure, " -> ", c("", paste(steps, "-> ")), fit$variables$outcome)
}

mean_estimands <- function(fit) {
  worlds <- stored_worlds(n_mediators(fit))
  labels <- apply(stored_paths(n_mediators(fit)), 1, world_label, fit$variables)
  new_estimands(paste0("Y(", worlds, ")"), labels, lapply(worlds, stats::setNames, object = 1))
}

world_label <- function(paths, variables) {
  inner <- paths[seq_along(variables$mediators) + 1]
  if (length(variables$mediators) == 2) {
    inner[2] <- sprintf("%s, %s(%s)", paths[3], variables$mediators[1], paths[4])
  }
  arguments <- c(paths[1], sprintf("%s(%s)", variables$mediators, inner))
  sprintf("%s(%s)", variables$outcome, paste(arguments, collapse = ", "))
}

# The first decomposition is the default one.
decomposition_estimands <- function(fit, type = "decompositions") {
  count <- require_mediators(fit, 1:2, type)
  orders <- all_orders(default_order(count))
  effects <- unlist(lapply(orders, function(order) {
    effect_names(order, paths_before(order), count)
  }))
  versions <- path_estimands(fit, "all")
  estimands <- keep_estimands(versions, match(effects, versions$rows$effect))
  estimands$rows <- cbind(decomposition = rep(seq_along(orders), lengths(orders)), estimands$rows)
  estimands
}

# Each path's average over the decompositions (Daniel et al. 2015).
average_estimands <- function(fit) {
  steps <- decomposition_estimands(fit, "average")
  paths <- unlist(all_orders(default_order(n_mediators(fit))))
  averages <- lapply(seq_len(max(paths)), function(path) {
    rowMeans(steps$weights[, paths == path])
  })
  total <- rowSums(steps$weights[, steps$rows$decomposition == 1])
  new_estimands(
    c("TE", path_names(n_mediators(fit))), c("total", path_labels(fit)), c(list(total), averages)
  )
}

four_way_estimands <- function(fit, type) {
  require_mediators(fit, 1, type)
  mediator <- fit$variables$mediators
  labels <- c(
    "total", paste("direct, with", mediator, "fixed"),
    paste("interaction with", mediator, "only"),
    paste("interaction with and mediation by", mediator),
    paste("mediation by", mediator, "only")
  )
  new_estimands(names(four_way_weights), labels, four_way_weights)
}

interventional_estimands <- function(fit) {
  require_mediators(fit, 2, "interventional")
  mediators <- fit$variables$mediators
  labels <- c(
    "total", "through neither mediator", paste("through the distribution of", mediators),
    paste("through the dependence of", mediators[2], "on", mediators[1])
  )
  new_estimands(names(interventional_weights), labels, interventional_weights)
}

require_mediators <- function(fit, counts, type) {
  count <- n_mediators(fit)
  if (!count %in% counts) {
    stop_usage(c(
      "{.code type = \"{type}\"} needs a fit with {.or {counts}}
       {cli::qty(max(counts))}mediator{?s}.",
      i = "This fit has {count}."
    ))
  }
  count
}

# Whether each estimand can change with the correlation of the first mediator across worlds.
uses_cross_world <- function(fit, weights) {
  worlds <- find_worlds(n_mediators(fit), rownames(weights))
  crossing <- weights[is_cross_world(worlds), , drop = FALSE]
  isTRUE(fit[["cross_world"]]$matters) & unname(colSums(crossing != 0) > 0)
}
