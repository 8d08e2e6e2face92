# A quick model of the exposure on a regression fit's covariates, to judge their overlap by.

propensity_rows <- 2000

regression_overlap_doubts <- function(fit) {
  is_number <- fit$contrast$kind != "levels"
  values <- if (is_number) fit$sample$data[[fit$variables$exposure]] else compared_arms(fit)
  rows <- evenly_spread(which(!is.na(values)), propensity_rows)
  values <- values[rows]
  model <- covariate_model(fit)
  width <- length(model$design$columns)
  if (width == 1 || all(values == values[1])) {
    return(overlap_doubts(fit, rep(mean(values), length(rows)), rows))
  }
  standard <- if (is_number) c(mean(values), stats::sd(values)) else 0:1
  design <- core_columns(model$design, subset_rows(fit$sample$data, rows))
  # Many covariates would otherwise tell the arms of a small sample apart by chance.
  sd <- c(10, rep(min(default_coefficient_sd, length(rows) / width / 10), width - 1))
  input <- list(
    design = c(design, list(response = (values - standard[1]) / standard[2])),
    family = list(name = if (is_number) "gaussian" else "logistic", by_arm = FALSE),
    prior = list(
      map = default_recoding(model, fit, NULL) / sd, location = numeric(width),
      df = rep(Inf, width), shrunk = integer(), scale = list(rate = 1)
    ),
    start = c(numeric(width), if (is_number) 1), variables = bending_variables(model, fit),
    adds_interactions = FALSE, latent_sd = regression_families$logistic$latent_sd, width = 1
  )
  overlap_doubts(fit, standard[1] + standard[2] * run_core("expected_values", input), rows)
}

# The model with the most columns of covariates alone, cut down to those.
covariate_model <- function(fit) {
  models <- lapply(fit$models, function(model) {
    design <- plain_design(model$design)
    kept <- which(!holds_any(design, cause_names(fit$variables)))
    design[c("columns", "uncentred")] <- lapply(design[c("columns", "uncentred")], `[`, kept)
    list(
      design = design, groups = lapply(model$groups, `[`, kept, kept, drop = FALSE),
      least_squares = list(coefficients = model$least_squares$coefficients[kept])
    )
  })
  models[[which.max(vapply(models, function(model) length(model$design$columns), 0))]]
}
