# The sizes past which a request is refused at once, rather than after a long wait.

input_limits <- c(rows = 5e7, columns = 2000, categories = 500)

check_limit <- function(count, what) {
  if (count > input_limits[[what]]) {
    stop_throughline(
      "An analysis can use at most {big_number(input_limits[[what]])} {what},
       not {big_number(count)}.",
      "throughline_error_limit"
    )
  }
}

# `what` is plain text that names the request, such as "Keeping 4,000,000,000 draws".
check_memory <- function(bytes, what) {
  allowed <- getOption("throughline.max_memory", 8e9)
  check_number(allowed, "options(throughline.max_memory)", above = 0)
  if (bytes > allowed) {
    stop_throughline(c(
      "{what} would need about {format_bytes(bytes)} of memory,
       and the limit is {format_bytes(allowed)}.",
      i = "Ask for less or, if this machine has the memory, raise
           {.code options(throughline.max_memory)}, which is in bytes."
    ), "throughline_error_limit")
  }
  if (bytes > 1e8 && !can_allocate(bytes)) {
    stop_throughline(
      "{what} would need about {format_bytes(bytes)} of memory, more than this process can have.",
      "throughline_error_limit"
    )
  }
}

# Rust aborts R when an allocation fails, so R asks first. `readBin()` reserves the memory without
# touching it.
can_allocate <- function(bytes) {
  tryCatch(is.raw(readBin(raw(), "raw", bytes)), error = function(error) FALSE)
}

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "SI")
}

most_mediators <- 12
