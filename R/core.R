# The one way into Rust. The task runs on a background thread while R waits in short steps, so
# that it can draw a progress bar and be interrupted.
run_core <- function(task, input, seed = 0, cores = NULL, label = "Computing") {
  job <- .Call(wrap__job_start, task, input, as.double(seed), resolve_cores(cores))
  on.exit(.Call(wrap__job_finish, job))
  bar <- NULL
  while (!is.null(fraction <- .Call(wrap__job_wait, job, 0.1))) {
    bar <- bar %||% cli::cli_progress_bar(label, total = 1000, auto_terminate = FALSE)
    cli::cli_progress_update(set = floor(1000 * fraction), id = bar)
    Sys.sleep(0) # R notices Ctrl-C here.
  }
  outcome <- .Call(wrap__job_finish, job)
  if (!is.null(outcome$failure)) {
    stop_core_failure(outcome$failure, outcome$detail)
  }
  outcome$value
}

stop_core_failure <- function(failure, detail) {
  if (failure == "numerical") {
    stop_throughline(c(
      "The computation broke down: {detail}.",
      i = "Try a simpler model or a tighter prior."
    ), "throughline_error_numerical")
  }
  stop_throughline(c(
    "The computation could not run: {detail}.",
    i = "If this fit was edited or damaged, fit it again. Otherwise please report a bug."
  ), "throughline_error_core")
}

# The core never starts more threads than the machine has.
resolve_cores <- function(cores) {
  cores <- cores %||% getOption("mc.cores", 4L)
  check_count(cores, "cores")
  limited <- !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  as.integer(min(cores, if (limited) 2L else 1024L))
}

resolve_seed <- function(seed) {
  if (is.null(seed)) {
    return(sample.int(.Machine$integer.max, 1L))
  }
  check_count(seed, "seed", min = -.Machine$integer.max)
  as.integer(seed)
}

# The same stream whatever generator the user has chosen, which is left as it was.
with_r_seed <- function(seed, code) {
  withr::with_seed(seed, code, "Mersenne-Twister", "Inversion", "Rejection")
}
