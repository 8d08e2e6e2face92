# What every benchmark measures with. Each is run from the repository's root by tools/benchmark.

library(throughline)
options(cli.progress_show_after = Inf)

# For the regressions that have no peer beside them.
chosen_model <- Sys.getenv("THROUGHLINE_MODEL", "adaptive")

# The median CPU seconds of `expr`, over all threads and child processes. With `times` above one,
# a first run that loads packages and warms caches is not counted.
cpu_time <- function(expr, times = 3) {
  run <- rlang::as_function(rlang::enquo(expr))
  once <- function() {
    used <- system.time(suppressMessages(suppressWarnings(run())))
    sum(used[c("user.self", "sys.self", "user.child", "sys.child")], na.rm = TRUE)
  }
  if (times > 1) once()
  stats::median(replicate(times, once()))
}

# The megabytes by which `expr` raises the process's resident memory, Rust's included, or R's
# heap if that is more, since R reuses memory that earlier jobs left. Linux only.
peak_memory <- function(expr) {
  megabytes <- function(field) {
    line <- grep(field, readLines("/proc/self/status"), value = TRUE)
    as.numeric(gsub("\\D", "", line)) * 1024 / 1e6
  }
  heap <- function(usage, column) sum(usage[, match(column, colnames(usage)) + 1])
  heap_before <- heap(gc(reset = TRUE), "used")
  cat("5", file = "/proc/self/clear_refs") # Resets the peak.
  before <- megabytes("^VmRSS")
  suppressMessages(suppressWarnings(expr))
  max(megabytes("^VmHWM") - before, heap(gc(), "max used") - heap_before)
}

# Prints one result. `ours` and `baseline` are costs (seconds, megabytes, seconds for each effective
# draw), and `target` is the least that `baseline / ours` may be: 10 for "ten times as fast", 0.5
# for "at most twice the time". For a fixed budget, give it as `baseline` with a `target` of 1.
report <- function(job, ours, baseline = NA, target = NA) {
  line <- sprintf("%-64s %9.3g", job, ours)
  ratio <- baseline / ours
  if (!is.na(baseline)) {
    line <- sprintf("%s  baseline %9.3g  ratio %7.3g", line, baseline, ratio)
  }
  if (!is.na(target)) {
    line <- sprintf("%s  target %-5.3g %s", line, target, if (ratio >= target) "met" else "MISSED")
  }
  writeLines(line)
}

# The linear model is the one that the peers fit, so it has the target. `ours(model)` is a cost.
report_models <- function(job, ours, baseline, target) {
  report(paste0(job, ", linear"), ours("linear"), baseline, target)
  report(paste0(job, ", default"), ours("adaptive"), baseline)
}
