# Effects are defined here, once, as contrasts of potential outcomes.
#
# A world is named by the exposure (0 reference, 1 exposed) that each model sees, the outcome's
# first and then the mediators' in order: "10" is Y(1, M(0)). With two mediators a fourth digit
# is the exposure behind the copy of M1 that feeds M2: "abcd" is Y(a, M1(b), M2(c, M1(d))).

world_digits <- function(n_mediators) {
  if (n_mediators == 2) 4 else n_mediators + 1
}

# One row for each effect: E[Y] in the world `to` against the world `from`. `digit` is the digit
# that differs between them, which identifies the path, and 0 for the total.
effect_table <- function(n_mediators, type = "paths") {
  digits <- world_digits(n_mediators)
  total <- data.frame(effect = "TE", digit = 0, from = strrep("0", digits), to = strrep("1", digits))
  if (n_mediators == 0) {
    return(total)
  }
  paths <- switch_in_order(default_order(n_mediators), n_mediators)
  if (type == "all" && n_mediators <= 2) {
    versions <- all_versions(n_mediators)
    paths <- if (n_mediators == 1) unique(rbind(paths, versions)) else versions
  }
  rbind(total, paths, make.row.names = FALSE)
}

# The outcome's model first, then the mediators' from the last to the first.
default_order <- function(n_mediators) {
  if (n_mediators == 2) c(1, 3, 2, 4) else c(1, rev(seq_len(n_mediators)) + 1)
}

# The decomposition that switches the exposure on in one digit after another.
switch_in_order <- function(order, n_mediators) {
  from <- Reduce(switch_on, order, strrep("0", length(order)), accumulate = TRUE)
  path_effects(order, from[seq_along(order)], n_mediators)
}

all_versions <- function(n_mediators) {
  worlds <- all_worlds(n_mediators)
  versions <- lapply(seq_len(world_digits(n_mediators)), function(digit) {
    path_effects(digit, worlds[substr(worlds, digit, digit) == "0"], n_mediators)
  })
  do.call(rbind, versions)
}

all_worlds <- function(n_mediators) {
  digits <- rep(list(0:1), world_digits(n_mediators))
  sort(do.call(paste0, expand.grid(digits)))
}

switch_on <- function(world, digit) {
  substr(world, digit, digit) <- "1"
  world
}

path_effects <- function(digit, from, n_mediators) {
  others <- paste0(substr(from, 1, digit - 1), substring(from, digit + 1))
  effect <- if (n_mediators == 1) {
    unname(c("10" = "NDE", "11" = "TDE", "20" = "PIE", "21" = "NIE")[paste0(digit, others)])
  } else if (n_mediators == 2) {
    paste0(path_names(2)[digit], "(", others, ")")
  } else {
    path_names(n_mediators)[digit]
  }
  data.frame(effect = effect, digit = digit, from = from, to = switch_on(from, digit))
}

path_names <- function(n_mediators) {
  c("D", paste0("I", seq_len(n_mediators)), if (n_mediators == 2) "I12")
}

# The worlds that a fit keeps.
stored_worlds <- function(n_mediators) {
  effects <- effect_table(n_mediators, "all")
  sort(unique(c(effects$from, effects$to)))
}
