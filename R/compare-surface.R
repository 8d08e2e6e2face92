# nolint start: object_name_linter. The argument names are CLRtools'.

#' Predicted risk over two predictors
#'
#' Draws the posterior mean risk over a grid of two predictors, with the observations on top. The
#' model's other predictors are held at their mean, or at their most common value. This is a
#' prediction, not a causal effect.
#'
#' @param data A data frame. For a throughline fit, by default the rows that it analysed, and then
#'   the fit may come first.
#' @param ypredict Simulated outcomes or risks, with a row for each draw, to use in place of
#'   `model`. Its columns are the rows of `data`, which are then smoothed over the two predictors,
#'   or the points of a 100 by 100 grid over their ranges, the first varying fastest.
#' @param parameters What [summarize_results()] calls `var.param`.
#' @param predictors.plot The names of two predictors. For a throughline fit, by default the first
#'   two of the outcome's model.
#' @inheritParams summarize_results
#' @return A ggplot, with the grid and its predictions (`.predicted`) in its `data`.
#' @family CLRtools' functions
#' @examples
#' fit <- dag_bayes_logit(glow_simulated, "age -> { weight fracture }; weight -> fracture",
#'   exposure = "weight", outcome = "fracture", iter = 1000, seed = 1
#' )
#' logit_prob_plot(fit)
#' @export
logit_prob_plot <- function(data = NULL, ypredict = NULL, model = NULL, parameters = NULL,
                            intercept = NULL, outcome = NULL, predictors.plot = NULL) {
  if (is.null(model) && is_own_fit(data)) {
    model <- data
    data <- NULL
  }
  people <- if (is_own_fit(model)) {
    model <- open_fit(model)
    own_surface_people(model, data, outcome, predictors.plot)
  } else {
    stan_surface_people(model, data, outcome, predictors.plot, names(parameters))
  }
  grid <- predictor_grid(people$data[people$axes], 100)
  grid$.predicted <- if (is.null(ypredict)) {
    surface_risks(
      model, with_typical_values(grid, people$data), people$outcome, intercept, parameters
    )
  } else {
    smooth_ypredict(ypredict, people$data[people$axes], grid)
  }
  plot_surface(grid, people)
}

# nolint end

check_axes <- function(axes, available) {
  if (!is.character(axes) || length(axes) != 2 || length(intersect(axes, available)) != 2) {
    stop_input(c(
      "{.arg predictors.plot} must name two of the model's predictors.",
      i = "It has {.var {available}}."
    ))
  }
}

# The predictors' `data`, the `observed` outcome, and the names of the `outcome` and the two `axes`.
own_surface_people <- function(fit, data, outcome, axes) {
  outcome <- resolve_response(fit, outcome)
  inputs <- model_inputs(fit, outcome)
  axes <- axes %||% utils::head(union(intersect(fit$variables$exposure, inputs), inputs), 2)
  check_axes(axes, inputs)
  people <- if (is.null(data)) {
    list(data = subset_rows(fit$sample$data, unimputed_rows(fit, c(axes, outcome))))
  } else {
    prepare_newdata(fit$sample, data, c(inputs, outcome))
  }
  observed <- people$data[[outcome]]
  if (is_survival(observed)) {
    stop_throughline("A censored outcome cannot be drawn. Name a mediator as {.arg outcome}.")
  }
  levels <- fit$sample$levels[[outcome]]
  if (!is.null(levels)) {
    observed <- factor(as_codes(fit$sample, outcome, observed), 0:1, levels)
  }
  list(data = people$data[inputs], observed = observed, outcome = outcome, axes = axes)
}

stan_surface_people <- function(model, data, outcome, axes, inputs) {
  observed <- factor(stan_codes(data, outcome))
  if (predicts_itself(model)) {
    formula <- stats::as.formula(stats::formula(model))
    inputs <- setdiff(names(stats::get_all_vars(formula, data)), outcome)
  }
  check_axes(axes, inputs %||% names(data))
  columns <- pick_columns(data, inputs %||% axes)
  columns <- Map(function(column, name) {
    column <- plain_column(column, name)
    if (is.character(column)) text_column(column, name) else column
  }, columns, names(columns))
  list(data = list2DF(columns), observed = observed, outcome = outcome, axes = axes)
}

surface_risks <- function(model, grid, outcome, intercept, parameters) {
  colMeans(if (is_own_fit(model)) {
    pointwise(model, "mean", outcome, grid, checking_draws(nrow(model$means), nrow(grid)))
  } else if (predicts_itself(model)) {
    rstantools::posterior_epred(model, newdata = grid)
  } else {
    logistic_risks(model, grid, intercept, parameters)
  })
}

smooth_ypredict <- function(ypredict, columns, grid) {
  check_ypredict(ypredict, c(nrow(columns), nrow(grid)))
  risk <- colMeans(ypredict)
  if (length(risk) != nrow(columns)) {
    return(risk)
  }
  if (any(risk < 0 | risk > 1)) {
    stop_input("{.arg ypredict} must hold risks, or outcomes of 0 and 1.")
  }
  terms <- ifelse(vapply(columns, has_few_values, NA), "%s", "splines::ns(%s, 2)")
  formula <- stats::reformulate(paste(sprintf(terms, c("a", "b")), collapse = " * "), "risk")
  smooth <- stats::glm(
    formula, stats::quasibinomial(), cbind(stats::setNames(columns, c("a", "b")), risk)
  )
  stats::predict(smooth, stats::setNames(grid, c("a", "b")), type = "response")
}

plot_surface <- function(grid, people) {
  points <- spread_rows(cbind(people$data[people$axes], .observed = people$observed), 2000)
  discrete <- people$axes[vapply(people$data[people$axes], has_few_values, NA)]
  grid[discrete] <- lapply(grid[discrete], factor)
  points[discrete] <- lapply(points[discrete], factor)
  spread <- 0.3 * people$axes %in% discrete
  is_binary <- nlevels(people$observed) == 2
  held <- setdiff(names(people$data), people$axes)
  ggplot2::ggplot(grid, ggplot2::aes(.data[[people$axes[1]]], .data[[people$axes[2]]])) +
    ggplot2::geom_raster(ggplot2::aes(fill = .data$.predicted)) +
    ggplot2::geom_point(
      if (is_binary) ggplot2::aes(shape = .data$.observed, colour = .data$.observed), points,
      position = ggplot2::position_jitter(spread[1], spread[2], seed = 1), size = 1.3, na.rm = TRUE
    ) +
    ggplot2::scale_fill_gradient(
      if (is_binary) "Predicted risk" else paste("Predicted", people$outcome),
      low = "#f7fbff", high = "#4292c6"
    ) +
    ggplot2::scale_shape_manual(people$outcome, values = c(1, 16)) +
    ggplot2::scale_colour_manual(people$outcome, values = c("grey30", "#b33c00")) +
    ggplot2::coord_cartesian(expand = FALSE, clip = "off") +
    ggplot2::labs(caption = if (length(held) > 0) {
      wrap_text(paste("At the mean or most common value of", and_list(held)), 100)
    }) +
    theme_throughline() +
    ggplot2::theme(legend.position = "right")
}
