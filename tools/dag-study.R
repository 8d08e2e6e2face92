# Rscript tools/dag-study.R [DATA SETS]: how often a sound analysis is doubted. Each data set comes
# from a random true DAG, is fitted by the linear model, and is then given to check_dag().

library(throughline)
helpers <- new.env(parent = asNamespace("throughline"))
for (file in c("helper-dag.R", "helper-dag-simulation.R")) {
  sys.source(file.path("tests/testthat", file), helpers)
}
options(cli.progress_show_after = Inf)
count <- as.numeric(c(commandArgs(trailingOnly = TRUE), 200)[[1]])

# A DAG of eight variables, one latent, in which the exposure acts directly and the effect is
# identified.
sound_question <- function(effect) {
  repeat {
    text <- sub("}$", "d -> h }", gsub("\\[(exposure|outcome)\\]", "", helpers$random_dag(8, 0.3)))
    dag <- throughline:::read_dag(text)
    if (!any(c("d", "h") %in% dag$latent)) {
      if (effect %in% suppressMessages(adjustment_sets(text, "d", "h"))$effect) {
        return(dag)
      }
    }
  }
}

doubts_of_one <- function(rows, curved, effect) {
  dag <- sound_question(effect)
  data <- helpers$simulate_from_dag(dag, rows, curved, binary = "h")
  contrast <- if (is.factor(data$d)) c("low", "high")
  fit <- suppressMessages(suppressWarnings(
    dag_bayes_logit(data, dag$text, "d", "h", effect, contrast = contrast, model = "linear",
                    cores = 1)
  ))
  unique(as.character(c(names(fit$doubts), names(check_dag(fit)$doubts))))
}

set.seed(1)
settings <- expand.grid(curved = c(FALSE, TRUE), rows = c(200, 1000))
for (index in seq_len(nrow(settings))) {
  effects <- rep_len(c("total", "direct"), count)
  doubts <- Map(doubts_of_one, settings$rows[index], settings$curved[index], effects)
  kinds <- table(unlist(doubts))
  cat(sprintf(
    "%5d rows, %s: %d of %d doubted (%s)\n", settings$rows[index],
    if (settings$curved[index]) "curved" else "linear", sum(lengths(doubts) > 0), count,
    paste(names(kinds), kinds, collapse = ", ")
  ))
}
