#' Plots of a regression fit
#'
#' Fits of [dag_bayes_logit()] and [bayes_med_ordered()] have these types of `plot(fit, type)`,
#' besides those of [every fit][plot.throughline_fit]:
#'
#' * `"dose_response"`: the risk, or mean outcome, if everyone's exposure were set to each value, by
#'   g-computation. It takes `values`, by default the middle 98% of the exposure, `prob` and
#'   `population`.
#' * `"curves"`: how each model's linear predictor changes along each number in it, averaged over
#'   the other variables. It takes `variables`, by default up to 12 with any that bent, and `prob`.
#' * `"prior"`: what the priors alone say of each mediator's mean and of the risk as the exposure
#'   varies, with the other predictors at their mean or most common value. It takes `ndraws`, the
#'   number of lines.
#' * `"odds_ratios"`, for a logistic outcome: those of [odds_ratios()], for the fit's contrast and
#'   otherwise per SD where there is one. It takes `prob`.
#'
#' @family reading a fit
#' @examples
#' fit <- dag_bayes_logit(glow_simulated, "age -> { weight fracture }; weight -> fracture",
#'   exposure = "weight", outcome = "fracture", prior = "published", iter = 1000, seed = 1
#' )
#' plot(fit, "prior")
#' plot(fit, "dose_response")
#' plot(bayes_med_ordered(glow_simulated, "age", "weight", "bmi", "height", seed = 1), "curves")
#' @name regression_plots
NULL

#' @export
plot_types.throughline_regression <- function(fit) {
  c(
    NextMethod(),
    list(
      dose_response = plot_dose_response, curves = plot_fitted_curves, prior = plot_prior,
      people = plot_people
    ),
    if (has_logistic_outcome(fit)) list(odds_ratios = plot_odds_ratios)
  )
}

plot_dose_response <- function(fit, values = NULL, prob = 0.95, ..., population = NULL) {
  check_dots_empty(...)
  population <- resolve_population(fit, population)
  check_prob(prob)
  exposure <- fit$variables$exposure
  column <- fit$sample$data[[exposure]]
  values <- exposure_values(fit$sample, exposure, values)
  count <- max(200, min(2000, 1e6 %/% length(column))) / n_completed(fit)
  means <- pool_draws(fit, function(single) {
    draws <- spread_draws(single, min(ceiling(count), nrow(single$means)))
    exposure_means(single, as.vector(values), draws, population)
  })
  curve <- cbind(value = values, summarise_columns(means, 1, prob)[c("estimate", "lower", "upper")])
  mapping <- ggplot2::aes(.data$value, .data$estimate, ymin = .data$lower, ymax = .data$upper)
  layers <- if (has_few_values(column) || length(values) < 3) {
    curve$value <- exposure_labels(fit$sample, exposure, values)
    ggplot2::geom_pointrange(colour = plot_colours[1], linewidth = 0.8)
  } else {
    observed <- evenly_spread(sort(column[column >= min(values) & column <= max(values)]), 300)
    list(
      ggplot2::geom_ribbon(fill = plot_colours[1], alpha = 0.2),
      ggplot2::geom_line(colour = plot_colours[1], linewidth = 0.8),
      ggplot2::geom_rug(
        ggplot2::aes(.data$value), data.frame(value = observed),
        inherit.aes = FALSE, alpha = 0.2, na.rm = TRUE
      )
    )
  }
  ggplot2::ggplot(curve, mapping) +
    layers +
    ggplot2::expand_limits(y = if (outcome_scale(fit) == "risk") 0) +
    ggplot2::labs(
      x = exposure, y = capitalise(outcome_words(fit)),
      title = wrap_text(paste("If everyone's", exposure, "were set to each value"), 65),
      subtitle = paste0(
        "Posterior mean and ", percent(prob), " interval",
        if (identical(fit[["effect_name"]], "CDE")) ", with the mediators held as observed"
      )
    ) +
    theme_throughline()
}

exposure_values <- function(sample, exposure, values) {
  column <- sample$data[[exposure]]
  if (!is.null(values)) {
    if (!is.atomic(values) || !length(values) %in% 1:500 || anyNA(values)) {
      stop_argument("values", "1 to 500 values of the exposure", values)
    }
    given <- list2DF(stats::setNames(list(values), exposure))
    return(prepare_newdata(sample, given, exposure)$data[[1]])
  }
  if (has_few_values(column)) {
    return(sort(unique(column)))
  }
  limits <- stats::quantile(column, c(0.01, 0.99), names = FALSE)
  limits <- if (diff(limits) > 0) limits else range(column)
  seq(limits[1], limits[2], length.out = 21)
}

exposure_labels <- function(sample, exposure, values) {
  pair <- sample$pairs[[exposure]]
  in_order(
    if (is.null(pair)) number_text(values) else sample$levels[[exposure]][match(values, pair)]
  )
}

plot_prior <- function(fit, ndraws = 100, ...) {
  check_dots_empty(...)
  fit <- any_completed(fit)
  draws <- spread_draws(fit, if (missing(ndraws)) min(ndraws, nrow(fit$means)) else ndraws)
  fit$sampler$prior_only <- TRUE
  fit$models <- sample_models(lapply(fit$models, without_shrunk_terms), fit, NULL)
  exposure <- fit$variables$exposure
  data <- fit$sample$data[setdiff(names(fit$sample$data), fit$variables$outcome)]
  grid <- with_typical_values(predictor_grid(data[exposure], 40), data)
  values <- grid[[exposure]]
  if (has_few_values(values)) {
    values <- exposure_labels(fit$sample, exposure, values)
  }
  lines <- do.call(rbind, lapply(names(fit$models), function(response) {
    event <- fit$sample$levels[[response]][2]
    words <- if (is.null(event)) c("Mean of", response) else c("Risk of", response, "=", event)
    data.frame(
      response = paste(words, collapse = " "),
      draw = draws, value = rep(values, each = length(draws)),
      mean = c(pointwise(fit, "mean", response, grid, draws))
    )
  }))
  ggplot2::ggplot(lines, ggplot2::aes(.data$value, .data$mean, group = .data$draw)) +
    ggplot2::geom_line(colour = plot_colours[1], alpha = 0.25, na.rm = TRUE) +
    ggplot2::facet_wrap(~ in_order(response), scales = "free_y") +
    ggplot2::labs(
      x = exposure, y = NULL, title = "What the priors allow",
      subtitle = "A line for each draw from the priors, with the other predictors at typical values"
    ) +
    theme_throughline()
}

plot_odds_ratios <- function(fit, prob = 0.95, ...) {
  check_dots_empty(...)
  table <- as.data.frame(odds_ratios(fit, prob))
  table <- table[!duplicated(table$term), ]
  per <- ifelse(startsWith(table$per, "SD"), paste(" per", table$per), "")
  is_contrast <- table$role == "exposure" & grepl(" vs ", table$per, fixed = TRUE)
  table$row <- in_order(paste0(table$term, ifelse(is_contrast, paste(":", table$per), per)))
  ggplot2::ggplot(table, ggplot2::aes(.data$odds_ratio, .data$row, colour = .data$role)) +
    ggplot2::geom_vline(xintercept = 1, colour = "grey55") +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper), linewidth = 0.8
    ) +
    ggplot2::facet_wrap(
      ~role, ncol = 1, scales = "free_y", labeller = ggplot2::as_labeller(odds_ratio_headings)
    ) +
    ggplot2::scale_colour_manual(
      values = c(exposure = plot_colours[1], other = "grey55"), guide = "none"
    ) +
    ggplot2::scale_x_log10() +
    ggplot2::scale_y_discrete(limits = rev) +
    ggplot2::labs(x = paste("Conditional odds ratio and", percent(prob), "interval"), y = NULL) +
    theme_throughline()
}
