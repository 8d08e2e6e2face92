# The one g-computation. A fit sets out its models as a chain of nodes, and the core reduces the
# people's potential outcomes to averages, weighted sums or each person's effects.

# Evaluations of the outcome's mean for each of a fit's draws: a few milliseconds' worth.
gformula_budget <- 1e6

# Each subclass gives a completed fit's models and the people of `data`, as the core reads them,
# with:
#
# centre, scale    what takes the core's outcome to the data's units
# lowest, highest  the limits of a mean outcome, in the core's units
# tolerance        the largest error of a quadrature, in those units
# fixed            the mediator's value `at`, as its own model codes it
# origins          optional: for each node, any `values` by person that it measures its own from
# budget           the most evaluations to spend on each draw of an average
# draw_noise       optional: as in `run_chain()`
core_chain <- function(fit, data, contrast, at) {
  UseMethod("core_chain")
}

all_draws <- function(fit) {
  seq_len(fit$sampler$chains * fit$sampler$draws)
}

# `worlds` is a table from `R/worlds.R`, and `input` holds what only this `task` reads.
#
# contrast     the exposures of the two arms
# at           the value of the mediator in worlds that fix it
# correlation  of the first mediator across worlds, for each of `draws`
# draw_noise   the simulation error aimed at in each draw, as a share of the posterior SD
run_chain <- function(task, fit, worlds, input, data = fit$sample$data, draws = all_draws(fit),
                      contrast = fit$contrast, at = NULL,
                      correlation = fit$cross_world$correlation[draws], budget = NULL,
                      draw_noise = NULL, seed = fit$sampler$seed, cores = fit[["cores"]]) {
  chain <- core_chain(fit, data, contrast, at)
  chain$budget <- (budget %||% chain$budget) * length(all_draws(fit)) / length(draws)
  chain$draw_noise <- draw_noise %||% chain$draw_noise %||% 0.033
  input <- c(chain, input, list(
    worlds = core_worlds(worlds, chain$fixed), draws = draws - 1,
    correlations = rep_len(if (isTRUE(fit$cross_world$matters)) correlation else 0, length(draws))
  ))
  list(value = run_core(task, input, seed, cores, "Computing effects"), chain = chain)
}

core_worlds <- function(worlds, fixed) {
  lapply(seq_along(worlds$label), function(row) {
    list(
      arms = worlds$arms[row, ], twin = if (!is.na(worlds$twin[row])) worlds$twin[row],
      linked = worlds$linked[row], loading = worlds$loading[row],
      fixed = rep(if (worlds$fixed[row]) fixed else NaN, ncol(worlds$arms) - 1)
    )
  })
}

# For each of the `groups` of rows, or for everyone: the `draws` x worlds of the mean outcome, the
# same for their `population` if that is asked for, and the simulation `error`.
#
# worlds  their table, or their labels
# extra   any `confounding`: see `R/sensitivity-confounding.R`
group_means <- function(fit, worlds, groups = NULL, population = FALSE, ..., extra = NULL) {
  if (is.character(worlds)) {
    worlds <- find_worlds(n_mediators(fit), worlds)
  }
  order <- totals_first(worlds)
  groups <- lapply(unname(groups), function(rows) list(rows = rows - 1))
  input <- c(list(groups = groups, population = population), extra)
  result <- run_chain("group_means", fit, subset_worlds(worlds, order), input, ...)
  lapply(result$value, read_means, result$chain, worlds$label, order)
}

potential_means <- function(fit, worlds, ...) {
  group_means(fit, worlds, ...)[[1]]
}

# A world's population draws depend on the worlds before it. In this order the total effect has the
# same ones in every table.
totals_first <- function(worlds) {
  is_uniform <- rowSums(worlds$paths) %in% c(0, ncol(worlds$paths))
  order(!(is_uniform & worlds$linked & !worlds$fixed & worlds$loading == 0))
}

read_means <- function(means, chain, labels, order) {
  for (name in intersect(c("draws", "population"), names(means))) {
    values <- means[[name]][, order(order), drop = FALSE]
    if (chain$lowest == 0 && chain$highest == 1) {
      # Rounding and simulation can take an extreme risk just past its limits.
      values[] <- pmin(pmax(values, 1e-15), 1 - 1e-15)
    }
    means[[name]] <- chain$centre + chain$scale * values
    colnames(means[[name]]) <- labels
  }
  means
}

simulation_doubt <- function(error) {
  if (isTRUE(error > 0.15)) {
    list(doubt("simulation", c(
      "The mediators had to be simulated, which adds noise of up to",
      "{round(100 * error)}% of an effect's posterior SD. Smoother terms or fewer",
      "mediators would remove it."
    )))
  }
}

# The worlds that the named `effects` need, and the two that each compares.
effect_worlds <- function(fit, effects) {
  table <- effect_table(n_mediators(fit), "all")
  table <- table[match(effects, fit[["effect_name"]] %||% table$effect), ]
  labels <- with_totals(n_mediators(fit), c(table$from, table$to))
  order <- totals_first(find_worlds(n_mediators(fit), labels))
  list(
    table = find_worlds(n_mediators(fit), labels[order]), labels = labels, order = order,
    ends = lapply(table[c("from", "to")], function(end) match(end, labels[order]) - 1)
  )
}

# For each effect, a draws x k matrix: the effects of a completed fit's people, summed with each
# column of `weights`.
effect_sums <- function(fit, weights, effects) {
  worlds <- effect_worlds(fit, effects)
  result <- run_chain("weighted_sums", fit, worlds$table, c(worlds$ends, list(weights = weights)))
  stats::setNames(lapply(result$value, `*`, result$chain$scale), effects)
}

# `effects`, with a people x (estimate, sd, lower, upper) matrix for each. With `population`,
# forests also give their `means`, as `potential_means()` does, and each one's `propensity`.
summarise_people <- function(fit, effects, prob, ..., population = FALSE) {
  worlds <- effect_worlds(fit, effects)
  input <- c(worlds$ends, list(prob = prob, population = population))
  result <- run_chain("person_effects", fit, worlds$table, input, ...)
  figures <- result$chain$scale * t(result$value$summaries)
  colnames(figures) <- c("estimate", "sd", "lower", "upper")
  list(
    effects = lapply(stats::setNames(seq_along(effects), effects), function(index) {
      figures[seq(index, nrow(figures), length(effects)), , drop = FALSE]
    }),
    means = read_means(result$value$means, result$chain, worlds$labels, worlds$order),
    propensity = result$value$propensity
  )
}
