#' Subgroups with different effects
#'
#' A regression tree is grown on the people's estimated effects, and its leaves are the subgroups.
#' Each subgroup's average effect is then computed in every posterior draw, which gives credible
#' intervals for the averages and for their differences.
#'
#' A tree finds splits even if no effect varies, so believe a split only where the interval of its
#' difference excludes zero, and see [find_moderators()]. For groups of your own, use
#' `mediation_effects(fit, by = )`.
#'
#' @inheritParams heterogeneity_arguments
#' @param cp A split must explain this share of the estimates' variance; see
#'   [rpart::rpart.control()]. Larger values give fewer subgroups.
#' @param population Whether each subgroup's average is over its population, as in
#'   [mediation_effects()].
#' @return A list of two data frames, whose summary columns are those of [mediation_effects()]:
#'   * `subgroups`: a row for each `effect` and leaf, with its letter `subgroup`, its `rule`, and
#'     its size `n`;
#'   * `differences`: a row for each pair of leaves, `subgroup` minus `reference`;
#'
#'   and `membership`, each person's subgroup for each effect.
#' @family heterogeneous effects
#' @examples
#' fit <- hmbart(
#'   heterogeneous_simulated, c("age", "sex", "severity", "support"),
#'   t = "therapy", m = "coping", y = "wellbeing"
#' )
#' subgroup_effects(fit, "NIE", cp = 0.05)
#' @export
subgroup_effects <- function(fit, effects = NULL, moderators = NULL, cp = 0.01, prob = 0.95,
                             population = NULL) {
  fit <- open_fit(fit)
  effects <- resolve_effects(fit, effects)
  check_prob(prob)
  trees <- effect_trees(fit, moderator_columns(fit, moderators), effects, cp, prob, population)
  structure(list(
    subgroups = stack_effects(effects, function(effect) {
      nodes <- trees[[effect]]$nodes
      nodes[!is.na(nodes$subgroup), !names(nodes) %in% c("node", "branch")]
    }),
    differences = stack_effects(effects, function(effect) {
      leaf_differences(trees[[effect]]$draws, fit, prob)
    }),
    membership = align_rows(fit$sample, list2DF(lapply(trees, `[[`, "membership")))
  ), prob = prob, class = "throughline_subgroups")
}

#' @export
print.throughline_subgroups <- function(x, ...) {
  interval <- paste(percent(attr(x, "prob")), "interval")
  for (effect in unique(x$subgroups$effect)) {
    leaves <- x$subgroups[x$subgroups$effect == effect, ]
    pairs <- x$differences[x$differences$effect == effect, ]
    clear <- pairs[excludes_zero(pairs), ]
    write_heading(paste(effect_title(effect), "by subgroup"))
    text <- list(
      leaves$subgroup, big_number(leaves$n), format_estimate(leaves), format_interval(leaves),
      leaves$rule
    )
    names(text) <- c("", "People", "Estimate", interval, "Rule")
    writeLines(paste0("  ", table_lines(text, c(TRUE, FALSE, FALSE, FALSE, TRUE))))
    higher <- ifelse(clear$estimate > 0, clear$subgroup, clear$reference)
    lower <- ifelse(clear$estimate > 0, clear$reference, clear$subgroup)
    below <- vapply(split(lower, higher), function(own) toString(sort(own)), "")
    verdict <- if (nrow(clear) == 0) {
      "No difference between subgroups has an interval that excludes zero."
    } else {
      paste0(
        "Differences whose interval excludes zero: ",
        paste(names(below), ">", below, collapse = "; "), "."
      )
    }
    write_wrapped(verdict, 2)
  }
  invisible(x)
}

most_leaves <- 26

# For each effect: its `nodes` in rpart's order with their posterior summaries, the `draws` of each
# leaf's average, each person's leaf as `membership`, and their `estimates`.
effect_trees <- function(fit, columns, effects, cp, prob, population = NULL) {
  population <- resolve_population(fit, population)
  if (!is_number(cp) || cp < 0 || cp > 1) {
    stop_argument("cp", "a number from 0 to 1", cp)
  }
  columns[] <- Map(with_dates, list(fit), names(columns), columns)
  fit <- with_people(fit, effects)
  trees <- lapply(rlang::set_names(effects), function(effect) {
    grow_tree(stacked_estimates(fit, effect), columns, cp, effect, n_completed(fit))
  })
  indicators <- lapply(trees, function(tree) indicator_matrix(tree$membership))
  Map(function(tree, effect, members, sums) {
    is_leaf <- !is.na(tree$nodes$subgroup)
    under <- outer(tree$nodes$node[is_leaf], tree$nodes$node, descends_from)
    sizes <- rowsum(members, rep(seq_len(n_completed(fit)), each = length(fit$sample$rows)))
    sizes <- sizes[rep(seq_len(nrow(sizes)), each = nrow(sums) / nrow(sizes)), , drop = FALSE]
    averages <- unname((sums %*% under) / (sizes %*% under))
    if (population) {
      spreads <- node_spreads(stacked_estimates(fit, effect), members, under)
      averages <- averages + sampling_noise(nrow(sums), spreads / sqrt(tree$nodes$n + 1))
    }
    list(
      nodes = cbind(tree$nodes, summarise_for_fit(fit, averages, prob)),
      draws = averages[, is_leaf, drop = FALSE], membership = unstack_column(tree$membership, fit),
      estimates = person_estimates(fit, effect)[-1]
    )
  }, trees, effects, indicators, own_sums(fit, indicators))
}

# The SD of the estimates within each node.
node_spreads <- function(estimate, members, under) {
  moments <- crossprod(outer(estimate - mean(estimate), 0:2, `^`), members) %*% under
  sqrt(pmax(moments[3, ] / moments[1, ] - (moments[2, ] / moments[1, ])^2, 0))
}

# rpart numbers the children of node k as 2k and 2k + 1.
node_depth <- function(node) {
  floor(log2(node))
}

descends_from <- function(node, ancestor) {
  node %/% 2^pmax(node_depth(node) - node_depth(ancestor), 0) == ancestor
}

# Each person has this many `copies` in the stack.
grow_tree <- function(estimate, columns, cp, effect, copies) {
  # Plain names keep the user's out of the formula.
  frame <- stats::setNames(columns, paste0("x", seq_along(columns)))
  frame$estimate <- estimate
  control <- rpart::rpart.control(20 * copies, cp = cp, xval = 0, maxcompete = 0, maxsurrogate = 0)
  tree <- rpart::rpart(estimate ~ ., frame, method = "anova", control = control)
  sizes <- tree$cptable[, "nsplit"] + 1
  if (max(sizes) > most_leaves) {
    tree <- rpart::prune(tree, tree$cptable[max(which(sizes <= most_leaves)), "CP"])
    inform_throughline(
      "The tree of the {effect} was pruned to its best {sum(tree$frame$var == '<leaf>')} subgroups."
    )
  }
  is_leaf <- tree$frame$var == "<leaf>"
  nodes <- data.frame(node = as.numeric(rownames(tree$frame)), subgroup = NA_character_)
  nodes$subgroup[is_leaf] <- LETTERS[seq_len(sum(is_leaf))]
  nodes <- cbind(nodes, node_rules(tree, nodes$node, columns), n = round(tree$frame$n / copies))
  list(nodes = nodes, membership = factor(nodes$subgroup[tree$where], nodes$subgroup[is_leaf]))
}

# The condition that leads into each node, and the whole rule, which names each covariate once.
node_rules <- function(tree, nodes, columns) {
  splitters <- nodes[tree$frame$var != "<leaf>"]
  limits <- vector("list", length(nodes))
  branch <- character(length(nodes))
  for (index in seq_along(nodes)[-1]) {
    parent <- nodes[[index]] %/% 2
    split <- match(parent, splitters)
    name <- names(columns)[as.integer(substring(rownames(tree$splits)[split], 2))]
    step <- split_side(tree, split, nodes[[index]] %% 2 == 0, columns[[name]])
    own <- as.list(limits[[match(parent, nodes)]])
    own[[name]] <- utils::modifyList(as.list(own[[name]]), step)
    limits[[index]] <- own
    branch[[index]] <- describe_limits(step, name)
  }
  rule <- function(own) paste(Map(describe_limits, own, names(own)), collapse = " & ")
  data.frame(branch = branch, rule = c("everyone", vapply(limits[-1], rule, "")))
}

# One side of a split: the `levels` that go there, or a limit `from` or `below`.
split_side <- function(tree, split, is_left, column) {
  cut <- tree$splits[split, "index"]
  if (is.factor(column)) {
    directions <- tree$csplit[cut, seq_len(nlevels(column))]
    return(list(levels = levels(column)[directions == if (is_left) 1 else 3]))
  }
  is_below <- (tree$splits[split, "ncat"] < 0) == is_left
  if (all(column %in% range(column))) {
    return(list(levels = format_values(range(column))[[2 - is_below]]))
  }
  stats::setNames(list(shortest_cut(cut, column)), if (is_below) "below" else "from")
}

# The cut in the fewest digits that still divide the people in the same way.
shortest_cut <- function(cut, column) {
  if (inherits(column, "POSIXct")) {
    return(format(min(column[column >= cut])))
  }
  for (digits in 2:15) {
    if (sum(column < signif(cut, digits)) == sum(column < cut)) break
  }
  format_plain(signif(cut, digits), digits = digits, scientific = 4)
}

describe_limits <- function(limits, name) {
  if (!is.null(limits$levels)) {
    return(paste(name, "=", paste(limits$levels, collapse = ", ")))
  }
  if (is.null(limits$below)) {
    return(paste(name, ">=", limits$from))
  }
  paste(c(if (!is.null(limits$from)) c(limits$from, "<="), name, "<", limits$below), collapse = " ")
}

leaf_differences <- function(draws, fit, prob) {
  pairs <- which(lower.tri(diag(ncol(draws))), arr.ind = TRUE)
  differences <- draws[, pairs[, 1], drop = FALSE] - draws[, pairs[, 2], drop = FALSE]
  cbind(
    data.frame(subgroup = LETTERS[pairs[, 1]], reference = LETTERS[pairs[, 2]]),
    summarise_for_fit(fit, differences, prob)
  )
}
