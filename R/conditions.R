# Every error, warning and message goes through these. They take cli markup: interpolate the
# user's text as in "{.var {name}}", and never paste it into the template.

stop_throughline <- function(message, class = NULL, parent = NULL, env = parent.frame()) {
  local_decimal_point()
  cli::cli_abort(
    message,
    class = c(class, "throughline_error"), parent = parent, call = NULL, .envir = env
  )
}

warn_throughline <- function(message, class = NULL, env = parent.frame()) {
  local_decimal_point()
  cli::cli_warn(message, class = c(class, "throughline_warning"), .envir = env)
}

inform_throughline <- function(message, class = NULL, env = parent.frame()) {
  local_decimal_point()
  cli::cli_inform(message, class = c(class, "throughline_message"), .envir = env)
}

# The last branch of a `switch()` on one of the package's own names.
stop_unknown <- function(name) {
  stop_throughline(c(
    "{.val {name}} is not a name that this version of throughline knows.",
    i = "If this fit was edited or damaged, fit it again. Otherwise please report a bug."
  ), "throughline_error_unknown")
}

# cli's markup, as text to keep or to put into another message.
plain_text <- function(message, env = parent.frame(), ...) {
  local_decimal_point()
  cli::ansi_strip(cli::format_inline(message, .envir = env, ...))
}

# A reason to doubt a fit, as plain text named by its kind. `new_fit()` warns of each one, and
# the printout repeats it.
doubt <- function(kind, message, env = parent.frame()) {
  stats::setNames(plain_text(paste(message, collapse = " "), env, keep_whitespace = FALSE), kind)
}

# The text is ready, and a pass through cli would cost a quick fit a tenth of its time.
warn_of_doubts <- function(doubts) {
  for (index in seq_along(doubts)) {
    class <- c(paste0("throughline_", names(doubts)[index]), "throughline_warning")
    warning(warningCondition(doubts[[index]], class = class))
  }
}

# The call asks for something that cannot be done, whatever the data.
stop_usage <- function(message, env = parent.frame()) {
  stop_throughline(message, "throughline_error_argument", env = env)
}

stop_formula <- function(message, parent = NULL, env = parent.frame()) {
  stop_throughline(message, "throughline_error_formula", parent, env)
}
