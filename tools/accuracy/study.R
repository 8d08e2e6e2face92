# Runs the accuracy study and prints each target beside its result. tools/study starts it.

sources <- file.path("tools/accuracy", c("scenarios.R", "held-out.R", "score.R"))
for (file in sources) source(file)
options(width = 120, cli.progress_show_after = Inf)

counts <- c(published = 100, hard = 100, paper = 100, held_out = 100)
given <- commandArgs(trailingOnly = TRUE)
if (length(given) > length(counts) || !all(grepl("^[0-9]+$", given))) {
  stop("Give up to four numbers of replicates, as in: tools/study 100 50 20", call. = FALSE)
}
counts[seq_along(given)] <- as.numeric(given)

# Results are reused only while the installed code and the scenarios stay the same.
installed <- system.file(c("libs", "R"), package = "throughline")
code <- c(dir(installed, full.names = TRUE), sources)
cache <- file.path("study-results", rlang::hash(unname(tools::md5sum(code))))
dir.create(cache, showWarnings = FALSE, recursive = TRUE)

run_suite <- function(suite, replicates, cases, sizes, method, ...) {
  cells <- expand.grid(name = names(cases), n = sizes, stringsAsFactors = FALSE)
  run_replicate <- function(replicate) {
    file <- file.path(cache, sprintf("%s-%s-%d.rds", suite, method, replicate))
    if (!file.exists(file)) {
      message(suite, " scenarios, ", method, " method: replicate ", replicate, " of ", replicates)
      score <- \(name, n) score_replicate(name, n, replicate, method, ...)
      scores <- Map(score, cells$name, cells$n)
      saveRDS(do.call(rbind, scores), paste0(file, ".part"))
      file.rename(paste0(file, ".part"), file)
    }
    readRDS(file)
  }
  scores <- parallel::mclapply(seq_len(replicates), run_replicate)
  summarise_scores(do.call(rbind, scores))
}

beside <- function(cells, other, suffix) {
  key <- \(table) paste(table$case, table$n, table$effect)
  matched <- other[match(key(cells), key(other)), c("rmse", "coverage")]
  cells[paste0(names(matched), "_", suffix)] <- matched
  cells$ratio <- cells$rmse / matched$rmse
  cells
}

show_cells <- function(title, cells, columns) {
  cat("\n== ", title, ", ", cells$replicates[1], " replicates\n", sep = "")
  figures <- round(cells[columns], 3)
  print(cbind(cells[c("case", "n", "effect")], figures), row.names = FALSE)
}

target <- function(what, result, least = -Inf, most = Inf) {
  limits <- c(if (least > -Inf) paste("at least", least), if (most < Inf) paste("at most", most))
  verdict <- if (result >= least && result <= most) "met" else "MISSED"
  writeLines(sprintf("%-52s %6.3f  %-28s %s", what, result, toString(limits), verdict))
}

geometric_mean <- function(ratios) exp(mean(log(ratios)))

published <- read.csv("tools/accuracy/published-table.csv")
sizes <- unique(published$n)
figures <- c("bias", "rmse", "coverage", "power", "average_coverage", "warned")

if (counts[["published"]] > 0) {
  cells <- run_suite("published", counts[["published"]], published_scenarios, sizes, "structured")
  cells <- beside(cells, published, "table")
  show_cells("The default on the published scenarios", cells, c(figures, "rmse_table", "ratio"))
  target("RMSE ratio to the table, geometric mean", geometric_mean(cells$ratio), most = 0.65)
  target("RMSE ratio to the table, worst cell", max(cells$ratio), most = 0.95)
  target("Coverage of individual intervals, mean", mean(cells$coverage), 0.95)
  target("Coverage of individual intervals, worst cell", min(cells$coverage), 0.9)
  target("Power for individual NIE, mean", mean(cells$power[cells$effect == "NIE"]), 0.5)
  target("Coverage of average effects, mean", mean(cells$average_coverage), 0.93, 0.97)
}

against_paper <- function(suite, cases, title) {
  cells <- run_suite(suite, counts[[suite]], cases, 500, "structured")
  cells <- beside(cells, run_suite(suite, counts[[suite]], cases, 500, "paper"), "paper")
  show_cells(title, cells, c(figures, "rmse_paper", "coverage_paper", "ratio"))
  target("RMSE ratio to the paper's method, geometric mean", geometric_mean(cells$ratio), most = 1)
  target("Coverage of individual intervals, worst cell", min(cells$coverage), 0.9)
  target("Coverage of average effects, mean", mean(cells$average_coverage), 0.9)
  target("Coverage of average effects, worst cell", min(cells$average_coverage), 0.9)
  invisible(cells)
}

if (counts[["hard"]] > 0) {
  cases <- c(hard_scenarios, binary_scenarios)
  cells <- against_paper("hard", cases, "The default on the harder scenarios")
  is_null <- cells$effect == "NIE" & cells$case %in% c("inert_mediator", "unmoved_mediator")
  target("People flagged under a null NIE, worst cell", max(cells$power[is_null]), most = 0.05)
  cells <- run_suite("boundaries", counts[["hard"]], boundary_scenarios, 500, "structured")
  show_cells("The default at sharp boundaries", cells, figures)
}

if (counts[["held_out"]] > 0) {
  against_paper("held_out", held_out_scenarios, "The default on the held-out scenarios")
}

if (counts[["paper"]] > 0) {
  # The settings of the authors' simulation script.
  cells <- run_suite(
    "published", counts[["paper"]], published_scenarios, sizes, "paper",
    num_trees = 30, n_after_burn_in = 750
  )
  cells <- beside(cells, published, "table")
  columns <- c("rmse", "rmse_table", "ratio", "coverage", "coverage_table", "warned")
  show_cells("The paper's method on the published scenarios", cells, columns)
  gaps <- abs(cells$coverage - cells$coverage_table)
  target("RMSE ratio to the table, lowest cell", min(cells$ratio), 0.85)
  target("RMSE ratio to the table, highest cell", max(cells$ratio), most = 1.15)
  target("Distance from the table's coverage, worst cell", max(gaps), most = 0.04)
}
