#' Effects along each path
#'
#' `mediation_effects()` summarises the total effect of the exposure and its parts, for any fit.
#' `effect_draws()` returns the posterior draws behind that table.
#'
#' @section Types:
#' Write `Y(1, M(0))` for the outcome of an exposed person whose mediator is as it would have been
#' without the exposure.
#'
#' * `"paths"`: the total effect `TE` and one decomposition, which adds up to it in every draw.
#'   With one mediator that is `NDE` and `NIE`; with two, `D(000)`, `I2(100)`, `I1(110)` and
#'   `I12(111)`; with more, `D` and one `Ik` for all paths whose first step goes to mediator `k`.
#' * `"all"`: every version of each effect. One mediator adds `TDE` and `PIE`; two have 32, whose
#'   digits are the exposures that the other three paths see.
#' * `"means"`: the mean potential outcomes. With two mediators, `Y(abcd)` is
#'   `Y(a, M1(b), M2(c, M1(d)))`.
#' * `"decompositions"`: every way to split the total, 2 with one mediator and 24 with two.
#' * `"average"`: each path's average over those decompositions (Daniel et al. 2015).
#' * `"controlled"`: the controlled direct effect `CDE`, with one mediator fixed `at` a value.
#' * `"four_way"`: the total as `CDE`, reference interaction `INTref`, mediated interaction
#'   `INTmed` and pure indirect effect `PIE` (VanderWeele 2014).
#' * `"interventional"`: with two mediators, the direct effect `IDE`, the effects through each
#'   mediator's distribution, `IIE1` and `IIE2`, and through their dependence, `IIEdep`
#'   (Vansteelandt and Daniel 2017).
#'
#' @param fit A fit of `bayes_med_ordered()`, `hmbart()` or `dag_bayes_logit()`.
#' @param type Which effects: see Types.
#' @param scale How two mean potential outcomes are compared. Paths add up to the total as a
#'   `"difference"`, and multiply to it as a `"ratio"` or `"odds_ratio"`. An `"excess_ratio"` is
#'   the difference over the mean outcome without exposure. A `"proportion"` is the difference over
#'   the total effect, so that of `NIE` is the proportion mediated. It is never clipped, and warns
#'   if the total may be zero or a path acts against it.
#' @param prob The probability within each central credible interval.
#' @param ... Must be empty.
#' @param by The name of a covariate, for the effects within its groups and their differences. A
#'   number with more than five values is cut into thirds, or where you say, as in
#'   `list(age = c(50, 65))`. Groups also differ by chance in their other covariates, which
#'   `population = FALSE` does not allow for.
#' @param population `TRUE` averages over the population that the people were drawn from, by a
#'   Bayesian bootstrap of their covariates. `FALSE` averages over the people in the data, and gives
#'   narrower intervals if their effects differ. The default is `TRUE`, except for the published
#'   analyses: `prior = "published"` and `method = "paper"`.
#' @param at The mediator's fixed value, in its own units or levels, for the types `"controlled"`
#'   and `"four_way"`. For a two-valued mediator the default is its first value.
#'
#' @return `mediation_effects()` returns a data frame with a row for each effect:
#'   * `effect`, and its `label` in your variable names;
#'   * `estimate`, the posterior mean of a difference and the posterior median on every other
#'     scale, and `sd`;
#'   * `lower` and `upper`, the credible interval;
#'   * `p_positive`, the probability that the effect is above 0, or a ratio above 1;
#'   * `rhat` and `ess`, the rank-normalised split R-hat and the bulk effective sample size;
#'   * where they apply, `group`, `decomposition`, and `cross_world`, which marks the effects that
#'     can depend on the cross-world correlation of the first of two mediators.
#'
#'   `effect_draws()` returns a matrix with a column for each of those rows, and a row for each
#'   draw, one chain after another.
#' @references
#' Daniel RM, De Stavola BL, Cousens SN, Vansteelandt S (2015). Causal mediation analysis with
#' multiple mediators. *Biometrics* 71, 1-14.
#'
#' VanderWeele TJ (2014). A unification of mediation and interaction: a 4-way decomposition.
#' *Epidemiology* 25, 749-761.
#'
#' Vansteelandt S, Daniel RM (2017). Interventional effects for mediation analysis with multiple
#' mediators. *Epidemiology* 28, 258-265.
#' @family reading a fit
#' @examples
#' fit <- bayes_med_ordered(
#'   dental_simulated, "ses", c("visit", "ohi"), "dmftd", covariates = "SEX", iter = 1000, seed = 1
#' )
#' mediation_effects(fit)
#' mediation_effects(fit, "average", scale = "ratio")
#' mediation_effects(fit, population = FALSE)
#'
#' draws <- effect_draws(fit)
#' mean(draws[, "I2(100)"] > draws[, "I1(110)"])
#' @export
mediation_effects <- function(fit, type = "paths", scale = "difference", prob = 0.95, ...,
                              by = NULL, population = NULL, at = NULL) {
  check_dots_empty(...)
  check_prob(prob)
  fit <- open_fit(fit)
  effects <- draw_effects(fit, type, scale, prob, by, population, at)
  summary <- summarise_for_fit(fit, effects$draws, prob, scale_centre(scale))
  if (is_multiplicative(scale)) {
    summary$p_positive <- unname(colMeans(effects$draws > 1))
  }
  structure(
    list2DF(c(effects$rows, summary, effects$marks)),
    class = c("throughline_effects", "data.frame"),
    heading = effects$heading, prob = prob, doubts = effects$doubts,
    no_effect = if (type != "means") as.numeric(is_multiplicative(scale))
  )
}

#' @rdname mediation_effects
#' @export
effect_draws <- function(fit, type = "paths", scale = "difference", ..., by = NULL,
                         population = NULL, at = NULL) {
  check_dots_empty(...)
  draw_effects(open_fit(fit), type, scale, 0.95, by, population, at)$draws
}

draw_effects <- function(fit, type, scale, prob, by, population, at) {
  type <- check_choice(type, "type", names(estimand_types()))
  check_choice(scale, "scale", effect_scales)
  population <- resolve_population(fit, population)
  check_scale_suits(scale, type, fit)
  estimands <- estimand_types()[[type]](fit)
  grouping <- resolve_grouping(fit, by)
  at <- resolve_fixed_mediator(fit, type, at)

  means <- world_means(fit, rownames(estimands$weights), population, grouping, at)
  draws <- lapply(means, contrast_draws, estimands$weights, scale)
  doubts <- if (scale == "proportion") {
    unlist(lapply(means, proportion_doubts, estimands$weights, prob))[1]
  }
  rows <- estimands$rows
  columns <- rows$effect
  if (!is.null(grouping)) {
    doubts <- c(doubts, moderation_doubts(fit, grouping$name))
    draws <- compare_groups(draws, grouping$labels, scale)
    rows <- c(list(group = rep(names(draws), each = nrow(rows))), lapply(rows, rep, length(draws)))
    columns <- paste(rows$effect, "|", rows$group)
  }
  warn_of_doubts(doubts)
  marks <- if (n_mediators(fit) == 2) {
    list(cross_world = rep(uses_cross_world(fit, estimands$weights), length(draws)))
  }
  draws <- do.call(cbind, unname(draws))
  dimnames(draws) <- list(NULL, columns)
  list(
    rows = rows, draws = if (is_multiplicative(scale)) exp(draws) else draws, marks = marks,
    heading = effects_heading(fit, type, scale, population, at), doubts = doubts
  )
}

# The mediator's fixed value as `fit$sample$data` holds it: a number, or a level's name.
resolve_fixed_mediator <- function(fit, type, at) {
  if (!type %in% c("controlled", "four_way")) {
    if (!is.null(at)) {
      stop_usage("{.arg at} is only for the types {.val controlled} and {.val four_way}.")
    }
    return(NULL)
  }
  name <- fit$variables$mediators
  column <- fit$sample$data[[name]]
  choices <- fit$sample$levels[[name]] %||% levels(column)
  if (is.null(at) && length(choices) != 2) {
    stop_usage("Say in {.arg at} which value {.var {name}} is to be fixed at.")
  }
  at <- as_sample_numbers(fit$sample, name, at)
  if (!is.null(choices)) {
    values <- fit$sample$pairs[[name]] %||% choices
    position <- if (is.null(at)) 1 else if (is.atomic(at)) contrast_positions(at, choices, values)
    if (length(position) != 1 || is.na(position)) {
      stop_argument("at", cli::format_inline("{.or {.val {choices}}}"), at)
    }
    return(values[position])
  }
  check_number(at, "at")
  if (at < min(column) || at > max(column)) {
    warn_throughline(
      "{.var {name}} runs from {signif(min(column), 4)} to {signif(max(column), 4)} in the data,
       so effects at {at} rest on extrapolation.",
      "throughline_extrapolation"
    )
  }
  as.double(at)
}

effects_heading <- function(fit, type, scale, population, at) {
  paste0(
    if (type == "means") paste("The", outcome_words(fit)) else "Effects as ",
    if (type != "means") scale_words(fit, scale),
    if (!is.null(at)) paste(", with", fit$variables$mediators, "fixed at", fixed_words(fit, at)),
    ", averaged over ", people_words(population)
  )
}

fixed_words <- function(fit, at) {
  unit <- fit$sample$units[[fit$variables$mediators]]
  if (is.null(unit)) number_text(at) else format_in_units(at, unit)
}

people_words <- function(population) {
  if (population) "the population that the data were drawn from" else "the people in the data"
}
