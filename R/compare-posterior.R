# nolint start: object_name_linter. The argument names are CLRtools'.

#' Summarise a posterior and check its predictions
#'
#' Prints a summary of the parameters, draws their posterior distributions, and compares the mean
#' and the standard deviation of simulated outcomes with the observed ones. This and the other
#' five functions of its family have the arguments and the results of their namesakes in CLRtools.
#'
#' A fit from throughline needs no other argument. A fit from rstanarm or brms needs `data` and
#' `outcome`. Any other Stan fit, or draws that [posterior::as_draws_array()] can read, also needs
#' `ypredict`, or else `var.param` and `intercept`, and is then taken to be a plain logistic
#' regression on those columns.
#'
#' @param model A fit from throughline or Stan.
#' @param ypredict Simulated outcomes: a matrix of draws by rows of the data. By default they are
#'   simulated here, from R's generator, and on large data from fewer draws (at least 100).
#' @param data A data frame. For a throughline fit, by default the rows that it analysed.
#' @param outcome The name of the outcome's column. For a throughline fit, a mediator's will do too.
#' @param intercept The name of the intercept among a Stan fit's parameters.
#' @param var.param The names of the parameters to show, themselves named by the columns that they
#'   multiply, as in `c(age = "bAGE")`. A throughline fit takes a term of the outcome's model, or a
#'   name from [posterior::as_draws()]. By default, every parameter but long vectors.
#' @param rounding The number of decimals to print.
#' @param prob The probability of the shaded intervals.
#' @param point.est The estimate to mark: `"median"` or `"mean"`.
#' @return Invisibly, a list of the ggplots `posterior_plot`, `ppc_pe` (the mean) and `ppc_sd`.
#' @family CLRtools' functions
#' @examples
#' fit <- dag_bayes_logit(glow_simulated, "age -> { weight fracture }; weight -> fracture",
#'   exposure = "weight", outcome = "fracture", iter = 1000, seed = 1
#' )
#' summarize_results(fit, rounding = 3, prob = 0.89)
#' @export
summarize_results <- function(model, ypredict = NULL, data = NULL, outcome = NULL, intercept = NULL,
                              var.param = NULL, rounding = 2, prob = 0.8, point.est = "median") {
  check_count(rounding, "rounding", min = 0, max = 15)
  check_prob(prob)
  point.est <- check_choice(point.est, "point.est", c("median", "mean"))
  shown <- if (!is.null(var.param)) c("(Intercept)" = intercept, var.param)
  draws <- draws_of_parameters(model, shown, "var.param")
  replicated <- list(replicate_outcome(model, ypredict, data, outcome, intercept, var.param))
  plots <- c(
    list(posterior_plot = plot_densities(draws, prob, point.est)), statistic_plots(replicated)
  )
  print(parameter_summary(model, draws, rounding))
  show_plot(plots$posterior_plot)
  show_plot(patchwork::wrap_plots(plots[-1]))
  invisible(plots)
}

#' Convergence plots
#'
#' Draws the parameters' R-hat, their effective sample size as a share of the draws, their traces,
#' and the ranks of each chain's draws among all the draws, which are level if the chains agree.
#' Traces and ranks are of the 12 parameters with the fewest effective draws, if there are more.
#'
#' @inheritParams summarize_results
#' @return Invisibly, a list of the ggplots `plot_rhat`, `plot_neff`, `plot_trace` and `plot_trank`.
#' @family CLRtools' functions
#' @examples
#' fit <- dag_bayes_logit(glow_simulated, "age -> { weight fracture }; weight -> fracture",
#'   exposure = "weight", outcome = "fracture", iter = 1000, seed = 1
#' )
#' diagnostic_bayes(fit, "weight")
#' @export
diagnostic_bayes <- function(model, var.param = NULL) {
  draws <- draws_of_parameters(model, var.param, "var.param")
  figures <- summarise_parameters(model, draws)
  named <- function(values) stats::setNames(values, posterior::variables(draws))
  labelled <- function(plot) plot + bayesplot::yaxis_text(hjust = 1)
  worst <- joined_chains(model, draws[, , sort(utils::head(order(figures$ess), most_panels))])
  plots <- list(
    plot_rhat = labelled(bayesplot::mcmc_rhat(named(figures$rhat))),
    plot_neff = labelled(bayesplot::mcmc_neff(named(figures$ess / posterior::ndraws(draws)))),
    plot_trace = bayesplot::mcmc_trace(worst),
    plot_trank = bayesplot::mcmc_rank_overlay(worst)
  )
  show_plot(patchwork::wrap_plots(plots[1:2], ncol = 1))
  show_plot(plots$plot_trace)
  show_plot(plots$plot_trank)
  invisible(plots)
}

# nolint end

# More than this are unreadable, and slow to draw.
most_panels <- 12

# Our fits compare chains only within each imputation.
summarise_parameters <- function(model, draws, ...) {
  columns <- matrix(as.double(draws), ncol = dim(draws)[3])
  if (is_own_fit(model)) {
    summarise_for_fit(model, columns, ...)
  } else {
    summarise_columns(columns, dim(draws)[2], ...)
  }
}

# Each chain runs through one imputation after another, so that all of them hold the same mixture.
joined_chains <- function(model, draws) {
  count <- if (is_own_fit(model)) n_completed(model) else 1
  shape <- dim(draws) * c(count, 1 / count, 1)
  split <- array(draws, c(dim(draws)[1], round(shape[2]), count, shape[3]))
  array(aperm(split, c(1, 3, 2, 4)), round(shape), list(NULL, NULL, posterior::variables(draws)))
}

parameter_summary <- function(model, draws, rounding) {
  figures <- summarise_parameters(model, draws)
  data.frame(
    round(data.frame(
      mean = figures$estimate, sd = figures$sd, "2.5%" = figures$lower,
      "50%" = apply(draws, 3, stats::median), "97.5%" = figures$upper, check.names = FALSE
    ), rounding),
    n_eff = round(figures$ess), Rhat = round(figures$rhat, 3),
    row.names = posterior::variables(draws), check.names = FALSE
  )
}

# A panel each, because coefficients in the data's units share no scale.
plot_densities <- function(draws, prob, centre) {
  count <- dim(draws)[3]
  draws <- draws[, , seq_len(min(count, most_panels))]
  figures <- summarise_parameters(NULL, draws, prob, centre)
  figures$parameter <- in_order(posterior::variables(draws))
  curves <- do.call(rbind, lapply(seq_len(nrow(figures)), function(index) {
    curve <- stats::density(as.double(draws[, , index]), n = 256)
    inside <- curve$x >= figures$lower[index] & curve$x <= figures$upper[index]
    data.frame(parameter = figures$parameter[index], value = curve$x, density = curve$y, inside)
  }))
  ggplot2::ggplot(curves, ggplot2::aes(.data$value, .data$density)) +
    ggplot2::geom_area(
      data = curves[curves$inside, ], fill = plot_colours[1], alpha = 0.3,
      stat = "identity", position = "identity"
    ) +
    ggplot2::geom_line(colour = plot_colours[1]) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$estimate), figures, colour = plot_colours[1]
    ) +
    ggplot2::facet_wrap(~parameter, scales = "free") +
    ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE)) +
    ggplot2::scale_y_continuous(breaks = NULL) +
    ggplot2::labs(
      x = NULL, y = NULL, title = "Posterior distributions",
      subtitle = paste0("With the ", centre, " and the central ", percent(prob), " interval"),
      caption = if (count > most_panels) {
        paste("The first", most_panels, "of", count, "parameters. Choose others with var.param.")
      }
    ) +
    theme_throughline() +
    ggplot2::theme(
      panel.spacing.x = ggplot2::unit(2, "lines"), plot.margin = ggplot2::margin(6, 18, 6, 18)
    )
}
