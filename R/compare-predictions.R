# nolint start: object_name_linter. The argument names are CLRtools'.

#' Compare the predictions of several models
#'
#' Draws the mean and the standard deviation of each model's simulated outcomes beside the observed
#' ones: overall, or within groups of one predictor. A model that misses the observed value in some
#' group has the wrong shape there.
#'
#' @param models A named list of fits from throughline or Stan, all to the same rows and outcome.
#'   [summarize_results()] says what each kind needs.
#' @param ypredict,intercept,var.param,parameters Lists, named by model, of what
#'   [summarize_results()] takes for one. `parameters` is its `var.param`.
#' @param data A data frame. For throughline fits, by default the rows that they analysed, and then
#'   the models may come first.
#' @param var.plot The name of the predictor. For throughline fits, by default the exposure.
#' @param mbreaks The number of groups of equal width into which a numeric predictor is cut.
#' @inheritParams summarize_results
#' @return Invisibly, a list. `compare_bayesm()` gives the ggplots `ppc_pe` (the mean) and `ppc_sd`.
#'   `compare_bayesm_by_predictor()` gives the ggplots `p_mean` and `p_sd`, and `models_summary`: a
#'   data frame of the mean (`mean_r`) and the standard deviation (`sd_r`) for each group (`E_bin`),
#'   `draw` and `model_name`.
#' @family CLRtools' functions
#' @examples
#' dag <- "age -> { weight fracture }; weight -> { bmi fracture }; bmi -> fracture"
#' fit <- function(effect) {
#'   dag_bayes_logit(glow_simulated, dag, "weight", "fracture", effect, iter = 500, seed = 1)
#' }
#' models <- list(total = fit("total"), direct = fit("direct"))
#' compare_bayesm(models)
#' compare_bayesm_by_predictor(models = models, var.plot = "age")
#' @export
compare_bayesm <- function(models, ypredict = NULL, data = NULL, outcome = NULL, intercept = NULL,
                           var.param = NULL) {
  plots <- statistic_plots(
    replicate_outcomes(models, ypredict, data, outcome, intercept, var.param)
  )
  show_plot(side_by_side(plots))
  invisible(plots)
}

#' @rdname compare_bayesm
#' @export
compare_bayesm_by_predictor <- function(data = NULL, models = NULL, parameters = NULL,
                                        var.plot = NULL, intercept = NULL, ypredict = NULL,
                                        outcome = NULL, mbreaks = 5) {
  if (is.null(models) && !is.data.frame(data)) {
    models <- data
    data <- NULL
  }
  replicates <- replicate_outcomes(models, ypredict, data, outcome, intercept, parameters)
  first <- name_models(models)[[1]]
  var.plot <- var.plot %||% if (is_own_fit(first)) first$variables$exposure
  check_column_names(var.plot, "`var.plot`", single = TRUE)
  column <- predictor_column(name_models(models), data, var.plot, replicates[[1]]$rows)
  groups <- predictor_groups(column, var.plot, mbreaks)
  simulated <- do.call(rbind, unname(Map(function(replicated, name) {
    cbind(group_statistics(replicated$simulated, groups), model_name = name)
  }, replicates, names(replicates))))
  observed <- group_statistics(rbind(replicates[[1]]$observed), groups)
  plot <- function(statistic, words) {
    plot_by_group(simulated, observed, groups, statistic) +
      ggplot2::labs(x = var.plot, y = paste(words, "of", replicates[[1]]$outcome))
  }
  plots <- list(p_mean = plot("mean_r", "Mean"), p_sd = plot("sd_r", "SD"))
  show_plot(side_by_side(plots, ncol = 1))
  invisible(c(list(models_summary = simulated), plots))
}

# nolint end

side_by_side <- function(plots, ...) {
  patchwork::wrap_plots(plots, guides = "collect", ...) +
    patchwork::plot_annotation(theme = ggplot2::theme(legend.position = "bottom"))
}

row_statistics <- function(values) {
  means <- rowMeans(values)
  data.frame(mean_r = means, sd_r = sqrt(rowSums((values - means)^2) / (ncol(values) - 1)))
}

statistic_plots <- function(replicates) {
  simulated <- do.call(rbind, unname(Map(function(replicated, name) {
    cbind(row_statistics(replicated$simulated), model_name = name)
  }, replicates, rlang::names2(replicates))))
  observed <- row_statistics(rbind(replicates[[1]]$observed))
  plot <- function(statistic, words) {
    ggplot2::ggplot(
      simulated, ggplot2::aes(.data[[statistic]], fill = in_order(.data$model_name))
    ) +
      ggplot2::geom_density(alpha = 0.35, linewidth = 0.3, adjust = 1.3) +
      ggplot2::geom_vline(xintercept = observed[[statistic]], linewidth = 0.9) +
      model_fills(length(replicates)) +
      ggplot2::scale_y_continuous(breaks = NULL) +
      ggplot2::labs(
        x = paste(words, "of", replicates[[1]]$outcome), y = NULL,
        subtitle = "Simulated, and observed (line)"
      ) +
      theme_throughline()
  }
  list(ppc_pe = plot("mean_r", "Mean"), ppc_sd = plot("sd_r", "SD"))
}

model_fills <- function(count) {
  ggplot2::scale_fill_manual(
    NULL,
    values = rep_len(plot_colours, count), guide = if (count > 1) "legend" else "none"
  )
}

# A fit with a DAG also holds the variables that its models leave out.
predictor_column <- function(models, data, name, rows) {
  if (is.null(data)) {
    for (fit in models) {
      if (name %in% names(fit$sample$data)) {
        kept <- unimputed_rows(fit, name)
        return(fit$sample$data[[name]][kept][match(rows, fit$sample$rows[kept])])
      }
    }
    held <- do.call(c, unname(lapply(models, function(fit) any_completed(fit)$dag$columns)))
    data <- held[!duplicated(names(held))]
  }
  plain_column(pick_columns(data, name)[[1]], name)[rows]
}

predictor_groups <- function(column, name, count) {
  local_decimal_point()
  if (is.character(column)) {
    column <- text_column(column, name)
  }
  if (is.factor(column)) {
    return(droplevels(column))
  }
  check_count(count, "mbreaks", min = 2, max = 100)
  check_numbers(column[!is.na(column)], name, which(!is.na(column)))
  if (length(unique(column)) <= count) factor(column) else droplevels(cut(column, count))
}

group_statistics <- function(values, groups) {
  do.call(rbind, lapply(levels(groups), function(group) {
    data.frame(
      E_bin = factor(group, levels(groups)), draw = seq_len(nrow(values)),
      row_statistics(values[, which(groups == group), drop = FALSE])
    )
  }))
}

plot_by_group <- function(simulated, observed, groups, statistic) {
  ggplot2::ggplot(simulated, ggplot2::aes(.data$E_bin, .data[[statistic]])) +
    ggplot2::geom_boxplot(
      ggplot2::aes(fill = in_order(.data$model_name)),
      alpha = 0.5, linewidth = 0.3, outlier.shape = NA, na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(shape = "Observed"), observed, size = 3.5, na.rm = TRUE) +
    model_fills(length(unique(simulated$model_name))) +
    ggplot2::scale_shape_manual(NULL, values = 18) +
    ggplot2::scale_x_discrete(
      labels = stats::setNames(paste0(levels(groups), "\nn = ", table(groups)), levels(groups))
    ) +
    theme_throughline()
}
