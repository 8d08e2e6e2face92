# A calibrated model, with the distribution that its errors were found to have. A Gaussian one has
#
# errors$shape     how its spread grows with its mean, and its values match those that were seen
# errors$estimate  its log spread's intercept and slopes on the exposure's columns; and then the
#                  mean error in each slice of the distribution, in each arm
# errors$draws     of the same, for a mediator
#
# and an overdispersed Poisson mediator has draws of its `overdispersion`.

# The model as g-computation integrates over it.
integrated_model <- function(model, variables) {
  if (!is.null(model[["overdispersion"]])) {
    model$family$name <- "negative_binomial"
    model$draws <- rbind(model$draws, model$overdispersion)
  }
  errors <- model[["errors"]]$draws
  if (is.null(errors)) model else shaped_model(model, errors, variables)
}

# The model as it predicts single values, by its own posterior.
predictive_model <- function(model, variables) {
  model$draws <- model[["own_draws"]] %||% model$draws
  if (is.null(model[["errors"]])) {
    return(model)
  }
  errors <- matrix(model$errors$estimate, length(model$errors$estimate), ncol(model$draws))
  log_sigma <- log(model$draws[n_coefficients(model) + 1, ])
  errors[1, ] <- errors[1, ] + log_sigma - mean(log_sigma)
  shaped_model(model, errors, variables)
}

shaped_model <- function(model, errors, variables) {
  width <- length(model$design$columns)
  columns <- c(1, columns_of(model$design, variables$exposure))
  spread <- matrix(0, width, ncol(errors))
  spread[columns, ] <- errors[seq_along(columns), ]
  coefficients <- model$draws[seq_len(width), , drop = FALSE]
  model$draws <- rbind(coefficients, spread, errors[-seq_along(columns), , drop = FALSE])
  model$family <- list(name = "gaussian", shape = model$errors$shape, parts = c("", "spread_"))
  model
}
