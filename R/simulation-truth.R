# The true effects of a design, by following simulated people through every world.

truth_batches <- 10
truth_batch_size <- 50000

#' @rdname mediation_design
#' @export
true_effects <- function(design, type = "paths", scale = "difference") {
  check_design(design)
  check_choice(type, "type", c("paths", "all", "means", "decompositions", "average"))
  check_choice(scale, "scale", effect_scales)
  check_scale_suits(scale, type, design)
  estimands <- estimand_types()[[type]](design)
  worlds <- with_totals(n_mediators(design), rownames(estimands$weights))
  # One person in each of equally likely strata removes most of the Monte Carlo error.
  stratified <- function(n) (sample.int(n) - stats::runif(n)) / n
  means <- with_r_seed(1, t(replicate(truth_batches, {
    true_means(design, worlds, new_noise(truth_batch_size, stratified))
  })))
  effects <- unname(contrast_draws(rbind(colMeans(means), means), estimands$weights, scale))
  if (is_multiplicative(scale)) {
    effects <- exp(effects)
  }
  spread <- apply(effects[-1, , drop = FALSE], 2, stats::sd)
  cbind(estimands$rows, truth = effects[1, ], truth_se = spread / sqrt(truth_batches))
}

true_means <- function(design, worlds, noise) {
  variables <- design$variables
  equations <- design$equations
  baseline <- solve_equations(
    equations[!names(equations) %in% design$downstream], list(), noise
  )
  # A mediator or the outcome, given the arm that it sees and the mediators before it.
  respond <- function(name, digit, mediators) {
    exposure <- list(rep(design$contrast[[digit + 1]], noise$n))
    given <- c(baseline, stats::setNames(exposure, variables$exposure), mediators)
    solve_equations(equations[seq_len(match(name, names(equations)))], given, noise)[name]
  }
  # The mediators under one digit each. Worlds share them, so each is computed once.
  known <- list()
  mediators_under <- function(digits) {
    count <- length(digits)
    key <- paste(c("M", digits), collapse = "")
    if (count > 0 && is.null(known[[key]])) {
      before <- mediators_under(digits[-count])
      known[[key]] <<- c(before, respond(variables$mediators[count], digits[count], before))
    }
    known[[key]]
  }
  mean_in <- function(digits) {
    mediators <- if (length(variables$mediators) == 2) {
      c(mediators_under(digits[2]), mediators_under(digits[4:3])[2])
    } else {
      mediators_under(digits[-1])
    }
    outcome <- respond(variables$outcome, digits[1], mediators)[[1]]
    if (!is.numeric(outcome) && !is.logical(outcome)) {
      stop_design("The outcome {.var {variables$outcome}} must be a number to have a mean.")
    }
    mean(outcome)
  }
  stats::setNames(apply(find_worlds(n_mediators(design), worlds)$paths, 1, mean_in), worlds)
}
