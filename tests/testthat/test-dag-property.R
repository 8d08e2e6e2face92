test_that("any DAG and request gives finite results or an error of ours", {
  withr::local_seed(as.numeric(Sys.getenv("THROUGHLINE_PROPERTY_SEED", 1)))
  rounds <- as.numeric(Sys.getenv("THROUGHLINE_PROPERTY_ROUNDS", 15))
  perhaps <- function(value, chance = 0.25) if (runif(1) < chance) value
  fitted <- vapply(seq_len(rounds), function(round) {
    text <- random_dag(sample(4:8, 1), runif(1, 0.2, 0.7), sample(0:1, 1))
    question <- dag_question(read_dag(text), NULL, NULL)
    text <- sub(
      "}$", paste(perhaps(paste(sample(letters[1:4], 1), "-> s; s [selected]")), "}"), text
    )
    data <- simulate_from_dag(read_dag(text), sample(c(15, 80, 200), 1), binary = question$outcome)
    data[perhaps(1:5), sample(names(data), 1)] <- NA
    others <- setdiff(names(data), question)
    some <- function() others[runif(length(others)) < 0.6]
    result <- tryCatch(
      suppressMessages(suppressWarnings(classes = "throughline_warning", {
        utils::capture.output(print(check_dag(text, data)))
        fit <- dag_bayes_logit(
          data, text, question$exposure, question$outcome, sample(c("total", "direct"), 1),
          adjust = perhaps(some()),
          formulas = perhaps(
            regression_formula(sample(names(data), 1), c(question$exposure, some()))
          ),
          contrast = if (is.factor(data[[question$exposure]])) c("low", "high"),
          chains = 2, iter = 100
        )
        utils::capture.output(print(summary(fit)))
        c(fit$means, plot(fit, "dose_response")$data$estimate, plot(fit, "prior")$data$mean)
      })),
      throughline_error = function(error) NULL
    )
    expect_true(all(is.finite(result)), info = text)
    !is.null(result)
  }, NA)
  expect_gt(mean(fitted), 0.25)
})
