#' Compare models by leave-one-out cross-validation
#'
#' Estimates how well each model would predict the outcome of a new person (`elpd_loo`, higher is
#' better), prints the comparison, and draws it. This judges prediction only: adding a mediator or a
#' collider often predicts better and biases the effect, so the DAG must choose the variables.
#'
#' @param ... Two or more fits from throughline or Stan, all to the same rows and outcome, or one
#'   list of them. They are labelled by their names, or else as they were written.
#' @param k The Pareto k above which an observation's estimate is unreliable. A warning gives
#'   their row numbers in the data.
#' @param name_log The name of the pointwise log-likelihood in a Stan program.
#' @param observations For large data, the number of rows to sample, as in
#'   [loo()][loo.throughline_fit]. All models use the same rows, and must be from throughline.
#' @return Invisibly, a list of `p_loo`, a ggplot; `comparison`, from [loo::loo_compare()]; and
#'   `models_loo`, each model's [loo::loo()].
#' @family CLRtools' functions
#' @examples
#' dag <- "age -> { weight fracture }; weight -> { bmi fracture }; bmi -> fracture"
#' fit <- function(effect) {
#'   dag_bayes_logit(glow_simulated, dag, "weight", "fracture", effect, iter = 500, seed = 1)
#' }
#' compare_models_loo(total = fit("total"), direct = fit("direct"))
#' @export
compare_models_loo <- function(..., k = 0.7, name_log = "log_lik", observations = NULL) {
  check_number(k, "k", above = 0)
  if (!rlang::is_string(name_log)) {
    stop_argument("name_log", "one name", name_log)
  }
  labels <- names(rlang::enexprs(..., .named = TRUE))
  models <- stats::setNames(list(...), labels)
  models <- name_models(if (length(models) == 1) models[[1]] else models)
  if (length(models) < 2) {
    stop_input("{.fn compare_models_loo} needs at least two models.")
  }
  own <- Filter(is_own_fit, models)
  if (length(own) > 1) {
    check_same_outcome(lapply(own, function(fit) {
      fit <- open_fit(fit)
      rows <- unimputed_rows(fit, fit$variables$outcome)
      list(fit$sample$rows[rows], as_codes(fit$sample, fit$variables$outcome)[rows])
    }))
  }
  if (!is.null(observations) && length(own) < length(models)) {
    stop_input("{.arg observations} works only if every model is a fit from throughline.")
  }
  results <- list()
  for (name in names(models)) {
    results[[name]] <- model_loo(models[[name]], name, k, name_log, observations)
    # The later models are scored on the rows that were drawn for the first.
    observations <- if (!is.null(observations)) results[[1]]
  }
  check_same_outcome(lapply(results, function(result) nrow(result$pointwise)))
  comparison <- compare_loos(results)
  plot <- plot_elpd(results)
  print(comparison)
  show_plot(plot)
  invisible(list(p_loo = plot, comparison = comparison, models_loo = results))
}

model_loo <- function(model, name, k, name_log, observations) {
  # loo's own warnings are of the same thing at its own threshold.
  result <- suppressWarnings(if (is_own_fit(model)) {
    loo(model, observations = observations)
  } else {
    stan_loo(model, name, name_log)
  })
  unreliable <- loo::pareto_k_ids(result, k)
  if (!is.null(observations)) {
    unreliable <- loo::obs_idx(result)[unreliable]
  }
  if (is_own_fit(model)) {
    unreliable <- model$sample$rows[unimputed_rows(model, model$variables$outcome)[unreliable]]
  }
  if (length(unreliable) > 0) {
    warn_throughline(
      "In {.val {name}}, Pareto k is above {k} for {length(unreliable)}
       {if (!is.null(observations)) 'sampled ' else ''}{cli::qty(length(unreliable))}observation{?s}
       ({unreliable}), so its {.field elpd_loo} is unreliable.",
      "throughline_pareto_k"
    )
  }
  result
}

stan_loo <- function(model, name, name_log) {
  draws <- model_draws(model)
  values <- if (predicts_itself(model)) {
    rstantools::log_lik(model)
  } else {
    kept <- startsWith(posterior::variables(draws), paste0(name_log, "["))
    if (!any(kept)) {
      stop_input(c(
        "{.val {name}} has no draws named {.val {name_log}}.",
        i = "Compute each observation's log-likelihood in the program's generated quantities, and
             give its name as {.arg name_log}."
      ))
    }
    draws[, , kept]
  }
  values <- array(values, c(dim(draws)[1:2], length(values) / posterior::ndraws(draws)))
  loo::loo(values, r_eff = loo::relative_eff(exp(values)))
}

plot_elpd <- function(results) {
  elpd <- vapply(results, function(result) result$estimates["elpd_loo", 1:2], c(0, 0))
  table <- data.frame(model = names(results), elpd_loo = elpd[1, ], se = elpd[2, ])
  ggplot2::ggplot(
    table, ggplot2::aes(.data$elpd_loo, stats::reorder(.data$model, .data$elpd_loo))
  ) +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$elpd_loo - .data$se, xmax = .data$elpd_loo + .data$se),
      colour = plot_colours[1], linewidth = 0.8
    ) +
    ggplot2::labs(
      x = "elpd_loo and one standard error (higher predicts better)", y = NULL,
      caption = "The models' errors are correlated: judge a difference by se_diff, not by overlap."
    ) +
    theme_throughline()
}
