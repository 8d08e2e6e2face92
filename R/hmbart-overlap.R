# Whether the data hold people like each person under both exposures. `propensity` is coded as the
# exposure is; with three or more levels it is the chance of the later of the two compared.

# Odds of exposure this many times the sample's, or as many times lower, count as extreme. In a
# balanced sample those are chances beyond 5% and 95%.
extreme_odds <- 19
most_extreme_share <- 0.1
smallest_arm <- 10
most_explained <- 0.9

overlap_doubts <- function(coding, people, propensity) {
  name <- coding$variables$exposure
  exposure <- people$exposure$values
  if (people$exposure$levels == 0) {
    explained <- 1 - mean((exposure - propensity)^2)
    return(if (explained > most_explained) {
      doubt("overlap", c(
        "Poor overlap: the covariates explain {round(100 * explained)}% of the variance of",
        "{.var {name}}, so its effects rest on extrapolation."
      ))
    })
  }
  arms <- sort(c(people$arms$reference[1], people$arms$exposed[1]))
  counts <- c(sum(exposure == arms[1]), sum(exposure == arms[2]))
  # `prepare_sample()` reports a rare value of a two-valued exposure.
  if (people$exposure$levels > 2 && min(counts) < smallest_arm) {
    return(doubt("overlap", c(
      "Only {min(counts)} {?person has/people have} one of the two compared values of",
      "{.var {name}}, so the effects rest mostly on the prior."
    )))
  }
  usual <- stats::plogis(log(counts[2] / counts[1] * extreme_odds^c(-1, 1)))
  share <- mean(propensity < usual[1] | propensity > usual[2])
  if (share > most_extreme_share) {
    doubt("overlap", c(
      "Poor overlap: for {round(100 * share)}% of people the covariates almost determine",
      "{.var {name}}, so their effects rest on extrapolation.",
      "Look at {.code fit$propensity}, and consider leaving them out."
    ))
  }
}
