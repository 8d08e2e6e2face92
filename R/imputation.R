#' Multiply imputed data
#'
#' In place of a data frame, [bayes_med_ordered()], [hmbart()] and [dag_bayes_logit()] take a `mids`
#' object from the mice package, a list of completed data frames, or one data frame in which they
#' are stacked. They fit each one and pool the draws, so that the intervals include the uncertainty
#' about the missing values.
#'
#' A stack is known by its column `.imp` (mice), `Imputation_` (SPSS), `_Imputation_` (SAS) or
#' `_mi_m` (Stata, in the style `flong` or `mlong`). Rows numbered 0 are the data before imputation,
#' and are not analysed. Results for each person are in the order of `.id` or `_mi_id`, and
#' otherwise in that of the first imputation.
#'
#' The imputation model should hold every variable of the analysis, the outcome included, and the
#' interactions that the analysis has. The imputations' draws are moved apart until their pooled
#' variance is that of Rubin's rules. A few imputations give only a rough idea of that variance. The
#' fit warns when allowing for this would add 5% to an interval, and says how many would do.
#'
#' Convergence is judged within each imputation: `rhat` is the worst one's, and `ess` is the sum.
#' The chains of `posterior::as_draws()` are those of one imputation after another, and an R-hat
#' computed across them is no sign of failure.
#'
#' `predict()`, and the `h_effects` of `hmbart()`, pool each person's estimates and limits by
#' Rubin's rules. `prior_summary()` gives the first imputation's priors, whose defaults follow that
#' data set's scale. The single fits are in `fit$imputations`.
#'
#' `log_lik()`, `loo()`, `pp_check()` and CLRtools' checks leave out the rows whose response differs
#' between imputations, since an imputed value is no observation. Each draw is read with its own
#' imputation's predictors. If a mediator is missing more often at some outcomes, its observed
#' values are a selected few, and can depart from a correct model.
#'
#' The tools for heterogeneity choose their terms, knots and trees once, from all imputations
#' together, and read each draw in its own data set. A person is shown at their mean imputed value,
#' or in their commonest category.
#'
#' @references Zhou X, Reiter JP (2010). A note on Bayesian inference after multiple imputation.
#'   *The American Statistician* 64, 159-163.
#' @family reading a fit
#' @examplesIf rlang::is_installed("mice")
#' incomplete <- dental_simulated[c("ses", "ohi", "dmftd")]
#' incomplete$ohi[1:30] <- NA
#' imputed <- mice::mice(incomplete, m = 5, printFlag = FALSE, seed = 1)
#' bayes_med_ordered(imputed, "ses", "ohi", "dmftd", iter = 500, seed = 1)
#' @name imputed_data
NULL

# Calls `fitter` on each completed data frame. `arguments` include `data`, `seed` and `contrast`.
pool_imputations <- function(fitter, arguments) {
  completed <- completed_data(arguments$data)
  seed <- resolve_seed(arguments$seed)
  seeds <- with_r_seed(seed, sample.int(.Machine$integer.max, length(completed)))
  fits <- list()
  said <- character()
  cli::cli_progress_bar("Fitting each imputation", total = length(completed))
  for (index in seq_along(completed)) {
    arguments[c("data", "seed")] <- list(completed[[index]], seeds[index])
    heard <- fit_quietly(rlang::exec(fitter, !!!arguments), index)
    fits[[index]] <- heard$fit
    check_same_analysis(fits[[1]], heard$fit, index)
    said <- repeat_conditions(heard, said)
    if (index == 1) {
      size <- length(completed) * as.double(utils::object.size(heard$fit))
      check_memory(size, paste("Keeping", length(completed), "fits"))
      # One SD of an imputed exposure differs between imputations, and all must ask one question.
      if (heard$fit$contrast$kind == "shift") {
        arguments$contrast <- structure(heard$fit$contrast, class = "throughline_resolved_contrast")
      }
    }
    cli::cli_progress_update()
  }
  pooled <- new_pooled_fit(fits, seed)
  warn_of_doubts(pooled$doubts)
  pooled
}

# The fit, and the package's warnings and messages on the way to it.
fit_quietly <- function(fit, index) {
  conditions <- list()
  keep <- function(restart) {
    function(condition) {
      conditions[[length(conditions) + 1]] <<- condition
      invokeRestart(restart)
    }
  }
  withCallingHandlers(
    fit,
    throughline_warning = keep("muffleWarning"), throughline_message = keep("muffleMessage"),
    throughline_error = function(error) {
      if (index > 1) {
        stop_throughline("Imputation {index} could not be fitted.", class(error)[1], error)
      }
    }
  )
  list(fit = fit, conditions = conditions)
}

# Raises what has not been `said` yet, and returns what now has. Doubts wait for the pooled fit.
repeat_conditions <- function(heard, said) {
  for (condition in heard$conditions) {
    is_doubt <- inherits(condition, sprintf("throughline_%s", names(heard$fit$doubts)))
    if (!is_doubt && !conditionMessage(condition) %in% said) {
      said <- c(said, conditionMessage(condition))
      rlang::cnd_signal(condition)
    }
  }
  said
}

check_same_analysis <- function(first, fit, index) {
  coding <- function(fit, name) list(fit$sample$levels[[name]], levels(fit$sample$data[[name]]))
  columns <- names(first$sample$data)
  differs <- vapply(columns, function(name) !identical(coding(first, name), coding(fit, name)), NA)
  if (any(differs)) {
    stop_input(c(
      "{.var {columns[differs]}} {?takes/take} other values in imputation {index} than in 1.",
      i = "Impute a categorical variable as a factor, so that it keeps its categories."
    ))
  }
  if (!identical(first$sample$rows, fit$sample$rows)) {
    stop_input("Imputation {index} leaves other rows incomplete than the first does.")
  }
}

new_pooled_fit <- function(fits, seed) {
  first <- fits[[1]]
  fit <- first[intersect(names(first), c(
    "format", "variables", "sample", "contrast", "sampler", "outcome_scale", "effect_name",
    "cross_world"
  ))]
  fit$sampler$chains <- length(fits) * first$sampler$chains
  fit$sampler$seed <- seed
  fit$is_widened <- TRUE
  if (inherits(first, "throughline_hmbart")) {
    fit$h_effects <- pool_limits(lapply(fits, `[[`, "h_effects"), 0.95)
    fit$p_effects <- spread_between_people(fit$h_effects[first$sample$rows, ])
  }
  fit <- with_completed(fit, fits)
  class(fit) <- c("throughline_pooled", "throughline_fit")
  fit$doubts <- c(merge_doubts(lapply(fits, `[[`, "doubts")), imputation_doubts(fit))
  fit
}

# Each doubt once, in the words of the first imputation that raised it.
merge_doubts <- function(doubts) {
  keys <- unlist(lapply(doubts, function(own) make.unique(as.character(names(own)))))
  merged <- unlist(doubts)[!duplicated(keys)]
  counts <- tabulate(match(keys, unique(keys)), length(merged))
  some <- counts < length(doubts)
  merged[some] <- sprintf("In %d of %d imputations: %s", counts[some], length(doubts), merged[some])
  if (length(merged) > 0) merged
}

# The pooled draws have Rubin's variance, but not the tails of his t distribution.
imputation_doubts <- function(fit) {
  count <- n_completed(fit)
  share <- missing_information(fit)
  narrowing <- 1 - stats::qnorm(0.975) / stats::qt(0.975, (count - 1) / share^2)
  if (any(narrowing > 0.05, na.rm = TRUE)) {
    doubt("imputations", c(
      "{count} imputations are too few: the interval of {names(which.max(share))} is about",
      "{round(100 * max(narrowing, na.rm = TRUE))}% too narrow. Use at least",
      "{10 * ceiling(5 * min(1, max(share, na.rm = TRUE)))}."
    ))
  }
}

# The variance of each effect between imputations, as a share of its pooled variance.
missing_information <- function(fit) {
  apply(path_draws(fit), 2, function(effect) {
    means <- colMeans(matrix(effect, ncol = n_completed(fit)))
    mean((means - mean(means))^2) / stats::var(effect)
  })
}
