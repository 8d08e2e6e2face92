# Whether the data hold people like each person under both exposures. One rule serves every fit.

# Odds of exposure this many times the sample's, or as many times lower, count as extreme. In a
# balanced sample those are chances beyond 5% and 95%.
extreme_odds <- 19
most_extreme_share <- 0.1
most_explained <- 0.9
fewest_in_cell <- 10

# `propensity` is, for the `rows` of the sample, the mean of an exposure that is a number; or else
# the chance of the later of the two compared levels, given one of them.
overlap_doubts <- function(fit, propensity, rows = seq_along(propensity)) {
  name <- fit$variables$exposure
  exposure <- fit$sample$data[[name]]
  if (fit$contrast$kind != "levels") {
    explained <- 1 - mean((exposure[rows] - propensity)^2) / stats::var(exposure[rows])
    return(if (isTRUE(explained > most_explained)) {
      doubt("overlap", c(
        "Poor overlap: the covariates explain {round(100 * explained)}% of the variance of",
        "{.var {name}}, so its effects rest on extrapolation."
      ))
    })
  }
  counts <- tabulate(compared_arms(fit) + 1, 2)
  # `prepare_sample()` reports a rare value of a two-valued exposure.
  if (nlevels(exposure) > 2 && min(counts) < fewest_in_cell) {
    return(doubt("overlap", c(
      "Only {min(counts)} {?person has/people have} one of the two compared values of",
      "{.var {name}}, so the effects rest mostly on the prior."
    )))
  }
  usual <- stats::plogis(log(counts[2] / counts[1] * extreme_odds^c(-1, 1)))
  share <- mean(propensity < usual[1] | propensity > usual[2])
  unlist(lapply(fit$variables$covariates, empty_arm_doubt, fit))[1] %||%
    if (share > most_extreme_share) {
      doubt("overlap", c(
        "Poor overlap: for {round(100 * share)}% of people the covariates almost determine",
        "{.var {name}}, so their effects rest on extrapolation. Consider leaving them out."
      ))
    }
}

# For each row, 0 for the earlier of the two compared levels, 1 for the later, and otherwise `NA`.
compared_arms <- function(fit) {
  name <- fit$variables$exposure
  arms <- exposure_arms(fit$contrast, fit$sample$data[[name]][1])
  codes <- vapply(arms, function(arm) as_codes(fit$sample, name, arm), 0)
  match(as_codes(fit$sample, name), sort(codes)) - 1
}

# A category that lacks an arm beyond chance.
empty_arm_doubt <- function(covariate, fit) {
  counts <- arm_counts(fit, covariate) %||% matrix(1)
  expected <- outer(rowSums(counts), colSums(counts)) / sum(counts)
  empty <- which(counts == 0 & expected >= fewest_in_cell, arr.ind = TRUE)
  if (nrow(empty) > 0) {
    doubt("overlap", c(
      "Nobody with {covariate} = {rownames(counts)[empty[1, 1]]} has {fit$variables$exposure} =",
      "{colnames(counts)[empty[1, 2]]}, so the effects for these people rest on extrapolation."
    ))
  }
}

# The rows in each arm with each value of a discrete `column`; `NULL` if either is continuous.
arm_counts <- function(fit, name) {
  column <- fit$sample$data[[name]]
  values <- if (is.factor(column)) levels(column) else fit$sample$pairs[[name]]
  if (fit$contrast$kind != "levels" || is.null(values)) {
    return(NULL)
  }
  codes <- as_codes(fit$sample, name) + 1
  arms <- c(fit$contrast$reference, fit$contrast$exposed)
  exposure <- fit$sample$data[[fit$variables$exposure]]
  counts <- lapply(arms, function(arm) tabulate(codes[exposure == arm], length(values)))
  matrix(unlist(counts), length(values), dimnames = list(values, arms))
}

thin_cell_doubt <- function(fit, mediator) {
  counts <- arm_counts(fit, mediator)
  if (any(counts < fewest_in_cell)) {
    cell <- arrayInd(which.min(counts), dim(counts))
    doubt("small_cell", c(
      if (min(counts) == 0) "No row has" else "Only {min(counts)} row{?s} {?has/have}",
      "{fit$variables$exposure} =",
      "{colnames(counts)[cell[2]]} and {mediator} = {rownames(counts)[cell[1]]}, so their",
      "interaction, and the split of the effect between the paths, rest on little data."
    ))
  }
}

least_own_variation <- 0.02

determined_words <- function(mediator, causes, left) {
  doubt("determined", c(
    "{.var {mediator}} is almost determined by {.var {causes}}",
    "(R-squared {floor(1e3 * (1 - left)) / 1e3}), so the split of the effect between the paths",
    "rests on extrapolation."
  ))
}
