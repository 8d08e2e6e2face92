# Effects are defined here, once, as contrasts of potential outcomes.
#
# A world is named by the exposure (0 reference, 1 exposed) that each model sees, the outcome's
# first and then the mediators' in order: "10" is Y(1, M(0)). With two mediators a fourth digit
# is the exposure behind the copy of M1 that feeds M2: "abcd" is Y(a, M1(b), M2(c, M1(d))).
# In "abcd~" those two copies are independent, even if b = d. "a@" is Y(a, m) at a fixed m.

world_digits <- function(n_mediators) {
  if (n_mediators == 2) 4 else n_mediators + 1
}

# One row for each effect: E[Y] in the world `to` against the world `from`. `digit` is the digit
# that differs between them, which identifies the path, and 0 for the total.
effect_table <- function(n_mediators, type = "paths") {
  digits <- world_digits(n_mediators)
  digit <- default_order(n_mediators)
  from <- worlds_before(digit)
  if (type == "all" && n_mediators %in% 1:2) {
    worlds <- all_worlds(n_mediators)
    every_digit <- rep(seq_len(digits), each = length(worlds))
    off <- substring(worlds, every_digit, every_digit) == "0"
    digit <- c(if (n_mediators == 1) digit, every_digit[off])
    from <- c(if (n_mediators == 1) from, rep(worlds, digits)[off])
  }
  effects <- list(
    effect = c("TE", effect_names(digit, from, n_mediators)),
    digit = c(0, digit),
    from = c(strrep("0", digits), from),
    to = c(strrep("1", digits), switch_on(from, digit))
  )
  list2DF(lapply(effects, `[`, !duplicated(paste(effects$from, effects$to))))
}

# The outcome's model first, then the mediators' from the last to the first.
default_order <- function(n_mediators) {
  if (n_mediators == 2) c(1, 3, 2, 4) else c(1, rev(seq_len(n_mediators)) + 1)
}

# Every order in which the digits can be switched on: each is a decomposition of the total.
all_orders <- function(digits) {
  if (length(digits) == 1) {
    return(list(digits))
  }
  starting_with <- function(first) {
    lapply(all_orders(setdiff(digits, first)), function(rest) c(first, rest))
  }
  do.call(c, lapply(digits, starting_with))
}

# The world before each step, as the exposure is switched on in one digit after another.
worlds_before <- function(order) {
  Reduce(switch_on, order, strrep("0", length(order)), accumulate = TRUE)[seq_along(order)]
}

all_worlds <- function(n_mediators) {
  add_digit <- function(worlds, digit) paste0(rep(worlds, each = 2), 0:1)
  Reduce(add_digit, seq_len(world_digits(n_mediators)), "")
}

switch_on <- function(world, digit) {
  substr(world, digit, digit) <- "1"
  world
}

effect_names <- function(digit, from, n_mediators) {
  others <- paste0(substr(from, 1, digit - 1), substring(from, digit + 1))
  if (n_mediators == 1) {
    unname(c("10" = "NDE", "11" = "TDE", "20" = "PIE", "21" = "NIE")[paste0(digit, others)])
  } else if (n_mediators == 2) {
    paste0(path_names(2)[digit], "(", others, ")")
  } else {
    path_names(n_mediators)[digit]
  }
}

path_names <- function(n_mediators) {
  c("D", paste0("I", seq_len(n_mediators)), if (n_mediators == 2) "I12")
}

# The worlds that a fit keeps.
stored_worlds <- function(n_mediators) {
  effects <- effect_table(n_mediators, "all")
  sort(unique(c(effects$from, effects$to)))
}

# Whether each world holds the first mediator under both exposures at once.
is_cross_world <- function(worlds) {
  nchar(worlds) == 4 & substr(worlds, 2, 2) != substr(worlds, 4, 4)
}

# Effects that take more than two worlds, as each world's weight ----

# VanderWeele (2014).
four_way_weights <- list(
  TE = c("11" = 1, "00" = -1),
  CDE = c("1@" = 1, "0@" = -1),
  INTref = c("10" = 1, "00" = -1, "1@" = -1, "0@" = 1),
  INTmed = c("11" = 1, "10" = -1, "01" = -1, "00" = 1),
  PIE = c("01" = 1, "00" = -1)
)

# Vansteelandt and Daniel (2017).
interventional_weights <- list(
  TE = c("1111" = 1, "0000" = -1),
  IDE = c("1000" = 1, "0000" = -1),
  IIE1 = c("1100~" = 1, "1000~" = -1),
  IIE2 = c("1111~" = 1, "1100~" = -1),
  IIEdep = c("1111" = 1, "1111~" = -1, "1000" = -1, "1000~" = 1)
)
