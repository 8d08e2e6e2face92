# Every condition for identification is a separation: once the arrows that carry the effect are
# cut, the adjusted variables must leave no path open from `from` to `to`.
#
# allowed  the variables that may be adjusted for
# always   the selection variables, on which the sample is conditioned whatever the model
new_separation <- function(dag, exposure, arrows, from, to, forbidden) {
  list(
    arrows = arrows, from = from, to = to, latent = dag$latent,
    allowed = setdiff(measured_variables(dag), c(from, to, forbidden)),
    always = setdiff(dag$selected, descendants(dag$arrows, c(exposure, to))),
    affected = setdiff(descendants(dag$arrows, exposure), c(from, to))
  )
}

# The adjustment criterion (Shpitser, VanderWeele and Robins 2010) for the total effect, and the
# single-door criterion (Pearl 2009) for the direct one.
effect_separation <- function(dag, exposure, outcome, effect) {
  carriers <- c(outcome, if (effect == "total") on_causal_paths(dag$arrows, exposure, outcome))
  arrows <- without_arrows(dag$arrows, exposure, carriers)
  new_separation(dag, exposure, arrows, exposure, outcome, descendants(dag$arrows, carriers))
}

# The back-door criterion for the joint effect of `causes` on `response`, by covariates that the
# exposure does not affect.
back_door_separation <- function(dag, exposure, causes, response) {
  forbidden <- descendants(dag$arrows, c(exposure, causes, response))
  new_separation(dag, exposure, without_arrows(dag$arrows, causes), causes, response, forbidden)
}

path_left_open <- function(separation, adjusted) {
  open_path(separation$arrows, separation$from, separation$to, c(adjusted, separation$always))
}

# The fewest further variables that close every path, or NULL if none do.
still_needed <- function(separation, adjusted = NULL) {
  smallest_separator(
    separation$arrows, separation$from, separation$to, separation$allowed,
    c(adjusted, separation$always)
  )
}

# Why `adjusted` fails, as a sentence or two that name the variables. NULL if it does not fail.
explain_separation <- function(separation, adjusted) {
  path <- path_left_open(separation, adjusted)
  if (is.null(path)) {
    return(NULL)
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
