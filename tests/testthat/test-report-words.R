people <- withr::with_seed(1, {
  people <- data.frame(z = rnorm(200), a = rbinom(200, 1, 0.5), years = runif(200, 1, 3))
  people$half <- sample(c(0.5, 1.5), 200, TRUE)
  people$m <- people$a + rnorm(200)
  people$visit <- rbinom(200, 1, plogis(people$m))
  people$y <- rbinom(200, 1, plogis(people$m + people$z))
  people$count <- rpois(200, people$years)
  people
})

paragraph <- function(...) methods_paragraph(quiet_ordered(people, "a", ...))

test_that("the paragraph says what was adjusted for, and what was an offset", {
  formulas <- list(m ~ a + z, count ~ a + m + z + offset(log(years)))
  text <- paragraph("m", "count", c("z", "half"), formulas, list(count = "poisson"))
  expect_match(text, "adjusting for z. ", fixed = TRUE)
  expect_match(text, "with the offset log(years)", fixed = TRUE)
  expect_no_match(text, "200 people")
})

test_that("the paragraph names the priors that the fit has, and no others", {
  expect_no_match(paragraph("visit", "y"), "exponential|Wishart")
  expect_match(paragraph("m", "y"), "exponential(1) for the residual SD of m.", fixed = TRUE)
  expect_match(paragraph(c("m", "visit"), "y"), "inverse-Wishart.* random effects of m")
  expect_no_match(paragraph("m", "y", prior_only = TRUE), "osterior (means|draws)")
})

test_that("the paragraph says where a DAG's set came from", {
  of_dag <- function(dag, ...) {
    methods_paragraph(suppressWarnings(dag_bayes_logit(people, dag, "a", "y", ..., iter = 400)))
  }
  expect_match(of_dag("z -> { a -> y }"), "derived from.*the smallest set")
  expect_match(of_dag("z -> { a -> y }", adjust = "z"), "checked against.*chosen by the analyst")
  controlled <- suppressMessages(of_dag("a -> { m -> y }; a <-> m", "direct"))
  expect_no_match(controlled, "adjusting for m")
})

test_that("a decimal comma changes no printout, label or paragraph", {
  withr::local_pdf(NULL)
  everything <- function() {
    fits <- list(
      quiet_ordered(people, "z", c("m", "visit"), "y", "half", prior = prior_normal(0, 1.5)),
      dag_bayes_logit(people, "z -> years -> y", "years", "y", contrast = c(1.5, 2.5), seed = 1),
      short_hmbart(), short_hmbart(method = "structured")
    )
    single <- quiet_ordered(people, "a", "m", "y", c("z", "half"))
    results <- c(
      fits, lapply(fits, summary, prob = 0.975), lapply(fits, methods_paragraph),
      lapply(fits, prior_summary), lapply(fits, effects_table), list(
        mediation_effects(single, "controlled", at = 0.5, by = "half"),
        mediation_effects(single, by = "z"), sensitivity(single, rho = 0.5),
        sensitivity(single, "prior", widths = 0.5), sensitivity(single, "e_value"),
        subgroup_effects(fits[[3]]), project_effects(fits[[3]]), find_moderators(fits[[3]]),
        odds_ratios(fits[[2]]), check_dag("m -> y; a -> z", people), prior_normal(0, 2.5)
      )
    )
    plots <- c(lapply(fits, plot, prob = 0.975), list(plot(fits[[2]], "odds_ratios")))
    lapply(c(plots, list(plot(single, "diagram"))), print)
    c(
      utils::capture.output(invisible(lapply(results, print))),
      unlist(lapply(plots, function(plot) Filter(is.character, ggplot2::get_labs(plot))))
    )
  }
  quietly <- function(code) suppressWarnings(code, classes = "throughline_warning")
  clean <- quietly(everything())
  withr::local_options(OutDec = ",")
  expect_equal(expect_no_warning(quietly(everything())), clean)
})

test_that("terms that only some imputations chose are reported as that", {
  withr::local_seed(3)
  data <- data.frame(t = rbinom(800, 1, 0.5), w = rbinom(800, 1, 0.5), m = rnorm(800))
  data$y <- data$m + rnorm(800)
  sets <- list(data, transform(data, y = y + 3 * t * w))
  fit <- suppressWarnings(bayes_med_ordered(sets, "t", "m", "y", "w", iter = 200, seed = 1))
  expect_match(describe_model(fit), "none (in the first imputation).", fixed = TRUE, all = FALSE)
  # Small samples keep every such product, so the first imputation's are taken out by hand.
  fit$imputations[[1]]$models <- lapply(fit$imputations[[1]]$models, without_shrunk_terms)
  expect_named(moderation_doubts(fit$imputations[[1]], "w"), "moderation")
  expect_null(moderation_doubts(fit, "w"))
})
