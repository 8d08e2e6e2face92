awkward_fit <- function(mediators = c("visit_*a*", "50% {ohi} | x")) {
  data <- dental_simulated[c("ses", "visit", "ohi", "dmftd", "SEX")]
  names(data)[2:3] <- c("visit_*a*", "50% {ohi} | x")
  data$ses <- factor(data$ses, labels = c("high", "low"))
  data$SEX[1:3] <- NA
  suppressMessages(bayes_med_ordered(data, "ses", mediators, "dmftd", "SEX", iter = 600, seed = 1))
}

printed <- function(x, ...) {
  gsub("\\s+", " ", paste(utils::capture.output(print(x, ...)), collapse = " "))
}

fit <- awkward_fit()

test_that("the printout states the question, the rows and the answer", {
  text <- printed(fit)
  total <- mediation_effects(fit)[1, ]
  for (part in c(
    "ses = low vs high", "risk of dmftd = 1", "397 used, 3 dropped (missing: SEX 3)",
    "if everyone had ses = high", "ses -> visit_*a* -> 50% {ohi} | x -> dmftd",
    sprintf("%.1f percentage points higher", 100 * total$estimate)
  )) {
    expect_match(text, part, fixed = TRUE)
  }
  expect_match(printed(fit, prob = 0.8), "80% interval")
  expect_match(printed(summary(fit)), "Odds ratios.*24 decompositions.*rhat")
  fit$doubts <- c(test = "Something is amiss.")
  expect_match(printed(fit), "Reasons for doubt ! Something is amiss.")
})

test_that("figures keep their digits in any units", {
  expect_equal(format_figures(c(1234567.8, -0.04), 3000), c("1,234,568", "0"))
  expect_equal(format_figures(c(0.123456, -0.0001), 0.02), c("0.123", "0.000"))
  expect_equal(format_figures(1.2345e-9, 1e-10), "1.23e-09")
})

test_that("a part of a table of effects prints too", {
  effects <- mediation_effects(fit)
  expect_match(printed(effects[2, ]), "D(000)", fixed = TRUE)
  expect_match(printed(effects[c("effect", "sd")]), "effect sd")
  expect_match(printed(effects[0, ]), "0 rows")
  expect_no_match(printed(rbind(effects, mediation_effects(fit, scale = "ratio"))), "differences")
  grouped <- suppressWarnings(mediation_effects(fit, by = "SEX"))
  expect_match(printed(grouped), "SEX = 1 minus SEX = 0 TE total.*Not shown: sd, rhat, ess")
})

test_that("plots draw the table's figures", {
  effects <- mediation_effects(fit, "all", "ratio")
  expect_equal(plot(fit, effects = "all", scale = "ratio")$data$upper, effects$upper)
  expect_equal(plot(fit, "diagram")$data$estimate, mediation_effects(fit)$estimate[-1])
  trace <- plot(fit, "trace")$data
  expect_equal(trace$value[trace$effect == "TE"], effect_draws(fit)[, "TE"])
  expect_equal(trace$chain[trace$effect == "TE"], gl(4, 300))
  withr::local_pdf(NULL)
  withr::local_seed(1)
  for (count in c(0, 1, 2, 4)) {
    diagram <- plot(fit_of_means(random_means(count), letters[seq_len(count)]), "diagram")
    expect_no_condition(print(diagram))
  }
  expect_no_condition(print(plot(fit, effects = "means")))
  expect_no_condition(print(plot(fit, "trace")))
  expect_true("dmftd:SEX" %in% plot(fit, "trace", effects = "parameters")$data$effect)
  expect_refused(plot(fit, "forest"), "diagram")
})

test_that("tidy() and glance() give broom's names", {
  tidied <- tidy(fit, scale = "ratio", conf.level = 0.8)
  effects <- mediation_effects(fit, scale = "ratio", prob = 0.8)
  expect_equal(tidied$term, effects$effect)
  expect_equal(tidied$conf.low, effects$lower)
  expect_null(tidy(fit, conf.int = FALSE)[["conf.low"]])
  parameters <- tidy(fit, "parameters")
  expect_equal(parameters$estimate[parameters$term == "dmftd:SEX"], coef(fit)[["SEX"]])
  expect_equal(
    unlist(glance(fit)[c("nobs", "dropped", "draws", "min_ess")]),
    c(nobs = 397, dropped = 3, draws = 1200, min_ess = min(mediation_effects(fit)$ess))
  )
})

test_that("tables and the Methods paragraph knit with the user's names intact", {
  skip_if_not_installed("rmarkdown")
  skip_if_not(rmarkdown::pandoc_available())
  source <- withr::local_tempfile(
    fileext = ".Rmd",
    lines = c("```{r echo = FALSE}", "mediation_effects(fit)", "methods_paragraph(fit)", "```")
  )
  output <- withr::local_tempfile(fileext = ".html")
  format <- rmarkdown::html_fragment(pandoc_args = "--wrap=none")
  rmarkdown::render(source, format, output, quiet = TRUE)
  html <- readLines(output)
  expect_length(grep("<td", html), 5 * 5)
  expect_match(html, "visit_*a* -&gt; 50% {ohi} | x -&gt; dmftd</td>", fixed = TRUE, all = FALSE)
  expect_match(html, "<p>We estimated.*through visit_[*]a[*] and", all = FALSE)
})

test_that("the Methods paragraph follows the fit and the request", {
  text <- methods_paragraph(fit, "interventional", "ratio", population = TRUE)
  for (part in c("397 observ", "adjusting for SEX", "ratios", "bootstrap", "R-hat", "seed 1")) {
    expect_match(text, part)
  }
  expect_no_match(text, "Natural effects further")
  expect_match(methods_paragraph(fit), "Natural effects further")
  cited <- regmatches(text, gregexpr("\\b(19|20)[0-9]{2}(?=[);])", text, perl = TRUE))[[1]]
  expect_length(attr(text, "references"), length(cited))
})

test_that("a survival outcome is reported in words, with the assumption about censoring", {
  skip_if_not_installed("survival")
  patients <- survival::veteran
  patients$death <- survival::Surv(patients$time, patients$status)
  fit <- bayes_med_ordered(patients, "prior", "karno", "death", horizon = 90, iter = 600, seed = 1)
  expect_output(print(fit), "chance of survival to time 90 (death)", fixed = TRUE)
  expect_match(methods_paragraph(fit), "Censoring is assumed independent")
})
