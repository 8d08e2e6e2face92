# Fits in other processes, many in a row, damaged, interrupted and short of memory.

clean <- door_data()

fit_all <- function() {
  lapply(front_doors, function(door) overheard(door(clean))$value)
}

skip_unless_linux <- function() {
  testthat::skip_on_cran()
  testthat::skip_on_os(c("windows", "mac", "solaris"))
}

status_line <- function(field, pid = "self") {
  grep(paste0("^", field, ":"), readLines(file.path("/proc", pid, "status")), value = TRUE)
}

process_status <- function(field, pid = "self") {
  as.numeric(gsub("\\D", "", status_line(field, pid)))
}

# Defines the doors and `clean` in another R process.
setup <- bquote({
  library(throughline)
  source(.(normalizePath(test_path("helper-doors.R"))))
  clean <- door_data()
})

local_session <- function(frame = parent.frame()) {
  testthat::skip_if_not_installed("callr")
  session <- callr::r_session$new()
  withr::defer(session$close(), frame)
  session$run(function(code) eval(code, globalenv()), list(setup))
  session
}

test_that("a forked child fits as its parent did", {
  skip_unless_linux()
  expected <- fit_all()
  job <- parallel::mcparallel(fit_all())
  withr::defer(tools::pskill(job$pid))
  expect_identical(parallel::mccollect(job, wait = FALSE, timeout = 60)[[1]], expected)
})

test_that("a worker in a new session fits alike, and reads saved fits", {
  skip_on_cran()
  skip_if_not_installed("future")
  fits <- fit_all()
  file <- withr::local_tempfile()
  saveRDS(fits, file)
  previous <- future::plan(future::multisession, workers = I(1))
  withr::defer(future::plan(previous))
  work <- bquote({
    .(setup)
    list(
      read = lapply(readRDS(.(file)), function(fit) predict(fit, clean[1:3, ])),
      means = lapply(front_doors, function(door) overheard(door(clean))$value$means)
    )
  })
  found <- future::value(future::future(work, substitute = FALSE, globals = FALSE, seed = TRUE))
  expect_identical(found$read, lapply(fits, predict, clean[1:3, ]))
  expect_identical(found$means, lapply(fits, `[[`, "means"))
})

test_that("a saved survival fit is read in a session without the survival package", {
  skip_on_cran()
  skip_if_not_installed("callr")
  skip_if_not_installed("survival")
  data <- transform(clean, y = survival::Surv(exp(y / 4), x > -1))
  fit <- bayes_med_ordered(data, "t", "m", "y", "g", iter = 400, seed = 1, horizon = 1)
  read <- function(fit) {
    library(throughline)
    list(
      suppressWarnings(withr::with_seed(1, loo(fit)))$estimates, sensitivity(fit, rho = 0.3)$table,
      suppressWarnings(mediation_effects(fit, by = "g"))$estimate
    )
  }
  expect_identical(callr::r(read, list(fit)), read(fit))
})

test_that("200 fits in a row do not grow the process", {
  skip_unless_linux()
  # In this process, what earlier tests left on R's heap would move the figure.
  session <- local_session()
  run <- function(rounds) {
    session$run(function(rounds) {
      for (door in rep(front_doors, rounds)) overheard(door(clean[1:40, ], x = "x"))
      gc()
    }, list(rounds))
    status <- function(field) process_status(field, session$get_pid())
    c(megabytes = status("VmRSS") / 1000, threads = status("Threads"))
  }
  before <- run(5)
  growth <- run(50) - before
  expect_lt(growth[["megabytes"]], 20)
  expect_lte(growth[["threads"]], 0)
})

test_that("an interrupt stops each fit within a second and leaves no thread", {
  skip_unless_linux()
  # A shell's background jobs inherit this. SIGINT is the second bit of the hexadecimal mask.
  skip_if(grepl("[2367abef]$", status_line("SigIgn")), "This process ignores interrupts")
  session <- local_session()
  session$run(function() large <<- door_data(20000))
  threads <- function() process_status("Threads", session$get_pid())
  long_fits <- expression(
    bayes_med_ordered(large, "t", "m", "y", "x", iter = 2e5, warmup = 199000),
    dag_bayes_logit(large, "dag { x -> t -> y <- x }", "t", "y", iter = 2e5, warmup = 199000),
    hmbart(large, "x", "t", "m", "y", n_burn_in = 1e6, method = "paper"),
    hmbart(large, "x", "t", "m", "y", n_burn_in = 1e6, method = "structured")
  )
  for (fit in long_fits) {
    idle <- threads()
    session$call(function(code) {
      tryCatch(eval(code, globalenv()), interrupt = function(condition) "interrupted")
    }, list(as.expression(fit)))
    deadline <- Sys.time() + 60
    while (threads() <= idle && Sys.time() < deadline) Sys.sleep(0.02)
    Sys.sleep(0.5)
    used <- function() sum(session$get_cpu_times()[c("user", "system")])
    at_interrupt <- used()
    session$interrupt()
    expect_equal(session$poll_process(30000), "ready")
    # CPU time, because a busy machine stretches the clock's.
    expect_lt(used() - at_interrupt, 1)
    expect_equal(session$read()$result, "interrupted")
    expect_lte(threads(), idle)
  }
})

test_that("under a cap on memory, a large request is refused and R lives on", {
  skip_unless_linux()
  script <- withr::local_tempfile(lines = deparse(bquote({
    .(setup)
    options(throughline.max_memory = 1e12)
    refused <- function(code) tryCatch(code, throughline_error_limit = function(error) "refused")
    cat(
      refused(front_doors$ordered(clean, iter = 1e8)),
      refused(hmbart(clean, "x", "t", "m", "y", n_after_burn_in = 3e6, method = "paper")),
      refused(hmbart(clean, "x", "t", "m", "y", n_after_burn_in = 3e6, method = "structured"))
    )
  })))
  command <- paste("ulimit -v 2000000;", shQuote(file.path(R.home("bin"), "Rscript")), script)
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = ":"), OPENBLAS_NUM_THREADS = 1)
  expect_equal(system(command, intern = TRUE, timeout = 60), "refused refused refused")
})

# The index of every element of a nested list, at every depth.
element_paths <- function(value, path = integer()) {
  inner <- if (is.list(value) && !is.data.frame(value)) seq_along(value)
  do.call(c, c(
    list(if (length(path) > 0) list(path)),
    lapply(inner, function(index) element_paths(value[[index]], c(path, index)))
  ))
}

test_doors("a damaged fit gets an error, never a crash", function(door) {
  fit <- door(clean)
  for (field in c("means", "sample", "sampler", "variables")) {
    expect_refused(mediation_effects(replace(fit, field, list(NULL))), "damaged")
  }
  damages <- list(
    function(value) NULL, function(value) value[-1], rev, function(value) value[NA],
    function(value) {
      # Integers and bytes are what the core indexes with.
      replace(value, TRUE, switch(typeof(value), integer = 2e9L, raw = as.raw(255), 0))
    }
  )
  survives <- function(path, damage) {
    fit[[path]] <- damage(fit[[path]])
    read <- function() list(predict(fit, clean[1:5, ]), mediation_effects(fit, by = "g"))
    !inherits(try(suppressMessages(suppressWarnings(read())), silent = TRUE), "try-error")
  }
  paths <- Filter(function(path) is.atomic(fit[[path]]), element_paths(fit))
  chosen <- withr::with_seed(1, sample(paths, 25))
  expect_false(all(mapply(survives, chosen, damages)))
})
