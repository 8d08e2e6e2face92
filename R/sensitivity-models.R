# What the analysis of confounding needs of each kind of fit.

# For each draw, the SD of the response's error on the scale of its linear predictor.
error_sd <- function(fit, response) {
  UseMethod("error_sd")
}

# Each row's posterior mean of the response's linear predictor, in the units of `error_sd()`.
linear_predictor <- function(fit, response, data) {
  UseMethod("linear_predictor")
}

# The name of the response's family, as the regressions name them.
response_family <- function(fit, response) {
  UseMethod("response_family")
}

# The people's scores for the mediator: their means, given each person's value.
normal_scores <- function(fit, mediator) {
  UseMethod("normal_scores")
}

# Least squares adds to a Gaussian outcome's coefficients the regression of the mediator's score on
# its terms. This is the design of that regression, or `NULL` if the model can absorb any score.
score_design <- function(fit, mediator) {
  UseMethod("score_design")
}

# One unit of the core's linear predictor of the outcome, in the units of `error_sd()`.
predictor_scale <- function(fit) {
  UseMethod("predictor_scale")
}
