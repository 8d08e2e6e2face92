#' How well an analysis recovers a known truth
#'
#' Simulates many data sets from a design, analyses each, and compares the results with the true
#' effects. Use it to check an analysis, or to choose a sample size from the `power` column.
#'
#' Replicates run through the future package: after `future::plan("multisession")`, or a plan for a
#' cluster, they run in parallel. Each has a random stream of its own, so the results are the same
#' on every plan.
#'
#' @inheritParams mediation_design
#' @param n One or more sample sizes.
#' @param replicates The number of data sets of each size.
#' @param ... Arguments of [bayes_med_ordered()], such as `prior` or `formulas`, for the default
#'   analysis. That takes its variables from the design, and adjusts for every covariate.
#' @param analysis Another analysis: a function that takes a data frame and returns a fit, with the
#'   design's mediators and contrast.
#' @param population Whether the intervals are for the effect in the population, as the truth is.
#'   `FALSE` scores the intervals for the people in each data set against that same truth.
#' @inheritParams mediation_effects
#' @return A data frame with a row for each sample size and effect:
#'   * `truth`, and the mean `estimate` over the replicates;
#'   * `bias`, its Monte Carlo standard error `bias_se`, and `bias_percent` of the truth;
#'   * `rmse`, and `posterior_sd`, the root of the mean posterior variance;
#'   * `coverage`, the share of intervals that hold the truth;
#'   * `power`, the share of intervals that exclude no effect;
#'   * `replicates`, the number whose analysis ran, and `warned`, the share of those that warned.
#'
#'   Its attribute `"estimates"` has every replicate's results.
#' @family simulation
#' @examples
#' design <- mediation_design(
#'   t ~ bernoulli(0.5),
#'   m ~ normal(0.5 * t, 1),
#'   y ~ normal(0.2 * t + 0.4 * m, 1),
#'   exposure = "t", mediators = "m", outcome = "y"
#' )
#' simulation_study(design, n = c(100, 200), replicates = 10, iter = 500, seed = 1)
#' @export
simulation_study <- function(design, n, replicates = 100, ..., analysis = NULL, type = "paths",
                             scale = "difference", prob = 0.95, population = TRUE, seed = NULL) {
  check_design(design)
  for (size in if (is.numeric(n) && length(n) > 0) n else list(n)) {
    check_count(size, "n", min = 2, max = input_limits[["rows"]])
  }
  check_count(replicates, "replicates", min = 2, max = 1e6)
  check_prob(prob)
  check_flag(population, "population")
  if (!is.null(analysis)) {
    check_dots_empty(...)
    if (!is.function(analysis)) {
      stop_argument("analysis", "a function of a data frame", analysis)
    }
  }
  truth <- true_effects(design, type, scale)
  sizes <- rep(unique(n), each = replicates)
  seed <- resolve_seed(seed)
  job <- list(
    design = design, analysis = analysis, fit_arguments = list(...),
    effect_arguments = list(type = type, scale = scale, prob = prob, population = population)
  )
  # A trial shows a mistake in the call at once, before any work is sent away.
  with_r_seed(seed, rlang::exec(run_replicate, min(n), !!!job))
  results <- with_r_seed(seed, rlang::inject(future.apply::future_lapply(
    sizes, run_replicate, !!!job, future.seed = seed, future.packages = "throughline"
  )))
  ran <- report_failures(results)
  figures <- c("estimate", "sd", "lower", "upper", "warned")
  estimates <- data.frame(
    n = rep(sizes[ran], each = nrow(truth)),
    replicate = rep((which(ran) - 1) %% replicates + 1, each = nrow(truth)),
    effect = truth$effect,
    lapply(stats::setNames(nm = figures), function(name) unlist(lapply(results[ran], `[[`, name)))
  )
  scores <- lapply(unique(estimates$n), function(size) {
    score_estimates(estimates[estimates$n == size, ], truth, as.numeric(is_multiplicative(scale)))
  })
  structure(do.call(rbind, scores), estimates = estimates)
}

# The effects of one data set, or the error with which the package refused to analyse it.
run_replicate <- function(n, design, analysis, fit_arguments, effect_arguments) {
  data <- simulate_mediation(design, n)
  warned <- FALSE
  analyse <- function() {
    fit <- if (is.null(analysis)) {
      defaults <- c(design$variables, list(contrast = design$contrast))
      defaults[names(fit_arguments)] <- NULL
      rlang::exec(bayes_med_ordered, data, !!!defaults, !!!fit_arguments)
    } else {
      analysis(data)
    }
    check_same_question(fit, design)
    as.data.frame(rlang::exec(mediation_effects, fit, !!!effect_arguments))
  }
  tryCatch(
    withCallingHandlers(
      {
        effects <- analyse()
        effects$warned <- warned
        effects
      },
      throughline_warning = function(warning) {
        warned <<- TRUE
        invokeRestart("muffleWarning")
      },
      throughline_message = function(message) invokeRestart("muffleMessage")
    ),
    throughline_error = function(error) {
      # These would recur in every replicate.
      if (inherits(error, c("throughline_error_argument", "throughline_error_design"))) stop(error)
      error
    }
  )
}

check_same_question <- function(fit, design) {
  if (!inherits(fit, "throughline_fit")) {
    stop_design("{.arg analysis} must return a fit, not {.obj_type_friendly {fit}}.")
  }
  roles <- c("exposure", "mediators", "outcome")
  wanted <- unlist(design$variables[roles], use.names = FALSE)
  if (!identical(unlist(fit$variables[roles], use.names = FALSE), wanted)) {
    stop_design("The analysis must give {.var {wanted}} the roles that the design gives them.")
  }
  arms <- c(fit$contrast$reference, fit$contrast$exposed)
  if (!is.character(arms) && !identical(as.double(arms), as.double(design$contrast))) {
    stop_design(c(
      "The analysis compares {fit$contrast$label}, which is not the design's contrast.",
      i = "Give it {.code contrast = {deparse1(design$contrast)}}."
    ))
  }
}

# Returns which replicates ran.
report_failures <- function(results) {
  ran <- vapply(results, is.data.frame, NA)
  if (!any(ran)) {
    stop_design("No replicate could be analysed.", parent = results[[1]])
  }
  if (!all(ran)) {
    warn_throughline(c(
      "{sum(!ran)} of {length(ran)} replicates could not be analysed, and are left out.",
      i = "The first: {rlang::cnd_header(results[!ran][[1]])}"
    ), "throughline_failed_replicates")
  }
  ran
}

score_estimates <- function(estimates, truth, no_effect) {
  # Effects by replicates.
  figure <- function(name) matrix(estimates[[name]], nrow(truth))
  error <- figure("estimate") - truth$truth
  bias <- rowMeans(error)
  data.frame(
    n = estimates$n[1], truth[names(truth) != "truth_se"],
    estimate = truth$truth + bias, bias = bias,
    bias_se = apply(error, 1, stats::sd) / sqrt(ncol(error)),
    bias_percent = ifelse(abs(truth$truth) > 4 * truth$truth_se, 100 * bias / truth$truth, NA),
    rmse = sqrt(rowMeans(error^2)), posterior_sd = sqrt(rowMeans(figure("sd")^2)),
    coverage = rowMeans(figure("lower") <= truth$truth & truth$truth <= figure("upper")),
    power = rowMeans(figure("lower") > no_effect | figure("upper") < no_effect),
    replicates = ncol(error), warned = mean(estimates$warned)
  )
}
