# People as the core takes them. `coding` is a fit, or its `variables`, `sample`, `contrast`,
# `scales` and `differences`.
#
# x          people x columns, in the data's units; a factor has a 0/1 column for each level
# covariate  for each column, the number of its covariate, from 0
# exposure   `values` (standardised, or codes from 0; `NULL` if unknown) and the number of `levels`
#            (0 if continuous); `mediator` and `outcome` are alike
# arms       each person's `reference` and `exposed` value, coded as the exposure is

fewest_rows <- 10

role_columns <- function(variables) {
  stats::setNames(c(variables$exposure, variables$mediators, variables$outcome), model_roles)
}

check_forest_variables <- function(sample, variables, method) {
  if (length(sample$rows) < fewest_rows) {
    stop_input("{.fn hmbart} needs at least {fewest_rows} complete rows, not {nrow(sample$data)}.")
  }
  if (is_survival(sample$data[[variables$outcome]])) {
    stop_input(c(
      "{.fn hmbart} cannot model the survival time {.var {variables$outcome}}.",
      i = "Use {.fn bayes_med_ordered}."
    ))
  }
  for (name in c(variables$mediators, variables$outcome)) {
    if (nlevels(sample$data[[name]]) > 2) {
      stop_input(c(
        "{.fn hmbart} cannot model the ordered categories of {.var {name}}.",
        i = "Give them scores, as {.code as.integer(x)} does, or use {.fn bayes_med_ordered}."
      ))
    }
  }
  if (method == "paper" && is.null(sample$levels[[variables$exposure]])) {
    stop_input(c(
      "The paper's method needs an exposure with two values, and {.var {variables$exposure}} has
       {big_number(length(unique(sample$data[[variables$exposure]])))}.",
      i = "Use {.code method = \"structured\"}."
    ))
  }
}

variable_scales <- function(sample, variables, x) {
  lapply(role_columns(variables), function(name) {
    column <- sample$data[[name]]
    levels <- max(nlevels(column), length(sample$levels[[name]]))
    if (levels > 0) {
      list(levels = levels, centre = 0, sd = 1)
    } else {
      trend <- if (name != variables$exposure) covariate_trend(x, column)
      sd <- stats::sd(column - trend_values(trend, x))
      c(list(levels = 0, centre = mean(column), sd = sd), if (!is.null(trend)) list(trend = trend))
    }
  })
}

in_units <- function(standardised, scale) {
  scale$centre + scale$sd * standardised
}

code_people <- function(coding, data) {
  columns <- role_columns(coding$variables)
  covariates <- code_covariates(data[coding$variables$covariates])
  code <- function(role, column = data[[columns[[role]]]]) {
    scale <- coding$scales[[role]]
    if (!is.null(column)) {
      codes <- as_codes(coding$sample, columns[[role]], column)
      (codes - trend_values(scale$trend, covariates$x) - scale$centre) / scale$sd
    }
  }
  variables <- lapply(stats::setNames(nm = model_roles), function(role) {
    list(values = code(role), levels = coding$scales[[role]]$levels)
  })
  # Only a shift depends on the person's own exposure.
  exposure <- data[[columns[["exposure"]]]] %||%
    coding$sample$data[[columns[["exposure"]]]][rep(1, nrow(data))]
  arms <- lapply(exposure_arms(coding$contrast, exposure), code, role = "exposure")
  c(with_differences(covariates, coding[["differences"]]), variables, list(arms = arms))
}

code_covariates <- function(data) {
  widths <- vapply(data, function(column) if (nlevels(column) > 2) nlevels(column) else 1, 1)
  check_memory(32 * nrow(data) * sum(widths), "A column for each covariate and category")
  x <- matrix(0, nrow(data), sum(widths))
  before <- cumsum(widths) - widths
  for (index in seq_along(data)) {
    column <- data[[index]]
    if (widths[[index]] > 1) {
      x[cbind(seq_along(column), before[[index]] + as.integer(column))] <- 1
    } else {
      x[, before[[index]] + 1] <- as.double(column) - is.factor(column)
    }
  }
  list(x = x, covariate = rep(seq_along(widths) - 1, widths))
}

subset_people <- function(people, rows) {
  people$x <- people$x[rows, , drop = FALSE]
  people$arms <- lapply(people$arms, `[`, rows)
  for (role in model_roles) {
    people[[role]]$values <- people[[role]]$values[rows]
  }
  people
}

# Each person's trend in one of `model_roles`, in its own units.
people_trend <- function(fit, role, data) {
  trend <- fit$scales[[role]]$trend
  x <- if (!is.null(trend)) code_covariates(data[fit$variables$covariates])$x
  rep_len(trend_values(trend, x), nrow(data))
}
