# Every condition for identification is a separation: once the arrows that carry the effect are
# cut, the adjusted variables must leave no path open from `from` to `to`.
#
# allowed   the variables that may be adjusted for
# always    the selection variables, on which the sample is conditioned whatever the model
# obstacle  why no set will do, if selection depends on one of the `carriers` of the effect
#
# The selected are then the people whose effect is estimated: a set that is valid together with
# `always` makes their potential outcomes independent of their exposure.
new_separation <- function(dag, exposure, arrows, from, to, forbidden, carriers = NULL) {
  list(
    arrows = arrows, from = from, to = to, latent = dag$latent,
    allowed = setdiff(measured_variables(dag), c(from, to, forbidden)),
    always = setdiff(dag$selected, to), obstacle = selection_obstacle(dag, carriers),
    affected = setdiff(descendants(dag$arrows, exposure), c(from, to))
  )
}

selection_obstacle <- function(dag, carriers) {
  if (length(dag$selected) == 0) {
    return(NULL)
  }
  for (carrier in rev(in_causal_order(dag$arrows, carriers))) {
    for (selected in intersect(dag$selected, descendants(dag$arrows, carrier))) {
      return(plain_text(c(
        "Who is in the sample depends on the mediator {.var {carrier}}",
        if (selected != carrier) " ({directed_path(dag$arrows, carrier, selected)})",
        ", so the sample does not show how the exposure changes it."
      )))
    }
  }
}

# Selection on the outcome, as in a case-control study, is no matter of closing paths to it: see
# `sampling_separation()`.
selected_by_outcome <- function(dag, outcome) {
  if (length(dag$selected) > 0) intersect(dag$selected, descendants(dag$arrows, outcome))
}

without_outcome_selection <- function(dag, outcome) {
  by_outcome <- selected_by_outcome(dag, outcome)
  dag$selected <- setdiff(dag$selected, by_outcome)
  dag$latent <- c(dag$latent, by_outcome)
  dag
}

# The adjustment criterion (Shpitser, VanderWeele and Robins 2010) for the total effect, and the
# single-door criterion (Pearl 2009) for the direct one.
effect_separation <- function(dag, exposure, outcome, effect) {
  dag <- without_outcome_selection(dag, outcome)
  carriers <- c(outcome, if (effect == "total") on_causal_paths(dag$arrows, exposure, outcome))
  arrows <- without_arrows(dag$arrows, exposure, carriers)
  forbidden <- descendants(dag$arrows, carriers)
  new_separation(dag, exposure, arrows, exposure, outcome, forbidden, carriers)
}

# Selection on the outcome keeps the conditional odds ratio, if it is independent of the exposure
# given the outcome and the adjusted variables (Didelez, Kreiner and Keiding 2010).
sampling_separation <- function(dag, separation) {
  by_outcome <- selected_by_outcome(dag, separation$to)
  if (length(by_outcome) > 0) {
    changes <- list(
      arrows = dag$arrows, to = by_outcome, always = c(separation$always, separation$to)
    )
    replace(separation, names(changes), changes)
  }
}

# All that a set must meet for an effect.
effect_separations <- function(dag, exposure, outcome, effect) {
  separation <- effect_separation(dag, exposure, outcome, effect)
  Filter(length, list(separation, sampling_separation(dag, separation)))
}

# The back-door criterion for the joint effect of `causes` on `response`, by covariates that the
# exposure does not affect. Arrows that lead only to selection stay, as it opens paths along them.
back_door_separation <- function(dag, exposure, causes, response) {
  forbidden <- descendants(dag$arrows, c(exposure, causes, response))
  arrows <- without_arrows(dag$arrows, causes)
  carriers <- NULL
  if (length(dag$selected) > 0) {
    fixed <- without_arrows(dag$arrows, rownames(arrows), causes)
    carriers <- union(response, on_causal_paths(fixed, causes, response))
    kept <- setdiff(ancestors(fixed, dag$selected), c(causes, carriers))
    arrows[causes, kept] <- dag$arrows[causes, kept]
  }
  new_separation(dag, exposure, arrows, causes, response, forbidden, carriers)
}

is_separated <- function(separation, adjusted) {
  is.null(separation$obstacle) && is.null(path_left_open(separation, adjusted))
}

path_left_open <- function(separation, adjusted) {
  open_path(separation$arrows, separation$from, separation$to, c(adjusted, separation$always))
}

# The fewest further variables that close every path, or NULL if none do.
still_needed <- function(separation, adjusted = NULL) {
  if (!is.null(separation$obstacle)) {
    return(NULL)
  }
  smallest_separator(
    separation$arrows, separation$from, separation$to, separation$allowed,
    c(adjusted, separation$always)
  )
}

# Why `adjusted` fails, as a sentence or two that name the variables. NULL if it does not fail.
explain_separation <- function(separation, adjusted) {
  path <- path_left_open(separation, adjusted)
  if (is.null(path) || !is.null(separation$obstacle)) {
    return(separation$obstacle)
  }
  needed <- still_needed(separation, adjusted)
  opened <- opened_by(separation, path, adjusted)
  if (length(opened) == 0 && is.null(needed)) {
    return(explain_inseparable(separation, adjusted))
  }
  shown <- format_path(separation$arrows, path)
  if (length(opened) > 0) {
    remedy <- if (!is.null(needed)) plain_text(" Adjusting for {.var {needed}} too closes it.")
    return(paste0(plain_text("Conditioning on {.var {opened}} opens the path {shown}."), remedy))
  }
  plain_text("The path {shown} stays open. Adjust for {.var {needed}} as well.")
}

# Shows a path that stays open when everything that could help is adjusted for.
explain_inseparable <- function(separation, adjusted = NULL) {
  if (!is.null(separation$obstacle)) {
    return(separation$obstacle)
  }
  causes <- ancestors(
    separation$arrows, c(separation$from, separation$to, adjusted, separation$always)
  )
  adjusted <- union(adjusted, intersect(separation$allowed, causes))
  path <- path_left_open(separation, adjusted)
  shown <- format_path(separation$arrows, path)
  passed <- setdiff(path[-c(1, length(path))], colliders_on(separation$arrows, path))
  affected <- setdiff(intersect(passed, separation$affected), separation$latent)
  opened <- opened_by(separation, path, adjusted)
  unmeasured <- intersect(passed, separation$latent)
  reasons <- c(
    if (length(unmeasured) > 0) plain_text("{.var {unmeasured}} {?is/are} not measured"),
    if (length(affected) > 0) plain_text("{.var {affected}} {?is/are} affected by the exposure"),
    if (length(opened) > 0) plain_text("conditioning on {.var {opened}} opens it")
  )
  paste0(
    "The path ", shown, " cannot be closed", if (length(reasons) > 0) ": ",
    paste(reasons, collapse = ", and "), "."
  )
}

# The conditioned variables that are colliders on the path, or else effects of one.
opened_by <- function(separation, path, adjusted) {
  given <- c(adjusted, separation$always)
  unique(unlist(lapply(colliders_on(separation$arrows, path), function(collider) {
    if (collider %in% given) {
      return(collider)
    }
    intersect(given, descendants(separation$arrows, collider))
  })))
}

# Adds to the covariates until one set meets all the separations.
common_adjustment <- function(separations, covariates = character()) {
  repeat {
    before <- covariates
    for (separation in separations) {
      if (is_separated(separation, covariates)) next
      needed <- still_needed(separation, covariates)
      if (is.null(needed)) {
        return(list(obstacle = explain_inseparable(separation, covariates)))
      }
      covariates <- c(covariates, needed)
    }
    if (identical(covariates, before)) {
      return(list(covariates = covariates))
    }
  }
}
